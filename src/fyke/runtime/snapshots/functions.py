"""What stands for a user's function in a fingerprint: its name, its code and the data that it
reads, but not its place."""

import dis
import inspect
import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial
from hashlib import blake2b
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from pathlib import PurePath
from types import BuiltinMethodType, CodeType, FunctionType, MappingProxyType, MethodWrapperType
from uuid import UUID
from zoneinfo import ZoneInfo

_CONSTANTS = (type(None), bool, int, float, Decimal, str, bytes)
_KNOWN_BY_TEXT = (
    *(date, time, timedelta, ZoneInfo, Fraction, range, PurePath, UUID),
    *(IPv4Address, IPv4Network, IPv6Address, IPv6Network),
)
_CHANGING = frozenset(
    {"add", "append", "clear", "discard", "extend", "insert", "move_to_end", "pop", "popitem"}
    | {"remove", "reverse", "setdefault", "sort", "update"}
)
_STORING = frozenset({"STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE", "STORE_ATTR"})
_DEEPEST = 100


def described(function: object, is_pure: bool) -> object:
    """As JSON. It takes in the functions that this one closes over, or names in its own module.

    If it `is_pure`, so does the data that it reaches that way; a call's may be counters. What those
    functions write to is a cache, and is left out.
    """
    survey = _Walk(is_pure, set())
    found = survey.describe(function)
    return _Walk(is_pure, survey.written).describe(function) if survey.written else found


class _Walk:
    def __init__(self, is_pure: bool, written: set[int]) -> None:
        self._is_pure = is_pure
        self.written = written
        """The ids of the objects that the functions so far were seen to change."""
        self._seen: set[FunctionType] = set()
        self._digests: dict[int, str | None] = {}

    def describe(self, item: object, depth: int = 0) -> object:
        inner = partial(self.describe, depth=depth + 1)
        if isinstance(item, _CONSTANTS):
            return repr(item) if self._is_pure else None
        if isinstance(item, partial):
            return inner((item.func, *item.args, *item.keywords.values()))
        if isinstance(item, tuple):
            return list(map(inner, item))
        if inspect.ismethod(item):
            return inner(item.__func__)
        if isinstance(item, FunctionType) and item not in self._seen:
            return self._function(item, depth + 1)
        name = getattr(item, "__name__", type(item).__name__) if callable(item) else None
        if not self._is_pure or depth > _DEEPEST:
            return name
        if isinstance(item, BuiltinMethodType | MethodWrapperType):  # Such as `RATES.get`.
            owner = self._data(item.__self__, depth + 1)
            return name if owner is None else [name, owner]
        return name or self._data(item, depth + 1)

    def _function(self, item: FunctionType, depth: int) -> object:
        self._seen.add(item)
        cells, code = _closed_over(item), item.__code__
        if str(item.__module__).startswith("fyke."):
            # Its code may change in any release. An adapter closes over what it adapts.
            return [item.__name__, self.describe(cells.get("function"), depth)]
        named = (item.__globals__.get(name) for name in _globals_in(code))
        own = [e for e in named if getattr(e, "__globals__", item.__globals__) is item.__globals__]
        keywords = item.__kwdefaults__ or {}
        parameters = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(parameters, reversed(item.__defaults__ or ()), strict=False))
        scope = item.__globals__ | cells | defaults | keywords
        self.written.update(id(scope[name]) for name in _written_in(code) if name in scope)
        reached = (*cells.values(), *own, item.__defaults__, *keywords.values())
        return [item.__name__, _code(code), self.describe(reached, depth)]

    def _data(self, item: object, depth: int) -> object:
        """None for an object of another kind, whose state could differ in every process."""
        if isinstance(item, _KNOWN_BY_TEXT):
            return str(item)
        if isinstance(item, Enum):
            return [item.name, self.describe(item.value, depth)]
        if isinstance(item, re.Pattern):
            return [repr(item.pattern), item.flags]
        # To read a `defaultdict` changes it.
        if id(item) in self.written or isinstance(item, defaultdict):
            return None
        if id(item) not in self._digests:
            self._digests[id(item)] = None  # It may hold itself.
            if (contents := self._contents(item, depth)) is not None:
                text = json.dumps(contents).encode()
                self._digests[id(item)] = blake2b(text, digest_size=16).hexdigest()
        return self._digests[id(item)]

    def _contents(self, item: object, depth: int) -> list[object] | None:
        inner = partial(self.describe, depth=depth)
        # The order of a set, and so of a dict that is made from one, differs between processes.
        if isinstance(item, set | frozenset):
            return sorted(map(inner, list(item)), key=json.dumps)
        if isinstance(item, dict | MappingProxyType):
            return sorted(map(inner, list(item.items())), key=json.dumps)
        if isinstance(item, list):
            return list(map(inner, item))
        if is_dataclass(item) and not isinstance(item, type):
            return [inner(getattr(item, each.name, None)) for each in fields(item) if each.compare]
        return None


def _written_in(code: CodeType) -> Iterator[str]:
    """The names that begin `name[key] = ...`, `name.field = ...`, `name.append(...)` and the like.

    Such an instruction starts at the same place in the source as the one that loads the name.
    """
    loaded: dict[object, str] = {}
    for each in dis.get_instructions(code):
        place = each.positions and (each.positions.lineno, each.positions.col_offset)
        if each.opname.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")):
            loaded[place] = each.argval
        is_method = each.opname in ("LOAD_METHOD", "LOAD_ATTR") and each.argval in _CHANGING
        if (is_method or each.opname in _STORING) and place in loaded:
            yield loaded[place]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _written_in(inner)


def _closed_over(function: FunctionType) -> dict[str, object]:
    """Less those that it assigns to."""
    assigned = {e.argval for e in dis.get_instructions(function) if e.opname == "STORE_DEREF"}
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The cell is empty.
            found[name] = None if name in assigned else cell.cell_contents
    return found


def _globals_in(code: CodeType) -> list[str]:
    instructions = list(dis.get_instructions(code))
    assigned = {each.argval for each in instructions if each.opname == "STORE_GLOBAL"}
    own = [e.argval for e in instructions if e.opname == "LOAD_GLOBAL" and e.argval not in assigned]
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return own + [name for each in inner for name in _globals_in(each)]


def _code(code: CodeType) -> list[object]:
    """The instructions, less those that only mark a line. A jump says which of them it lands on."""
    kept = [e for e in dis.get_instructions(code) if e.opname not in ("NOP", "EXTENDED_ARG")]
    offsets = [each.offset for each in kept]
    return [
        [
            e.opname,
            bisect_left(offsets, e.argval) if e.opcode in dis.hasjrel else _argument(e.argval),
        ]
        for e in kept
    ]


def _argument(value: object) -> object:
    if isinstance(value, CodeType):
        return _code(value)
    # The order of a set differs between processes.
    return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)

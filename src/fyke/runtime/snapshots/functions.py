"""What stands for a user's function in a fingerprint: its name and its code, but not its place."""

import dis
import inspect
from bisect import bisect_left
from contextlib import suppress
from decimal import Decimal
from functools import partial
from types import CodeType, FunctionType

_CONSTANTS = (type(None), bool, int, float, Decimal, str, bytes)


def described(function: object, is_pure: bool) -> object:
    """As JSON. It takes in the functions that this one closes over, or names in its own module.

    If it `is_pure`, so do the constants that it reaches that way. A call's may be counters.
    """
    seen: set[FunctionType] = set()

    def describe(item: object) -> object:
        if isinstance(item, _CONSTANTS):
            return repr(item) if is_pure else None
        if isinstance(item, partial):
            return describe((item.func, *item.args, *item.keywords.values()))
        if isinstance(item, tuple):
            return [describe(each) for each in item]
        if inspect.ismethod(item):
            return describe(item.__func__)
        if not isinstance(item, FunctionType) or item in seen:
            return getattr(item, "__name__", type(item).__name__) if callable(item) else None
        seen.add(item)
        cells = _closed_over(item)
        if str(item.__module__).startswith("fyke."):
            # Its code may change in any release. An adapter closes over what it adapts.
            return [item.__name__, describe(cells.get("function"))]
        named = (item.__globals__.get(name) for name in _globals_in(item.__code__))
        own = [e for e in named if getattr(e, "__globals__", item.__globals__) is item.__globals__]
        reached = (*cells.values(), *own, item.__defaults__, *(item.__kwdefaults__ or {}).values())
        return [item.__name__, _code(item.__code__), describe(reached)]

    return describe(function)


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

"""Objects of the host's own classes, made from records."""

import inspect
import types
import typing
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any

from fyke.languages.drl.java.library.dates import CONVERSIONS
from fyke.languages.drl.java.values.names import snake_case, spellings
from fyke.languages.drl.java.values.numbers import decimal

_ZEROS = {int: 0, float: 0.0, bool: False}
_CONVERSIONS: dict[object, Callable[[Any], Any]] = {
    float: float,
    Decimal: decimal,
    datetime: CONVERSIONS["Date"],
    date: CONVERSIONS["LocalDate"],
}


@lru_cache(maxsize=1024)
def _shape(kind: type) -> tuple[dict[str, inspect.Parameter], dict[str, Any]]:
    """The constructor's named parameters, and what annotations say of them and of the fields."""
    parameters: dict[str, inspect.Parameter] = {}
    hints: dict[str, Any] = {}
    with suppress(ValueError):
        parameters = dict(inspect.signature(kind).parameters)
    with suppress(NameError):
        hints = {name: each.annotation for name, each in parameters.items()}
        hints |= typing.get_type_hints(kind)
    named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return {name: each for name, each in parameters.items() if each.kind in named}, hints


def construct(kind: type, record: Mapping[str, Any]) -> object:
    """What the constructor needs and the record lacks is null, or 0 or false, as in Java."""
    parameters, hints = _shape(kind)
    known_names = {*parameters, *hints}
    given = {
        name: _hinted(value, hints.get(name))
        for key, value in record.items()
        for name in [_name_for(key, known_names, record)]
    }
    needed = {
        n: _ZEROS.get(hints.get(n, type)) for n, p in parameters.items() if p.default is p.empty
    }
    made = kind(**needed | {name: given[name] for name in parameters if name in given})
    for name, value in given.items():
        known = name in hints or hasattr(made, name) or not (parameters or hints)
        if known and name not in parameters and not name.startswith("_"):
            setattr(made, name, value)
    return made


def _name_for(key: str, known: Container[str], record: Container[str]) -> str:
    """As the class spells it. A name that the record has too is that of another field."""
    if (in_snake_case := snake_case(key)) in known:
        return in_snake_case
    if key in known:
        return key
    return next((each for each in spellings(key) if each in known and each not in record), key)


def _hinted(value: Any, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if value is None:
        return None
    if origin in (typing.Union, types.UnionType):
        others = [each for each in arguments if each is not type(None)]
        return _hinted(value, others[0]) if len(others) == 1 else value
    if origin in (list, set) and arguments and isinstance(value, list):
        return origin(_hinted(each, arguments[0]) for each in value)
    if not isinstance(hint, type) or origin or hint is Any:
        return value
    if issubclass(hint, Enum):
        return hint[value] if isinstance(value, str) and value in hint.__members__ else hint(value)
    if type(value) is dict and is_dataclass(hint):
        return construct(hint, value)
    return _CONVERSIONS[hint](value) if hint in _CONVERSIONS else value

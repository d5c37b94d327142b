"""The one door from rules to Python's attributes, and its guard.

A rule sees only public attributes that the host's own classes and modules define: nothing with
an underscore, nothing of a built-in class, and never a module, a frame or code that these hold.
"""

from functools import lru_cache
from types import CodeType, FrameType, ModuleType, TracebackType
from typing import Any

from fyke.languages.drl.java import confinement
from fyke.languages.drl.java.values.exceptions import Thrown

MISSING: Any = object()

_FORBIDDEN = (ModuleType, FrameType, CodeType, TracebackType)


@lru_cache(maxsize=4096)
def _definer(kind: type, name: str) -> type | None:
    return next((each for each in kind.__mro__ if name in vars(each)), None)


@lru_cache(maxsize=4096)
def _is_public(kind: type, name: str) -> bool:
    definer = _definer(kind, name)
    return not name.startswith("_") and (definer is None or definer.__module__ != "builtins")


def is_reachable(owner: object, name: str) -> bool:
    kinds = (type(owner), owner) if isinstance(owner, type) else (type(owner),)
    if not all(_is_public(kind, name) for kind in kinds):
        return False
    if not confinement.is_confined or issubclass(kinds[-1], type):
        return True
    definers = [each for kind in kinds if (each := _definer(kind, name))]
    return confinement.shows(definers or kinds[-1:], name)


def attribute(owner: object, *names: str) -> Any:
    """The first of these attributes that a rule may see, or MISSING."""
    for name in names:
        if is_reachable(owner, name) and (found := getattr(owner, name, MISSING)) is not MISSING:
            return admitted(found)
    return MISSING


def admitted(value: Any) -> Any:
    if isinstance(value, _FORBIDDEN):
        raise Thrown("SecurityException", f"a rule cannot use a Python {type(value).__name__}")
    return value

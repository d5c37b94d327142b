"""A run that the world outside must not notice, such as the replay behind an explanation.

In a rehearsal, compiled rules print nothing, make no call to their host for its effect alone, and
change copies of the user's objects. It holds for the thread that began it.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from copy import copy, deepcopy
from typing import Any, NamedTuple, TypeAlias

Originals: TypeAlias = Mapping[int, object]
"""Copies of objects as they were before a run changed them, each by the `id` of its object."""


class _Stage(NamedTuple):
    originals: Originals
    copies: dict[int, Any]


class Earlier(NamedTuple):
    """An object that rules may modify, with a shallow copy from before they did."""

    item: object
    saved: object


_STAGE: ContextVar[_Stage | None] = ContextVar("rehearsal", default=None)


@contextmanager
def rehearsal(originals: Originals | None = None) -> Iterator[None]:
    """For one run, from its start. Objects with no original are copied as they are now."""
    token = _STAGE.set(_Stage(originals or {}, {}))
    try:
        yield
    finally:
        _STAGE.reset(token)


def is_rehearsal() -> bool:
    return _STAGE.get() is not None


def originals_of(objects: Iterable[object]) -> Originals:
    return {id(each): _copied(each, {}) for each in objects}


def stand_in(item: Any) -> Any:
    """The object itself; in a rehearsal its copy, which is the same one each time."""
    if (stage := _STAGE.get()) is None:
        return item
    if type(item) is Earlier:
        return _rewound(item, stage.copies)
    return _copied(stage.originals.get(id(item), item), stage.copies)


def _rewound(earlier: Earlier, copies: dict[int, Any]) -> Any:
    """The copy that other objects refer to, with the fields that it had."""
    item, saved = earlier
    state: Any = object.__getstate__(saved)
    if not state or isinstance(item, list | set) or (twin := _copied(item, copies)) is item:
        return _copied(saved, copies)
    getattr(twin, "__dict__", {}).clear()
    for fields in filter(None, state if isinstance(state, tuple) else [state]):
        for name, value in fields.items():
            object.__setattr__(twin, name, _copied(value, copies))
    return twin


def _copied(item: object, copies: dict[int, Any]) -> Any:
    """An object that holds a lock or a connection shares that with its copy."""
    with suppress(Exception):
        return deepcopy(item, copies)
    try:
        copies[id(item)] = copy(item)
    except Exception:
        copies[id(item)] = item
    return copies[id(item)]

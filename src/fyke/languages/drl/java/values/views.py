"""Views of a map or a list. Each reads as its source was, and passes its own changes on to it."""

from collections.abc import Callable, Iterable
from typing import Any

from fyke.languages.drl.java.values.comparison import key
from fyke.languages.drl.java.values.containers import LinkedHashSet
from fyke.languages.drl.java.values.exceptions import Thrown


def _cannot_add(*_: object) -> Any:
    raise Thrown("UnsupportedOperationException", "a view of a map cannot be added to; use put")


class MapSet(LinkedHashSet):
    """A map's keys or entries: what `member` gives for each key."""

    def __init__(self, held: Any, member: Callable[[Any], Any]) -> None:
        self._held = held
        self._values, self._names = {}, {}
        for name in held:
            each = member(name)
            self._values[key(each)], self._names[key(each)] = each, name

    def add(self, value: Any) -> None:
        _cannot_add()

    def discard(self, value: Any) -> None:
        if value in self:
            super().discard(value)
            self._held.pop(self._names.pop(key(value)), None)

    def clear(self) -> None:
        super().clear()
        self._held.clear()


class MapValues(list[Any]):
    def __init__(self, held: Any) -> None:
        self._held, self._names = held, list(held)
        super().__init__(held[name] for name in self._names)

    append = insert = _cannot_add

    def __delitem__(self, index: Any) -> None:
        super().__delitem__(index)
        self._held.pop(self._names.pop(index), None)

    def clear(self) -> None:
        super().clear()
        self._held.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)


def _passed_on(change: Callable[..., Any]) -> Callable[..., Any]:
    def changed(self: "SubList", *arguments: Any, **options: Any) -> Any:
        end = self._start + len(self)
        result = change(self, *arguments, **options)
        self._whole[self._start : end] = self
        return result

    return changed


class SubList(list[Any]):
    def __init__(self, whole: Any, start: int, part: Iterable[Any]) -> None:
        super().__init__(part)
        self._whole, self._start = whole, start

    __setitem__, __delitem__ = _passed_on(list.__setitem__), _passed_on(list.__delitem__)
    append, insert, pop = _passed_on(list.append), _passed_on(list.insert), _passed_on(list.pop)
    clear, sort, reverse = _passed_on(list.clear), _passed_on(list.sort), _passed_on(list.reverse)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)

"""The names that a rule file leaves to its host, and the Python objects that are bound to them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from fyke.languages.drl.java.confinement import offers
from fyke.languages.drl.java.reflection import MISSING, admitted, attribute
from fyke.languages.drl.java.values.exceptions import Thrown
from fyke.languages.drl.java.values.names import snake_case
from fyke.model.errors import Span
from fyke.model.rehearsal import stand_in


class HostName:
    """What generated code refers to. It finds its object when first used."""

    def __init__(self, name: str, aliases: Sequence[str], bound: Mapping[str, object]) -> None:
        self.name = name
        self._aliases = (name, *aliases)
        self._bound = bound

    def find(self) -> Any:
        """The object, or MISSING."""
        return next(
            (each for each in map(self._reach, self._aliases) if each is not MISSING), MISSING
        )

    def _reach(self, alias: str) -> Any:
        for head, path in _splits(alias):
            found = _offered(self._bound, head)
            for step in path if found is not MISSING else ():
                if isinstance(found, Mapping):
                    found = found.get(step, MISSING)
                else:
                    found = attribute(found, step, snake_case(step))
            if found is not MISSING:
                return found
        return MISSING

    @cached_property
    def value(self) -> Any:
        if (found := self.find()) is MISSING:
            raise Thrown("IllegalStateException", f"the host name {self.name} is not bound")
        return found

    def forget(self) -> None:
        vars(self).pop("value", None)

    def __call__(self, *arguments: object) -> Any:
        return admitted(self.value(*arguments))


class _Owned(HostName):
    """A global that the rules change. A rehearsal has its own."""

    def find(self) -> Any:
        found = _offered(self._bound, self.name)
        return found if found is MISSING else stand_in(found)

    @property
    def value(self) -> Any:
        return stand_in(self._bound[self.name])


def _offered(bound: Mapping[str, object], name: str) -> Any:
    found = bound.get(name, MISSING)
    return found if offers(name, found) else MISSING


def _splits(name: str) -> Iterator[tuple[str, list[str]]]:
    """Each name that could be bound, longest first, and the attributes that lead on from it."""
    parts = name.split(".")
    for end in range(len(parts), 0, -1):
        yield ".".join(parts[:end]), parts[end:]


class Hosts:
    def __init__(self) -> None:
        self.needed: dict[str, Span] = {}
        """Each name that the rules use, and where they first do."""
        self.classes: dict[type, str] = {}
        """The simple name to which each class is bound."""
        self._names: dict[str, HostName] = {}
        self.bound: dict[str, object] = {}
        self._owned: list[str] = []

    def need(self, name: str, span: Span, aliases: Sequence[str] = ()) -> HostName:
        if name not in self._names:
            self.needed[name] = span
            self._names[name] = HostName(name, aliases, self.bound)
        return self._names[name]

    def bind(self, objects: Mapping[str, object]) -> None:
        """`Status.OPEN` is met by an object of that name, or by one named `Status` that has it."""
        self.bound.update(objects)
        for given, kind in objects.items():
            if isinstance(kind, type):
                self.classes[kind] = given.rpartition(".")[2]
        for name in self._names.values():
            name.forget()

    def own(self, names: Iterable[str]) -> None:
        """These are bound globals that the rules change."""
        self._owned = [each for each in names if each in self._names]
        for name in self._owned:
            self._names[name].__class__ = _Owned

    def owned(self) -> list[object]:
        return [self.bound[name] for name in self._owned]

    def is_owned(self, name: str) -> bool:
        return name in self._owned

    def unbound(self) -> dict[str, Span]:
        return {n: span for n, span in self.needed.items() if self._names[n].find() is MISSING}

    def reachable(self) -> dict[str, Any]:
        """All that is bound, and what the rules' names lead to from there."""
        found = {name: each.find() for name, each in self._names.items()}
        reached = {name: each for name, each in found.items() if each is not MISSING}
        return reached | self.bound | {name: found[name] for name in self._owned}

    def get(self, name: str) -> object:
        return None if (found := _offered(self.bound, name)) is MISSING else found

"""Values into JSON. Whatever has an identity gets a place in one table, and is then `[place]`."""

from collections import deque
from collections.abc import Iterable, Mapping, Set
from enum import Enum
from typing import Any

from fyke.languages.drl import java
from fyke.languages.drl.adapters import Adapters, subject_of
from fyke.languages.drl.java.values.containers import LinkedHashSet
from fyke.languages.drl.java.values.objects import Constant, Instance, Record, fields_of
from fyke.languages.drl.storage.catalogue import SCALARS, Catalogue, blank, slots_of
from fyke.model.errors import EvaluationError, UsageError
from fyke.model.literals import is_json
from fyke.model.rehearsal import stand_in


class Packer:
    def __init__(
        self,
        program: java.Program,
        adapters: Adapters,
        owned: Iterable[str],
        facts: Iterable[Any],
        carried: list[Any] | None,
    ) -> None:
        """`owned` are the globals that the rules change."""
        self._program, self._adapters, self._carried = program, adapters, carried
        self._catalogue = Catalogue(program.hosts.bound)
        self._bound = {id(value): name for name, value in program.hosts.reachable().items()}
        self._table: list[Any] = []
        self._places: dict[int, int] = {}
        self._objects: list[Any] = []
        """Those of the table. This keeps each alive, and so its `id` its own."""
        self._done = 0
        self._owner = ""
        self._makeable: dict[type, tuple[str, ...]] = {}
        """Each with its slots."""
        self._globals: dict[str, int] = {}

        for name in owned:
            self._own(name, stand_in(program.hosts.bound[name]))
        for item in facts:
            if is_json(item) or type(item) in SCALARS:
                self._place(item)
            elif id(item) in self._bound and self._can_make(type(item)):
                self._own(self._bound[id(item)], item)

    def pack(self, value: Any, owner: str) -> Any:
        self._owner = owner
        packed = self._value(value)
        while self._done < len(self._objects):  # Not by recursion, as a chain can be long.
            self._table.append(self._entry(self._objects[self._done]))
            self._done += 1
        return packed

    def finish(self) -> Any:
        self.pack(None, "a fact")
        return {"table": self._table, "globals": self._globals}

    def _own(self, name: str, value: object) -> None:
        self._owner = f"the global {name}"
        if not self._can_make(type(value)):
            raise self._refusal(value)
        self._globals[name] = self._place(value)[0]
        self.pack(None, self._owner)

    def _place(self, value: object, identity: object = None) -> list[int]:
        key = id(value if identity is None else identity)
        place = self._places.setdefault(key, len(self._objects))
        if place == len(self._objects):
            self._objects.append(value)
        return [place]

    def _value(self, value: Any) -> Any:
        if id(value) in self._places:
            return [self._places[id(value)]]
        if is_json(value):
            return value
        kind, names = type(value), self._catalogue.names
        if kind in SCALARS:
            return _scalar(value)
        if kind is tuple or kind is frozenset:
            return {kind.__name__: self._values(value)}
        if isinstance(value, Constant):
            return {"constant": [value._class.name, value._name]}
        if isinstance(value, Instance | Record):
            # An object of an unknown class becomes one declared object, however it is reached.
            subject = subject_of(value)
            return self._place(value, None if self._can_refer_to(subject) else subject)
        if kind is java.Class:
            return {"type": value.name}
        is_library = not names.get(kind, "host").startswith("host")
        if self._carried is not None and (not is_library or id(value) in self._bound):
            self._carried.append(value)
            return {"carried": len(self._carried) - 1}
        if isinstance(value, Enum) and kind in names and value.name in kind.__members__:
            return {"enum": [names[kind], value.name]}
        if isinstance(value, type) and value in names:
            return {"class": names[value]}
        if id(value) in self._bound:
            return {"bound": self._bound[id(value)]}
        if isinstance(value, tuple) and kind in names:
            return {"namedtuple": [names[kind], self._values(value)]}
        if self._can_make(kind):
            return self._place(value)
        if (of := self._program.classes.declared.get(kind.__name__)) and not of.open:
            if of.constants and isinstance(value, Enum) and value.name in of.constants:
                return {"constant": [of.name, value.name]}
            if not of.constants:
                return self._place(self._adapters.adapter(value, of), value)
        raise self._refusal(value)

    def _values(self, values: Iterable[Any]) -> list[Any]:
        return [self._value(each) for each in values]

    def _fields(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self._value(each) for name, each in fields.items()}

    def _entry(self, value: Any) -> list[Any]:
        if isinstance(value, Instance | Record):
            if self._can_refer_to(subject := subject_of(value)):
                return ["adapter", value._class.name, self._value(subject)]
            try:
                return ["object", value._class.name, self._fields(fields_of(value))]
            except EvaluationError as error:
                raise UsageError(f"cannot store {self._owner} in a checkpoint: {error}") from None
        if is_json(value) or type(value) in SCALARS:
            form = "literal" if self._program.unit.written(value) is value else "scalar"
            return [form, value if is_json(value) else _scalar(value)]
        return ["instance", self._catalogue.names[type(value)], self._contents(value)]

    def _contents(self, value: Any) -> dict[str, Any]:
        contents: dict[str, Any] = {}
        slots = self._makeable[type(value)]
        fields = {name: getattr(value, name) for name in slots if hasattr(value, name)}
        fields |= getattr(value, "__dict__", {})
        if id(value) in self._bound:  # It keeps the functions that it has been given anew.
            fields = {name: each for name, each in fields.items() if not callable(each)}
        if isinstance(value, LinkedHashSet):
            contents["items"] = self._values(fields.pop("_values").values())
        elif isinstance(value, dict):
            contents["pairs"] = [self._values(each) for each in value.items()]
        elif isinstance(value, list | deque | Set):
            contents["items"] = self._values(value)
        if isinstance(value, deque):
            contents["maxlen"] = value.maxlen
        return contents | ({"fields": self._fields(fields)} if fields else {})

    def _can_refer_to(self, subject: object) -> bool:
        if subject is None:
            return False
        is_bound = id(subject) in self._bound
        return self._carried is not None or is_bound or self._can_make(type(subject))

    def _can_make(self, kind: type) -> bool:
        if kind not in self._makeable:
            if kind not in self._catalogue.names or issubclass(kind, Enum):
                return False
            try:
                blank(kind)
            except TypeError:
                return False
            self._makeable[kind] = slots_of(kind)
        return True

    def _refusal(self, value: object) -> UsageError:
        kind = type(value)
        if kind in self._catalogue.names or kind.__module__.startswith(("builtins", "fyke.", "_")):
            why = "whose state is not in fields"
            fix = "keep plain data there instead, or bind that object itself to a name"
        else:
            why = "a class that the rules do not know"
            fix = f'bind it, as with bind={{"{kind.__name__}": {kind.__name__}}} or --bind'
        return UsageError(
            f"cannot store {self._owner} in a checkpoint: it is or holds a {kind.__name__}, {why}; "
            + fix
        )


def _scalar(value: object) -> dict[str, Any]:
    tag, write, _ = SCALARS[type(value)]
    return {tag: write(value)}

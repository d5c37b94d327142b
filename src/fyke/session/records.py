"""The type that a name, a class or an object of the user's stands for, in one program."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any
from weakref import ref

from fyke.ingress import is_table
from fyke.ingress.catalogue import ANY_TYPE
from fyke.io.records import Unpacked, plain_name
from fyke.languages.python import Definitions, record_of, type_name_of
from fyke.model.dependencies import matched_types
from fyke.model.errors import EvaluationError, UsageError, suggestion
from fyke.model.objects import ObjectModel
from fyke.model.rules import Program
from fyke.model.types import FactType, Timing
from fyke.model.views import GRAPH


def name_of(definitions: Definitions, program: Program, kind: type | str) -> str:
    """A class that Python rules do not declare is known to productions by its name, or a base's."""
    try:
        return type_name_of(definitions, kind)
    except UsageError:
        if not (isinstance(kind, str) or (program.objects and isinstance(kind, type))):
            raise
    names = [kind] if isinstance(kind, str) else [each.__name__ for each in kind.__mro__]
    known = [name for name, each in program.types.items() if not (each.partial or each.schedule)]
    if found := next((each for each in names if each in known), None):
        return found
    if ANY_TYPE in program.types:
        return names[0]
    hint = suggestion(names[0], (each for each in known if each != GRAPH.name))
    raise UsageError(f"no type named {names[0]!r} is declared; {hint}")


class Records:
    """Unpacks the objects that one working memory is given."""

    def __init__(self, definitions: Definitions, program: Program) -> None:
        self._definitions, self._program = definitions, program
        self._classes: set[type] = set()
        """Known to be of records; telling that takes time."""
        self._ids: dict[int, tuple[Callable[[], object], str]] = {}
        self.count = 0
        """The objects that have been given an id."""

    def change(self, definitions: Definitions, program: Program) -> None:
        """Objects keep their ids."""
        self._definitions, self._program = definitions, program
        self._classes.clear()
        vars(self).pop("_matched", None)

    def name_of(self, kind: type | str) -> str:
        return name_of(self._definitions, self._program, kind)

    def type_named_by(self, record: Mapping[str, Any]) -> str:
        if "@type" not in record:
            raise UsageError('the record has no "@type"; write insert("Type", record)')
        return self.name_of(record["@type"])

    def inserted(self, name: str | None, data: object) -> tuple[str, Mapping[str, object]] | None:
        """The type and the record that `insert` was given, or None if that was a table."""
        if name is None and type(data) in self._classes:
            return self.of(data)
        if isinstance(data, Mapping):
            return name or self.type_named_by(data), data
        if is_table(data):
            return None
        (own, record), objects = self.of(data), self._program.objects
        if name not in (None, own) and not (objects and name in objects.type_of(data).supertypes):
            raise UsageError(f"the object is a {own}, and cannot be inserted as a {name}")
        self._classes.add(type(data))
        return own, record

    def of(self, item: object) -> tuple[str, Mapping[str, object]]:
        """The name of the object's type, and a copy of the fields that ingress needs."""
        program = self._program
        if program.objects is None or isinstance(item, dict):
            return record_of(self._definitions, item)
        with suppress(UsageError):
            name, declared = record_of(self._definitions, item)
            return name, _unpacked(declared, item) if name in self._matched else declared
        own = program.objects.type_of(item)
        bases = (each.__name__ for each in type(item).__mro__)
        name = self._best([own.name, *bases, *sorted(own.supertypes)]) or own.name
        kind, fields = program.types.get(name), {}
        if kind and (kind.fields or kind.timing):
            try:
                fields = _fields_of(item, kind, program.objects)
            except EvaluationError as error:
                raise UsageError(f"the {own.name} cannot be read: {error}") from None
        record = _unpacked(fields, item)
        record.pop("@type", None)
        record["@id"] = self._id_of(item, own.name, kind is not None and kind.is_event)
        return name, record

    @cached_property
    def _matched(self) -> set[str]:
        return matched_types(self._program)

    def _best(self, names: Iterable[str]) -> str | None:
        known = [each for each in names if each in self._program.types]
        read = [each for each in known if self._program.types[each].entries]
        return next(iter(read or known), None)

    def _id_of(self, item: object, name: str, is_event: bool) -> str:
        """One object has one id, so that inserting it again is a redelivery."""
        address, ids = id(item), self._ids
        if (known := ids.get(address)) and known[0]() is item:
            return known[1]
        self.count += 1
        made = f"{name}#{self.count}"
        try:
            ids[address] = ref(item, lambda _: ids.pop(address, None)), made
        except TypeError:
            if not is_event:  # A stream of these would be kept for ever.
                ids[address] = lambda: item, made
        return made


def _fields_of(item: object, kind: FactType, objects: ObjectModel) -> dict[str, object]:
    """Those that it holds, and the properties that fill one of the type's."""
    fields = objects.export(item)
    fields = fields if isinstance(fields, dict) else {}
    timing = kind.timing or Timing()
    wanted = (*(each.name for each in kind.fields), timing.time, timing.duration)
    if missing := {plain_name(name) for name in wanted if name and name not in fields}:
        for name in dir(type(item)):
            if not name.startswith("_") and name not in fields and plain_name(name) in missing:
                fields[name] = objects.export(getattr(item, name, None))
    return fields


def _unpacked(fields: Mapping[str, object], item: object) -> Unpacked:
    record = Unpacked(fields)
    record.subject = item
    return record

"""Tells the engine how DRL's objects come from input facts, and become output records."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from operator import attrgetter
from typing import Any

from fyke.languages.drl import java
from fyke.languages.drl.adapters import Adapters
from fyke.languages.drl.declarations import ANY_OBJECT
from fyke.languages.drl.java.values.objects import Instance, Record
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.storage.ownership import owned_globals
from fyke.languages.drl.storage.packing import Packer
from fyke.languages.drl.storage.unpacking import Unpacker
from fyke.languages.drl.temporal import MILLISECOND
from fyke.model import types as t
from fyke.model.errors import EvaluationError, Span
from fyke.model.objects import ObjectModel, ObjectType
from fyke.model.rehearsal import stand_in
from fyke.model.steps import Fact
from fyke.model.times import EARLIEST, LATEST
from fyke.model.types import FactType, Timing, Value
from fyke.model.values import convert

_HELD_AS_IS = (java.Kind.WHOLE, java.Kind.REAL, java.Kind.BOOLEAN, java.Kind.TEXT)
_RECORDS = (java.Kind.CLASS, java.Kind.UNKNOWN)


class Objects:
    def __init__(self, base: RuleBase, types: Mapping[str, FactType]) -> None:
        self._base, self._java, self._types = base, base.java, types
        self._adapters = Adapters(base.java)
        self._owned = owned_globals(base.files, base.java.hosts.bound)
        self._shapes: dict[tuple[str, ...], FactType] = {}
        self._by_lineage: dict[tuple[str, ...], ObjectType] = {}
        self._by_class: dict[str | type, ObjectType] = {}

    def model(self, fingerprints: Mapping[str, str], disabled: Mapping[str, Span]) -> ObjectModel:
        types = {name: self._type(self._java.classes[name].lineage) for name in self._types}
        storage, hosts = (self._packer, self._unpacker, fingerprints), self._java.hosts
        hosts.own(self._owned)
        return ObjectModel(
            types, self._type_of, java.key, java.export, *storage, disabled, hosts.owned
        )

    def _packer(self, facts: Iterable[Any], carried: list[Any] | None) -> Packer:
        return Packer(self._java, self._adapters, self._owned, facts, carried)

    def _unpacker(self, saved: Any, carried: list[Any] | None) -> Callable[[Any], Any]:
        return Unpacker(self._java, self._adapters, saved, carried).unpack

    def _type_of(self, item: object) -> ObjectType:
        kind = type(item)
        key = java.type_name(item) if kind is Record else kind
        if (found := self._by_class.get(key)) is None:
            found = self._by_class[key] = self._type(self._lineage(item))
        return found

    def _lineage(self, item: object) -> tuple[str, ...]:
        """The names by which patterns match objects of its class, its own first."""
        program = self._java
        names = [*program.classes.lineage(item)]
        library = (each for each in self._base.matched if each.kind is not java.Kind.CLASS)
        names += sorted(each.name for each in library if program.instance_test(each)(item))
        known = (program.classes[each].lineage for each in names if each in self._types)
        return tuple(dict.fromkeys([*names, *(up for lineage in known for up in lineage)]))

    def _type(self, lineage: tuple[str, ...]) -> ObjectType:
        lineage = (lineage[0], *(each for each in lineage[1:] if each != ANY_OBJECT))
        if (found := self._by_lineage.get(lineage)) is not None:
            return found
        name = lineage[0]
        kind = self._types.get(name)
        role = next(filter(None, map(self._base.roles.get, lineage)), None)
        closed = kind is not None and not kind.open
        made = ObjectType(
            name,
            frozenset((*lineage[1:], ANY_OBJECT)) - {name},
            make=self._maker(kind) if kind else None,
            of_values=self._java.classes[name].python if kind and self._is_flat(kind) else None,
            snapshot=self._recorder(kind) if kind and closed else partial(self._open_record, name),
            is_event=role is not None,
            interval=role and partial(interval_of, role.timing),
            expires=None if role is None or role.expires is None else role.expires + MILLISECOND,
        )
        return self._by_lineage.setdefault(lineage, made)  # Another session may have been first.

    def _is_flat(self, kind: FactType) -> bool:
        """Whether its objects hold just what its facts do."""
        of = self._java.classes[kind.name]
        return not of.open and all(each.type.kind in _HELD_AS_IS for each in of.fields.values())

    def _maker(self, kind: FactType) -> Callable[[Fact], Any]:
        general, make = partial(self._object, kind), self._java.classes[kind.name].python
        if not self._is_flat(kind):
            return general
        return lambda fact: make(*fact.values) if fact.subject is None else general(fact)

    def _recorder(self, kind: FactType) -> Callable[[Any], tuple[FactType, tuple[Value, ...]]]:
        of, flat = self._java.classes[kind.name], self._is_flat(kind)
        readers = [attrgetter(each.attribute) for each in of.fields.values()]

        def record(item: object) -> tuple[FactType, tuple[Value, ...]]:
            if flat and isinstance(item, Instance):
                return kind, tuple([read(item) for read in readers])
            own = isinstance(item, Instance)
            fields = java.snapshot(item if own else self._adapters.adapter(item, of))
            return kind, tuple([convert(fields.get(f.name), f.type) for f in kind.fields])

        return record

    def _object(self, kind: FactType, fact: Fact) -> Any:
        fields = fact.subject
        if fields is None:
            fields = {
                each.name: value for each, value in zip(kind.fields, fact.values, strict=True)
            }
        elif type(fields) is not dict:
            return stand_in(fields) if kind.open else self._fitted(kind, fact)
        name = fields.get("@type", kind.name)
        if not kind.open or (of := self._java.type(name)).kind in _RECORDS:
            return self._java.classes[name].build(fields)
        # One of Java's own, such as a String, comes as it is output.
        value = fields["value"] if fields.keys() - {"@type"} == {"value"} else fields
        return self._java.classes.converter(of)(self._java.classes.received(value))

    def _fitted(self, kind: FactType, fact: Fact) -> Any:
        """A rehearsal's copy of the user's object gets back the values that it came with."""
        of, subject = self._java.classes[kind.name], stand_in(fact.subject)
        item = self._adapters.fitted(subject, of)
        if subject is not fact.subject:
            _, now = self._recorder(kind)(item)
            for field, held, given in zip(of.fields.values(), now, fact.values, strict=True):
                if held != given:
                    setattr(
                        item, field.attribute, field.convert(self._java.classes.received(given))
                    )
        return item

    def _open_record(self, name: str, item: object) -> tuple[FactType, tuple[Value, ...]]:
        fields = java.snapshot(item)
        fields.pop("@type", None)
        if (shape := self._shapes.get((name, *fields))) is None:
            members = tuple(t.Field(each, t.ANY) for each in fields)
            shape = self._shapes[name, *fields] = FactType(name, members, declared=False)
        return shape, tuple(fields.values())


def interval_of(timing: Timing, event: object, clock: int) -> tuple[int, int]:
    """From the event's own fields. One whose time is null starts at the clock."""

    def instant(field: str | None, otherwise: int) -> int:
        if field is None or (value := java.get(event, field)) is None:
            return otherwise
        if isinstance(value, int | float):
            return round(value * timing.unit)
        return java.to_millis(value) * MILLISECOND

    start = instant(timing.time, clock)
    end = instant(timing.end, start + instant(timing.duration, 0))
    if end < start:
        raise EvaluationError("the event's duration is negative")
    if start < EARLIEST or end > LATEST:
        raise EvaluationError("the event lies outside the years 1 to 9999; times are milliseconds")
    return start, end

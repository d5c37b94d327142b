"""How the fields of a type, as it is given, fill the type of that name that a rule set declares."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from fyke.ingress.catalogue import ANY_TYPE, Catalogue, columns_for
from fyke.ingress.triples import RECORD
from fyke.model import types as t
from fyke.model.errors import suggestion
from fyke.model.times import to_datetime
from fyke.model.types import FactType, Field, Type, Value
from fyke.model.views import PACKET
from fyke.session.feeds import Filler

if TYPE_CHECKING:
    from fyke.columns.arrays import Array, Ints

_TRIPLE = ["subject", "predicate", "object"]
_WIDER = {(t.INT, t.FLOAT), (t.INT, t.DECIMAL), (t.DECIMAL, t.FLOAT), (t.FLOAT, t.DECIMAL)}


def read_as(given: FactType, catalogue: Catalogue) -> FactType | None:
    """The type as which these rules read it, if they do. Triples are read as a packet."""
    name = catalogue.known_as(given.name)
    if name in catalogue.read:
        return RECORD if name == PACKET.name and catalogue.reads_triples else catalogue.types[name]
    if catalogue.reads_triples and [each.name for each in given.fields] == _TRIPLE:
        return RECORD
    return (
        catalogue.types[ANY_TYPE] if catalogue.reads_any and name not in catalogue.types else None
    )


def is_positional(kind: FactType) -> bool:
    """As the types of ETALIS are."""
    return bool(kind.fields) and all(re.fullmatch(r"arg\d+", each.name) for each in kind.fields)


class Fit:
    def __init__(self, given: FactType, wanted: FactType, terms: bool = False) -> None:
        """With `terms`, the given values are those of a query: RDF terms."""
        self.given, self.wanted, self._terms = given, wanted, terms
        self._names = names = [each.name for each in given.fields]
        timing = wanted.timing or t.Timing()
        self._timing, self._times = timing, {timing.time, timing.end, timing.duration} - {None}
        self._is_triple = wanted is RECORD and names == _TRIPLE
        self.places = [
            next(map(names.index, columns_for(wanted, field, names)), None)
            for field in wanted.fields
        ]
        """For each wanted field, where its value stands among those given."""
        if (is_positional(given) or is_positional(wanted)) and {*self.places} == {None}:
            own = [n for n, f in enumerate(wanted.fields) if f.name not in self._times]
            own = own if len(own) == len(names) else list(range(len(wanted.fields)))
            for at, number in zip(range(len(names)), own, strict=False):
                self.places[number] = at
        self._pairs = list(zip(wanted.fields, self.places, strict=True))
        self._has_time = any(f.name in self._times and at is not None for f, at in self._pairs)
        self.is_plain = not (terms or wanted.open or given.open or wanted is RECORD) and all(
            self._is_plain(field, at) for field, at in self._pairs
        )
        """Whether values go over as they are, with nothing to check."""

    def unfilled(self) -> list[Field]:
        return [field for field, at in self._pairs if at is None]

    def problems(self) -> Iterator[str]:
        """Each with its fix."""
        name, listed = self.wanted.name, ", ".join(self._names) or "no field"
        if self.given.open or self._is_triple:
            return
        if is_positional(self.wanted) and len(self.wanted.fields) != len(self._names):
            yield (
                f"{name} comes with {listed}, and is read with {len(self.wanted.fields)} "
                f"arguments; write it with {len(self._names)}"
            )
            return
        for field, at in self._pairs:
            if at is None and not (field.optional or field.name in self._times):
                yield (
                    f"nothing fills {name}.{field.name}; emit that field, or give it a default "
                    f"({suggestion(field.name, self._names)})"
                )
            elif at is not None and not self._terms:
                came = self.given.fields[at].type
                if not _goes_into(came, field.type):
                    yield (
                        f"{name}.{field.name} comes as {came}, and is declared as {field.type}; "
                        "declare it alike on both sides"
                    )

    def doubts(self) -> Iterator[str]:
        """Every field of DRL has a default, so there a misspelt name is no error."""
        unread = [name for at, name in enumerate(self._names) if at not in self.places]
        for field in self.unfilled() if unread and self.wanted is not RECORD else ():
            if field.name not in self._times:
                yield (
                    f"nothing fills {self.wanted.name}.{field.name}, so it has its default, while "
                    f"{', '.join(unread)} is not read; if they are the same, give them one name"
                )

    def record(self, values: Sequence[Value], start: int, end: int) -> dict[str, object]:
        """What ingress would make the wanted fact of. Raises EvaluationError."""
        record: dict[str, object] = {}
        if self._is_triple:
            record["turtle"] = f"{' '.join(values)} ."
        elif self.wanted.open:
            record = dict(zip(self._names, values, strict=True))
        for field, at in self._pairs:
            if at is not None:
                value = values[at]
                record[field.name] = (
                    Filler(self.wanted.name, field)(value) if self._terms else value
                )
        if self.wanted.is_event and not self._has_time:
            record = self._edges(start, end) | record
        return record

    def values(self, values: Sequence[Value]) -> tuple[Value, ...]:
        """Only if it `is_plain`."""
        return tuple([field.default if at is None else values[at] for field, at in self._pairs])

    def columns(self, given: Mapping[str, "Array"], size: int) -> "dict[str, Array] | None":
        """None if they have to go a row at a time."""
        import pyarrow as pa

        from fyke.columns.arrays import to_array
        from fyke.columns.boxing import boxed

        columns = {}
        for field, at in self._pairs if self.is_plain else ():
            if at is None:
                columns[field.name] = pa.repeat(to_array([field.default], field.type)[0], size)
                continue
            came = self.given.fields[at]
            array = given[came.name]
            if not field.nullable and array.null_count:
                return None
            if came.type != field.type and isinstance(came.type, t.Scalar):
                array = boxed(array, came.type)
            columns[field.name] = array
        return columns if self.is_plain else None

    def starts(self, columns: Mapping[str, "Array"], start: "Ints", end: "Ints") -> "Ints | None":
        """Those of the wanted events, if they end as given; None if only the rows can tell."""
        import pyarrow as pa

        timing = self._timing
        if timing.time is None:
            return start
        edges = [columns.get(name) for name in (timing.time, timing.end or timing.time)]
        if timing.duration or any(
            each is None or each.null_count or not pa.types.is_timestamp(each.type)
            for each in edges
        ):
            return None
        first, last = (each.view(pa.int64()).to_numpy() for each in edges if each is not None)
        return first if (last == end).all() and (first <= last).all() else None

    def _is_plain(self, field: Field, at: int | None) -> bool:
        if at is None:
            return field.optional and not field.factory and field.name not in self._times
        came = self.given.fields[at].type
        fits = came == field.type or (field.type is t.ANY and isinstance(came, t.Scalar))
        return fits and not field.check

    def _edges(self, start: int, end: int) -> dict[str, object]:
        """The time fields that the result does not have take its interval."""
        timing, kinds = self._timing, {each.name: each.type for each in self.wanted.fields}
        if timing.time is None:
            return {"@start": to_datetime(start), "@end": to_datetime(end)}

        edges = {timing.time: start if timing.end or timing.duration else end}
        edges |= {timing.end: end} if timing.end else {}
        edges |= {timing.duration: end - start} if timing.duration else {}

        def spelled(name: str, micros: int) -> object:
            if kinds.get(name) not in t.NUMBERS and name != timing.duration:
                return to_datetime(micros)
            whole, rest = divmod(micros, timing.unit)
            return Decimal(micros) / timing.unit if rest else whole

        return {name: spelled(name, micros) for name, micros in edges.items()}


def _goes_into(came: Type, wanted: Type) -> bool:
    if isinstance(came, t.ListOf) and isinstance(wanted, t.ListOf):
        return _goes_into(came.item, wanted.item)
    if isinstance(came, t.Record) and isinstance(wanted, t.Record):
        own = {each.name: each.type for each in came.fields}
        return all(
            _goes_into(own[each.name], each.type) if each.name in own else each.optional
            for each in wanted.fields
        )
    return came == wanted or t.ANY in (came, wanted) or (came, wanted) in _WIDER

"""Answers queries a row at a time, over hash indexes that follow the RETE runtime's facts."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeAlias

from fyke.model.expressions import Expr
from fyke.model.garbage import CollectorPause
from fyke.model.rules import Program
from fyke.runtime.queries import Row
from fyke.runtime.queries.generated import derivation_function, key_function, row_name
from fyke.runtime.queries.magic import plan_call
from fyke.runtime.queries.order import row_order
from fyke.runtime.queries.plan import Derivation, Probe, Relation
from fyke.runtime.queries.solver import solve
from fyke.runtime.queries.watching import watch
from fyke.runtime.rete.entries import ORDER
from fyke.runtime.rete.facts import WorkingMemory

if TYPE_CHECKING:
    from fyke.columns.arrays import Array

_Buckets: TypeAlias = dict[Hashable, dict[Hashable, Any]]
_KeyOf: TypeAlias = Callable[[Any], Hashable]


class _Indexed:
    """Rows by their names, and by each key that has been asked for."""

    def __init__(self) -> None:
        self._rows: dict[Hashable, Any] = {}
        self._indexes: dict[tuple[Expr, ...], tuple[_KeyOf, _Buckets]] = {}

    def add(self, name: Hashable, row: Any) -> None:
        self._rows[name] = row
        for key_of, buckets in self._indexes.values():
            if (key := key_of(row)) is not None:
                buckets[key][name] = row

    def remove(self, name: Hashable) -> None:
        row = self._rows.pop(name)
        for key_of, buckets in self._indexes.values():
            if (key := key_of(row)) is not None:
                del buckets[key][name]
                if not buckets[key]:
                    del buckets[key]

    def buckets(self, parts: tuple[Expr, ...], key_of: _KeyOf) -> _Buckets:
        if not parts:
            return {(): self._rows}
        if parts not in self._indexes:
            buckets: _Buckets = defaultdict(dict)
            for name, row in self._rows.items():
                if (key := key_of(row)) is not None:
                    buckets[key][name] = row
            self._indexes[parts] = key_of, buckets
        return self._indexes[parts][1]


class _Temporary(_Indexed):
    """A set that only grows."""

    def __init__(self) -> None:
        super().__init__()
        self.in_order: list[Row] = []

    def __len__(self) -> int:
        return len(self.in_order)

    def update(self, rows: Iterable[tuple[Hashable, Row]]) -> None:
        """Of equal rows, such as 1 and 1.0, the first stays, as it does on columns."""
        for name, row in rows:
            if name not in self._rows:
                self.add(name, row)
                self.in_order.append(row)


class RowQueries:
    """`Queries` for the RETE runtime."""

    def __init__(self, program: Program, memory: WorkingMemory, limit: int) -> None:
        self._memory, self._limit = memory, limit
        self._columns = {each.name: each.columns for each in program.queries}
        self._plan = cache(partial(plan_call, program))
        self._compile = cache(_compile)
        self._facts: dict[str, _Indexed] = {}

    def rows(self, name: str, bound: tuple[str, ...], arguments: Sequence[Row]) -> list[Row]:
        plan = self._plan(name, bound)
        temporary: dict[str, _Temporary] = defaultdict(_Temporary)
        name_of = row_name(plan.arguments)
        temporary[plan.arguments.name].update((name_of(each), each) for each in arguments)

        def indexed(relation: Relation) -> _Indexed:
            return self._live(relation) if relation.declared else temporary[relation.name]

        @cache
        def prepared(derivation: Derivation) -> Callable[[list[Row]], Mapping[Hashable, Row]]:
            run, probes = self._compile(derivation)
            buckets = [indexed(p.relation).buckets(p.index_key, key_of) for p, key_of in probes]
            return lambda rows: run(rows, *buckets)

        def derive(derivation: Derivation, first: int, stop: int) -> None:
            rows = temporary[derivation.source.name].in_order[first:stop]
            temporary[derivation.target.name].update(prepared(derivation)(rows).items())

        with CollectorPause():
            solve(plan, lambda relation: temporary[relation.name], derive, self._limit)
            return sorted(temporary[plan.answers.name].in_order, key=row_order)

    def columns(
        self, name: str, bound: tuple[str, ...], arguments: "Sequence[Array]"
    ) -> "list[Array]":
        from fyke.columns.arrays import to_array, to_values

        types = {each.name: each.type for each in self._columns[name]}
        given = map(to_values, arguments, map(types.__getitem__, bound))
        rows = self.rows(name, bound, list(zip(*given, strict=True)))
        return [to_array([row[at] for row in rows], kind) for at, kind in enumerate(types.values())]

    def _live(self, kind: Relation) -> _Indexed:
        if kind.name not in self._facts:
            facts = self._facts[kind.name] = _Indexed()
            watch(
                self._memory,
                kind,
                lambda entry: facts.add(entry[ORDER], entry),
                lambda entry: facts.remove(entry[ORDER]),
            )
        return self._facts[kind.name]


def _compile(
    derivation: Derivation,
) -> tuple[Callable[..., Mapping[Hashable, Row]], list[tuple[Probe, _KeyOf]]]:
    probes = [each for each in derivation.steps if isinstance(each, Probe)]
    keyed = [(each, key_function(each.relation, each.index_key)) for each in probes]
    return derivation_function(derivation), keyed

"""Keeps the facts that queries read, and runs a call's plan over them."""

from collections.abc import Collection, Sequence
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, to_array, to_values
from fyke.model import types as t
from fyke.model.queries import queried_types
from fyke.model.rules import Program
from fyke.runtime.batch.column import Column, arrow_of, column_of
from fyke.runtime.batch.queries.relations import Mirrored, Stored, Temporary
from fyke.runtime.batch.queries.steps import through, values_of
from fyke.runtime.batch.root import Arrivals
from fyke.runtime.batch.tokens import tokens_of
from fyke.runtime.queries import Row
from fyke.runtime.queries.magic import plan_call
from fyke.runtime.queries.order import row_order
from fyke.runtime.queries.plan import Derivation, Plan, Relation
from fyke.runtime.queries.solver import solve
from fyke.runtime.rete.facts import WorkingMemory


class ColumnQueries:
    """`Queries` for the batch runtime. The types `on_rows` are live in that `memory` alone."""

    def __init__(
        self, program: Program, limit: int, memory: WorkingMemory | None, on_rows: Collection[str]
    ) -> None:
        self._limit = limit
        self._plan = cache(partial(plan_call, program))
        kinds = {name: program.types[name] for name in queried_types(program)}
        self._from_input = {name: Stored(k) for name, k in kinds.items() if name not in on_rows}
        self._facts = self._from_input | {
            name: Mirrored(kind, memory)
            for name, kind in kinds.items()
            if memory and name in on_rows
        }

    def take(self, arrivals: Arrivals) -> None:
        for name, stored in self._from_input.items():
            stored.change(arrivals.facts.get(name), arrivals.departures.get(name))

    def rows(self, name: str, bound: tuple[str, ...], arguments: Sequence[Row]) -> list[Row]:
        plan = self._plan(name, bound)
        fields = enumerate(plan.arguments.fields)
        given = [to_array([row[at] for row in arguments], each.type) for at, each in fields]
        answers = self._solve(plan, given, len(arguments))
        return _rows(answers, plan.answers)

    def columns(self, name: str, bound: tuple[str, ...], arguments: Sequence[Array]) -> list[Array]:
        return self._solve(self._plan(name, bound), arguments, len(arguments[0]))

    def _solve(self, plan: Plan, arguments: Sequence[Array], size: int) -> list[Array]:
        temporary: dict[str, Temporary] = {}

        def rows_of(relation: Relation) -> Temporary:
            if relation.name not in temporary:
                temporary[relation.name] = Temporary(relation)
            return temporary[relation.name]

        def stored(relation: Relation) -> Stored:
            if not relation.declared:
                return rows_of(relation)
            self._facts[relation.name].catch_up()
            return self._facts[relation.name]

        def derive(derivation: Derivation, first: int, stop: int) -> None:
            rows = rows_of(derivation.source).facts(np.arange(first, stop))
            for tokens in through(derivation.steps, tokens_of(derivation.var, rows), stored):
                rows_of(derivation.target).update(values_of(derivation.values, tokens), len(tokens))

        kinds = [each.type for each in plan.arguments.fields]
        rows_of(plan.arguments).update(list(map(column_of, arguments, kinds)), size)
        solve(plan, rows_of, derive, self._limit)
        return _sorted(rows_of(plan.answers))


def _rows(arrays: Sequence[Array], relation: Relation) -> list[Row]:
    columns = map(to_values, arrays, (each.type for each in relation.fields))
    return list(zip(*columns, strict=True))


def _sorted(answers: Temporary) -> list[Array]:
    fields, facts = answers.relation.fields, answers.facts()
    if not len(facts):
        return [to_array([], each.type) for each in fields]
    columns: list[Column] = [facts.column(each.name) for each in fields]
    arrays = [column.to_arrow(each.type) for column, each in zip(columns, fields, strict=True)]
    if all(isinstance(each.type, t.Scalar) and each.type is not t.ANY for each in fields):
        table = pa.RecordBatch.from_arrays(arrays, [each.name for each in fields])
        order = pc.sort_indices(table, [(pc.field(at), "ascending") for at in range(len(fields))])
    else:
        keys = list(map(row_order, _rows(arrays, answers.relation)))
        order = arrow_of(np.array(sorted(range(len(keys)), key=keys.__getitem__)))
    return [each.take(order) for each in arrays]

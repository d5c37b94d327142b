"""The answers of one kind of call, kept until a fact that they depend on changes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.errors import RunError
from fyke.model.types import INT
from fyke.runtime.batch.column import Column, Messages, raised
from fyke.runtime.batch.encoding import joined, part_of
from fyke.runtime.batch.facts import Columns, Facts
from fyke.runtime.batch.kernels.slabs import expand
from fyke.runtime.batch.key_table import KeyTable, first_of_each
from fyke.runtime.batch.keys import Keys
from fyke.runtime.batch.moments import Moments
from fyke.runtime.batch.queries.calls import CALL, Calls, Knowledge, numbered
from fyke.runtime.batch.queries.order import answer_order
from fyke.runtime.batch.queries.relations import Dated, versions
from fyke.runtime.batch.store import Store
from fyke.runtime.protocol import MatchLimitError
from fyke.runtime.queries.plan import Plan
from fyke.runtime.queries.solver import solve

_REMEMBERED = 2_000_000
"""How many calls and answers are kept."""


class Answered(NamedTuple):
    """For each call, how many answers it has, or its error; and all the answers, call by call."""

    counts: Ints
    answers: Facts
    failed: Messages | None = None


class Memo:
    def __init__(self, plan: Plan, knowledge: Knowledge, facts: Sequence[Dated]) -> None:
        """`facts` are all that the plan reads."""
        self._plan, self._knowledge, self._facts = numbered(plan), knowledge, facts
        self._fields = plan.answers.fields
        self._open = [each for each in self._fields if each not in plan.arguments.fields]
        self._restart(0)

    def ask(
        self, arguments: Sequence[Column], steps: Moments, check: Callable[[int], None]
    ) -> Answered:
        """`check` is told how many rows are about to be held, and may raise."""
        version = sum(each.version for each in self._facts)
        if version != self._version or self._calls.size + self._answers.size > _REMEMBERED:
            self._restart(version)
        # By their very bytes: equal values of two types, such as 1 and 1.0, can differ in answers.
        kinds = (each.type for each in self._plan.arguments.fields[:-1])
        parts = [
            *map(part_of, arguments, kinds),
            part_of(Column(versions(self._facts, steps)), INT),
        ]
        codes = self._codes.codes(Keys(joined(parts, len(steps.time))), add=True)
        if len(news := first_of_each(codes, self._calls.size)):
            try:
                self._learn([each.take(news) for each in arguments], steps.take(news), check)
            except BaseException:  # Other threads go on asking, and these codes have no answers.
                self._restart(version)
                raise
        firsts, stops = (self._calls.flat(name)[codes] for name in ("first", "stop"))
        check(int((stops - firsts).sum()))
        # Gathered now, as another thread may add to the store before they are read.
        found = Facts(self._answers, 0).take(expand(firsts, stops)[1])
        answers = Facts(Columns({f.name: found.column(f.name) for f in self._fields}), len(found))
        failed = self._calls.flat("error", object)[codes] if self._has_errors else None
        return Answered(stops - firsts, answers, failed)

    def _restart(self, version: int) -> None:
        self._version, self._has_errors = version, False
        self._codes, self._calls, self._answers = KeyTable(), Store(), Store()

    def _learn(
        self, arguments: Sequence[Column], steps: Moments, check: Callable[[int], None]
    ) -> None:
        """Calls that pass a limit together are halved: only one that does so alone fails."""
        known, unsolved = self._answers.size, [np.arange(len(steps.time))]
        while unsolved:
            rows, plan = unsolved.pop(), self._plan
            calls, size = Calls(self._knowledge, steps.take(rows), check), len(rows)
            given = [*(each.take(rows) for each in arguments), Column(np.arange(size))]
            calls.rows_of(plan.arguments).update(given, size)
            try:
                solve(plan, calls.rows_of, calls.derive, self._knowledge.firing_limit)
            except RunError as error:
                if size > 1:
                    unsolved += np.array_split(rows, 2)[::-1]
                    continue
                if isinstance(error, MatchLimitError):
                    raise
                calls.failed = np.full(1, str(error), object)
            self._keep(calls.rows_of(plan.answers).facts(), size, calls.failed)
            check(self._answers.size - known)

    def _keep(self, answers: Facts, size: int, failed: Messages | None) -> None:
        if failed is not None:
            answers = answers.take(np.flatnonzero(~raised(failed)[answers.ints(CALL)]))
        counts = np.bincount(answers.ints(CALL), minlength=size)
        stops = self._answers.size + np.cumsum(counts)
        if answers:
            ties = self._open if counts.max() > 1 else []
            answers = answers.take(answer_order(answers, [self._plan.answers.fields[-1], *ties]))
            self._answers.append(
                len(answers), {f.name: answers.column(f.name) for f in self._fields}
            )
        errors = np.full(size, None) if failed is None else failed
        columns = {"first": stops - counts, "stop": stops, "error": errors}
        self._calls.append(size, {name: Column(values) for name, values in columns.items()})
        self._has_errors |= failed is not None

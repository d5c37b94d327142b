"""Fires one rule's many matches on several threads, each of which takes a stretch of time.

Firing only reads the memories. No instant is divided, so the pieces are as successive batches, and
their results need no merging.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from itertools import pairwise
from typing import TypeVar

import numpy as np

from fyke.columns.arrays import Ints
from fyke.columns.counting import counting
from fyke.runtime.batch.facts import TIME
from fyke.runtime.batch.family import Family
from fyke.runtime.batch.firing import Made, fire
from fyke.runtime.batch.moments import order_by
from fyke.runtime.batch.report import Report
from fyke.runtime.batch.tokens import Tokens

LEAST = 8192
"""Matches for each thread. With fewer, most of a firing holds the interpreter's lock."""

_Fired = TypeVar("_Fired")


class Pieces:
    def __init__(self, pool: Executor, threads: int) -> None:
        self._pool, self._threads = pool, threads

    def fire(
        self, family: Family, matches: Tokens, report: Report, in_order: bool
    ) -> list[list[Made]]:
        """As `firing.fire`, but it gives what each piece made."""
        if (count := min(self._threads, len(matches) // LEAST)) < 2:
            return [fire(family, matches, report, in_order=in_order)]

        def piece(rows: Ints) -> tuple[Report, list[Made]]:
            own = Report()
            return own, fire(family, matches.take(rows), own, in_order=in_order)

        fired = self._shared(piece, _stretches(matches.arrival.ints(TIME), count))
        for own, _ in fired:
            report.extend(own)
        return [made for _, made in fired]

    def _shared(self, run: Callable[[Ints], _Fired], pieces: Sequence[Ints]) -> list[_Fired]:
        """The caller may be one of the pool's own threads, so it takes all that no other has."""
        offers = [self._pool.submit(run, each) for each in pieces[1:]]
        first = run(pieces[0])
        others = zip(offers, pieces[1:], strict=True)
        return [first, *(run(each) if offer.cancel() else offer.result() for offer, each in others)]


def _stretches(time: Ints, count: int) -> list[Ints]:
    """The rows of at most so many. Those of one instant stay in their order."""
    order = order_by([time])
    rows, time = (counting(0, len(time)), time) if order is None else (order, time[order])
    cuts = np.searchsorted(time, time[np.arange(count) * len(time) // count]).tolist()
    return [rows[first:stop] for first, stop in pairwise([*cuts, len(time)]) if first < stop]

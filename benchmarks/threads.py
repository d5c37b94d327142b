"""The rows on threads: `velocity` on two over one, with cards that are equally busy or not."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from typing import Any
from unittest.mock import patch

import fyke
from benchmarks import engine, streams
from benchmarks.report import Row, Settings, rate
from benchmarks.trials import Run, compare
from benchmarks.workloads import WORKLOADS

ZIPF = partial(streams.payments, exponent=1)


class FixedPool:
    """Stands in for the runtime's pool. The nth shard always goes to the nth thread."""

    def __init__(self, threads: int, name: str) -> None:
        self._threads = [ThreadPoolExecutor(1, name) for _ in range(threads)]

    def map(self, run: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterator[Any]:
        futures = [thread.submit(run, job) for thread, job in zip(cycle(self._threads), jobs)]
        return (each.result() for each in futures)

    def shutdown(self, cancel_futures: bool) -> None:
        for thread in self._threads:
            thread.shutdown(cancel_futures=cancel_futures)


def two_over_one(source: streams.Source, settings: Settings, fixed_too: bool = False) -> Row:
    tables = streams.whole(source, settings.events)
    rules = fyke.load(WORKLOADS["velocity"].python_rules)
    trials = {"two": engine.trial(rules, tables, threads=2), "one": engine.trial(rules, tables)}

    def fixed() -> Run:
        """Each thread has its share of the cards, however busy those are."""
        own = {"ThreadPoolExecutor": FixedPool, "shards_for": lambda _, threads: threads}
        with patch.multiple("fyke.runtime.batch.runtime", **own):
            return trials["two"]()

    two, one, *others = compare(trials | ({"fixed": fixed} if fixed_too else {}), settings.runs)
    notes = tuple(
        f"{rate('fixed assignment', each, settings.events)}, ratio {one.cost / each.cost:.2f}"
        for each in others
    )
    rates = rate("two", two, settings.events), rate("one", one, settings.events)
    return Row(one.matches, *rates, one.cost / two.cost, notes=notes)


ROWS = {
    "threads": partial(two_over_one, streams.payments),
    "threads/zipf": partial(two_over_one, ZIPF, fixed_too=True),
}

"""`fraud`, one event at a time, beside CLIPS. Each call returns once that event has fired."""

import gc
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from statistics import quantiles
from time import perf_counter
from typing import Any, NamedTuple

import clips
import pyarrow as pa

from benchmarks import streams
from benchmarks.report import Row, Settings, rate
from benchmarks.rules import fraud
from benchmarks.trials import Run, compare
from benchmarks.workloads import RESULT

FEWER = 10
"""`--events` is for workloads that go in batches."""
_WINDOW_MS = 600_000

# The harness retracts a tiny payment once it is too old, so no rule has to test times. No fact is
# handed to Python: clipspy never releases one, which makes each insertion slower than the last.
_CLIPS = (
    "(deftemplate payment (slot ts) (slot card) (slot amount))",
    "(defglobal ?*matches* = 0)",
    """(defrule fraud
         (payment (amount ?tiny&:(< ?tiny 2)) (card ?card))
         (payment (amount ?large&:(> ?large 500)) (card ?card))
         => (bind ?*matches* (+ ?*matches* 1)))""",
    """(deffunction pay (?ts ?card ?amount)
         (bind ?payment (assert (payment (ts ?ts) (card ?card) (amount ?amount))))
         (run)
         (if (< ?amount 2) then (fact-index ?payment) else (retract ?payment) 0))""",
    "(deffunction forget (?index) (retract ?index))",
)


class Side(NamedTuple):
    insert: Callable[[Any], object]
    matches: Callable[[], int]


Opener = Callable[[], AbstractContextManager[Side]]


@contextmanager
def _fyke() -> Iterator[Side]:
    found = []
    with fraud.rules.session() as session:
        session.subscribe(RESULT, lambda change: found.append(change.id))
        yield Side(session.insert, found.__len__)


@contextmanager
def _clips() -> Iterator[Side]:
    environment, waiting = clips.Environment(), deque()
    for construct in _CLIPS:
        environment.build(construct)
    pay, forget = map(environment.find_function, ("pay", "forget"))

    def insert(payment: tuple[int, str, float]) -> None:
        while waiting and waiting[0][0] < payment[0] - _WINDOW_MS:
            forget(waiting.popleft()[1])
        if index := pay(*payment):
            waiting.append((payment[0], index))

    yield Side(insert, partial(environment.eval, "?*matches*"))


def sides(payments: pa.Table) -> dict[str, tuple[Opener, Sequence[Any]]]:
    """Each with the events in its own form, which are made beforehand."""
    rows = streams.in_milliseconds(payments).to_pylist()
    return {
        "fyke": (_fyke, [fraud.Payment(**each) for each in payments.to_pylist()]),
        "CLIPS": (_clips, [(each["ts"], each["card"], each["amount"]) for each in rows]),
    }


def run(opener: Opener, events: Sequence[Any]) -> Run:
    gc.collect()
    with opener() as (insert, matches):
        start = perf_counter()
        for event in events:
            insert(event)
        return Run(perf_counter() - start, matches())


def latency(opener: Opener, events: Sequence[Any]) -> str:
    """In a run of its own, since reading the clock takes time too."""
    seconds = []
    with opener() as (insert, _):
        for event in events:
            start = perf_counter()
            insert(event)
            seconds.append(perf_counter() - start)
    centiles = quantiles(seconds, n=100)
    return f"p50 {centiles[49] * 1e6:.1f} µs, p99 {centiles[98] * 1e6:.1f} µs"


def beside_clips(settings: Settings) -> Row:
    events = max(settings.events // FEWER, 2)
    both = sides(streams.whole(streams.payments, events)["Payment"])
    if settings.fyke_only:
        del both["CLIPS"]
    runs = compare({name: partial(run, *side) for name, side in both.items()}, settings.runs)
    rates = [rate(name, each, events) for name, each in zip(both, runs, strict=True)]
    notes = tuple(f"{name}: {latency(*side)}" for name, side in both.items())
    ratio = None if settings.fyke_only else runs[1].cost / runs[0].cost
    return Row(runs[0].matches, *rates, ratio=ratio, notes=notes)

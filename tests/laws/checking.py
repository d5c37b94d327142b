"""`check(case, engine)`: the engine shows exactly what the case's judge does, however it is fed.

With FYKE_LAWS_THREADS=4, the batch runtime has two to four threads, and Python switches between
them as often as it can. That is the search for races; even two matches then count as many.
"""

import difflib
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import closing
from random import Random
from typing import NamedTuple

from fyke.analysis.verify.outcomes import combined, observe
from fyke.columns.batches import batch_of
from fyke.runtime.reference import ReferenceRuntime
from tests.laws.outcomes import FIRING_LIMIT, planned, start_rete
from tests.laws.printing import show_case
from tests.laws.shrinking import shrink

RACING = tuple(range(2, int(os.environ.get("FYKE_LAWS_THREADS") or 0) + 1))
"""The numbers of threads, in a search for races."""
if RACING:
    sys.setswitchinterval(1e-6)


class Feed(NamedTuple):
    """How the steps go in: so many in each call, as steps or as a batch, on so many threads."""

    size: int
    columns: bool
    threads: int


class Engine(NamedTuple):
    start: Callable
    """Makes a runtime from a program, a number of threads, and the options of a case."""
    threads: tuple[int, ...] = (1,)


def reference():
    return Engine(lambda program, _, **options: ReferenceRuntime(program, FIRING_LIMIT, **options))


def rete(optimise=True):
    return Engine(lambda program, _, **options: start_rete(program, optimise, **options))


def batch(optimise=True):
    from fyke.runtime.batch import BatchRuntime

    if RACING:
        from fyke.runtime.batch import pieces, report

        pieces.LEAST = report.MANY = 1

    def start(program, threads, revise_within=None, **options):
        network = planned(program, optimise, revise_within)
        return BatchRuntime(network, threads=threads, firing_limit=FIRING_LIMIT, **options)

    return Engine(start, threads=RACING or (1, 2, 3))


def check(case, engine):
    """Raises AssertionError, with the case shrunk and spelled out, if the engine differs."""
    __tracebackhide__ = True
    for feed in _feeds(case, engine):
        if _difference(case, engine, feed):
            raise AssertionError(_report(case, engine, feed))


def _feeds(case, engine):
    """Small calls (single steps, for a short stream), middling ones, and one call."""
    rng, count = Random(case.origin), len(case.expected)
    sizes = [1 + count // 50, rng.randint(2, 2 + count // 3), count + 1]
    return [Feed(size, rng.random() < 0.5, rng.choice(engine.threads)) for size in sizes]


def _difference(case, engine, feed):
    """What the first call that is wrong gave, beside what it should have; None if none is."""
    steps = case.steps[: len(case.expected)]
    try:
        with closing(engine.start(case.program, feed.threads, **case.options)) as runtime:
            for first in range(0, len(steps), feed.size):
                part = steps[first : first + feed.size]
                given = batch_of(part, case.program.types) if feed.columns else part
                wanted = combined(case.expected[first : first + feed.size]).lines()
                if (got := observe(runtime, given).lines()) != wanted:
                    lines = difflib.unified_diff(wanted, got, n=2, lineterm="")
                    marks = {"-": "missing ", "+": "extra   ", " ": "        ", "@": ""}
                    shown = [marks[line[0]] + line[1:] for line in lines][3:40]
                    return "\n".join([f"in steps {first} to {first + len(part) - 1}:", *shown])
    except Exception:
        return traceback.format_exc(limit=-6)
    return None


def _report(case, engine, feed):
    small = shrink(case, lambda smaller: _difference(smaller, engine, feed))
    return f"{case} with {feed}, shrunk:\n{show_case(small)}\n{_difference(small, engine, feed)}"

"""The rows: what an event costs in an easy case, over what it costs in a hard one."""

import tracemalloc
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import pyarrow as pa

from benchmarks import engine
from benchmarks.cliffs import cases
from benchmarks.cliffs.cases import SECOND, WEEK, Case
from benchmarks.report import Row, Settings, rate
from benchmarks.trials import BenchmarkError, Run, compare
from benchmarks.workloads import RESULT

FLOOR = 0.1
GROWTH_FLOOR = 0.5
MEMORY_CEILING = 2
"""Tables double when they are full, so either size may have up to twice the room that it uses."""
AUTO_CEILING = 1.5

_Cases = Callable[[int, int], Mapping[str, Case]]
"""Given `--events` and `--rules`: the hard case and then the easy one, each by its label."""


def run(case: Case) -> Run:
    def work() -> pa.Table:
        results = case.rules.run({"Reading": case.table}, **case.options)
        if len(results.rejects) != case.rejects:
            raise BenchmarkError(f"{len(results.rejects):,} rejects, not {case.rejects:,}")
        return results.table(RESULT)

    seconds, matches = engine.timed(work, threads=1)
    if len(matches) != case.matches:
        raise BenchmarkError(f"the stream has {case.matches:,} matches, not {len(matches):,}")
    return Run(seconds, len(matches))


def _each(make: Callable[[int], Case], label: str, hard: int, easy: int) -> Mapping[str, Case]:
    return {label.format(size): make(size) for size in (hard, easy)}


def _all_waiting(size: int, keys: int) -> Case:
    return cases.jumps(size, keys, low=100, high=99, among=1)


def _selection(size: int, keys: int) -> Case:
    return cases.climbs(size, keys, 3, "chronological")


def _changed(hard: str, change: Callable[[Case], Case], easy: str, case: Case) -> dict[str, Case]:
    return {hard: change(case), easy: case}


def _on_rete(given: Mapping[str, Case]) -> Mapping[str, Case]:
    return {label: case.given(runtime="rete") for label, case in given.items()}


def _batches(size: int, hard: int, **easy: object) -> Mapping[str, Case]:
    case = cases.jumps(size, 100)
    return {
        f"by {hard:,}": case.given(batch_size=hard),
        "by 65,536": case.given(batch_size=65_536, **easy),
    }


def _windows(size: int, **options: object) -> Mapping[str, Case]:
    spans = {"a week": WEEK, "a second": SECOND}
    return {name: cases.outliers(size, 10, span).given(**options) for name, span in spans.items()}


_PAIRS: dict[str, _Cases] = {
    "rules": lambda n, r: _each(partial(cases.filters, n), "{:,} rules", 10 * r, 10),
    "patterns": lambda n, r: _each(partial(cases.patterns, n), "{:,} rules", r, 10),
    "sequences": lambda n, r: _each(partial(cases.sequences, n // 8), "{:,} rules", r, 10),
    "keys": lambda n, _: _each(partial(_all_waiting, 5 * n), "{:,} keys", 5 * n, 100),
    "hot-key": lambda n, _: _each(partial(cases.jumps, n), "keys: {:,}", 1, 1_000),
    "hot-select": lambda n, _: _each(partial(_selection, n // 20), "keys: {:,}", 1, 100),
    "window": lambda n, _: _windows(n // 2),
    "window-4096": lambda n, _: _windows(n // 2, batch_size=4_096),
    "five-way": lambda n, _: _each(partial(cases.climbs, n // 2, 100), "{}-way", 5, 2),
    "range-table": lambda n, _: _each(partial(cases.in_bands, n // 2), "{:,} ranges", n // 20, 10),
    "range-join": lambda n, _: _each(partial(cases.near_values, n // 8), "{:,} wait", n // 20, 10),
    "range-rete": lambda n, _: _on_rete(
        _each(partial(cases.near_values, n // 20), "{:,} wait", n // 50, 10)
    ),
    "thresholds": lambda n, r: _each(partial(cases.rises, n // 4), "{:,} rules", r, 10),
    "thresholds-rete": lambda n, r: _on_rete(
        _each(partial(cases.rises, n // 20), "{:,} rules", r, 10)
    ),
    "either-key": lambda n, _: _each(partial(cases.linked, n // 4), "{:,} wait", n // 20, 10),
    "strings": lambda n, _: {form: cases.texts(n, form) for form in ("strings", "equal")},
    "regex": lambda n, _: {form: cases.texts(n, form) for form in ("regex", "equal")},
    "bad": lambda n, _: _changed(
        "1% bad", cases.spoiled, "none", cases.as_text(cases.jumps(n // 4, 1_000))
    ),
    "disorder": lambda n, _: _changed(
        "shuffled", cases.shuffled, "in order", cases.jumps(n, 1_000)
    ),
    "batch-1": lambda n, _: _batches(n // 20, 1, runtime="rete"),
    "batch-1000": lambda n, _: _batches(n // 4, 1_000),
    "batch-1m": lambda n, _: _batches(n, 1_000_000),
}

_CHOICES: dict[str, Callable[[int, int], Case]] = {
    "join": lambda n, _: cases.jumps(n // 10, 1_000),
    "short": lambda n, _: cases.jumps(n // 100, 10, low=30, high=70),
    "small": lambda n, _: cases.jumps(n // 10, 1_000).given(batch_size=512),
    "rules": lambda n, r: cases.sequences(n // 20, max(r // 10, 1)).given(batch_size=2_048),
    "select": lambda n, _: _selection(n // 20, 1).given(batch_size=2_048),
}


def _beside(make: _Cases, floor: float, settings: Settings) -> Row:
    given = make(settings.events, settings.rules)
    trials = {label: partial(run, case) for label, case in given.items()}
    runs, sizes = compare(trials, settings.runs, False), [len(c.table) for c in given.values()]
    hard, easy = (each.cost / size for each, size in zip(runs, sizes, strict=True))
    return Row(runs[0].matches, *map(rate, given, runs, sizes), easy / hard, floor=floor)


def _tenfold(events: int, _: int) -> Mapping[str, Case]:
    """Every event is kept, and the keys grow with them."""
    return _each(lambda size: _all_waiting(size, size), "{:,}", events, events // 10)


def _memory(settings: Settings) -> Row:
    peaks, given = [], _tenfold(settings.events, settings.rules)
    for case in (each.given(runtime="batch") for each in given.values()):
        run(case)
        tracemalloc.start()
        try:
            run(case)
            peaks.append(tracemalloc.get_traced_memory()[1] / len(case.table))
        finally:
            tracemalloc.stop()
    sizes = (f"{label}: {peak:,.0f} B each" for label, peak in zip(given, peaks, strict=True))
    matches = next(iter(given.values())).matches
    return Row(matches, *sizes, peaks[0] / peaks[1], ceiling=MEMORY_CEILING)


def _auto(make: Callable[[int, int], Case], settings: Settings) -> Row:
    case = make(settings.events, settings.rules)
    return _choice(lambda name: run(case.given(runtime=name)), len(case.table), settings)


def _auto_anew(settings: Settings) -> Row:
    """Each run is the first of its process, so it pays for all that it loads."""
    size, context = settings.events // 25, get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        return _choice(lambda name: pool.submit(_jumps_on, name, size).result(), size, settings)


def _jumps_on(runtime: str, size: int) -> Run:
    return run(cases.jumps(size, 100).given(runtime=runtime))


def _choice(run_on: Callable[[str], Run], size: int, settings: Settings) -> Row:
    names = "auto", "batch", "rete"
    auto, *fixed = compare({name: partial(run_on, name) for name in names}, settings.runs)
    best, name = min(zip(fixed, names[1:], strict=True))
    rates = rate("auto", auto, size), rate(name, best, size)
    return Row(auto.matches, *rates, auto.cost / best.cost, ceiling=AUTO_CEILING)


ROWS: dict[str, Callable[[Settings], Row]] = {
    **{f"cliffs/{name}": partial(_beside, make, FLOOR) for name, make in _PAIRS.items()},
    "cliffs/tenfold": partial(_beside, _tenfold, GROWTH_FLOOR),
    "cliffs/memory": _memory,
    **{f"cliffs/auto-{name}": partial(_auto, make) for name, make in _CHOICES.items()},
    "cliffs/auto-new": _auto_anew,
}

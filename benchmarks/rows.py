"""The rows of the report: what each one compares, and the bound that its ratio must keep."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import fyke
from benchmarks import drools, engine, memory, rulebases, streams
from benchmarks.rulebases import RuleBase
from benchmarks.trials import Run, compare
from benchmarks.workloads import WORKLOADS, Workload

SPEED_FLOOR = 5
DRL_FLOOR = 0.5
IN_DRL = ("alerts", "fraud", "absence")
MEMORY_CEILING = 1.25
LONGER = 10


@dataclass(frozen=True)
class Settings:
    events: int
    guests: int
    flows: int
    rules: int
    runs: int
    fyke_only: bool


@dataclass(frozen=True)
class Row:
    matches: int
    measured: str
    against: str = ""
    ratio: float | None = None
    floor: float | None = None
    ceiling: float | None = None

    @property
    def missed(self) -> bool:
        return self.ratio is not None and (
            (self.floor is not None and self.ratio < self.floor)
            or (self.ceiling is not None and self.ratio > self.ceiling)
        )


def speed(workload: Workload, settings: Settings) -> Row:
    tables = streams.whole(workload.source, settings.events)
    own = engine.trial(fyke.load(workload.python_rules), tables)
    if settings.fyke_only:
        [ours] = compare({"fyke": own}, settings.runs)
        return Row(ours.matches, _rate("fyke", ours, settings))
    with drools.trial(workload, tables) as peer:
        ours, theirs = compare({"fyke": own, "Drools": peer}, settings.runs)
    rates = _rate("fyke", ours, settings), _rate("Drools", theirs, settings)
    return Row(ours.matches, *rates, theirs.cost / ours.cost, floor=SPEED_FLOOR)


def in_drl(workload: Workload, settings: Settings) -> Row:
    tables = streams.whole(workload.source, settings.events)
    trials = {
        "DRL": engine.trial(engine.load_drl(workload.fyke_drl), tables),
        "Python": engine.trial(fyke.load(workload.python_rules), tables),
    }
    drl, python = compare(trials, settings.runs)
    rates = _rate("DRL", drl, settings), _rate("Python", python, settings)
    return Row(drl.matches, *rates, python.cost / drl.cost, floor=DRL_FLOOR)


def production(base: RuleBase, settings: Settings, floor: float) -> Row:
    own = engine.rule_base_trial(base)
    if settings.fyke_only:
        [ours] = compare({"fyke": own}, settings.runs)
        return Row(ours.matches, f"fyke {ours.cost:.2f} s")
    with drools.rule_base_trial(base) as peer:
        ours, theirs = compare({"fyke": own, "Drools": peer}, settings.runs)
    times = f"fyke {ours.cost:.2f} s", f"Drools {theirs.cost:.2f} s"
    return Row(ours.matches, *times, theirs.cost / ours.cost, floor=floor)


def threads(workload: Workload, settings: Settings) -> Row:
    tables = streams.whole(workload.source, settings.events)
    rules = fyke.load(workload.python_rules)
    trials = {"two": engine.trial(rules, tables, threads=2), "one": engine.trial(rules, tables)}
    two, one = compare(trials, settings.runs)
    rates = _rate("two", two, settings), _rate("one", one, settings)
    return Row(one.matches, *rates, one.cost / two.cost)


def growth(workload: Workload, settings: Settings) -> Row:
    # The warm-up matters here too: compiling a kernel would raise the peak of the usual run.
    [usual] = compare({"fyke": memory.trial(workload, settings.events)}, settings.runs)
    [long] = compare({"fyke": memory.trial(workload, LONGER * settings.events)}, settings.runs)
    sizes = f"long {long.cost / 2**20:,.0f} MiB", f"usual {usual.cost / 2**20:,.0f} MiB"
    return Row(long.matches, *sizes, long.cost / usual.cost, ceiling=MEMORY_CEILING)


def _rate(label: str, run: Run, settings: Settings) -> str:
    return f"{label} {settings.events / run.cost:,.0f}/s"


ROWS: dict[str, Callable[[Settings], Row]] = {
    **{name: partial(speed, workload) for name, workload in WORKLOADS.items()},
    **{f"drl/{name}": partial(in_drl, WORKLOADS[name]) for name in IN_DRL},
    "manners": lambda settings: production(rulebases.manners(settings.guests), settings, 0.3),
    "banking": lambda settings: production(rulebases.banking(settings.flows), settings, 0.3),
    "load": lambda settings: production(rulebases.load(settings.rules), settings, 3),
    **{f"memory/{name}": partial(growth, workload) for name, workload in WORKLOADS.items()},
    "threads": partial(threads, WORKLOADS["velocity"]),
}


def select(name: str) -> Iterator[str]:
    """The row of that name, or the rows of that group."""
    return (row for row in ROWS if name in (row, row.partition("/")[0]))

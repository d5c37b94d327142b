"""The rows of the report: what each one compares, and the bound that its ratio must keep."""

from collections.abc import Callable, Iterator
from functools import partial

import fyke
from benchmarks import (
    complex_events,
    drools,
    durability,
    engine,
    etalis,
    flink,
    inserts,
    memory,
    processes,
    rulebases,
    serving,
    sona,
    spark,
    sql,
    streams,
    threads,
)
from benchmarks.cliffs import rows as cliffs
from benchmarks.cqels import rows as cqels
from benchmarks.report import Row, Settings, rate
from benchmarks.rulebases import RuleBase
from benchmarks.trials import compare
from benchmarks.workloads import WORKLOADS, Workload

SPEED_FLOOR = 5
DRL_FLOOR = 0.5
IN_DRL = ("alerts", "fraud", "absence")
MEMORY_CEILING = 1.25
LONGER = 10


def speed(workload: Workload, settings: Settings) -> Row:
    tables = streams.whole(workload.source, settings.events)
    own = engine.trial(fyke.load(workload.python_rules), tables)
    if settings.fyke_only:
        [ours] = compare({"fyke": own}, settings.runs)
        return Row(ours.matches, rate("fyke", ours, settings.events))
    with drools.trial(workload, tables) as peer:
        ours, theirs = compare({"fyke": own, "Drools": peer}, settings.runs)
    rates = rate("fyke", ours, settings.events), rate("Drools", theirs, settings.events)
    return Row(ours.matches, *rates, theirs.cost / ours.cost, floor=SPEED_FLOOR)


def in_drl(workload: Workload, settings: Settings) -> Row:
    tables = streams.whole(workload.source, settings.events)
    trials = {
        "DRL": engine.trial(engine.load_text(workload.fyke_drl, ".drl"), tables),
        "Python": engine.trial(fyke.load(workload.python_rules), tables),
    }
    drl, python = compare(trials, settings.runs)
    rates = rate("DRL", drl, settings.events), rate("Python", python, settings.events)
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


def growth(workload: Workload, settings: Settings) -> Row:
    # The warm-up matters here too: compiling a kernel would raise the peak of the usual run.
    [usual] = compare({"fyke": memory.trial(workload, settings.events)}, settings.runs)
    [long] = compare({"fyke": memory.trial(workload, LONGER * settings.events)}, settings.runs)
    sizes = f"long {long.cost / 2**20:,.0f} MiB", f"usual {usual.cost / 2**20:,.0f} MiB"
    return Row(long.matches, *sizes, long.cost / usual.cost, ceiling=MEMORY_CEILING)


ROWS: dict[str, Callable[[Settings], Row]] = {
    **{name: partial(speed, workload) for name, workload in WORKLOADS.items()},
    **{f"drl/{name}": partial(in_drl, WORKLOADS[name]) for name in IN_DRL},
    **{f"flink/{form}": partial(flink.fraud, form) for form in flink.FORMS},
    **{f"duckdb/{name}": partial(sql.beside_duckdb, each) for name, each in WORKLOADS.items()},
    "insert": inserts.beside_clips,
    "file": processes.file_to_file,
    "start-up": processes.start_up,
    "manners": lambda settings: production(rulebases.manners(settings.guests), settings, 0.3),
    "banking": lambda settings: production(rulebases.banking(settings.flows), settings, 0.3),
    "load": lambda settings: production(rulebases.load(settings.rules), settings, 3),
    **{f"operators/{each}": partial(complex_events.operator, each) for each in etalis.OPERATORS},
    "revision/one": partial(complex_events.revision, 1),
    "revision/many": partial(complex_events.revision, 1_000),
    "supply-chain": complex_events.supply_chain,
    "two-step": complex_events.two_step,
    "two-step/shared": complex_events.one_shared_memory,
    **cqels.ROWS,
    **cliffs.ROWS,
    "durable/file": durability.from_a_file,
    "durable/kafka": durability.from_kafka,
    "http": serving.over_http,
    **{f"sona/{name}": partial(sona.beside_drools, shape) for name, shape in sona.SHAPES.items()},
    "sona/memory": sona.memory,
    "sona/response": sona.response,
    "spark/fraud": spark.fraud,
    "spark/sona": spark.executors,
    "spark/response": spark.response,
    **{f"memory/{name}": partial(growth, workload) for name, workload in WORKLOADS.items()},
    **threads.ROWS,
}


def select(name: str) -> Iterator[str]:
    """The row of that name, or the rows of that group."""
    return (row for row in ROWS if name in (row, row.partition("/")[0]))

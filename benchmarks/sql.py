"""Each stream workload as one DuckDB query: a ceiling, since it sees all the events at once and
gives neither ids, causes nor an order."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import pyarrow as pa

import fyke
from benchmarks import engine, streams
from benchmarks.report import Row, Settings, rate
from benchmarks.streams import Tables
from benchmarks.trials import Run, compare
from benchmarks.workloads import Workload

QUERIES = {
    "alerts": "select sensor, value from Reading where value > 95 + sensor % 5",
    "fraud": """
        select b.card, b.amount from Payment a join Payment b using (card)
        where a.amount < 2 and b.amount > 500 and a.ts < b.ts and b.ts <= a.ts + interval 10 minute
    """,
    "absence": """
        select number from "Order" o
        where o.ts + interval 15 minute
            < greatest((select max(ts) from "Order"), (select max(ts) from Receipt))
        and not exists (
            from Receipt r
            where r.number = o.number and o.ts < r.ts and r.ts <= o.ts + interval 15 minute
        )
    """,
    "velocity": """
        select card, count(*) over (
            partition by card order by ts range interval 5 minute preceding
        ) as payments from Payment qualify payments >= 8
    """,
}


@contextmanager
def holding(tables: Tables) -> Iterator[duckdb.DuckDBPyConnection]:
    with duckdb.connect(config={"threads": 1}) as database:
        for name, table in tables.items():
            database.register(name, table.set_column(0, "ts", table["ts"].cast("timestamp[us]")))
        yield database


def answer(database: duckdb.DuckDBPyConnection, workload: Workload) -> pa.Table:
    return database.sql(QUERIES[workload.name]).to_arrow_table()


def beside_duckdb(workload: Workload, settings: Settings) -> Row:
    tables = streams.whole(workload.source, settings.events)
    with holding(tables) as database:

        def peer() -> Run:
            seconds, found = engine.timed(lambda: answer(database, workload), threads=1)
            return Run(seconds, len(found))

        own = engine.trial(fyke.load(workload.python_rules), tables)
        ours, theirs = compare({"fyke": own, "DuckDB": peer}, settings.runs)
    rates = rate("fyke", ours, settings.events), rate("DuckDB", theirs, settings.events)
    return Row(ours.matches, *rates, theirs.cost / ours.cost)

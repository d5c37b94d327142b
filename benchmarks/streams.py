"""Makes the seeded event streams. A longer stream starts with exactly the shorter one."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
import pyarrow as pa

SEED = 1
START_MS = 1_767_225_600_000  # 2026-01-01
GAP_MS = 11
BATCH = 65_536
SENSORS = 1_000
CARDS = 10_000

Tables = dict[str, pa.Table]
# Endless batches of untimed events. Each table has a `slot` column: a row's place in its batch.
Source = Callable[[np.random.Generator], Iterator[Tables]]


def readings(rng: np.random.Generator) -> Iterator[Tables]:
    while True:
        columns = {"sensor": rng.integers(SENSORS, size=BATCH), "value": rng.uniform(0, 100, BATCH)}
        yield {"Reading": pa.table({"slot": np.arange(BATCH), **columns})}


def payments(rng: np.random.Generator, exponent: float = 0) -> Iterator[Tables]:
    """With an `exponent`, the cards have a Zipf distribution."""
    cards = pa.array([f"card-{number}" for number in range(CARDS)])
    weights = np.arange(1.0, CARDS + 1) ** -exponent
    shares = weights / weights.sum() if exponent else None
    while True:
        columns = {
            "card": cards.take(rng.choice(CARDS, BATCH, p=shares)),
            # A tenth are under 2 and a tenth over 500.
            "amount": np.interp(rng.random(BATCH), [0, 0.1, 0.9, 1], [0, 2, 500, 2000]),
        }
        yield {"Payment": pa.table({"slot": np.arange(BATCH), **columns})}


def orders(rng: np.random.Generator) -> Iterator[Tables]:
    """Orders, and a receipt for four in five of them 0 to 17 minutes later."""
    paid_share = 0.8
    # Delays are counted in orders, each of which brings 1.8 events.
    longest = 17 * 60_000 / (GAP_MS * (1 + paid_share))
    size = int(BATCH / (1 + paid_share))
    owing, due = np.empty(0, np.int64), np.empty(0)
    for first in count(0, size):
        placed = np.arange(first, first + size)
        paid = placed[rng.random(size) < paid_share]
        owing = np.append(owing, paid)
        due = np.append(due, paid + rng.uniform(0, longest, len(paid)))
        now = due < first + size
        # Before this, receipts are too few to fill their slots, which would shorten the delays.
        if first >= longest:
            slots = np.argsort(np.append(placed, due[now]), kind="stable").argsort()
            receipts = pa.table({"slot": slots[size:], "number": owing[now]})
            yield {
                "Order": pa.table({"slot": slots[:size], "number": placed}),
                "Receipt": receipts.sort_by("slot"),
            }
        owing, due = owing[~now], due[~now]


def batches(source: Source, events: int) -> Iterator[Tables]:
    """The first `events` events, `GAP_MS` apart, made one batch at a time."""
    untimed = source(np.random.default_rng(SEED))
    made = 0
    while made < events:
        batch = next(untimed)
        yield {name: _timed(table, made, events) for name, table in batch.items()}
        made += sum(map(len, batch.values()))


def whole(source: Source, events: int) -> Tables:
    """The same events as one table for each type."""
    parts = defaultdict(list)
    for batch in batches(source, events):
        for name, table in batch.items():
            parts[name].append(table)
    return {name: pa.concat_tables(tables).combine_chunks() for name, tables in parts.items()}


def in_milliseconds(table: pa.Table) -> pa.Table:
    """With `ts` as a number, in the last column."""
    milliseconds = table["ts"].cast(pa.timestamp("ms", "UTC")).cast(pa.int64())
    return table.drop_columns("ts").append_column("ts", milliseconds)


def _timed(table: pa.Table, first: int, events: int) -> pa.Table:
    places = first + table["slot"].to_numpy()
    times = pa.array((START_MS + places * GAP_MS) * 1000, pa.timestamp("us", "UTC"))
    return table.drop_columns("slot").add_column(0, "ts", times).filter(places < events)

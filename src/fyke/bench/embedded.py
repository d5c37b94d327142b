"""Runs SONA in this process, through the public API. One batch of flowers is held at a time."""

import time
from collections.abc import Iterator
from typing import Unpack

import pyarrow as pa

from fyke.bench.figures import Figures, Stopwatch
from fyke.bench.flowers import BLOCK, START, Flowers
from fyke.bench.sona import FLOWER, RESULT, Sona
from fyke.model.times import to_micros
from fyke.session import RuleSet
from fyke.session.options import BATCH_SIZE, Settings

_TICK = 0.01
"""The seconds between two deliveries at a set rate, unless the engine is behind."""


def at_once(sona: Sona, rules: RuleSet, **settings: Unpack[Settings]) -> Figures:
    flowers, watch = Flowers(sona), Stopwatch()
    batches = watch.untimed(flowers.batches(settings.get("batch_size", BATCH_SIZE)))
    stream = pa.RecordBatchReader.from_batches(flowers.schema, batches)
    settings["max_delay"] = "0s"  # They come in order, and need not be stored to be sorted.
    results = rules.run({FLOWER: stream}, **settings)
    table = results.table(RESULT)
    return Figures(results.stats().runtime, watch.seconds, table["variety"].to_pylist())


def at_a_rate(sona: Sona, rules: RuleSet, **settings: Unpack[Settings]) -> Figures:
    varieties, responses = [], []
    with rules.session(**settings) as session:
        watch = Stopwatch()
        for table in _deliveries(sona, watch, settings.get("batch_size", BATCH_SIZE)):
            session.insert(FLOWER, table)
            for change in session.poll():
                assert change.end
                varieties.append(change.data["variety"])
                responses.append(watch.seconds - (to_micros(change.end) - START) / 1e6)
        return Figures(session.stats().runtime, watch.seconds, varieties, responses)


def _deliveries(sona: Sona, watch: Stopwatch, most: int) -> Iterator[pa.Table]:
    """Each has the flowers that have fallen due, whether or not the engine has kept up."""
    assert sona.s
    flowers = Flowers(sona)
    blocks, waiting = watch.untimed(flowers.batches(BLOCK)), flowers.schema.empty_table()
    given, next_tick = 0, 0.0
    while given < sona.d:
        time.sleep(max(0, max(next_tick, given / sona.s) - watch.seconds))
        now = watch.seconds
        count = min(int(now * sona.s) + 1, sona.d, given + most) - given
        while len(waiting) < count:
            waiting = pa.concat_tables([waiting, pa.Table.from_batches([next(blocks)])])
        yield waiting.slice(0, count)
        waiting, given = waiting.slice(count), given + count
        next_tick = now + _TICK if count < most else now

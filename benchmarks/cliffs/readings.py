"""The one seeded stream of these rows, and counts of its matches that owe nothing to fyke."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.streams import SEED, START_MS


@dataclass
class Reading:
    ts: datetime
    key: str
    value: float


@dataclass
class Band:
    low: float
    high: float


class Readings:
    """So many, `gap_ms` apart, with keys drawn at random and values from 0 to 100."""

    def __init__(self, size: int, keys: int, gap_ms: int = 10) -> None:
        rng = np.random.default_rng(SEED)
        self.size, self.gap_ms = size, gap_ms
        self.keys, self.values = rng.integers(keys, size=size), rng.uniform(0, 100, size)

    def table(self) -> pa.Table:
        micros = (START_MS + np.arange(self.size) * self.gap_ms) * 1000
        names = pc.binary_join_element_wise("key", pa.array(self.keys).cast(pa.string()), "-")
        times = pa.array(micros, pa.timestamp("us", "UTC"))
        return pa.table({"ts": times, "key": names, "value": self.values})

    def sums(self, weights: np.ndarray, span_ms: int) -> np.ndarray:
        """For each reading, the sum of the weights of its key's earlier readings in that time."""
        order = np.argsort(self.keys, kind="stable")
        places = self.keys[order] * 2 * self.size + order
        firsts = np.searchsorted(places, places - min(span_ms // self.gap_ms, self.size))
        totals, sums = np.append(0, weights[order].cumsum()), np.empty(self.size)
        sums[order] = totals[:-1] - totals[firsts]
        return sums

    def pairs(self, first: np.ndarray, second: np.ndarray, span_ms: int) -> int:
        """How often a reading of one mask is followed by one of the other, with the same key."""
        return int(self.sums(first, span_ms)[second].sum())


def _tenths(stream: Readings, length: int) -> Iterator[tuple[int, int, int]]:
    """The place, key and tenth of each reading that can be part of a climb."""
    places = np.flatnonzero(stream.values < 10 * length)
    columns = places, stream.keys[places], (stream.values[places] // 10).astype(int)
    return zip(*(each.tolist() for each in columns), strict=True)


def all_climbs(stream: Readings, length: int, reach: int) -> int:
    """Those whose last reading is at most `reach` places after the first."""
    begun: dict[int, deque[tuple[int, list[int]]]] = defaultdict(deque)
    total = 0
    for place, key, tenth in _tenths(stream, length):
        while begun[key] and begun[key][0][0] < place - reach:
            begun[key].popleft()
        if not tenth:
            begun[key].append((place, [1] + [0] * length))
            continue
        for _, ways in begun[key]:
            ways[tenth] += ways[tenth - 1]
            total += ways[tenth - 1] if tenth == length - 1 else 0
    return total


def oldest_climbs(stream: Readings, length: int, reach: int) -> int:
    """The same, where each takes the oldest readings that no other has."""
    waiting: dict[int, list[deque[int]]] = defaultdict(lambda: [deque() for _ in range(length)])
    total = 0
    for place, key, tenth in _tenths(stream, length):
        *earlier, _ = waiting[key]
        if tenth < length - 1:
            earlier[tenth].append(place)
            continue
        after = place - reach
        for queue in earlier:
            while queue and queue[0] < after:
                queue.popleft()
            if not queue:
                break
            after = queue[0]
        else:
            total += 1
            for queue in earlier:
                queue.popleft()
    return total

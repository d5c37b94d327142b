"""Key tables, indexes and stores, against plain Python, at the sizes where they change course."""

from bisect import bisect_left
from random import Random

import numpy as np
import pyarrow as pa
import pytest

from fyke.model.types import BYTES, INT
from fyke.runtime.batch.column import NO_INTS, Column, column_from
from fyke.runtime.batch.index import Index
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.kernels.sharding import rows_of_shard, shards_of
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.batch.store import Store
from tests.effort import seeds


def keys(values, kind=BYTES):
    return keys_of([(column_from(values, kind), kind)])


def test_keys_of_any_length_are_numbered_as_they_first_come():
    rng, table, known = Random(0), KeyTable(), {}
    alike = [
        b"\0" * a + b"\1" * b + b"\0" * c for a in range(20) for b in (0, 1) for c in range(20)
    ]
    some = [None, *alike, b"x" * 5_000, *(rng.randbytes(rng.randrange(40)) for _ in range(60_000))]
    for size in (0, 1, 2, 70, 1_000, 90_000, 1, 3_000):
        asked, added = (rng.choices(some[: 2 * size + 900], k=size) for _ in range(2))
        assert table.codes(keys(asked)).tolist() == [known.get(each, -1) for each in asked]
        expected = [-1 if each is None else known.setdefault(each, len(known)) for each in added]
        assert table.codes(keys(added), add=True).tolist() == expected
    assert table.count == len(known) > 40_000


def test_keys_stay_in_the_shards_that_stored_state_has_them_in():
    packed = keys([bytes(range(1, size + 1)) for size in (0, 1, 7, 8, 9, 16, 17, 40, 3)]).packed
    assert shards_of(*packed, 1_000).tolist() == [0, 3, 981, 293, 818, 42, 110, 644, 454]


@pytest.mark.parametrize("form", ["{}", "card-{}", "customer-{}@shop.example"])
def test_threads_get_even_shares_of_the_keys_and_each_key_whole(form):
    packed = keys([form.format(number % 900).encode() for number in range(1_800)]).packed
    shares = [rows_of_shard(*packed, shard, 3).tolist() for shard in range(3)]
    assert sorted(row for rows in shares for row in rows) == list(range(1_800))
    assert all(250 < len({row % 900 for row in rows}) == len(rows) / 2 < 350 for rows in shares)


@pytest.mark.parametrize("distinct", [1, 30, 5_000])
def test_an_index_finds_each_keys_rows_as_they_come_and_go(distinct):
    rng, index, held = Random(distinct), Index(), []
    for turn in range(30):
        held += rng.choices([None, *range(distinct)], k=rng.choice([1, 15, 16, 17, 200]))
        index.add(keys(held[index.size :], INT))
        asked = rng.choices([-1, *held], k=40)
        lows, highs = (np.array(rng.choices(range(len(held) + 1), k=40)) for _ in range(2))
        pool, firsts, stops = index.ranges(index.table.codes(keys(asked, INT)), lows, highs)
        for key, low, high, first, stop in zip(asked, lows, highs, firsts, stops, strict=True):
            expected = [row for row in range(low, high) if key is not None and held[row] == key]
            assert pool[first:stop].tolist() == expected
        if turn % 5 == 1:
            del held[len(held) * 3 // 4 :]
            index.cut(len(held))
        elif turn % 5 == 3:
            rows = sorted(rng.sample(range(len(held)), len(held) // 2))
            index, held = index.only(np.array(rows, np.int64)), [held[row] for row in rows]


@pytest.mark.parametrize("instants", [3, 100, 5_000])
@pytest.mark.parametrize("in_order", [True, False])
def test_earlier_moments_are_counted(instants, in_order):
    rng = Random(instants)

    def moments(count):
        return [(rng.randrange(instants), rng.randrange(4)) for _ in range(count)]

    for size in (0, 15, 16, 17, 18, 300, 9_000):
        held, asked = sorted(moments(size)), sorted(moments(300)) if in_order else moments(300)
        own, (at, ties) = (np.array(e, np.int64).reshape(-1, 2).T.copy() for e in (held, asked))
        assert count_earlier(*own, at, 0, ties).tolist() == [bisect_left(held, e) for e in asked]
        expected = [bisect_left(held, (time + 1,)) for time, _ in asked]
        assert count_earlier(*own, at, 1, NO_INTS).tolist() == expected


@pytest.mark.parametrize("seed", seeds(8))
def test_a_store_fills_in_what_was_not_given_and_never_changes_what_it_gave(seed):
    rng, store, held, given = Random(seed), Store(room=8), [], []
    for turn in range(25):
        size, complete = rng.randrange(12), turn < seed or rng.random() < 0.7
        rows = [(rng.randrange(1, 9), "é" * rng.randrange(20)) for _ in range(size)]
        texts = pa.array(["before", *(text for _, text in rows)], pa.large_string())[1:]
        columns = {"n": Column(np.array([n for n, _ in rows], np.int64)), "text": Column(texts)}
        store.append(size, columns if complete else dict.fromkeys(columns))
        held += rows if complete else [(0, None)] * size
        if held and turn % 4 == 3:
            first = rng.choice([0, len(held) // 2])
            kept = rng.sample(range(first, len(held)), (len(held) - first) // 2)
            store.rearrange(first, np.array(kept, np.int64))
            held[first:] = [held[row] for row in kept]
        if rng.random() < 0.5:
            assert store.flat("n").tolist() == [n for n, _ in held]
        if column := store.gather("text", None):
            given.append((column.values, [text for _, text in held]))
    assert given
    assert all(array.to_pylist() == expected for array, expected in given)

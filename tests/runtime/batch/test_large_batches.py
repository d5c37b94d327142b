"""The short cuts that large batches take, against the general ways, at sizes a test can afford."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise
from random import Random
from threading import Barrier
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest

from fyke.columns.counting import counting, is_counting
from fyke.ingress import runs
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.types import INT, FactType, Field
from fyke.runtime.batch.column import NO_INTS, Column, column_from, rows_where
from fyke.runtime.batch.index import Index
from fyke.runtime.batch.kernels import slabs
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.batch.moments import Border, Moments
from fyke.runtime.batch.store import Store, Tail
from tests.laws.cases import rule_set_case
from tests.laws.checking import batch, check


def keys(values):
    return keys_of([(column_from(values, INT), INT)])


@pytest.mark.parametrize("size", [0, 1, 63, 64, 65, 1_000])
def test_the_rows_of_a_mask(size):
    for share in (0, 0.05, 0.5, 1):
        mask = np.random.default_rng(size).random(2 * size + 3) < share
        for own in (mask[3:], mask[::2]):
            assert rows_where(own).tolist() == np.flatnonzero(own).tolist()


def test_counted_numbers_are_known_for_what_they_are():
    for start, stop in [(0, 0), (0, 5), (3, 70_000), (2**20 - 2, 2**20 + 2), (0, 9)]:
        assert counting(start, stop).tolist() == list(range(start, stop))
    numbers = counting(0, 9)
    assert is_counting(numbers)
    assert not any(map(is_counting, [numbers[1:], numbers[::2], numbers[::-1], numbers[[0, 1, 5]]]))
    with pytest.raises(ValueError, match="read-only"):
        numbers[0] = 1


@pytest.mark.parametrize(
    "held",
    [
        [5, 7, 7, 6],
        [-2, None, 1],
        [2**63 - 1, 2**63 - 2],
        [-(2**63)],
        [-(2**63), 2**63 - 1],
        [None],
    ],
)
def test_a_table_for_some_integers_finds_those_alone(held):
    asked = [*held, 0, 4, 8, -1, None, 2**63 - 1, -(2**63), 2**63 - 3]
    table = KeyTable(len(held))
    codes, found = table.codes(keys(held), add=True), table.codes(keys(asked))
    assert max(*codes, *found) < table.count
    for value, code in zip(asked, found, strict=True):
        equal = [value is not None and value == each for each in held]
        assert [code >= 0 and code == each for each in codes] == equal


@pytest.mark.parametrize("instants", [2, 40, 5_000])
def test_a_sweep_finds_what_a_search_does_or_gives_up(instants):
    rng, outcomes = Random(instants), set()

    def moments(count, in_order=True):
        drawn = [(rng.randrange(instants), rng.randrange(3)) for _ in range(count)]
        pairs = np.array(sorted(drawn) if in_order else drawn, np.int64).reshape(-1, 2)
        return Moments(*pairs.T.copy())

    def border():
        time, tie = moments(60, rng.random() < 0.9)
        if rng.random() < 0.5:
            return Border(time, rng.randint(-instants, instants) // 2)
        return Border(time, 0, tie, included=rng.random() < 0.5)

    def counts(borders):
        return [count_earlier(*rows, t, offset, tie + after) for t, offset, tie, after in borders]

    for _ in range(60):
        rows, index = moments(size := rng.choice([0, 1, 200])), Index()
        for part in (size // 2, size - size // 2):
            index.add(keys(rng.choices([None, *range(9)], k=part)))
            if rng.random() < 0.5:
                index.ranges(NO_INTS)
        codes = index.table.codes(keys(rng.choices([None, *range(11)], k=60)))
        lows, highs = ([border() for _ in range(rng.randint(least, 2))] for least in (0, 1))
        swept = index.swept(codes, rows, lows, highs)
        outcomes.add(swept is None)
        if swept is not None:
            bounds = np.max([np.zeros(60, np.int64), *counts(lows)], 0), np.min(counts(highs), 0)
            found, wanted = (
                [pool[a:b].tolist() for a, b in zip(firsts, stops, strict=True)]
                for pool, firsts, stops in (swept, index.ranges(codes, *bounds))
            )
            assert found == wanted
            assert (swept.sizes() >= 0).all()
    assert outcomes == {True, False}


def test_the_tail_of_a_store_has_its_newest_rows_whether_or_not_they_were_read():
    rng, store, held = Random(0), Store(defers=True), []
    for _ in range(80):
        texts = rng.choices(["", "a", "é" * 20, *[None] * (rng.random() < 0.2)], k=rng.randrange(6))
        given = None if rng.random() < 0.1 and held else Column(pa.array(texts, pa.large_string()))
        store.append(len(texts), {"text": given})
        held += [None] * len(texts) if given is None else texts
        first = max(len(held) - rng.randrange(8), 0)
        assert Tail(store, first).gather("text", None).values.to_pylist() == held[first:]
    assert store.gather("text", None).values.to_pylist() == held


def test_threads_that_read_a_store_at_once_all_see_its_newest_rows():
    store, held, start = Store(defers=True), [], Barrier(3)

    def read(rows):
        start.wait()
        return store.gather("text", rows).values.to_pylist()

    with ThreadPoolExecutor(3) as pool:
        for turn in range(300):
            held += (texts := [None, f"t{turn}"])
            store.append(2, {"text": Column(pa.array(texts, pa.large_string()))})
            rows = np.array([0, len(held) - 1])
            assert list(pool.map(read, [rows] * 3)) == [texts] * 3


@pytest.mark.parametrize("seed", range(12))
def test_sources_are_merged_alike_with_and_without_a_kernel(seed):
    rng = Random(seed)
    types = {name: FactType(name, (Field("n", INT),)) for name in "AB"}

    def change(source):
        if rng.random() < 0.2:
            return Retraction(f"id{rng.random()}", "A", "file", source)
        return Fact(rng.choice("AB"[: seed % 2 + 1]), f"id{rng.random()}", (rng.randrange(9),))

    def run(source):
        clocks = sorted(rng.randrange(12) for _ in range(rng.randint(1, 20)))
        steps = [Step(at, [change(source) for _ in range(rng.randrange(3))]) for at in clocks]
        return runs.run_of(source, list(enumerate(steps)), types)

    def merged(least):
        with patch.object(runs, "WEAVE_FROM", least):
            together, arrivals = runs.interleaved(given)
        return repr(list(together.steps())), arrivals().tolist()

    given = [run(source) for source in rng.sample(range(9), rng.randint(2, 4))]
    assert merged(1) == merged(10**6)
    # A source's pieces may be given in order or not, and it may be the only one.
    whole = given[0]
    starts = [0, *np.flatnonzero(np.diff(whole.position))[::3] + 1, len(whole)]
    pieces = [whole.cut(start, stop) for start, stop in pairwise(starts)]
    for others in (given[1:], []):
        given = [whole, *others]
        expected = merged(10**6)
        for own in (pieces, pieces[::-1]):
            given = [*others, *own]
            assert merged(1) == expected


def test_generated_rules_give_the_same_when_every_batch_counts_as_large():
    lowered = {
        "search._SWEEP_FROM": 1,
        "search._SWEPT": 1_000,
        "search._SAMPLE": 2,
        "root._MANY": 2,
    }
    with ExitStack() as stack:
        for name, value in lowered.items():
            stack.enter_context(patch(f"fyke.runtime.batch.{name}", value))
        sweep = stack.enter_context(patch.object(slabs, "sweep", side_effect=slabs.sweep))
        for number in range(8):
            check(rule_set_case(number), batch())
    assert sweep.called

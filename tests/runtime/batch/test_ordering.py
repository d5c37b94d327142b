"""Counting earlier moments, whether or not the questions come in order."""

import numpy as np
import pytest

from fyke.runtime.batch.column import NO_INTS
from fyke.runtime.batch.kernels.interleaving import interleave
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.kernels.sorting import alike, merge_two
from fyke.runtime.batch.moments import order_by


@pytest.mark.parametrize("jitter", [1, 5, 1000])
@pytest.mark.parametrize("size", [0, 1, 2, 7, 300])
def test_earlier_times_are_counted(size, jitter):
    rng = np.random.default_rng(size)
    times = np.sort(rng.integers(400, size=size))
    asked = np.arange(-20, 430) + rng.integers(-jitter, jitter, 450)
    found = count_earlier(times, np.arange(size), asked, -3, NO_INTS)
    assert found.tolist() == np.searchsorted(times, asked - 3).tolist()


@pytest.mark.parametrize("size", [0, 1, 2, 33, 500])
@pytest.mark.parametrize("values", [1, 3, 100])
def test_rows_are_sorted_stably_by_several_keys(size, values):
    keys = np.random.default_rng(size).integers(-values, values, (size, 3)).T
    order = order_by(list(keys))
    assert list(range(size) if order is None else order) == list(np.lexsort(keys[::-1]))


@pytest.mark.parametrize("values", [2, 60])
def test_no_row_that_shares_both_keys_is_missed(values):
    first, second = np.random.default_rng(0).integers(values, size=(2, 300))
    first.sort()
    found = set(alike(first, second).tolist())
    same = (first[:, None] == first) & (second[:, None] == second)
    assert found == set(np.flatnonzero(same.sum(axis=0) > 1).tolist()) != set()


@pytest.mark.parametrize("sizes", [(0, 3), (3, 0), (40, 25), (200, 7)])
def test_two_sorted_lists_are_merged(sizes):
    rng = np.random.default_rng(0)
    keys = rng.permutation(300)[: sum(sizes)] - 150
    a, b = (np.divmod(np.sort(each), 4) for each in np.split(keys, sizes[:1]))
    first, second = map(np.concatenate, zip(a, b, strict=True))
    order = np.lexsort([second, first])
    assert np.array_equal(merge_two(*a, *b), [order, first[order], second[order]])
    assert not len(merge_two(first[order], second[order], first[-1:], second[-1:])[0])
    merged, *places = interleave(a[0], b[0])
    assert np.array_equal(merged, first[order])
    assert np.array_equal(np.concatenate(places).argsort(), first.argsort(kind="stable"))

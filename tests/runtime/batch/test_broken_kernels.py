"""The laws can fail: each kernel here is broken in a small way, and a generated case shows it."""

from unittest.mock import patch

import numpy as np
import pytest

from fyke.runtime.batch.kernels import limbs, ordering, slabs
from fyke.runtime.batch.memory import Memory
from tests.laws.cases import rule_set_case
from tests.laws.checking import batch, check


def exclusive_time_bounds(times, ties, at, offset, at_ties):
    return ordering.count_earlier(times, ties, at, offset + (offset < 0), at_ties)


def ties_ignored(times, ties, at, offset, at_ties):
    return ordering.count_earlier(times, ties, at, offset, at_ties[:0])


def oldest_row_lost(table, pool, codes, lows, highs, find=slabs.find_ranges):
    return find(table, pool, codes, np.maximum(lows, 1), highs)


def last_bit_wrong(rows, exponent, convert=limbs.to_floats):
    return np.nextafter(convert(rows, exponent), 0)


def forgetting_too_soon(memory, clock, forget=Memory.forget):
    forget(memory, clock + 1)


@pytest.mark.parametrize(
    ("name", "broken"),
    [
        ("memory.count_earlier", exclusive_time_bounds),
        ("memory.count_earlier", ties_ignored),
        ("kernels.slabs.find_ranges", oldest_row_lost),
        ("kernels.limbs.to_floats", last_bit_wrong),
        ("memory.Memory.forget", forgetting_too_soon),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_a_generated_case_catches(name, broken):
    with (
        patch(f"fyke.runtime.batch.{name}", broken),
        patch("fyke.runtime.batch.memory.COMPACT_FROM", 1),
        patch("tests.laws.checking.shrink", lambda case, fails: case),
        pytest.raises(AssertionError, match=r"\n(missing|extra) "),
    ):
        for number in range(300):
            check(rule_set_case(number), batch())

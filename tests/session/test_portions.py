"""A run on tables in memory widens its batches, unless that could do harm."""

from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest

import fyke
from fyke import Rule
from fyke.runtime.batch import BatchRuntime
from fyke.session.options import BATCH_SIZE
from fyke.session.portions import WIDE_BATCH

SIZE = WIDE_BATCH + BATCH_SIZE
rules = fyke.RuleSet()


@rules.event(time="ts")
@dataclass
class Reading:
    ts: int
    key: int
    value: int


@rules.rule
def jump(r: Rule, low: Reading, high: Reading):
    r.sequence(low, high, within="100s")
    r.where(low.key == high.key, low.value < 3, high.value > 96)
    r.emit("Jump", key=high.key)


def run(burst=0, lengths=None, **settings):
    """The results, and the length of each batch. All of the last `burst` readings pass a filter."""
    rng, apply = np.random.default_rng(0), BatchRuntime.apply
    lengths = [] if lengths is None else lengths
    keys, values = rng.integers([[50], [100]], size=(2, SIZE))
    values[SIZE - burst :] = rng.choice([0, 99], burst)
    table = pa.table({"ts": np.arange(SIZE) // 3, "key": keys, "value": values})

    def watched(runtime, steps):
        lengths.append(len(steps))
        return apply(runtime, steps)

    with patch.object(BatchRuntime, "apply", watched):
        results = rules.run({Reading: table}, runtime="batch", **settings).table("Jump")
    return results, [each for each in lengths if each > 1]


def test_batches_widen_after_the_first_and_the_results_stay_the_same():
    (results, lengths), (narrow, _) = run(), run(batch_size=10_000)
    assert lengths == [BATCH_SIZE, WIDE_BATCH - BATCH_SIZE, BATCH_SIZE]
    assert len(results) > 1_000
    assert results.equals(narrow)


@pytest.mark.parametrize("settings", [{"batch_size": BATCH_SIZE}, {"match_limit": 1_000}])
def test_they_do_not_if_a_size_is_named_or_the_limit_on_matches_is_near(settings):
    assert set(run(**settings)[1]) == {BATCH_SIZE}


def test_a_burst_meets_the_limit_on_matches_only_as_it_would_in_the_usual_batches():
    results, lengths = run(burst=3 * BATCH_SIZE, match_limit=150_000)
    assert lengths == [BATCH_SIZE, WIDE_BATCH - BATCH_SIZE, *[BATCH_SIZE] * 9]
    assert len(results) > 150_000
    with pytest.raises(fyke.RunError, match="match"):
        run(burst=3 * BATCH_SIZE, match_limit=50_000)


def test_a_run_that_fails_in_a_usual_batch_does_not_start_again():
    with pytest.raises(fyke.RunError, match="match"):
        run(lengths=(lengths := []), match_limit=10)
    assert [each for each in lengths if each > 1] == [BATCH_SIZE]

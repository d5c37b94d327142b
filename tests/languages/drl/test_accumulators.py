import operator
import random
from functools import partial

import pytest

from fyke.languages.drl.accumulators import Distinct, Extreme
from tests.languages.drl.running import fact, logged


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (partial(Extreme, operator.lt), partial(min, default=None)),
        (partial(Extreme, operator.gt), partial(max, default=None)),
        (partial(Distinct, set), set),
    ],
)
@pytest.mark.parametrize("kind", [int, float, str])
def test_any_value_can_leave_without_a_fresh_start(start, expected, kind):
    chance, accumulator, held = random.Random(7), start(), []
    for _ in range(2000):
        if held and chance.random() < 0.5:
            assert accumulator.remove(held.pop(chance.choice([0, chance.randrange(len(held))])))
        else:
            held.append(kind(chance.randrange(25)))
            accumulator.add(held[-1])
        assert accumulator.result() == expected(held)


def test_min_and_max_order_the_constants_of_an_enum():
    text = """declare enum Risk LOW, FAIR, HIGH; end  declare Loan risk : Risk end
        rule r when accumulate(Loan($r : risk); $a : min($r), $b : max($r)) then
            log($a + " " + $b);
        end"""
    loans = [fact("Loan", risk=each) for each in ("FAIR", "HIGH", "LOW")]
    assert logged(text, facts=loans) == ["LOW HIGH"]

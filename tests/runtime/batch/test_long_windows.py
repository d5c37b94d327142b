"""A long window in small batches gives what rows give, and does not read its members each time."""

import random
from dataclasses import dataclass
from decimal import Decimal
from unittest.mock import patch

import pytest

import fyke
from fyke import Rule
from fyke.runtime.batch import window

FUNCTIONS = ("sum", "mean", "stddev", "min", "max", "first", "last", "distinct")
ODD = [None, 0.0, -0.0, float("nan"), float("inf"), -float("inf"), 1e-30, 1e30, 5e-324, 1e308]


@dataclass
class Sale:
    ts: int
    shop: int | None
    price: float | None
    count: int | None
    tax: Decimal | None


def sales(odd):
    rng = random.Random(2)
    for ts in range(1_500):
        count = None if ts < 70 else rng.choice([None, ts, -ts, rng.randrange(9), 2**40])
        price = rng.choice(odd) if ts > 200 and rng.random() < 0.02 else rng.randrange(99) / 7
        tax = None if count is None else Decimal(count) / 8
        yield Sale(ts, rng.choice([0, 0, 0, 1, 1, None]), price, count, tax)


def outcome(value, keyed, last, runtime, odd=ODD):
    rules = fyke.RuleSet()
    rules.event(time="ts")(Sale)
    for function in FUNCTIONS:

        @rules.rule(name=function)
        def summary(r: Rule, sale: Sale, past: Sale, function=function):
            own = [past.shop == sale.shop] if keyed else []
            members = r.window(past, *own, last=last, at=sale)
            r.emit(function, value=getattr(members, function)(value(past)))

    results = rules.run(list(sales(odd)), runtime=runtime, batch_size=32)
    return [*map(repr, results), *map(repr, results.rejects)]


@pytest.mark.parametrize(
    ("value", "keyed", "last"),
    [
        (lambda past: past.price, True, "300s"),
        (lambda past: past.price, False, 200),
        (lambda past: past.count, True, "1d"),
        (lambda past: past.tax, False, "300s"),
        (lambda past: 1 / (past.ts - 1_000), True, "300s"),
    ],
)
def test_running_figures_give_what_rows_give(value, keyed, last):
    with patch("fyke.runtime.batch.memory.COMPACT_FROM", 600):
        assert outcome(value, keyed, last, "batch") == outcome(value, keyed, last, "rete")


def test_members_are_read_a_few_times_only():
    with patch.object(window, "aggregated", wraps=window.aggregated) as aggregated:
        outcome(lambda past: past.price, True, "1d", "batch", odd=[None])
    read = sum(len(call.args[1] or ()) for call in aggregated.call_args_list)
    assert read < len(FUNCTIONS) * 1_500  # Each batch's whole windows would be 20 times that.


def test_distinct_values_are_counted_in_windows_that_move_both_ways():
    rules = fyke.RuleSet()
    rules.event(time="ts")(Sale)

    @rules.rule
    def varied(r: Rule, a: Sale, b: Sale, past: Sale, few: Sale):
        r.sequence(a, b, within="90s")
        r.where(a.count == 3, b.count == 5)
        long = r.window(past, past.shop == a.shop, last="200s", at=a)
        short = r.window(few, few.shop == a.shop, last=30, at=b)
        r.emit("Varied", long=long.distinct(past.price), short=short.distinct(few.price))

    with patch("fyke.runtime.batch.running._REPAID", 0):
        found = list(rules.run(list(sales(ODD)), runtime="batch", batch_size=32))
    assert found == list(rules.run(list(sales(ODD)), runtime="rete")) != []


def test_lists_that_do_not_fit_in_memory_name_their_rule():
    rules = fyke.RuleSet()
    rules.event(time="ts")(Sale)

    @rules.rule
    def hoard(r: Rule, sale: Sale, past: Sale):
        r.emit("All", counts=r.window(past, last="1d", at=sale).collect(past.count))

    with (
        patch("fyke.runtime.batch.aggregates.expand", side_effect=MemoryError),
        pytest.raises(fyke.RunError, match=r"rule hoard is out of memory .* 1,500 matches collect"),
    ):
        rules.run(list(sales(ODD)), runtime="batch")

"""What the batch runtime's work and state depend on. These count calls and rows, never time."""

import sys
from dataclasses import dataclass
from decimal import Decimal
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest

import fyke
from fyke import Rule
from fyke.runtime.batch.kernels import slabs
from fyke.runtime.batch.memory import Memory


@dataclass
class Sale:
    ts: int
    shop: str
    amount: float
    tax: Decimal


@dataclass
class Shop:
    shop: str
    limit: float


@dataclass
class Large:
    ts: int
    shop: str


def sequence(r: Rule, a: Sale, b: Sale):
    r.sequence(a, b, within="20s")
    r.where(a.shop == b.shop, b.amount > a.amount * 2)
    r.emit("Out", shop=fyke.upper(a.shop) + "!", tax=a.tax / 3 + b.tax)


def reference(r: Rule, sale: Sale, shop: Shop):
    r.where(sale.shop == shop.shop, sale.amount > shop.limit)
    r.emit("Out", id=fyke.id_of(sale))


def absence(r: Rule, a: Sale, b: Sale):
    r.absent(b, b.shop == a.shop, b.amount > a.amount, after=a, within="20s")
    r.emit("Out", hour=fyke.hour(fyke.end_of(a), "Europe/London"))


def presence(r: Rule, a: Sale, b: Sale):
    r.exists(b, b.shop == a.shop, b.amount / 2 > a.amount, after=a, within="20s")
    r.emit("Out", shop=a.shop)


def windows(r: Rule, sale: Sale, past: Sale):
    w = r.window(past, past.shop == sale.shop, last="200s", at=sale)
    x = past.amount
    r.emit("Out", a=w.mean(x), b=w.stddev(x), c=w.max(x), d=w.distinct(x), e=w.sum(past.tax))


def newest(r: Rule, sale: Sale, past: Sale):
    w = r.window(past, past.shop == sale.shop, last=3, at=sale)
    r.emit("Out", amounts=w.collect(past.amount))


def derived(r: Rule, a: Large, b: Large):
    r.sequence(a, b, within="20s")
    r.emit("Out", shop=b.shop)


def large(r: Rule, sale: Sale):
    r.where(sale.amount > 90)
    r.emit(Large, shop=sale.shop)


SHAPES = [sequence, reference, absence, presence, windows, newest, derived]
SHOPS = [{"shop": f"shop {number}", "limit": 50.0} for number in range(10)]


def rule_set(*functions):
    rules = fyke.RuleSet()
    rules.event(time="ts")(Sale), rules.event(time="ts")(Large), rules.fact(key="shop")(Shop)
    for function in functions:
        rules.rule(function)
    return rules


def sales(count, shops=10, per_second=1):
    rng = np.random.default_rng(1)
    return pa.table(
        {
            "ts": np.arange(count) // per_second,
            "shop": pa.array([f"shop {n}" for n in range(shops)]).take(
                rng.integers(shops, size=count)
            ),
            "amount": rng.uniform(0, 100, count),
            "tax": pa.array(rng.integers(100, size=count)).cast(pa.decimal128(30, 2)),
        }
    )


def run(rules, table, **options):
    return rules.run({"Sale": table}, facts={"Shop": SHOPS}, runtime="batch", **options).table(
        "Out"
    )


def python_calls(rules, table, **options):
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += event in ("call", "c_call")

    run(rules, table, **options)
    sys.setprofile(count)
    try:
        assert len(run(rules, table, **options)) > len(table) // 20
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("shape", SHAPES)
def test_no_python_runs_per_row(shape):
    rules = rule_set(large, shape)
    assert python_calls(rules, sales(50_000)) - python_calls(rules, sales(5_000)) < 2_000


def test_a_thousand_filters_are_evaluated_as_one():
    def limits(count):
        rules = rule_set()
        for number in range(count):

            @rules.rule(name=f"limit_{number}")
            def limit(r: Rule, sale: Sale, n=number):
                r.where(sale.shop == f"shop {n % 10}", sale.amount > 50 + n / 20)
                r.emit("Out", level=n)

        return rules

    def calls_per_batch(rules):
        three, one = (python_calls(rules, sales(n * 65_536), batch_size=65_536) for n in (3, 1))
        return three - one

    assert calls_per_batch(limits(1_000)) < 1.5 * calls_per_batch(limits(20))


@pytest.mark.parametrize("shape", SHAPES)
def test_state_does_not_grow_with_the_stream(shape):
    sizes = []

    def forget(memory, clock, real=Memory.forget):
        real(memory, clock)
        sizes.append(len(memory))

    with patch.object(Memory, "forget", forget):
        run(rule_set(large, shape), sales(100_000), batch_size=2_000)
    assert 0 < max(sizes) < 4_096


def test_a_hot_key_is_joined_in_bounded_chunks():
    def hot(r: Rule, a: Sale, b: Sale):
        r.sequence(a, b, within="1s")
        r.where(a.shop == b.shop, (b.amount - a.amount) * 2 > 198)  # No limit narrows this.
        r.emit("Out", shop=a.shop)

    sizes = []

    def expand(firsts, stops, real=slabs.expand):
        sizes.append(int((stops - firsts).sum()))
        return real(firsts, stops)

    table = sales(3_000, shops=1, per_second=3_000)
    with patch.object(slabs, "expand", expand):
        found = run(rule_set(hot), table)
    amounts = table["amount"].to_numpy()
    assert len(found) == np.triu(amounts[None, :] - amounts[:, None] > 99, 1).sum() > 0
    assert sum(sizes) == 3_000 * 2_999 // 2
    assert max(sizes) <= 2**18


def test_a_window_by_a_key_that_could_raise_makes_no_pairs():
    def banded(r: Rule, sale: Sale, past: Sale):
        w = r.window(past, fyke.floor(past.amount) == fyke.floor(sale.amount), last="1d", at=sale)
        r.emit("Out", n=w.count())

    table = sales(5_000)
    with patch.object(slabs, "expand", side_effect=AssertionError("pairs were made")):
        counts = run(rule_set(banded), table)["n"].to_numpy()
    bands = np.floor(table["amount"].to_numpy())
    assert (counts == np.tril(bands[:, None] == bands[None, :]).sum(axis=1)).all()

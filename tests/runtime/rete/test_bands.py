"""Events that are found in sorted blocks are just those that a scan finds, for far less work."""

import random
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from unittest.mock import patch

import pytest

import fyke
from fyke import Rule
from fyke.runtime.rete import bands
from tests.runtime.rete.running import work_of


@dataclass
class Quote:
    id: str
    ts: int
    site: int
    x: float | None
    n: int | None
    name: str | None
    price: Decimal
    loose: Any = None


def band(r: Rule, a: Quote, b: Quote):
    r.sequence(a, b, within="90s")
    r.where(a.x > b.x - 9, a.x <= b.x + 9)
    r.emit("Out", x=a.x)


def one_side(r: Rule, a: Quote, b: Quote):
    r.sequence(a, b, within="90s")
    r.where(a.site == b.site, a.price > b.price + 85)
    r.emit("Out", x=a.x)


def text(r: Rule, a: Quote, b: Quote):
    r.sequence(a, b, within="90s")
    r.where(a.name < b.name, b.name < "f")
    r.emit("Out", x=a.x)


def interval(r: Rule, a: Quote, b: Quote):
    r.sequence(a, b, within="90s")
    r.where(a.x <= b.n, b.n < a.x + 20 + a.site)
    r.emit("Out", x=a.x)


def raising(r: Rule, a: Quote, b: Quote):
    r.sequence(a, b, within="90s")
    r.where(a.x + 1 / a.n > b.x - 9, a.x + 1 / a.n < b.x + 1 / b.n)
    r.emit("Out", x=a.x)


def untyped(r: Rule, a: Quote, b: Quote):
    r.sequence(a, b, within="90s")
    r.where(a.loose + 190 < b.loose)
    r.emit("Out", x=a.x)


def half_typed(r: Rule, a: Quote, b: Quote):
    r.sequence(a, b, within="90s")
    r.where(a.loose >= b.x, a.loose <= b.loose)
    r.emit("Out", x=a.x)


def lonely(r: Rule, a: Quote, other: Quote):
    r.absent(other, other.x + 1 / other.n > a.x + 1, other.x < a.x + 9, before=a, within="90s")
    r.emit("Out", x=a.x)


def crowd(r: Rule, a: Quote, other: Quote):
    close = r.window(other, abs(other.n - a.n) < 30, last=3, at=a)
    r.emit("Out", first=close.first(other.x), count=close.count())


def rule_set(rule, select=None):
    rules = fyke.RuleSet()
    rules.event(time="ts", id="id")(Quote)
    rules.rule(select=select)(rule)
    return rules


def outcome(rules, revise_within):
    rng = random.Random(1)

    def spoilt(value, *others, share=0.03):
        return rng.choice((None, *others)) if rng.random() < share else value

    with rules.session(runtime="rete", revise_within=revise_within) as session:
        for at in range(300):
            x = spoilt(rng.randrange(-400, 400) / 2, float("nan"), float("inf"), -0.0)
            n, name = spoilt(rng.randrange(-200, 200), 0), spoilt(chr(rng.randrange(97, 123)))
            price = Decimal(rng.randrange(1_000)) / 10
            loose = spoilt(rng.choice((x, n)), name, price, True, [n], 2**63 - 1, share=0.06)
            time = at // 2 + at // 200 * 70
            session.insert(Quote(f"q{at}", time, at % 2, x, n, name, price, loose))
            if revise_within and at % 23 == 22:
                session.retract(f"q{at - rng.randrange(12)}")
        results = session.poll()
    return [*map(repr, results), *map(repr, results.rejects)]


@pytest.mark.parametrize(
    ("rule", "select", "revise_within"),
    [
        *((each, None, None) for each in (band, one_side, text, interval, raising, lonely, crowd)),
        (band, "recent", None),
        (band, "chronological", None),
        (one_side, "chronological", None),
        (band, None, "100s"),
        (lonely, None, "100s"),
        (untyped, None, None),
        (half_typed, None, None),
        (band, "recent", "100s"),
        (untyped, "chronological", "100s"),
    ],
)
def test_blocks_change_no_output(rule, select, revise_within):
    rules = rule_set(rule, select)
    with patch.object(bands, "_LARGE", 10**9):
        scanned = outcome(rules, revise_within)
    assert len(scanned) > 20
    with (
        patch.multiple(bands, _LARGE=4, _REPAID=3, _TRIED=1, _SHARE=1),
        patch.object(bands, "in_order", wraps=bands.in_order) as narrowed,
    ):
        assert outcome(rules, revise_within) == scanned
    assert narrowed.call_count > 20


@pytest.mark.parametrize(("rule", "select"), [(band, None), (band, "recent"), (lonely, None)])
def test_an_arrival_costs_about_the_same_however_many_wait(rule, select):
    def work(waiting):
        values = random.Random(1).sample(range(0, 10**7, 10), waiting + 50)
        quotes = [Quote(str(x), 0, 0, float(x), 1, "", Decimal(0)) for x in values]
        with rule_set(rule, select).session(runtime="rete", history=0) as session:
            session.insert(Quote, quotes[:waiting])
            session.poll()
            return work_of(lambda: (session.insert(Quote, quotes[waiting:]), session.poll()))

    assert work(1_000) < 2 * work(100)


def test_an_event_that_a_revision_puts_back_is_found_though_blocks_were_sorted_without_it():
    def taken(r: Rule, a: Quote, b: Quote):
        r.sequence(a, b, within="90s")
        r.where(a.site == 0, b.site == 1, a.n < b.n)
        r.emit("Out", n=a.n)

    def quotes(name, site, values):
        return [
            Quote(f"{name}{at}", 0, site, 0.0, n, "", Decimal(0)) for at, n in enumerate(values)
        ]

    with rule_set(taken, "recent").session(runtime="rete", revise_within="100s") as session:
        session.insert(Quote, quotes("a", 0, [1] + [9] * 200) + quotes("b", 1, [2] + [0] * 50))
        session.retract("b0")
        assert [each.op for each in session.poll()] == ["+", "-"]
        session.insert(Quote, quotes("c", 1, [2]))
        assert [each.causes for each in session.poll()] == [("a0", "c0")]


@pytest.mark.parametrize(
    ("rule", "select"), [(band, "recent"), (untyped, "recent"), (untyped, "chronological")]
)
def test_a_revised_selection_costs_about_the_same_however_many_wait(rule, select):
    """The values fall, so all wait, but for one in ten that takes a partner and is retracted."""

    def work(waiting):
        def quote(id, x):
            return Quote(id, 0, 0, float(x), 1, "", Decimal(0), x)

        def revise():
            for n in range(waiting, waiting + 100, 10):
                session.insert(quote(f"taker{n}", -200 * (n - 2)))
                session.insert(Quote, [quote(f"q{m}", -200 * m) for m in range(n, n + 10)])
                session.retract(f"taker{n}")
            assert sum(each.op == "-" for each in session.poll()) >= 10

        with rule_set(rule, select).session(runtime="rete", revise_within="100s") as session:
            session.insert(Quote, [quote(f"q{n}", -200 * n) for n in range(waiting)])
            session.poll()
            return work_of(revise)

    assert work(1_000) < 2 * work(100)


def test_blocks_go_with_their_events():
    covers, update = set(), bands._Cover.update

    def watched(cover, ends_of):
        covers.add(cover)
        return update(cover, ends_of)

    quotes = [Quote(str(n), n, 0, 20.0 * n, 1, "", Decimal(0)) for n in range(1_000)]
    with patch.object(bands._Cover, "update", watched):
        rule_set(band).run(quotes, runtime="rete")
    (cover,) = covers
    assert 0 < sum(block.size for block in cover.blocks) < 400

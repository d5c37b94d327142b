"""Events that are found in sorted blocks are just those that a scan finds, for far less work."""

import random
from dataclasses import dataclass
from decimal import Decimal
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

    def spoilt(value, *others):
        return rng.choice((None, *others)) if rng.random() < 0.03 else value

    with rules.session(runtime="rete", revise_within=revise_within) as session:
        for at in range(300):
            x = spoilt(rng.randrange(-400, 400) / 2, float("nan"), float("inf"), -0.0)
            n, name = spoilt(rng.randrange(-200, 200), 0), spoilt(chr(rng.randrange(97, 123)))
            price = Decimal(rng.randrange(1_000)) / 10
            session.insert(Quote(f"q{at}", at // 2 + at // 200 * 70, at % 2, x, n, name, price))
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

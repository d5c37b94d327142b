from dataclasses import dataclass, make_dataclass
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from fyke.languages.python import Rule, program_of
from fyke.model.errors import RuleError
from tests.languages.python.bank import START, Alert, Limit, Payment, bank, emitted, pay, run


def causes(rules, *objects):
    return [" ".join(row.causes) for row in run(rules, *objects).rows()]


def test_a_sequence_keeps_ties_in_order_and_bounds_the_whole():
    rules = bank()

    @rules.rule
    def three(r: Rule, c: Payment, a: Payment, b: Payment):
        r.sequence(a, b, c, within="10s")
        r.emit("Three")

    assert causes(rules, pay(0), pay(0), pay(10), pay(11)) == ["f0 f1 f2"]


def test_joined_variables_never_bind_one_fact():
    rules = bank()

    @rules.rule
    def pair(r: Rule, a: Limit, b: Limit):
        r.emit("Pair", a=a.card, b=b.card)

    found = emitted(rules, Limit("x", 1), Limit("y", 1))
    assert found == [{"a": "x", "b": "y"}, {"a": "y", "b": "x"}]


def test_a_claimed_variable_can_be_kept_from_a_joined_fact():
    rules = bank()

    @rules.rule
    def alone(r: Rule, p: Payment, other: Payment):
        r.absent(other, other.card == p.card, other != p)
        r.emit("Alone")

    assert causes(rules, pay(0), pay(1), pay(2, card="c2")) == ["f0", "f2"]


@pytest.mark.parametrize(
    ("form", "side", "expected"),
    [
        ("exists", "before", ["f1"]),
        ("absent", "before", ["f0", "f2", "f3"]),
        ("exists", "after", ["f0"]),
        ("absent", "after", ["f1", "f2"]),
    ],
)
def test_timed_quantifiers_are_inclusive(form, side, expected):
    rules = bank()

    @rules.rule
    def near(r: Rule, p: Payment, other: Payment):
        getattr(r, form)(other, **{side: p}, within=timedelta(seconds=10))
        r.emit("Near")

    assert causes(rules, pay(0), pay(10), pay(21), pay(99)) == expected


def test_absent_between_two_events():
    rules = bank()

    @rules.rule
    def adjacent(r: Rule, a: Payment, b: Payment, between: Payment):
        r.sequence(a, b)
        r.absent(between, after=a, before=b)
        r.emit("Adjacent")

    assert causes(rules, pay(0), pay(0), pay(1)) == ["f0 f1", "f1 f2"]


@pytest.mark.parametrize("last", ["2s", 3])
def test_every_aggregate(last):
    rules = bank()
    names = ("sum", "mean", "min", "max", "distinct", "stddev", "first", "last", "collect")

    @rules.rule
    def summary(r: Rule, p: Payment, past: Payment):
        w = r.window(past, past.card == p.card, last=last, at=p)
        values = {name: getattr(w, name)(past.units) for name in names}
        r.emit("Summary", n=w.count(), big=w.sum(past.units > 3), at=w.first(past).ts, **values)

    stream = [pay(n, units=units) for n, units in enumerate([99, 4, 2, 6])]
    assert list(emitted(rules, *stream)[-1].values()) == [
        *(3, 2, START + timedelta(seconds=1)),
        *(12, 4.0, 2, 6, 3, 2.0, 4, 6, [4, 2, 6]),
    ]


@pytest.mark.parametrize("target", [Alert, "Alert"])
def test_a_declared_result_gets_its_time_and_defaults_and_feeds_other_rules(target):
    rules = bank()

    @rules.rule
    def raised(r: Rule, p: Payment):
        r.emit(target, card=p.card)

    @rules.rule
    def seen(r: Rule, a: Alert):
        r.emit("Seen", level=a.level)

    assert emitted(rules, pay()) == [{"ts": START, "card": "c1", "level": 1}, {"level": 1}]


@pytest.mark.parametrize(
    ("kind", "unit", "edges"),
    [
        (datetime, "s", [START, START + timedelta(seconds=1.5)]),
        (int, "ms", [1783121400000, 1783121401500]),
        (float, "s", [1783121400.0, 1783121401.5]),
        (Decimal, "s", [Decimal(1783121400), Decimal("1783121401.5")]),
    ],
)
def test_an_omitted_interval_is_the_match_in_the_unit_of_its_type(kind, unit, edges):
    rules = bank()
    spell = make_dataclass("Spell", [("began", kind), ("ended", kind)])
    rules.event(time="began", end="ended", unit=unit)(spell)

    @rules.rule
    def spans(r: Rule, a: Payment, b: Payment):
        r.sequence(a, b, within="1m")
        r.emit(spell)

    [found] = emitted(rules, pay(0), pay(1.5))
    assert list(found.values()) == edges
    assert type(found["began"]) is kind


def test_a_name_that_is_declared_later_is_that_type():
    rules = bank()

    @rules.rule
    def flag(r: Rule, p: Payment):
        r.emit("Flag", score=p.units)

    assert not program_of(rules).rules[0].consequences[0].type.declared

    @rules.fact
    @dataclass
    class Flag:
        reason: str | None
        score: float

    @rules.rule
    def seen(r: Rule, f: Flag):
        r.emit("Seen")

    assert emitted(rules, pay()) == [{"reason": None, "score": 1.0}, {}]

    @rules.rule
    def early(r: Rule, p: Payment):
        r.emit("Late", lat=p.amount, long=0)

    rules.fact(make_dataclass("Late", [("lat", float), ("lon", float)]))
    with pytest.raises(RuleError, match=r"rule early: .* did you mean 'lon'"):
        program_of(rules)


def test_one_name_can_be_emitted_with_different_fields_of_any_name():
    rules = bank()

    @rules.rule
    def both(r: Rule, p: Payment):
        r.emit("Note", type="a", self=p.units)
        r.emit("Note", other=None)

    assert emitted(rules, pay()) == [{"type": "a", "self": 1}, {"other": None}]


def test_insert_update_and_retract():
    rules = bank()

    @rules.rule(salience=-1)
    def open_(r: Rule, p: Payment, limit: Limit):
        r.where(p.amount == 0)
        r.absent(limit)
        r.insert(Limit, card=p.card, most=10)

    @rules.rule
    def spend(r: Rule, p: Payment, limit: Limit):
        r.where(p.amount > 0, p.amount < limit.most)
        r.update(limit, most=limit.most - p.amount)

    @rules.rule
    def close(r: Rule, p: Payment, limit: Limit):
        r.where(p.amount > 50)
        r.retract(limit)

    rows = run(rules, pay(0), pay(1, amount=4), pay(2, amount=99)).rows()
    assert [(row.op, row.values[1]) for row in rows] == [("+", 10), ("-", 10), ("+", 6), ("-", 6)]


def test_rules_made_in_a_loop_keep_their_own_values_and_salience():
    rules = bank()
    for n in range(1000):

        @rules.rule(name=f"over_{n}", salience=n)
        def over(r: Rule, p: Payment, limit: int = n):
            r.where(p.amount > limit)
            r.emit("Over")

    assert [row.rule for row in run(rules, pay(amount=2.5)).rows()] == [
        f"over_{n}" for n in (2, 1, 0)
    ]

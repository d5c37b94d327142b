"""Sessions give the same on both runtimes, with families of odd constants that grow and shrink."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import partial
from math import inf, nan
from random import Random

import pytest

import fyke
from fyke import Rule
from fyke.languages.python import program_of
from fyke.planner import plan
from tests.effort import examples
from tests.runtime.batch.test_families import families_in


@dataclass
class Reading:
    ts: int
    key: str
    n: int | None
    x: float | None
    price: Decimal


@dataclass
class Limit:
    key: str
    zone: int
    most: int


KEYS = ["", "k", "é", "a key of more than fifteen bytes", "a key of more than fifteen bytes too"]
INTS = [*range(-3, 9), 2**63 - 1, -(2**63), 2**62]
FLOATS = [0.0, -0.0, 2, 2.0, 0.5, -1.5, 3.25, 7.0, 1e308, -1e308]
PRICES = [Decimal(each) for each in ("0", "1.10", "1.1", "-2", "2.5", "0.000000001", "7")]


def rise(r, a, b, pick, within="9s"):
    r.sequence(a, b, within=within)
    r.where(a.key == b.key, b.n > a.n + pick(INTS))


def rise_in_time(r, a, b, pick):
    rise(r, a, b, pick, f"{pick(range(9, 17))}s")


def ratio(r, a, b, pick):
    r.together(a, b, within="3s")
    r.where(b.x <= a.x * pick(FLOATS))


def near(r, a, b, pick):
    r.sequence(a, b, within="5s")
    r.where(abs(a.x - b.x) < pick(FLOATS), a.price - pick(PRICES) >= b.price)


def slow(r, a, b, pick):
    r.sequence(a, b, within="9s")
    r.where(a.key == b.key, a.n // b.n > 0)
    r.where(fyke.end_of(b) - fyke.end_of(a) < timedelta(seconds=pick(range(5, 9))))


def outlier(r, a, b, pick):
    past = r.window(b, b.key == a.key, last="20s", at=a)
    r.where(10 // a.n != 3, a.x > past.mean(b.x) + pick(FLOATS) * past.stddev(b.n))


def total(r, a, b, pick):
    past = r.window(b, b.key == a.key, b.price > 0, last=3, at=a)
    r.where(past.sum(b.price) > pick(PRICES), past.sum(b.n) != pick(INTS))


def tumbling(r, a, b, pick):
    r.where(r.tumbling(a, every="10s", by=a.key).count() >= pick(range(5)))


def unanswered(r, a, b, pick):
    r.where(a.n > pick(INTS), a.key == pick(KEYS))
    r.absent(b, b.key == a.key, b.x > a.x + pick([*FLOATS, nan, inf]), after=a, within="4s")


def own_keys(r, a, b, pick):
    r.sequence(a, b, within=f"{pick(range(34, 60))}s")
    r.where(a.key == pick(KEYS), a.x != pick([*FLOATS, nan]), b.price == pick(PRICES), a.n < b.n)


def own_window(r, a, b, pick):
    past = r.window(b, b.x >= pick(FLOATS), b.key == a.key, last=2, at=a)
    r.where(a.n >= pick(INTS), past.max(b.n) > a.n)


def look_back(r, a, b, pick):
    r.where(a.key == pick(KEYS))
    r.exists(b, b.n == pick(range(6)), before=a, within=f"{pick(range(34, 60))}s")


BY_THRESHOLD = [rise, rise_in_time, ratio, near, slow, outlier, total, tumbling]
BY_FILTER = [unanswered, own_keys, own_window, look_back]


def rule_set(body, seed, numbers, calls):
    rules, shared = fyke.RuleSet(), Random(seed)
    rules.event(time="ts", unit="s")(Reading)
    rules.fact(key="key")(Limit)
    throttled, limited = (shared.random() < 0.3 and body is not tumbling for _ in range(2))

    def conclude(r, a, b, number):
        pick = Random(f"{seed} {number}").choice
        body(r, a, b, pick)
        if throttled:
            r.once(by=a.key, cooldown="3s")
        made = {"text": pick(KEYS), "x": pick([0.0, -0.0, nan]), "n": None}
        r.emit(
            pick(["One", "Other"]), **made | ({} if body is tumbling else {"n": a.n * pick(INTS)})
        )
        r.call(calls, number, a.key)

    def alone(number, r: Rule, a: Reading):
        conclude(r, a, None, number)

    def plain(number, r: Rule, a: Reading, b: Reading):
        conclude(r, a, b, number)

    def with_limit(number, r: Rule, a: Reading, b: Reading, limit: Limit):
        r.where(limit.key == a.key, limit.most > 2)
        if body in BY_FILTER:
            r.where(limit.zone == number)
        conclude(r, a, b, number)

    for number in numbers:
        made = partial(alone if body is tumbling else with_limit if limited else plain, number)
        rules.rule(name=f"rule_{number}", salience=number % 3)(made)
    return rules


def with_witness(rules):
    """A new rule gets all the events that the old ones held, and so shows which those were."""

    @rules.rule
    def witness(r: Rule, a: Reading, b: Reading):
        r.where(a.n == 1)
        r.emit("Seen", count=r.window(b, last="1h", at=a).count())

    return rules


def shown(body, seed, **options):
    rng, seen, calls = Random(seed), [], []

    def called(*values):
        calls.append(values)

    first, *later = (rule_set(body, seed, range(size), called) for size in (10, 3, 12))
    with first.session(**options) as session:
        at = 0
        for turn in range(5):
            for key in rng.sample(KEYS, 3):
                session.insert(Limit(key, rng.randrange(10), rng.randrange(9)))
            rows = [
                Reading(
                    at := at + rng.randrange(3),
                    rng.choice(KEYS),
                    rng.choice([*range(6), *INTS, None]),
                    rng.choice([*FLOATS, nan, inf, -inf, None]),
                    rng.choice(PRICES),
                )
                for _ in range(20)
            ]
            session.insert(Reading, rows)
            results = session.poll()
            seen += map(repr, (*results, *results.rejects))
            if turn in (2, 3):
                session.replace_rules(with_witness(later.pop(0)))
        stats = session.stats()
    return seen, calls, stats.added, stats.rejected, stats.pending


@pytest.mark.parametrize("body", BY_THRESHOLD + BY_FILTER)
def test_a_session_gives_what_rete_does(body):
    for number in range(examples(2, "FYKE_LAWS_EXAMPLES")):
        seed = f"{body.__name__} {number}"
        families = families_in(plan(program_of(rule_set(body, seed, range(10), print))))
        assert {bool(each.fanned) for each in families} == {body in BY_THRESHOLD}
        wanted = shown(body, seed, runtime="rete")
        assert shown(body, seed, runtime="batch", threads=2) == wanted
        assert wanted[1]

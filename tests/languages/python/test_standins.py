import math
import re
from datetime import date, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy
import pytest

from fyke.languages.python import operations as ops
from tests.languages.python.bank import START, Channel, Place, pay, value_of

PAYMENT = pay(
    card=" Straße ",
    amount=12.5,
    units=4,
    online=True,
    place=Place(51.5, -0.12),
    tags=["a", "b"],
    extra={"k": {"n": 3}, "list": [5, 6]},
)

SOON = START + timedelta(days=2, microseconds=3)

AS_IN_PYTHON = [
    lambda p: p.amount + p.units * 2 - 1,
    lambda p: (100 - p.amount) / p.units,
    lambda p: [9 // p.units, 9 % p.units, -9 // p.units, p.units % 3, 1 / p.units, 2 * p.units],
    lambda p: [-p.amount, +p.amount, abs(-p.units), p.units**3],
    lambda p: [round(p.amount), round(p.amount / 3, 2), math.floor(p.amount), math.ceil(p.amount)],
    lambda p: sum([p.units, p.units]),
    lambda p: [p.units < 4, p.units <= 4, p.units > 4, p.units >= 4, p.units == 4, p.units != 4],
    lambda p: [(p.units > 9) | p.online, (p.units > 9) & p.online, p.online & p.online],
    lambda p: numpy.float64(3) < p.amount,
    lambda p: p.amount == Decimal("12.50"),
    lambda p: "<" + p.card + ">",
    lambda p: [p.card[1:3], p.card[-3:], p.card[:-2], p.card[:], p.card[1], p.card[-1], p.card[-2]],
    lambda p: [p.tags[0], p.tags[-1]],
    lambda p: [p.extra["k"]["n"] + 1, p.extra["list"][1], p.extra.get("no", 7), p.extra.get("no")],
    lambda p: p.place.lat,
    lambda p: [p.channel == Channel.SHOP, p.channel.value == "web"],
    lambda p: [p.unit_price, p.exceeds(12)],
    lambda p: p.ts + timedelta(hours=1),
    lambda p: [(d := p.ts - SOON) / 2, d / p.units, d / -0.3, d * 1.5, p.amount * d, d // 2],
    lambda p: [(d := p.ts - SOON) // timedelta(days=1), d % timedelta(hours=1), d / d, d * 2],
    lambda p: [p.amount * timedelta(minutes=1), timedelta(microseconds=10) / p.units],
    lambda p: {"who": p.card, "more": [p.units, 1]},
]


@pytest.mark.parametrize("compute", AS_IN_PYTHON)
def test_an_operator_means_what_it_does_on_the_real_object(compute):
    found, expected = value_of(compute, PAYMENT), compute(PAYMENT)
    assert found == expected
    if isinstance(expected, list):
        assert list(map(type, found)) == list(map(type, expected))


@pytest.mark.parametrize(
    ("compute", "expected"),
    [
        (lambda p: ~(p.note == "x"), True),
        (lambda p: ~~p.online, True),
        (lambda p: ops.not_(p.online), False),
        (lambda p: [ops.is_null(p.note), ops.is_null(p.extra["k"])], [True, False]),
        (lambda p: [ops.one_of(p.units, 3, 4), ops.one_of(p.units, {1, 2})], [True, False]),
        (lambda p: [ops.one_of(p.units, range(5)), ops.one_of(p.units, [])], [True, False]),
        (lambda p: ops.one_of(p.tags[0], "abc"), False),
        (lambda p: ops.one_of(p.channel, [Channel.SHOP]), True),
        (lambda p: [ops.one_of("b", p.tags), ops.one_of(4, p.amount, p.units)], [True, True]),
        (lambda p: [ops.matches(p.card, "tra"), ops.matches(p.card, "^tra")], [True, False]),
        (lambda p: ops.matches(p.card, re.compile("STRA", re.I)), True),
        (lambda p: [ops.contains(p.card, "aß"), ops.contains(p.tags, "c")], [True, False]),
        (lambda p: [ops.starts_with(p.card, " S"), ops.ends_with(p.card, " S")], [True, False]),
        (lambda p: [ops.lower(p.card), ops.upper(p.card)], [" straße ", " STRASSE "]),
        (lambda p: ops.casefold(ops.strip(p.card)), "strasse"),
        (lambda p: [ops.length(p.card), ops.length(p.tags)], [8, 2]),
        (lambda p: ops.coalesce(p.note, None, "none"), "none"),
        (lambda p: [ops.when(p.online, 1, 2), ops.when(p.units > 9, 1, None)], [1, None]),
        (lambda p: [ops.floor(p.amount), ops.ceil(p.amount), ops.sqrt(p.units)], [12, 13, 2.0]),
        (lambda p: [ops.minute(p.ts), ops.hour(p.ts), ops.weekday(p.ts)], [30, 23, 4]),
        (lambda p: ops.hour(p.ts, "Europe/London"), 0),
        (lambda p: ops.weekday(p.ts, timezone=ZoneInfo("Europe/London")), 5),
        (lambda p: ops.seconds(p.ts + "90s" - p.ts), 90.0),
        (lambda p: p.ts - date(2026, 7, 3) > "23h", True),
        (lambda p: round(ops.distance(p.place.lat, p.place.lon, 48.86, 2.35)), 342),
        (lambda p: [ops.start_of(p), ops.end_of(p)], [START, START]),
        (lambda p: ops.id_of(p), "f0"),
        (lambda p: p.tags[5], None),
    ],
)
def test_the_free_functions(compute, expected):
    assert value_of(compute, PAYMENT) == expected


def test_a_whole_fact_is_the_record_of_its_fields():
    assert value_of(lambda p: p, PAYMENT)["place"] == {"lat": 51.5, "lon": -0.12}


def test_a_long_chain_of_alternatives_needs_no_deep_stack():
    def any_of_many(p):
        test = p.units == 5
        for n in range(1100):
            test |= p.units == n
        return test

    assert value_of(any_of_many, PAYMENT) is True

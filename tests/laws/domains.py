"""The values that generated facts and constants hold: a few usual ones, and the awkward ones."""

from datetime import timedelta
from decimal import Decimal
from math import inf, nan

from fyke.model import types as t
from fyke.model.times import EARLIEST, LATEST, MICROSECOND, to_datetime
from fyke.model.values import MAX_INT, MIN_INT

LONG = "a-string-longer-than-any-machine-word-" * 4
LARGEST_DECIMAL = Decimal("9999999999999999999.999999999999999999")

USUAL = {
    t.BOOL: [True, False],
    t.INT: [1, 2, 0, 3],
    t.FLOAT: [1.0, 2.0, 0.0, 0.1, 2.5],
    t.DECIMAL: [Decimal(1), Decimal(2), Decimal(0), Decimal("0.1"), Decimal("2.5")],
    t.STRING: ["a", "b", "A", "ab"],
    t.BYTES: [b"a", b"b", b"ab"],
    t.TIMESTAMP: [to_datetime(1_700_000_000_000_000), to_datetime(0), to_datetime(1)],
    t.DURATION: [timedelta(seconds=1), timedelta(hours=2), timedelta(0)],
    t.ANY: [1, "a", 1.0, 2, Decimal(2), 2.5],
}
AWKWARD = {
    t.BOOL: [],
    t.INT: [-1, -7, 2**53, 2**53 + 1, 2**32 + 1, 3_037_000_500, MAX_INT, MIN_INT],
    t.FLOAT: [
        *(nan, inf, -inf, -0.0, -1.0, -2.5, 0.5, 2.675, 90.0, 1e18, -1e18, 2.0**53, 2.0**63),
        *(-(2.0**63), 1e-18, 1e154, 1.7e308, -1.7e308, 5e-324),
    ],
    t.DECIMAL: [
        *map(Decimal, ["-1", "-2.5", "0.5", "2.675", "1E-18", "0.333333333333333333", "3E-18"]),
        *(Decimal(2**53 + 1), Decimal(MAX_INT), LARGEST_DECIMAL, LARGEST_DECIMAL.copy_negate()),
    ],
    t.STRING: [
        *("", "a\0", LONG + "1", LONG + "2", "12345678", "123456789", "é", "e\u0301", "Straße"),
        *("İ", "ΟΔΟΣ", "ǅ", "ﬃ", "\uffff", "🐟a", " a\t", "\u2003a\x1f\x85", "a\nb", "'\"{}\\"),
    ],
    t.BYTES: [b"", b"\0", b"a\0", b"\xff\xfe", LONG.encode()],
    t.TIMESTAMP: [
        to_datetime(micros)
        for micros in (
            *(EARLIEST, LATEST, -1, -3_000_000_000_000_000, 5_000_000_000_000_000),
            *(1_711_846_799_999_999, 1_711_846_800_000_000),  # London's clocks go forward
        )
    ],
    t.DURATION: [MICROSECOND * n for n in (-1, -90_000_000, 2**53 + 1, MAX_INT, MIN_INT)],
}
AWKWARD[t.ANY] = [
    *(True, False, 0, -0.0, nan, inf, MAX_INT, MIN_INT, 2**53 + 1, 2.0**53, 0.1, Decimal("0.1")),
    *("1", "é", "", b"a", to_datetime(0), timedelta(seconds=1), [], [1], [1.0], [None, "a", nan]),
    *({}, {"a": 1}, {"a": 1.0}, {"a": None, "b": [2, {"a": "b"}]}, {"b": 0, "a": 0.0}),
    {"a": 0, "b": -0.0},
]


def any_value(rng, kind):
    """A value of any type, more often than not an awkward one."""
    if rng.random() < 0.1:
        return None
    if isinstance(kind, t.ListOf):
        return [any_value(rng, kind.item) for _ in range(rng.randrange(4))]
    if isinstance(kind, t.Record):
        return {each.name: any_value(rng, each.type) for each in kind.fields}
    return rng.choice(USUAL[kind] * 2 + AWKWARD[kind])


class Palette:
    """The few values of each type that one case uses, so that facts often agree."""

    def __init__(self, rng):
        self.rng = rng
        awkward = rng.choice([0, 0, 1, 2, 4])
        nulls = [None] * (rng.random() < 0.5)
        self.values = {
            kind: usual[: rng.randint(2, len(usual))] * 2
            + rng.sample(AWKWARD[kind], min(awkward, len(AWKWARD[kind])))
            + nulls
            for kind, usual in USUAL.items()
        }

    def value(self, kind):
        if isinstance(kind, t.ListOf):
            return [self.value(kind.item) for _ in range(self.rng.choice([0, 1, 1, 2]))]
        return self.rng.choice(self.values[kind])

    def widen(self, count):
        """Adds so many different ints and strings, which are the commonest keys."""
        self.values[t.INT] += range(count)
        self.values[t.STRING] += [f"a{number}" for number in range(count)]

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import permutations

import pytest

from fyke.io.records import Text
from fyke.model.rules import Program
from fyke.model.times import to_micros
from fyke.testing.pairing import Pairing, wrong_keys
from fyke.testing.values import Values

VALUES = Values(Program({}, ()), lambda text: to_micros(datetime.fromisoformat(text)))
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("wanted", "found", "fits"),
    [
        (0.3, 0.1 + 0.2, True),
        (1772359200.001, 1772359200.002, False),
        (5, 5.0, True),
        (5.0, 5, True),
        (5.5, 5, False),
        (2**62 + 1, 2**62, False),
        (0, -0.0, True),
        (1, True, False),
        (True, 1, False),
        ("5", 5, False),
        (5, "5", False),
        (Text("5"), 5, True),
        (Text("TRUE"), True, True),
        (Text("[1, 2]"), [1, 2], True),
        (None, 0, False),
        ("", None, False),
        (None, None, True),
        (0.1, Decimal("0.10"), True),
        ("0.10", Decimal("0.1"), True),
        ("NaN", float("nan"), True),
        ("2026-03-01T13:00:00+01:00", NOON, True),
        (datetime(2026, 3, 1, 12), NOON, True),
        ("noon", NOON, False),
        ("90s", timedelta(minutes=1.5), True),
        ("aGk=", b"hi", True),
        ([1], [1, 2], False),
        ({"a": 1}, {"a": 1, "b": 2}, True),
        ({"c": None}, {"a": 1}, False),
        (pytest.approx(3.1, abs=0.1), 3.14, True),
        (pytest.approx(3.1), 3.14, False),
    ],
)
def test_values_and_their_index_agree_on_what_fits(wanted, found, fits):
    assert VALUES.fits(wanted, found) is fits
    results = [{"@type": "B", "@op": "+"}, {"@type": "A", "@op": "+", "x": found}]
    assert Pairing(VALUES, [{"@type": "A", "x": wanted}], results).missing == [0] * (not fits)


def test_as_many_pairs_are_made_as_any_order_would_give():
    rng = random.Random(1)
    for _ in range(200):
        found, wanted = (
            [
                {"@type": "A", **{k: rng.randrange(2) for k in "xyz" if rng.random() < p}}
                for _ in own
            ]
            for p, own in ((1, range(4)), (0.4, range(4)))
        )
        found = [each | {"@op": "+"} for each in found]
        fits = [[not wrong_keys(VALUES, one, other) for other in found] for one in wanted]
        most = max(sum(fits[n][at] for n, at in enumerate(e)) for e in permutations(range(4)))
        owners = Pairing(VALUES, wanted, found).owners
        assert len(set(owners.values())) == len(owners) == most
        assert all(fits[number][at] for at, number in owners.items())

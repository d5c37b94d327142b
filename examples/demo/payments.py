"""Prints a day of made-up card payments as JSON Lines, with a little fraud hidden among them.

    python examples/demo/payments.py | fyke run examples/demo/rules.py -i -

The seed is fixed, so every run prints the same day.
"""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

MIDNIGHT = datetime(2026, 3, 1, tzinfo=UTC)
CITIES = {
    "Leeds": (53.80, -1.55),
    "Lisbon": (38.72, -9.14),
    "Oslo": (59.91, 10.75),
    "Turin": (45.07, 7.69),
    "Warsaw": (52.23, 21.01),
}
CARDS = 200

Record = dict[str, object]
rng = random.Random(7)


def home(card: int) -> str:
    return list(CITIES)[card % len(CITIES)]


def event(type: str, minute: float, card: int, **fields: object) -> Record:
    ts = MIDNIGHT + timedelta(seconds=round(minute * 60))
    return {"@type": type, "ts": ts.isoformat(), "card": f"c{card:03}", **fields}


def payment(minute: float, card: int, amount: float, city: str | None = None) -> Record:
    city = city or home(card)
    lat, lon = CITIES[city]
    return event("Payment", minute, card, amount=round(amount, 2), city=city, lat=lat, lon=lon)


def honest() -> Iterator[Record]:
    """Small payments near home, and a few large ones that the holder confirms."""
    for _ in range(2000):
        yield payment(rng.uniform(0, 1440), rng.randrange(CARDS), rng.uniform(3, 120))
    for _ in range(20):
        minute, card = rng.uniform(0, 1400), rng.randrange(CARDS)
        yield payment(minute, card, rng.uniform(2000, 4000))
        yield event("Confirmation", minute + rng.uniform(1, 10), card)


def fraud(cards: list[int]) -> Iterator[Record]:
    """Each of four kinds of fraud, in turn, on these cards."""
    for turn, card in enumerate(cards):
        minute = 60 + 110 * turn + rng.uniform(0, 30)
        if turn % 4 == 0:
            yield payment(minute, card, rng.uniform(0.5, 1.5))
            yield payment(minute + rng.uniform(1, 8), card, rng.uniform(600, 1500))
        elif turn % 4 == 1:
            yield from (payment(minute + n * 0.7, card, rng.uniform(40, 100)) for n in range(5))
        elif turn % 4 == 2:
            yield payment(minute, card, rng.uniform(3, 120))
            yield payment(minute + 20, card, rng.uniform(100, 400), home(card + 1))
        else:
            yield payment(minute, card, rng.uniform(2000, 4000))


if __name__ == "__main__":
    stolen = rng.sample(range(CARDS), 12)
    # This holder has told the bank that small charges before large ones are their own doing.
    print(json.dumps({"@type": "Trusted", "card": f"c{stolen[4]:03}"}))
    for record in sorted([*honest(), *fraud(stolen)], key=lambda record: str(record["ts"])):
        print(json.dumps(record))

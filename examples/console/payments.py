"""Prints made-up card payments as they happen, with some fraud and a few bad records among them.

    python examples/console/payments.py | fyke serve examples/console/network.toml

It begins with the last minute's payments, so that there is something to see at once.
"""

import heapq
import itertools
import json
import math
import random
import signal
import time
from collections.abc import Iterator
from datetime import UTC, datetime

CITIES = ["Leeds", "Lisbon", "Oslo", "Turin", "Warsaw"]
CARDS = 9000

Record = dict[str, object]
Story = list[tuple[float, Record]]
rng = random.Random(7)


def payment(card: int, low: float, high: float, away: int = 0) -> Record:
    city = CITIES[(card + away) % len(CITIES)]
    amount = round(rng.uniform(low, high), 2)
    return {"@type": "Payment", "card": f"c{card:04}", "amount": amount, "city": city}


def story(card: int) -> Story:
    """What happens next to one card, as records and the seconds until each."""
    chance = rng.random()
    if chance < 0.006:
        return [(0, payment(card, 0.5, 1.9)), (rng.uniform(3, 25), payment(card, 300, 1500))]
    if chance < 0.012:
        return [(0, payment(card, 3, 120)), (rng.uniform(5, 25), payment(card, 80, 400, away=1))]
    if chance < 0.018:
        confirmation: Record = {"@type": "Confirmation", "card": f"c{card:04}"}
        return [(0, payment(card, 2000, 4000)), (rng.uniform(2, 25), confirmation)]
    if chance < 0.024:
        return [(0, payment(card, 0.5, 1.9)), (rng.uniform(3, 12), payment(card, 2100, 4000))]
    if chance < 0.026:
        return [(0, payment(card, 3, 120) | {"amount": "unknown"})]
    return [(0, payment(card, 3, 120))]


def records(now: float) -> Iterator[tuple[float, Record]]:
    """Records in order of time, at a rate that swells and ebbs around 25 a second."""
    due: list[tuple[float, int, Record]] = []
    order = itertools.count()
    while True:
        now += rng.expovariate(25 + 10 * math.sin(now / 7))
        for delay, record in story(rng.randrange(CARDS)):
            heapq.heappush(due, (now + delay, next(order), record))
        while due and due[0][0] <= now:
            when, _, record = heapq.heappop(due)
            yield when, record


if __name__ == "__main__":
    for name in ("SIGINT", "SIGPIPE"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    for when, record in records(time.time() - 60):
        time.sleep(max(0, when - time.time()))
        ts = datetime.fromtimestamp(when, UTC).isoformat(timespec="milliseconds")
        print(json.dumps(record | {"ts": ts}), flush=True)

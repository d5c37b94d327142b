"""What a session's past costs each insert, and how long a question takes.

    python -m benchmarks.explaining

The sessions take turns, so that a change in the machine's speed falls on both.
"""

import random
import statistics
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from time import process_time

import fyke
from fyke.session.options import HISTORY

ROUNDS, EACH = 9, 4_000


def one_filter():
    rules = fyke.RuleSet()

    @rules.event(time="ts")
    @dataclass
    class Payment:
        ts: datetime
        card: str
        amount: float

    @rules.rule
    def dear(r: fyke.Rule, p: Payment) -> None:
        r.where(p.amount > 999)
        r.emit("Dear", card=p.card)

    return rules


def payments(count):
    rng, start = random.Random(0), datetime(2026, 3, 1, tzinfo=UTC)
    place = {"city": "Leeds", "lat": 53.8, "lon": -1.55}
    for number in range(count):
        card, amount = f"c{rng.randrange(2_000)}", rng.uniform(0, 1_000)
        yield {"ts": start + timedelta(seconds=number), "card": card, "amount": amount, **place}


def seconds(work):
    started = process_time()
    work()
    return process_time() - started


def insert(session, rows):
    for row in rows:
        session.insert("Payment", row)


def main():
    rows = list(payments(HISTORY + ROUNDS * EACH))
    demo = fyke.load(Path(__file__).parent.parent / "examples/demo/rules.py")
    for name, rules in (("one filter", one_filter()), ("the demo's rules", demo)):
        sessions = {history: rules.session(history=history) for history in (0, HISTORY)}
        times = {history: [] for history in sessions}
        for session in sessions.values():
            insert(session, rows[:HISTORY])
        for at in range(HISTORY, len(rows), EACH):
            for history, session in sessions.items():
                times[history].append(seconds(partial(insert, session, rows[at : at + EACH])))
        for history, own in times.items():
            print(f"{name}, history={history}: {statistics.median(own) / EACH * 1e6:.1f} us")
    session = sessions[HISTORY]
    newest = list(session.poll())[-1].id
    print(f"why: {seconds(partial(session.why, newest)):.2f} s")
    print(f"why_not: {seconds(partial(session.why_not, 'card_testing')):.2f} s")
    print(
        f"why_not, one card: {seconds(partial(session.why_not, 'card_testing', card='c7')):.2f} s"
    )


if __name__ == "__main__":
    main()

"""Four kinds of card fraud: a sequence, a window, a join on distance, and an absence.

    python examples/demo/payments.py | fyke run examples/demo/rules.py -i -

`make demo` runs just that.
"""

from dataclasses import dataclass
from datetime import datetime

import fyke
from fyke import Rule

rules = fyke.RuleSet()


@rules.event(time="ts")
@dataclass
class Payment:
    ts: datetime
    card: str
    amount: float
    city: str
    lat: float
    lon: float


@rules.event(time="ts")
@dataclass
class Confirmation:
    ts: datetime
    card: str


@rules.fact(key="card")
@dataclass
class Trusted:
    card: str


@rules.rule
def card_testing(r: Rule, small: Payment, big: Payment, trusted: Trusted) -> None:
    """A thief tries a card with a tiny payment, then spends."""
    r.sequence(small, big, within="10m")
    r.where(big.card == small.card, small.amount < 2, big.amount > 500)
    r.absent(trusted, trusted.card == big.card)
    r.emit("CardTesting", card=big.card, probe=small.amount, amount=big.amount)


@rules.rule
def burst(r: Rule, p: Payment, past: Payment) -> None:
    """A card's fifth payment in five minutes."""
    recent = r.window(past, past.card == p.card, last="5m", at=p)
    r.where(recent.count() == 5)
    r.emit("Burst", card=p.card, total=round(recent.sum(past.amount), 2))


@rules.rule
def impossible_travel(r: Rule, a: Payment, b: Payment, between: Payment) -> None:
    """Two payments in a row, further apart than an airliner could have flown."""
    r.sequence(a, b, within="30m")
    km = fyke.distance(a.lat, a.lon, b.lat, b.lon)
    r.where(b.card == a.card, km > 500)
    r.absent(between, between.card == a.card, after=a, before=b)
    r.emit("ImpossibleTravel", card=a.card, route=a.city + " to " + b.city, km=round(km))


@rules.rule
def unconfirmed(r: Rule, p: Payment, reply: Confirmation) -> None:
    """The holder has not confirmed a very large payment within a quarter of an hour."""
    r.where(p.amount >= 2000)
    r.absent(reply, reply.card == p.card, after=p, within="15m")
    r.emit("Unconfirmed", card=p.card, amount=p.amount)

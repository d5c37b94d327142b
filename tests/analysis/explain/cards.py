"""The rules that the tests ask about."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import fyke
from fyke import Rule

rules = fyke.RuleSet()


@rules.event(time="ts")
@dataclass
class Payment:
    ts: datetime
    card: str
    amount: float


@rules.fact(key="card")
@dataclass
class Trusted:
    card: str


@rules.event()
@dataclass
class Suspect:
    card: str


@rules.rule
def card_testing(r: Rule, small: Payment, big: Payment, trusted: Trusted) -> None:
    r.sequence(small, big, within="10m")
    r.where(big.card == small.card, small.amount < 2, big.amount > 500)
    r.absent(trusted, trusted.card == big.card)
    r.emit(Suspect, card=big.card)


@rules.rule
def freeze(r: Rule, s: Suspect) -> None:
    r.once(by=s.card, cooldown="1h")
    r.emit("Freeze", card=s.card)


@rules.rule
def burst(r: Rule, p: Payment, past: Payment) -> None:
    recent = r.window(past, past.card == p.card, last="5m", at=p)
    r.where(recent.count() >= 3)
    r.emit("Burst", card=p.card, total=recent.sum(past.amount))


@rules.rule
def quiet(r: Rule, p: Payment, later: Payment) -> None:
    r.absent(later, later.card == p.card, after=p, within="15m")
    r.emit("Quiet", card=p.card)


@rules.rule
def refunded(r: Rule, p: Payment, refund: Payment) -> None:
    r.where(p.amount > 500)
    r.exists(refund, refund.card == p.card, refund.amount < 0, after=p, within="5m")
    r.emit("Refunded", card=p.card)


def pay(session, id, minute, card, amount):
    at = datetime(2026, 3, 1, 10, tzinfo=UTC) + timedelta(minutes=minute)
    session.insert("Payment", {"@id": id, "ts": at, "card": card, "amount": amount})

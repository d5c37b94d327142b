"""Rules with a join, a window and a wait, for faults to be planted under."""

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
    amount: int


@rules.event(time="ts")
@dataclass
class Receipt:
    ts: datetime
    card: str


@rules.rule
def tested(r: Rule, small: Payment, large: Payment) -> None:
    r.sequence(small, large, within="10m")
    r.where(small.card == large.card, small.amount < 2, large.amount > 500)
    r.emit("Tested", card=large.card, first=small.amount)


@rules.rule
def burst(r: Rule, payment: Payment, past: Payment) -> None:
    recent = r.window(past, past.card == payment.card, last="1m", at=payment)
    r.where(recent.count() >= 2)
    r.emit("Burst", card=payment.card, total=recent.sum(past.amount))


@rules.rule
def unreceipted(r: Rule, payment: Payment, receipt: Receipt) -> None:
    r.where(payment.amount > 100)
    r.absent(receipt, receipt.card == payment.card, after=payment, within="2m")
    r.emit("Unreceipted", card=payment.card)

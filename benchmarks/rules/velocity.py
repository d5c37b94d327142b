"""A payment that is at least its card's eighth in five minutes."""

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


@rules.rule
def velocity(r: Rule, payment: Payment, earlier: Payment) -> None:
    recent = r.window(earlier, earlier.card == payment.card, last="5m", at=payment)
    r.where(recent.count() >= 8)
    r.emit("Match", card=payment.card, payments=recent.count())

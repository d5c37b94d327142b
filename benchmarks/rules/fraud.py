"""A tiny payment, then a large one on the same card."""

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
def fraud(r: Rule, tiny: Payment, large: Payment) -> None:
    r.sequence(tiny, large, within="10m")
    r.where(tiny.amount < 2, large.amount > 500, large.card == tiny.card)
    r.emit("Match", card=large.card, amount=large.amount)

"""Two rules over card payments. Change them, and run these again:

fyke run rules.py -i Payment=payments.csv
fyke test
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


@rules.rule
def card_testing(r: Rule, small: Payment, big: Payment) -> None:
    """A thief tries a card with a tiny payment, then spends."""
    r.sequence(small, big, within="10m")
    r.where(big.card == small.card, small.amount < 2, big.amount > 500)
    r.emit("CardTesting", card=big.card, amount=big.amount)


@rules.rule
def burst(r: Rule, p: Payment, past: Payment) -> None:
    """A card's third payment in a minute."""
    recent = r.window(past, past.card == p.card, last="1m", at=p)
    r.where(recent.count() == 3)
    r.emit("Burst", card=p.card, total=recent.sum(past.amount))

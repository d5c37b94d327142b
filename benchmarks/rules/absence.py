"""An order with no receipt in the quarter of an hour after it."""

from dataclasses import dataclass
from datetime import datetime

import fyke
from fyke import Rule

rules = fyke.RuleSet()


@rules.event(time="ts")
@dataclass
class Order:
    ts: datetime
    number: int


@rules.event(time="ts")
@dataclass
class Receipt:
    ts: datetime
    number: int


@rules.rule
def absence(r: Rule, order: Order, receipt: Receipt) -> None:
    r.absent(receipt, receipt.number == order.number, after=order, within="15m")
    r.emit("Match", number=order.number)

"""A small rule set for the tests of runs, sessions and the command line."""

from dataclasses import dataclass

import fyke
from fyke import Rule

rules = fyke.RuleSet()


@rules.event(time="ts")
@dataclass
class Order:
    ts: int
    ref: str
    cost: float = 1.0
    units: int = 1


@rules.event(time="ts")
@dataclass
class Paid:
    ts: int
    ref: str


@rules.fact(key="item")
@dataclass
class Stock:
    item: str
    left: int


@rules.rule
def dear(r: Rule, o: Order) -> None:
    r.where(o.cost / o.units > 100)
    r.emit("Dear", ref=o.ref)


@rules.rule
def unpaid(r: Rule, o: Order, p: Paid) -> None:
    r.absent(p, p.ref == o.ref, after=o, within="10s")
    r.emit("Unpaid", ref=o.ref)


@rules.rule
def low(r: Rule, s: Stock) -> None:
    r.where(s.left < 3)
    r.emit("Low", item=s.item, left=s.left)

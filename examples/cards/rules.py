"""Audits a month of a council's purchase-card payments, in the CSV file as it was published.

    fyke run examples/cards/rules.py -i Payment=purchase-card-transactions-201705.csv

The file is Birmingham City Council's open data. It has dates but no times, so the payments of one
day are taken in the order of their rows.
"""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import fyke
from fyke import Rule

rules = fyke.RuleSet()

NOTABLE, LARGE, LIMIT = 100, 1000, 5000


@rules.event(
    time="day",
    format="%d/%m/%y",
    columns={
        "day": "TRANS DATE",
        "card": "CARD NUMBER",
        "merchant": "MERCHANT NAME",
        "amount": "BILLING GROSS AMT",
    },
)
@dataclass
class Payment:
    day: date
    card: str
    merchant: str
    amount: Decimal


@rules.rule
def paid_twice(r: Rule, first: Payment, again: Payment) -> None:
    """One card pays one merchant the same notable amount on two days of a week."""
    r.sequence(first, again, within="7d")
    r.where(again.card == first.card, again.merchant == first.merchant, again.day > first.day)
    r.where(again.amount == first.amount, first.amount >= NOTABLE)
    r.emit("PaidTwice", card=first.card, merchant=first.merchant, amount=first.amount)


@rules.rule
def split_purchase(r: Rule, p: Payment, part: Payment) -> None:
    """Payments that are each under the limit pass it together, at one merchant on one day."""
    same = (part.card == p.card, part.merchant == p.merchant, part.amount > 0)
    today = r.window(part, *same, last="0s", at=p)
    total = today.sum(part.amount)
    r.where(today.max(part.amount) < LIMIT, total >= LIMIT, total - p.amount < LIMIT)
    r.emit("SplitPurchase", card=p.card, merchant=p.merchant, parts=today.count(), total=total)


@rules.rule
def out_of_character(r: Rule, p: Payment, past: Payment) -> None:
    """A large payment is over ten times any of the card's previous ten."""
    usual = r.window(past, past.card == p.card, past.day < p.day, last=10, at=p)
    most = usual.max(past.amount)
    r.where(p.amount >= LARGE, usual.count() >= 5, p.amount > 10 * most)
    r.emit("OutOfCharacter", card=p.card, merchant=p.merchant, amount=p.amount, usual_most=most)

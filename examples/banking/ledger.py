"""Prints a made-up ledger as JSON Lines: four quarters, the accounts, and so many cash flows.

    python examples/banking/ledger.py 1000 | fyke run examples/banking/rules.drl --facts -

The seed is fixed. About one flow in thirteen falls after the last quarter, and is not booked.
"""

import json
import random
import sys
from collections.abc import Iterator
from datetime import date, timedelta

QUARTERS = [(20260101, 20260331), (20260401, 20260630), (20260701, 20260930), (20261001, 20261231)]
DAYS = [int(f"{date(2026, 1, 1) + timedelta(days):%Y%m%d}") for days in range(396)]
FLOWS_PER_ACCOUNT = 100


def records(flows: int) -> Iterator[dict[str, object]]:
    rng = random.Random(1)
    accounts = 1 + flows // FLOWS_PER_ACCOUNT
    for first, last in QUARTERS:
        yield {"@type": "AccountingPeriod", "first": first, "last": last}
    for number in range(accounts):
        yield {"@type": "Account", "number": number, "balance": rng.randrange(1_000_000)}
    for _ in range(flows):
        yield {
            "@type": "Cashflow",
            "account": rng.randrange(accounts),
            "date": rng.choice(DAYS),
            "kind": rng.choice(("CREDIT", "DEBIT")),
            "amount": rng.randrange(1, 50_000),
        }


if __name__ == "__main__":
    for record in records(int(sys.argv[1]) if sys.argv[1:] else 1000):
        print(json.dumps(record))

import csv
from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal

from tests.examples.running import on_both_runtimes, real_data, run


def payments(path):
    with path.open(encoding="cp1252", newline="") as file:
        rows = [
            (
                datetime.strptime(row["TRANS DATE"], "%d/%m/%y"),
                row["CARD NUMBER"],
                row["MERCHANT NAME"],
                Decimal(row["BILLING GROSS AMT"].replace(",", "")),
            )
            for row in csv.DictReader(file, delimiter=";")
            if row["TRANS DATE"]
        ]
    return sorted(rows, key=lambda row: row[0])


def expected(path):
    histories = defaultdict(list)
    for day, card, merchant, amount in payments(path):
        history, who = histories[card], {"card": card, "merchant": merchant}
        history.append((day, merchant, amount))
        for then, shop, paid in history:
            repeats = (shop, paid) == (merchant, amount) and amount >= 100
            if repeats and timedelta(0) < day - then <= timedelta(days=7):
                yield "PaidTwice", day, {**who, "amount": amount}
        parts = [paid for *where, paid in history if where == [day, merchant] and paid > 0]
        if parts and max(parts) < 5000 and sum(parts) - amount < 5000 <= sum(parts):
            yield "SplitPurchase", day, {**who, "parts": len(parts), "total": sum(parts)}
        usual = [paid for then, _, paid in history if then < day][-10:]
        if amount >= 1000 and len(usual) >= 5 and amount > 10 * max(usual):
            yield "OutOfCharacter", day, {**who, "amount": amount, "usual_most": max(usual)}


@on_both_runtimes
def test_the_audit(runtime):
    path = real_data("cards/purchase-card-transactions-201705.csv")
    results = run("cards", runtime, "-i", f"Payment={path}")
    assert results == list(expected(path))
    assert {type for type, _, _ in results} == {"PaidTwice", "SplitPurchase", "OutOfCharacter"}

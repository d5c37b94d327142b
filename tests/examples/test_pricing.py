from collections import Counter, defaultdict

import fyke
from examples.pricing import shop
from tests.examples.running import ROOT, on_both_runtimes, piped


def above(category):
    while category := shop.PARENTS.get(category):
        yield category


def offers(promotions, product):
    reaching = set(above(shop.PRODUCTS[product]))
    return {each["percent"] for each in promotions.values() if each["category"] in reaching}


def bills(records):
    prices, staff, promotions = {}, {}, {}
    lines, billed = defaultdict(list), Counter()
    for record in records:
        match record.get("@type"):
            case None:
                del promotions[record["@id"]]
            case "Promotion":
                promotions[record["@id"]] = record
            case "Product":
                prices[record["name"]] = record["price"]
            case "Customer":
                staff[record["name"]] = record["staff"]
            case "Line":
                lines[record["order"]].append((record["product"], record["quantity"]))
            case "Order":
                name, own = record["customer"], lines[record["number"]]
                cost = sum(
                    prices[product] * n * (100 - max(offers(promotions, product), default=0)) // 100
                    for product, n in own
                )
                percent, reason = max(
                    (20, "staff") if staff[name] else (0, "none"),
                    (10, "bulk") if sum(n for _, n in own) >= 12 else (0, "none"),
                    (5, "regular") if billed[name] >= 3 else (0, "none"),
                )
                billed[name] += 1
                yield record["number"], reason, cost * (100 - percent) // 100


@on_both_runtimes
def test_each_order_is_billed_with_the_offers_of_its_time_and_one_discount(runtime):
    given, results = piped("pricing", ["shop.py"], runtime, "-i")
    found = [(r["order"], r["reason"], r["total"]) for r in results if r["@type"] == "Bill"]
    assert found == list(bills(given))
    assert {reason for _, reason, _ in found} == {"staff", "bulk", "regular", "none"}
    assert any(r["@type"] == "Offer" and r["@op"] == "-" for r in results)


def test_the_queries_follow_the_promotions():
    with fyke.load(ROOT / "examples/pricing/rules.drl").session() as session:
        for record in shop.records(orders=0):
            session.insert(record.pop("@type"), record)
        assert {row["high"] for row in session.query("below", "citrus")} == set(above("citrus"))
        promotion = session.insert("Promotion", {"category": "food", "percent": 15})
        assert [row["percent"] for row in session.query("offers", "citrus 1")] == [15]
        assert list(session.query("offers", "tea 1")) == []
        session.retract(promotion)
        assert list(session.query("offers", "citrus 1")) == []

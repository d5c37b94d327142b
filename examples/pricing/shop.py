"""Prints a made-up shop as JSON Lines: its goods and customers, then orders and promotions.

    python examples/pricing/shop.py | fyke run examples/pricing/rules.drl -i -

The seed is fixed. Promotions start and end between the orders.
"""

import json
import random
from collections.abc import Iterator

PARENTS = {
    "food": "everything",
    "drink": "everything",
    "fruit": "food",
    "bread": "food",
    "citrus": "fruit",
    "berries": "fruit",
    "tea": "drink",
    "juice": "drink",
}
SHELVES = ["bread", "citrus", "berries", "tea", "juice"]
PRODUCTS = {f"{shelf} {number}": shelf for shelf in SHELVES for number in (1, 2, 3)}
CUSTOMERS = ["Ada", "Bo", "Cyril", "Dara", "Emeka", "Freya", "Goran", "Hana"]


def records(orders: int = 60) -> Iterator[dict[str, object]]:
    rng = random.Random(3)
    for name, parent in PARENTS.items():
        yield {"@type": "Category", "name": name, "parent": parent}
    for name, shelf in PRODUCTS.items():
        yield {"@type": "Product", "name": name, "category": shelf, "price": rng.randint(80, 900)}
    for name in CUSTOMERS:
        yield {"@type": "Customer", "name": name, "staff": name == "Bo"}
    running: list[str] = []
    for number in range(orders):
        if len(running) > 2:
            yield {"@op": "-", "@id": running.pop(rng.randrange(len(running)))}
        if rng.random() < 0.25:
            running.append(f"promotion {number}")
            terms = {"category": rng.choice([*PARENTS.values()]), "percent": rng.choice([10, 25])}
            yield {"@type": "Promotion", "@id": running[-1], **terms}
        for name in rng.sample([*PRODUCTS], rng.randint(1, 4)):
            yield {"@type": "Line", "order": number, "product": name, "quantity": rng.randint(1, 6)}
        yield {"@type": "Order", "number": number, "customer": rng.choice(CUSTOMERS)}


if __name__ == "__main__":
    for record in records():
        print(json.dumps(record))

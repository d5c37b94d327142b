"""The production workloads: each is one DRL text and its facts, the same for fyke and Drools."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from benchmarks.streams import SEED, Tables
from benchmarks.workloads import RULES
from examples.banking import ledger
from examples.manners import guests

EXAMPLES = Path(__file__).parents[1] / "examples"
CLAIMS = 50
REGIONS = 20


@dataclass(frozen=True)
class RuleBase:
    drl: str
    facts: Tables
    result: str
    summed: str
    """The field of `result` whose sum both engines must agree on."""
    times_loading: bool = False


def manners(size: int) -> RuleBase:
    """The engines may choose different neighbours, but the seatings that they build are as long."""
    drl = (EXAMPLES / "manners" / "rules.drl").read_text()
    return RuleBase(drl, _tables(guests.records(size)), "Path", "seat")


def banking(size: int) -> RuleBase:
    drl = (EXAMPLES / "banking" / "rules.drl").read_text()
    return RuleBase(drl, _tables(ledger.records(size)), "Statement", "balance")


def load(size: int) -> RuleBase:
    """So many rules, of four shapes in turn and no two alike, and a few facts."""
    declarations, *shapes = (RULES / "load.template").read_text().split("\n\n\n")
    rules = (
        shapes[n % len(shapes)] % {"n": n, "region": n // len(shapes) % REGIONS, "limit": 9 * n}
        for n in range(size)
    )
    rng = random.Random(SEED)
    regions = [f"region {rng.randrange(REGIONS)}" for _ in range(CLAIMS)]
    amounts = [rng.randrange(9 * size) for _ in range(CLAIMS)]
    ages = [rng.randrange(18, 90) for _ in range(CLAIMS)]
    facts = {
        "Policy": pa.table({"number": range(CLAIMS), "region": regions, "age": ages}),
        "Claim": pa.table({"policy": range(CLAIMS), "region": regions, "amount": amounts}),
    }
    drl = "\n".join([declarations, *rules])
    return RuleBase(drl, facts, "Finding", "score", times_loading=True)


def _tables(records: Iterable[dict[str, object]]) -> Tables:
    rows = defaultdict(list)
    for record in records:
        rows[str(record.pop("@type"))].append(record)
    return {name: pa.Table.from_pylist(each) for name, each in rows.items()}

"""The short cuts for keys that are serial numbers or seldom recur, against the general ways."""

from random import Random
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest

from fyke.analysis.verify.outcomes import observe
from fyke.model import types as t
from fyke.model.expressions import Before, Distinct
from fyke.model.rules import Pattern, Quantifier, Selection
from fyke.model.steps import Fact, Step
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.batch.column import column_from
from fyke.runtime.batch.consumption import lists
from fyke.runtime.batch.kernels import slabs
from fyke.runtime.batch.key_layouts import Hashed, Slots
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.batch.weaving import Weave
from fyke.runtime.rete import ReteRuntime
from tests.effort import seeds
from tests.runtime.batch.test_consumption import TESTS, less, program, same_key

LEAST, MOST = -(2**63), 2**63 - 1


@pytest.mark.parametrize(
    ("kind", "key"),
    [
        (t.INT, lambda n: n),
        (t.INT, lambda n: -1024 * n),
        (t.INT, lambda n: MOST - n),
        (t.INT, lambda n: LEAST + n),
        (t.INT, lambda n: [LEAST, 0, 2**62, -(2**62), MOST][n % min(5, 2 + n // 200)]),
        (t.INT, lambda n: 6 * n + (n > 700)),
        (t.INT, lambda n: 5_000 if n == 20 else n),
        (t.FLOAT, lambda n: 1 + n / 4096),
        (t.ANY, lambda n: n if n % 3 else float(n)),
        (t.ANY, lambda n: n if n < 600 else f"{n:03}"),
        (t.ANY, lambda n: n if n < 600 else f"a long name, {n}"),
        (t.STRING, lambda n: f"{chr(48 + n % 70)} of {n // 700:03}"),
    ],
)
def test_codes_do_not_depend_on_how_a_table_holds_its_keys(kind, key):
    rng, table, known, reached = Random(0), KeyTable(), {}, 0
    for size in (1, 1, 2, 40, 0, 300, 1, 500, 3_000, 20):
        reached += size
        asked, added = (
            [
                key(rng.randrange(reached + more)) if rng.random() < 0.95 else None
                for _ in range(size)
            ]
            for more in (900, 0)
        )
        asked_keys, added_keys = (keys_of([(column_from(e, kind), kind)]) for e in (asked, added))
        assert table.codes(asked_keys).tolist() == [known.get(each, -1) for each in asked]
        expected = [-1 if each is None else known.setdefault(each, len(known)) for each in added]
        assert table.codes(added_keys, add=True).tolist() == expected


def test_a_table_hashes_only_while_its_keys_lie_far_apart():
    table, layouts = KeyTable(), []
    for numbers in (range(100), [10_000], range(100, 9_000), [10**12]):
        table.codes(keys_of([(column_from(list(numbers), t.INT), t.INT)]), add=True)
        layouts.append(type(table._layout))
    assert layouts == [Slots, Hashed, Slots, Hashed]


def brief_stream(rng, repeats):
    """Each key has at most one event of each type, unless it `repeats`, and they come close by."""
    events = [
        (key + rng.randrange(12), name, key)
        for key in range(150)
        for name, share in (("A", 0.9), ("B", 0.9), ("C", 0.2), *[("A", 0.2), ("B", 0.2)] * repeats)
        if rng.random() < share
    ]
    steps = []
    for number, (end, name, key) in enumerate(sorted(events, key=lambda each: each[0])):
        values = rng.choice([key, key, key, float(key)]), rng.randrange(9)
        steps.append(
            Step(end + 9, [Fact(name, f"e{number}", values, end + rng.choice([2, 9]), end + 9)])
        )
    return steps


def agree(rules, steps):
    network, found = plan(rules), 0
    for size in (len(steps), 60, 7):
        columns, rows = BatchRuntime(network), ReteRuntime(network)
        for first in range(0, len(steps), size):
            expected = observe(rows, steps[first : first + size]).rows
            assert observe(columns, steps[first : first + size]).rows == expected
            found += len(expected)
    return found


def conditions(rng):
    order = rng.choice([less("a", "b"), Before("b", "a"), Distinct("a", "b"), Distinct("a", "b")])
    return [order, same_key("a", "b"), *rng.sample(TESTS, rng.randint(0, 1))]


@pytest.mark.parametrize("policy", ["recent", "chronological", "all"])
def test_couples_are_those_that_the_trees_would_pair(policy):
    with (
        patch("fyke.runtime.batch.memory.COMPACT_FROM", 32),
        patch.object(lists, "_MANY_KEYS", 1),
        patch.object(lists, "couple", side_effect=lists.couple) as couple,
    ):
        found = 0
        for rng in map(Random, seeds(60)):
            selection = Selection(policy, rng.random() < 0.5)
            rules = program(rng.choice(["AB", "AB", "AB", "AA"]), conditions(rng), selection)
            found += agree(rules, brief_stream(rng, repeats=True))
    assert found
    assert couple.called


@pytest.mark.parametrize("many", [1, 256])
def test_unique_keys_are_joined_as_on_rete_until_one_recurs(many):
    between = Before("a", "x"), less("x", "b"), same_key("x", "a")
    absent = Quantifier(True, Pattern("x", "C"), between)
    with (
        patch("fyke.runtime.batch.search._SWEEP_FROM", many),
        patch.object(slabs, "pass_sole", side_effect=slabs.pass_sole) as pass_sole,
    ):
        found = 0
        for seed in seeds(40):
            rng = Random(seed)
            steps = brief_stream(rng, repeats=False)
            clock = steps[-1].clock + 1
            steps += [
                Step(clock, [Fact(name, f"again {name}", (149, 1), clock, clock)]) for name in "AB"
            ]
            found += agree(program("AB", conditions(rng), None, [absent] * (seed % 2)), steps)
    assert found
    assert pass_sole.called


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (pa.int64(), [LEAST, 0, 7]),
        (pa.int64(), [None, 1]),
        (pa.timestamp("us", "UTC"), [1, 2]),
        (pa.float64(), [0.5, -1e300]),
        (pa.bool_(), [True, False]),
        (pa.large_string(), ["", "é", "x" * 9, "y" * 40]),
        (pa.large_string(), [""]),
        (pa.large_binary(), [b"", None, b"\0" * 20]),
        (pa.large_list(pa.large_string()), [[], [""], ["a", "b" * 30, ""]]),
        (pa.large_list(pa.large_string()), [[None], ["a"], []]),
        (pa.large_list(pa.int64()), [[], [1, 2]]),
    ],
)
def test_weaving_takes_rows_as_arrow_does(kind, values):
    rng = Random(0)
    for sizes in ([1, 1], [30, 0, 5], [40, 17, 3]):
        parts = [pa.array(rng.choices(values, k=size + 5), kind)[3:-2] for size in sizes]
        order = np.array(rng.sample(range(sum(sizes)), sum(sizes)))
        woven = Weave(sizes, order).array(parts)
        woven.validate(full=True)
        assert woven.equals(pa.concat_arrays(parts).take(order))

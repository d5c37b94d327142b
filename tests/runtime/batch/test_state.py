"""Snapshots of the columns: restarts where much waits, and what a snapshot leaves out."""

from random import Random

import numpy as np
import pytest

from fyke.languages.etalis import POLICIES, lower, parse
from fyke.model import types as t
from fyke.model.expressions import Attr, Before, Distinct, Edge, Gap
from fyke.model.rules import Emit, Pattern, Program, Rule, Selection, Throttle
from fyke.model.steps import Fact, Retraction, Step
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.batch.kernels.merging import merged_ranks
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.snapshots.contents import ID, TIE, TIME
from tests.effort import seeds
from tests.laws import test_etalis, test_queries
from tests.laws.cases import Case
from tests.laws.checking import batch, check, rete
from tests.laws.outcomes import by_rete
from tests.laws.query_sets import query_case
from tests.laws.restarts import restarting
from tests.laws.test_restart_revised import recorded
from tests.runtime.batch import test_consumption as dense
from tests.runtime.batch.test_rounds import fan


def to_and_fro():
    return restarting(batch(), batch(), rete(), batch(optimise=False))


def dense_case(seed, revised=False):
    rng, options = Random(seed), {"revise_within": 30} if revised else {}
    rules, steps = dense.pair_rule(rng, revised), dense.stream(rng, 60, revised)
    return Case(f"dense_case({seed}, {revised})", rules, steps, by_rete, options)


def etalis_case(seed):
    drawn = test_etalis.Case(seed, list(POLICIES)[seed % len(POLICIES)])
    program = lower([parse(drawn.text)], Program({}, ()), drawn.policy)
    return Case(f"etalis_case({seed})", program, drawn.steps(program), by_rete)


@pytest.mark.parametrize("seed", seeds(3))
@pytest.mark.parametrize("case", [dense_case, etalis_case, fan])
def test_waiting_lists_levels_and_rounds_carry_on(case, seed):
    check(case(seed), to_and_fro())


@pytest.mark.parametrize("seed", seeds(3))
def test_restored_waiting_lists_are_revised(seed):
    check(dense_case(seed, revised=True), restarting(recorded(batch())))


def test_a_selection_of_three_carries_on():
    conditions = [Distinct("a", "c"), Gap(Edge("c", "end"), Edge("a", "end"), 20), dense.RISE]
    rules = dense.program("ABA", conditions, Selection("chronological", True))
    check(Case("three", rules, dense.stream(Random(1), 40), by_rete), to_and_fro())


def test_a_throttle_carries_on_in_every_shard():
    key = dense.field("a", "k")
    conditions = [Before("a", "b"), dense.same_key("a", "b"), dense.TESTS[-1]]
    rules = dense.program("AB", conditions, throttle=Throttle((key,), 6))
    engine = to_and_fro()._replace(threads=(3,))
    check(Case("throttle", rules, dense.stream(Random(2), 40), by_rete), engine)


@pytest.mark.parametrize("number", seeds(6))
def test_queries_see_the_restored_facts(number):
    world, program, steps = query_case(number)
    network = plan(program)
    unbroken, runtime = ReteRuntime(network), BatchRuntime(network)
    for part, asked in test_queries.calls(world, program, steps):
        unbroken.apply(part)
        runtime.apply(part)
        snapshot = runtime.export()
        runtime = BatchRuntime(network, now=snapshot.first_reading)
        runtime.restore(snapshot)
        for call in asked:
            got, wanted = (
                test_queries.or_none(test_queries.as_rows, each, *call)
                for each in (runtime, unbroken)
            )
            assert repr(got) == repr(wanted)


def ids_in(tables):
    return sorted(id for each in tables for id in each.rows[ID].to_pylist())


def test_spent_and_expired_events_are_left_out_though_not_yet_forgotten():
    within = Gap(Edge("b", "end"), Edge("a", "end"), 10)
    rules = dense.program("AB", [Before("a", "b"), within], Selection("recent"))
    runtime = BatchRuntime(plan(rules))
    events = {"expired": 0, "waits": 15, "spent": 16, "B": 20}
    runtime.apply(
        [
            Step(end, [Fact("B" if id == "B" else "A", id, ("unread", 1), end, end)])
            for id, end in events.items()
        ]
    )
    (held,) = runtime.export().events
    assert ids_in([held]) == ["waits"]
    assert held.rows.column_names[-2:] == ["k", "v"]


def test_plain_facts_have_moments_of_their_own_whoever_made_them():
    fields = (t.Field("n", t.INT),)
    types = {name: t.FactType(name, fields) for name in ("Given", "Left", "Right")}
    value = (Attr("x", "n", t.INT),)
    rules = tuple(
        Rule(name, (Pattern("x", "Given"),), (), (Emit(types[name], value),))
        for name in ("Left", "Right")
    )
    runtime = BatchRuntime(plan(Program(types, rules)))
    runtime.apply([Step(1, [Fact("Given", "stays", (1,)), Fact("Given", "goes", (2,))])])
    runtime.apply([Step(2, [Retraction("goes")])])
    plain = runtime.export().plain
    assert ids_in(each for each in plain if not each.maker) == ["stays"]
    moments = [(row[TIME], row[TIE]) for each in plain for row in each.rows.to_pylist()]
    assert len(moments) == len(set(moments)) == 3


def ranks(*orders):
    items, offsets = np.concatenate(orders), np.cumsum([0, *map(len, orders)])
    return merged_ranks(items, offsets, len(set(items)))


def test_three_orders_are_merged_so_that_each_is_kept():
    orders = [0, 3], [1, 3, 4], [2, 1, 0]
    assert np.argsort(ranks(*orders)).tolist() == [2, 1, 0, 3, 4]


def test_of_orders_that_disagree_the_first_wins():
    assert ranks([0, 1], [1, 0, 2]).tolist() == [0, 1, 2]

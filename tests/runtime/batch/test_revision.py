"""Revision on columns: which rules get it, that it equals the RETE runtime's, and what it keeps."""

from dataclasses import dataclass
from random import Random
from unittest.mock import patch

import pytest

import fyke
from fyke import Rule
from fyke.analysis.verify.outcomes import combined, observe
from fyke.languages.etalis import lower, parse
from fyke.languages.python import program_of
from fyke.model.rules import Program
from fyke.model.steps import Fact, Retraction, Step
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.batch.store import Store
from fyke.runtime.protocol import MatchLimitError
from fyke.runtime.rete import ReteRuntime

SECOND = 1_000_000
HORIZON = 12 * SECOND


@dataclass
class Sale:
    shop: int
    amount: int


@dataclass
class Refund:
    shop: int
    amount: int


@dataclass
class Large:
    shop: int
    amount: int


def joined(r: Rule, a: Sale, b: Refund):
    r.sequence(a, b, within="6s")
    r.where(a.shop == b.shop)
    r.emit("Share", share=a.amount // b.amount)
    r.call(print, a.amount)


def unanswered(r: Rule, a: Sale, b: Refund):
    r.absent(b, b.shop == a.shop, after=a, within="3s")
    r.emit("Alone", shop=a.shop)


def answered(r: Rule, a: Sale, b: Refund):
    r.exists(b, b.shop == a.shop, b.amount > a.amount, after=a, within="4s")
    r.emit("Answered", shop=a.shop)


def last_three(r: Rule, a: Sale, x: Sale):
    r.emit("Total", total=r.window(x, x.shop == a.shop, last=3, at=a).sum(x.amount))


def tumbling(r: Rule, x: Sale):
    r.emit("Turnover", total=r.tumbling(x, by=x.shop, every="5s").sum(x.amount))


def held(r: Rule, x: Sale):
    r.held(x, x.amount > 1, by=x.shop, for_="2s")
    r.emit("Held", shop=x.shop)


def ticking(r: Rule, x: Refund):
    r.emit("Count", count=r.window(x, last="3s", at=r.every("4s")).count())


def large(r: Rule, a: Sale, b: Refund):
    r.together(a, b, within="2s")
    r.where(a.shop == b.shop)
    r.emit(Large, shop=a.shop, amount=a.amount + b.amount)


def of_large(r: Rule, a: Large, x: Large):
    r.emit("Recent", amounts=r.window(x, last=2, at=a).collect(x.amount))


def hopping(r: Rule, x: Sale):
    r.emit("Hop", total=r.hopping(x, by=x.shop, last="4s", every="2s").sum(x.amount))


def python(*functions):
    rules = fyke.RuleSet()
    for each in (Sale, Refund, Large):
        rules.event()(each)
    for each in functions:
        rules.rule(each)
    return program_of(rules)


def etalis(text, policy="recent"):
    return lower([parse(text)], Program({}, ()), policy)


ON_COLUMNS = {
    **{
        each.__name__: lambda each=each: python(each)
        for each in (joined, unanswered, answered, last_three, tumbling, held, ticking)
    },
    "derived": lambda: python(large, of_large),
    "rising": lambda: etalis("up(K) <- a(K, X) seq a(K, Y) where X * 1.1 < Y."),
    "raising": lambda: etalis("up(K) <- a(K, X) seq b(K, Y) where 4 / X < Y.", "chronological"),
    "either order": lambda: etalis("d(K) <- a(K, _) and b(K, _). d(K) <- b(K, 1)."),
    "three": lambda: etalis("d(K) <- a(K, X) seq b(K, Y) seq a(K, _) where X < Y."),
    "nested": lambda: etalis("d(K) <- a(K, _) seq (b(K, _) seq b(K, 1))."),
    "unrestricted": lambda: etalis(
        "d(K) <- (a(K, _) seq b(K, _) seq a(K, _)) within 6.", "unrestricted"
    ),
}


def revised_stream(program, length, seed=0, keys=3, values=4):
    """Events of two small numbers, of which one in four is retracted, amended or late."""
    rng, clock, live, steps = Random(seed), 100 * SECOND, [], []
    kinds = [name for name in ("Sale", "Refund", "a", "b") if name in program.types]

    def event(name, id, end):
        live.append(Fact(name, id, (rng.randrange(keys), rng.randrange(values)), end, end))
        return live[-1]

    for number in range(length):
        clock += rng.choice([0, 0, SECOND, SECOND // 2])
        live[:] = [each for each in live if each.end >= clock - HORIZON]
        changes, chance = [], rng.random()
        if chance < 0.17 and live:
            old = live.pop(rng.randrange(len(live)))
            changes.append(Retraction(old.id, old.type, end=old.end))
            changes += [event(old.type, old.id, old.end)] if chance < 0.06 else []
        elif chance < 0.25:
            changes.append(
                event(rng.choice(kinds), f"l{number}", clock - rng.randint(1, 9) * SECOND)
            )
        if not changes or rng.random() < 0.2:
            changes.append(event(rng.choice(kinds), f"e{number}", clock))
        steps.append(Step(clock, changes))
    return steps


def assert_same_as_rete(network, steps):
    rete = ReteRuntime(network)
    expected = [observe(rete, [each]) for each in steps]
    assert {row.op for row in combined(expected).rows} == {"+", "-"}
    for size, threads in ((7, 1), (len(steps), 2)):
        runtime = BatchRuntime(network, threads)
        with patch("fyke.runtime.batch.memory.COMPACT_FROM", 1):
            for first in range(0, len(steps), size):
                got = observe(runtime, steps[first : first + size])
                assert got.lines() == combined(expected[first : first + size]).lines()
        runtime.close()


@pytest.mark.parametrize("name", ON_COLUMNS)
def test_columns_correct_as_the_rete_runtime_does(name):
    program = ON_COLUMNS[name]()
    network = plan(program, revise_within=HORIZON)
    assert [each.reason for each in network.components if each.runtime != "batch"] == []
    assert_same_as_rete(network, revised_stream(program, 200))


@pytest.mark.parametrize(
    ("body", "policy", "keys"),
    [
        ("a(K, X) seq a(K, Y) where X + 65 < Y", "recent", 1),
        ("a(K, X) seq a(K, Y) where X + 65 < Y", "chronological", 1),
        ("a(K, X) and b(K, Y) where X < Y", "recent", 40),
        ("a(K, X) seq a(X, Y)", "chronological", 100),
    ],
)
def test_long_waiting_lists_and_many_keys_are_corrected_alike(body, policy, keys):
    program = etalis(f"d(K, Y) <- {body}.", policy)
    steps = revised_stream(program, 150 if keys == 1 else 400, keys=keys, values=100)
    with patch("fyke.runtime.batch.revision.corrections.MANY", 1):
        assert_same_as_rete(plan(program, revise_within=HORIZON), steps)


def test_corrections_of_rows_and_columns_are_merged_in_order():
    program = python(joined, hopping, last_three)
    network = plan(program, revise_within=HORIZON)
    reasons = [each.reason for each in network.components if each.runtime == "rete"]
    assert reasons == ["hopping has windows that overlap, and events can be revised"]
    assert_same_as_rete(network, revised_stream(program, 200))


def test_revisions_are_judged_in_parts_that_do_not_show():
    program = python(last_three, joined)
    with patch("fyke.runtime.batch.revision.reach.CHUNK", 16):
        assert_same_as_rete(plan(program, revise_within=HORIZON), revised_stream(program, 120))


def test_a_partial_match_that_is_derived_again_is_not_taken_for_its_dead_forerunner():
    text = "d(1) <- a(_, X) seq b(_, Y) seq b(_, Z) seq a(_, _) where (X =< Y, Y =< Z)."
    program = etalis(text, "chronological")
    assert_same_as_rete(plan(program, revise_within=HORIZON), revised_stream(program, 150, seed=5))


def test_a_retraction_uncovers_the_second_derivation_of_a_distinct_event():
    runtime = BatchRuntime(plan(etalis("d(K) <- a(K, _)."), revise_within=HORIZON))
    steps = [Step(5, [Fact("a", id, (1, id), 5, 5)]) for id in ("first", "second")]
    steps += [Step(6, [Retraction(id, "a", end=5)]) for id in ("first", "second")]
    assert [(row.op, *row.causes) for row in runtime.apply(steps).rows()] == [
        ("+", "first"),
        ("-", "first"),
        ("+", "second"),
        ("-", "second"),
    ]


def test_a_repeat_stays_hidden_until_it_is_uncovered_though_a_third_follows_in_its_instant():
    runtime = BatchRuntime(plan(etalis("d(K) <- a(K, _)."), revise_within=HORIZON))
    steps = [Step(5, [Fact("a", id, (1, id), 5, 5)]) for id in ("first", "second", "third")]
    steps.insert(2, Step(5, [Retraction("first", "a", end=5)]))
    assert [(row.op, *row.causes) for row in runtime.apply(steps).rows()] == [
        ("+", "first"),
        ("-", "first"),
        ("+", "second"),
    ]


def test_partial_matches_count_to_the_match_limit():
    program = etalis("d(K) <- a(K) seq a(K) seq b(K).", "unrestricted")
    runtime = BatchRuntime(plan(program, revise_within=HORIZON), match_limit=50)
    with pytest.raises(MatchLimitError, match="more than 50 matches"):
        for end in range(20):
            runtime.apply([Step(end, [Fact("a", str(end), (1,), end, end)])])


@pytest.mark.parametrize("name", ["joined", "last_three", "derived", "unrestricted"])
def test_state_is_bounded_by_the_horizon_and_the_lifetimes(name):
    program, sizes, append = ON_COLUMNS[name](), [], Store.append

    def watched(store, *arguments):
        append(store, *arguments)
        sizes.append(store.size)

    runtime, steps = (
        BatchRuntime(plan(program, revise_within=HORIZON)),
        revised_stream(program, 2000),
    )
    with patch.object(Store, "append", watched), patch("fyke.runtime.batch.memory.COMPACT_FROM", 1):
        for first in range(0, len(steps), 100):
            runtime.apply(steps[first : first + 100])
    assert max(sizes) < 600

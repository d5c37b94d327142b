"""Selections and throttles on dense streams, where many events wait under few keys."""

from random import Random
from unittest.mock import patch

import pytest

from fyke.analysis.verify.outcomes import observe
from fyke.columns.batches import batch_of
from fyke.languages.etalis import lower, parse
from fyke.model import types as t
from fyke.model.expressions import Attr, Before, Distinct, Edge, Gap
from fyke.model.rules import Emit, Pattern, Program, Quantifier, Rule, Selection, Throttle
from fyke.model.signatures import apply, constant
from fyke.model.steps import Fact, Retraction, Step
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.batch.consumption.lists import Lists
from fyke.runtime.batch.consumption.marks import Marks
from fyke.runtime.rete import ReteRuntime
from tests.effort import seeds
from tests.laws.cases import Case
from tests.laws.checking import batch, check
from tests.laws.outcomes import by_rete

FIELDS = (t.Field("k", t.ANY), t.Field("v", t.ANY))
TYPES = {name: t.FactType(name, FIELDS, t.Timing()) for name in "ABC"}
OUT = t.FactType("Out", FIELDS[1:], t.Timing(), declared=False)
ODD = [None, float("nan"), "text", "words", 2**60 + 1, 2**60, True]


def field(var, name):
    return Attr(var, name, t.ANY)


def less(first, second):
    return Gap(Edge(first, "end"), Edge(second, "start"), -1)


def same_key(first, second):
    return apply("eq", field(first, "k"), field(second, "k"))


RISE = apply("lt", apply("mul", field("a", "v"), constant(1.5)), field("b", "v"))
TESTS = [
    RISE,
    RISE,
    apply("ge", field("a", "v"), field("b", "v")),
    Gap(Edge("b", "end"), Edge("a", "start"), 25),
]
RESIDUAL = apply(
    "eq", apply("mod", apply("add", field("a", "v"), field("b", "v")), constant(7)), constant(0)
)


def program(types, conditions, selection=None, quantifiers=(), throttle=None):
    patterns = tuple(map(Pattern, "abc", types))
    made = (Emit(OUT, (field("a", "v"),)),)
    extras = {"selection": selection, "throttle": throttle}
    rule = Rule("r", patterns, tuple(conditions), made, tuple(quantifiers), **extras)
    return Program(TYPES, (rule,))


def pair_rule(rng, revised=False):
    types = rng.choice(["AB", "AB", "AA"])
    order = rng.choice([less("a", "b"), less("a", "b"), Before("b", "a"), Distinct("a", "b")])
    crossed = apply("eq", field("a", "k"), field("b", "v"))
    conditions = [order, *rng.sample(TESTS, rng.randint(0, 2))]
    conditions += rng.choice([[], [same_key("a", "b")], [same_key("a", "b")], [crossed]])
    conditions += [RESIDUAL] * (rng.random() < 0.25)
    quantifiers = []
    if not revised and rng.random() < 0.4:
        between = rng.choice(
            [(less("a", "x"), less("x", "b")), (Before("a", "x"), Before("x", "b"))]
        )
        key = rng.choice([(), (same_key("x", "a"),), (same_key("x", "b"),)])
        quantifiers.append(Quantifier(True, Pattern("x", "C"), between + key))
    policy = rng.choice(["recent", "recent", "chronological", "chronological", "all"])
    return program(types, conditions, Selection(policy, rng.random() < 0.4), quantifiers)


def stream(rng, size, revised=False, horizon=30):
    odd, steps, clock, events = rng.choice([0, 0, 0.03]), [], 70 + horizon, []

    def event(end):
        value = (
            rng.choice(ODD) if rng.random() < odd else rng.choice([int, float])(rng.randrange(9))
        )
        values, start = (rng.choice([0, 1, 1.0, 2]), value), end - rng.choice([0, 0, 1, 6])
        name = rng.choices("ABC", [1 + 4 * (len(steps) // 40 % 2), 2, 0.4])[0]
        events.append(Fact(name, f"e{len(steps)}.{rng.getrandbits(30)}", values, start, end))
        return events[-1]

    for _ in range(size):
        clock += rng.choice([0, 1, 1, 2])
        changes, events = [], [each for each in events if each.end >= clock - horizon]
        while revised and events and rng.random() < 0.2:
            gone = events.pop(rng.randrange(len(events)))
            changes.append(Retraction(gone.id, gone.type, end=gone.end))
        if revised and rng.random() < 0.1:
            changes.append(event(clock - rng.randint(1, horizon)))
        steps.append(Step(clock, changes + [event(clock) for _ in range(rng.choice([1, 1, 1, 3]))]))
    return steps


def agree(origin, rules, steps, **options):
    with patch("fyke.runtime.batch.memory.COMPACT_FROM", 32):
        check(Case(origin, rules, steps, by_rete, options), batch())


@pytest.mark.parametrize("seed", seeds(24))
def test_two_events_are_paired_as_on_rete(seed):
    rng = Random(seed)
    agree(f"pairs {seed}", pair_rule(rng), stream(rng, 120))


@pytest.mark.parametrize("seed", seeds(24))
def test_revisions_change_the_pairs_as_on_rete(seed):
    rng = Random(seed)
    rules, steps = pair_rule(rng, revised=True), stream(rng, 70, revised=True)
    with patch("fyke.planner.revisions._selection_obstacle", return_value=""):
        agree(f"revisions {seed}", rules, steps, revise_within=30)


def agree_in_batches(network, steps, size):
    columns, rows, count = BatchRuntime(network), ReteRuntime(network), 0
    with patch("fyke.runtime.batch.memory.COMPACT_FROM", 32):
        for first in range(0, len(steps), size):
            expected = observe(rows, steps[first : first + size]).rows
            assert observe(columns, steps[first : first + size]).rows == expected
            count += len(expected)
    assert count


@pytest.mark.parametrize("policy", ["recent", "chronological"])
@pytest.mark.parametrize(("types", "spends"), [("AA", False), ("AA", True), ("AB", False)])
def test_revisions_far_behind_many_seekers_change_the_pairs_as_on_rete(policy, types, spends):
    rules = program(types, [less("a", "b"), RISE], Selection(policy, spends))
    with patch(f"{__name__}.ODD", [None]):
        steps = stream(Random(policy + types), 260, revised=True, horizon=120)
    agree_in_batches(plan(rules, revise_within=120), steps, 40)


@pytest.mark.parametrize("policy", ["recent", "chronological", "unrestricted"])
@pytest.mark.parametrize("graph", ["forest", "acyclic", "cyclic"])
def test_a_path_between_two_events_is_found_as_on_rete_while_links_change(policy, graph):
    text = """
        out(X, Y) <- a(X) seq a(Y) and path(X, Y).
        path(X, Y) :- link(X, Y).
        path(X, Z) :- link(X, Y), path(Y, Z).
        :- dynamic link/2.
    """
    rules, rng = lower([parse(text)], Program({}, ()), policy), Random(policy + graph)
    (link,), (event,) = ([n for n in rules.types if n.startswith(e)] for e in ("link", "a"))
    ends = [(rng.randrange(n), n) for n in range(1, 25)]
    if graph != "forest":
        others = (rng.sample(range(25), 2) for _ in range(8))
        ends += map(tuple, map(sorted, others) if graph == "acyclic" else others)
    links = [Fact(link, f"l{n}", pair) for n, pair in enumerate(dict.fromkeys(ends))]
    changes = {0: links[2:], 105: [Retraction(links[3].id, link)], 165: links[:2]}
    changes[225] = [Retraction(links[0].id, link)]
    steps = [
        Step(n, changes.get(n) or [Fact(event, str(n), (rng.randrange(27),), n, n)])
        for n in range(300)
    ]
    agree_in_batches(plan(rules), steps, 20)


@pytest.mark.parametrize("policy", ["recent", "chronological", "all"])
@pytest.mark.parametrize("in_order", [True, False])
def test_three_events_are_selected_as_on_rete(policy, in_order):
    conditions = [same_key("a", "c"), RISE, Gap(Edge("c", "end"), Edge("a", "end"), 20)]
    conditions += [Before("a", "b"), Before("b", "c")] if in_order else [Distinct("a", "c")]
    rules = program("ABA", conditions, Selection(policy, not in_order))
    with patch("fyke.runtime.batch.consumption.general.CHUNK", 8):
        agree(policy, rules, stream(Random(policy), 120))


@pytest.mark.parametrize("extends", [True, False])
@pytest.mark.parametrize("key", [(), (field("a", "k"), apply("neg", field("a", "v")))])
def test_a_throttle_drops_as_on_rete(key, extends):
    rules = program("A", [], throttle=Throttle(key, 9 if key else 1, extends))
    agree("throttle", rules, stream(Random(5), 300))


def feed(rules, events):
    """Gives how many results there were."""
    runtime, count = BatchRuntime(plan(rules)), 0
    steps = [Step(n, [Fact(name, str(n), v, n, n)]) for n, (name, *v) in enumerate(events)]
    for first in range(0, len(steps), 2000):
        count += len(observe(runtime, batch_of(steps[first : first + 2000], TYPES)).rows)
    return count


def test_spent_events_and_their_keys_are_forgotten():
    rules = program("AB", [less("a", "b"), same_key("a", "b")], Selection("recent"))
    with patch.object(Lists, "keep", autospec=True, side_effect=Lists.keep) as keep:
        assert feed(rules, (("AB"[n % 2], n // 2, 0) for n in range(20_000))) == 10_000
    assert len(keep.call_args.args[0].nodes) < 5_000


def test_a_throttle_forgets_quiet_keys():
    rules = program("A", [], throttle=Throttle((field("a", "k"),), 10))
    with patch.object(Marks, "since", autospec=True, side_effect=Marks.since) as since:
        assert feed(rules, (("A", n, 0) for n in range(20_000))) == 20_000
    assert max(len(each.args[0]) for each in since.call_args_list) < 7_000


@pytest.mark.parametrize("policy", ["recent", "chronological"])
def test_many_that_wait_under_one_key_are_not_all_paired(policy):
    """All pairs would be twenty times the match limit."""
    rules = program("AB", [less("a", "b"), RESIDUAL], Selection(policy))
    assert feed(rules, ((name, 0, n % 2 * 7) for name in "AB" for n in range(10_000))) == 10_000

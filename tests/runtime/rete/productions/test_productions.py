"""What a production does in the cases that the generated ones cannot judge."""

from dataclasses import replace

import pytest

from fyke.analysis.checks import findings
from fyke.analysis.description.components import describe
from fyke.model import productions as p
from fyke.model.errors import UsageError
from fyke.model.expressions import Attr, Const
from fyke.model.productions import Ask, Branch, Code, Key, Match, Production, TimeBound
from fyke.model.rules import Controls, Emit, Pattern, Rule
from fyke.model.steps import Step
from fyke.model.types import ANY, INT, FactType, Field
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.protocol import FiringLimitError, Pending
from fyke.runtime.rete import ReteRuntime
from tests.runtime.rete.productions.sketching import (
    OBJECTS,
    TYPES,
    Run,
    Thing,
    effects,
    fact,
    field,
    keyed,
    logging,
    no,
    program,
    some,
    total,
)


def bump(row, do):
    row[0].v += 1
    do.modify(row[0], frozenset("v"))


def bumping(name, *elements, **more):
    return logging(name, *elements, then=bump, effects=effects(modifies="A"), **more)


def deriving(name, kind, *elements, k=lambda row: 0):
    def consequence(row, do):
        do.insert_logical(Thing(kind, kind.lower(), k(row)))

    return Production(name, elements, consequence, effects(kind, logical=True))


def test_an_empty_first_step_fires_what_needs_no_fact():
    run = Run(logging("always"), logging("none", no(Match("A"))), logging("one", Match("A")))
    assert run.step() == ["always", "none"]
    assert run.step() == []


def test_a_modify_wakes_only_the_patterns_that_listen():
    deaf, keen = Match("A", listens=frozenset("k")), Match("A", listens=frozenset("v"))
    run = Run(logging("deaf", deaf), logging("keen", keen), bumping("bump", deaf))
    assert run.step(fact("A", "a")) == ["deaf a", "keen a", "bump a", "keen a"]


def test_a_modify_of_an_inserted_fact_withdraws_the_old_version():
    make = Production("make", (), lambda row, do: do.insert(Thing("A", "a")), effects("A"))
    run = Run(make, bumping("bump", Match("A", listens=frozenset())))
    run.step()
    rows = [row for row in run.output.changes if row.type.name == "A"]
    assert [(row.op, row.values[2]) for row in rows] == [("+", 0), ("-", 0), ("+", 1)]
    assert len({row.id for row in rows}) == 1
    run.step(rows[0].id)
    assert [(row.op, row.values[2]) for row in run.output.changes] == [("-", 1)]


def test_a_fact_leaves_by_the_key_that_it_was_filed_under():
    def rekey(row, do):
        row[0].k = 9

    quiet = Production("rekey", (Match("B"),), rekey)
    run = Run(quiet, logging("alone", Match("A"), no(keyed("B", 0))))
    assert run.step(fact("B", "b", k=1), fact("A", "a", k=1)) == []
    assert run.step("b") == ["alone a"]


def test_each_firing_of_one_match_has_its_own_id():
    run, ids = Run(logging("none", no(Match("A")))), set()
    for changes in ([], [fact("A", "a")], ["a"]):
        run.step(*changes)
        ids |= {row.id for row in run.output.changes}
    assert len(ids) == 2


def test_no_loop_keeps_the_matches_that_wait():
    run = Run(bumping("add", Match("A"), Match("B"), controls=Controls(no_loop=True)))
    assert run.step(fact("A", "a"), fact("B", 1), fact("B", 2)) == ["add a 1", "add a 2"]


def test_a_halt_leaves_the_agenda_for_the_next_step():
    stop = logging("stop", Match("B"), then=lambda row, do: do.halt(), effects=effects(halts=True))
    run = Run(stop, logging("rest", Match("A")))
    assert run.step(fact("A", "a"), fact("B", "b")) == ["stop b"]
    assert run.step() == ["rest a"]


def test_clearing_a_group_cancels_what_waits_in_it():
    def reset(row, do):
        do.clear("side")
        do.focus("side")

    side = logging("side", Match("A"), Match("A"), controls=Controls("side"))
    run = Run(side, logging("reset", Match("B"), then=reset))
    assert run.step(fact("A", "a")) == []
    assert run.step(fact("B", "b")) == ["reset b"]


@pytest.mark.parametrize("condition", [lambda m: m, some, lambda m: some(m, p.Check(Code(bool)))])
@pytest.mark.parametrize("root", ["A", "B"])
def test_logical_facts_in_a_circle_go_with_their_root(condition, root):
    rules = [deriving("seed", "B", Match("A"))]
    rules += [deriving(a + b, b, condition(Match(a))) for a, b in ("BC", "CB")]
    run = Run(*rules, logging("gone", no(Match("B")), no(Match("C")), salience=-1))
    assert run.step(fact(root, "root")) == []
    assert run.step("root") == ["gone"]


def test_a_circle_with_another_way_in_stays():
    rules = [deriving(a + b, b, Match(a)) for a, b in ("AB", "BC", "CB")]
    run = Run(*rules)
    run.step(fact("A", 1), fact("A", 2))
    run.step("1")
    assert run.output.changes == []


def test_an_error_is_a_fault_of_that_match_alone():
    divides = Match("A", filters=(Code(lambda thing: 1 / thing.k, "1 / k"),))
    run = Run(logging("test", divides), logging("then", Match("A"), then=lambda r, do: 1 / r[0].v))
    assert run.step(fact("A", "a", 0, 1), fact("A", "b", 1, 0)) == ["test b", "then a", "then b"]
    assert run.output.faults == [
        ("test", "ZeroDivisionError: division by zero, in `1 / k`", ("a",)),
        ("then", "ZeroDivisionError: division by zero", ("b",)),
    ]


@pytest.mark.parametrize("kind", [ReteRuntime, BatchRuntime])
def test_the_firing_limit_names_the_loop_and_keeps_earlier_steps(kind):
    echo = FactType("Echo", (Field("n", ANY),), declared=False)
    flat = Rule("echo", (Pattern("e", "E"),), (), (Emit(echo, (Attr("e", "n", ANY),)),))
    rules = (logging("onlooker", Match("A"), salience=1), bumping("loop", Match("A")))
    runtime = kind(plan(program(*rules, rules=(flat,))), firing_limit=50)
    steps = [Step(n, [fact("E", n, 0, n), *[fact("A", "a")] * (n == 2)]) for n in range(4)]
    with pytest.raises(FiringLimitError, match="the rules loop fired more than 50") as raised:
        runtime.apply(steps)
    assert [row.values for row in raised.value.output.rows()] == [(0,), (1,)]


def test_many_firings_that_are_no_loop_pass_the_limit():
    eat = logging(
        "eat", Match("A"), then=lambda r, do: do.delete(r[0]), effects=effects(deletes="A")
    )
    assert len(Run(eat, limit=10).step(*(fact("A", n) for n in range(50)))) == 50


def test_a_timer_that_repeats_through_a_vast_jump_is_stopped():
    tick = p.Timer(lambda row, now: now + 1, lambda row, now: now + 1)
    run = Run(logging("tick", timer=tick), limit=100)
    assert run.step(at=0) == []
    assert run.step(at=3) == ["tick"] * 3
    assert run.runtime.pending() == Pending(1, None)
    with pytest.raises(FiringLimitError, match="timer of rule tick"):
        run.step(at=10**15)


def unanswered():
    bounds = (TimeBound((2, "start"), (0, "end"), 10), TimeBound((0, "end"), (2, "start"), 0))
    answer = keyed("F", 0, timed=True, bounds=bounds)
    return logging("late", Match("E", timed=True), no(answer), deadlines=((0, 10),))


def test_a_deadline_fires_once_the_clock_is_past_it():
    run = Run(unanswered())
    assert run.step(fact("E", "a", 1, 5), fact("E", "b", 2, 5)) == []
    assert run.runtime.pending() == Pending(2, 15)
    assert run.step(fact("F", "f", 1, 15)) == []
    assert run.step(at=16) == ["late b"]


def test_events_that_can_no_longer_matter_are_freed():
    run = Run(unanswered(), logging("sum", total(Match("G"))))
    for n in range(3000):
        run.step(fact("EFG"[n % 3], n, n // 3, n))
    handles = run.runtime._productions.store.handles.values()
    assert sum(each.kind.is_event for each in handles) < 300


def test_a_deleted_event_gives_back_its_place_in_a_length_window():
    drop = Production(
        "drop",
        (Match("A"), keyed("E", 0)),
        lambda row, do: do.delete(row[1]),
        effects("", deletes="E"),
    )
    run = Run(drop, logging("last", total(Match("E", length=2))))
    assert [run.step(fact("E", n, n, n)) for n in (1, 2, 3)][-1] == ["last (2, 3)"]
    assert run.step(fact("A", "a", 3)) == ["last (1, 2)"]


def reaches(bound):
    """From `k` to `v`, over the facts of A. It needs the first parameter."""
    edge = Match("A", key=Key(field("k"), Code(lambda row: row[0][0])))
    arrives = (p.Check(Code(lambda row: row[1].v == row[0][1])),) * bound[1]
    onward = Ask("reaches", (True, bound[1]), Code(lambda row: (row[1].v, row[0][1])))
    return (
        Branch((edge, *arrives), Code(lambda row: (row[1].k, row[1].v))),
        Branch((edge, onward), Code(lambda row: (row[1].k, row[2][1]))),
    )


REACHES = (p.ProductionQuery("reaches", ("start", "end"), reaches),)


def test_a_recursive_query_is_a_set_on_cyclic_data():
    run = Run(production_queries=REACHES)
    run.step(*(fact("A", n, n, (n + 1) % 3000) for n in range(3000)))
    calls = [{"start": 5, "end": 4}, {"start": 5, "end": -1}]
    assert run.runtime.query("reaches", calls) == [[(5, 4)], []]
    with pytest.raises(UsageError, match="did you mean 'start'"):
        run.runtime.query("reaches", [{"strat": 1}])


def test_a_call_follows_changes_unless_told_not_to():
    def asking(name, follows):
        ask = Ask("reaches", (True, False), Code(lambda row: (row[0].k, None)), follows)
        return Production(
            name,
            (Match("B"), ask),
            lambda row, do: do.insert_logical(Thing("Out", f"{name} {row[1][1]}")),
            effects(logical=True),
        )

    run = Run(asking("live", True), asking("once", False), production_queries=REACHES)
    assert run.step(fact("A", "a", 1, 2), fact("B", "b", 1)) == ["live 2", "once 2"]
    assert run.step(fact("A", "back", 2, 1)) == ["live 1"]
    assert run.step("a") == ["-live 2", "-live 1"]


def test_rules_and_productions_feed_each_other():
    values = (Attr("b", "n", ANY), Const(0, INT), Const(0, INT))
    flat = Rule("flat", (Pattern("b", "B"),), (), (Emit(TYPES["C"], values),))
    show = Production(
        "show",
        (Match("C"),),
        lambda row, do: do.insert_logical(Thing("Out", row[0].n)),
        effects(logical=True),
    )
    run = Run(deriving("derive", "B", Match("A")), show, rules=(flat,))
    assert run.step(fact("A", "a")) == ["b"]
    assert run.step("a") == ["-b"]


def test_an_object_is_tested_against_few_of_a_thousand_patterns():
    tested = []

    def rule(n):
        spy = (Code(lambda thing: tested.append(n) is None and thing.v >= n),)
        if n % 2:
            constants = (p.Constant("k", field("k"), frozenset([n])),)
            return logging(f"r{n}", Match("A", constants=constants, filters=spy))
        above = (p.Threshold("v", field("v"), n, above=True),)
        return logging(f"r{n}", Match("A", filters=spy, thresholds=above))

    assert Run(*map(rule, range(1000))).step(fact("A", "a", 1, 2)) == ["r0 a", "r1 a", "r2 a"]
    assert sorted(tested) == [0, 1, 2]


@pytest.mark.parametrize("shared", ["constant", "threshold"])
def test_patterns_that_share_one_test_are_told_apart_by_another(shared):
    tested = []

    def rule(n):
        spy = Code(lambda thing: tested.append(n) is None and thing.v >= n)
        own = p.Threshold("v", field("v"), n, above=True)
        if shared == "constant":
            constants = (p.Constant("k", field("k"), frozenset([1])),)
            return logging(
                f"r{n}", Match("A", constants=constants, filters=(spy,), thresholds=(own,))
            )
        floor = p.Threshold("k", field("k"), 0, above=True)
        filters = Code(lambda thing: thing.k >= 0), spy
        return logging(f"r{n}", Match("A", filters=filters, thresholds=(floor, own)))

    run = Run(*map(rule, reversed(range(100))))
    assert run.step(fact("A", "a", 1, 2), fact("A", "b", -1, -1)) == ["r2 a", "r1 a", "r0 a"]
    assert sorted(tested) == [0, 1, 2]


def test_a_firing_that_ends_all_matches_costs_only_its_own_joins():
    tested = []
    spy = Match("B", tests=(Code(lambda row: tested.append(row) is None),))
    once = logging("once", Match("C"), Match("A"), spy, then=lambda row, do: do.delete(row[0]))
    facts = [fact(kind, f"{kind}{n}") for kind in "AB" for n in range(50)]
    assert Run(once).step(fact("C", "c"), *facts) == ["once c A0 B0"]
    assert len(tested) == 50


def test_the_plan_says_how_long_events_are_kept_and_check_warns_of_for_ever():
    network = plan(program(unanswered(), logging("ever", Match("E"), Match("A"))))
    text = describe(network)
    assert "match E; kept for 10us\n    not\n      match F; by key k; kept for 10us" in text
    product, warning = map(str, findings(network))
    assert product.startswith("rule ever: no condition ties E to A")
    assert warning.startswith("rule ever: E events can matter")


def test_a_query_that_is_not_recursive_has_an_answer_for_each_match():
    branches = (Branch((Match("A"),), Code(lambda row: (row[1].k,))),)
    query = p.ProductionQuery("keys", ("k",), lambda bound: branches)
    ask = Ask("keys", (False,), Code(lambda row: (None,)))
    run = Run(logging("each", ask), production_queries=(query,))
    assert run.step(fact("A", 1, 7), fact("A", 2, 7)) == ["each", "each"]
    assert run.step(fact("A", 3, 7)) == ["each"]
    assert run.runtime.query("keys", [{}]) == [[(7,)] * 3]


def test_the_matches_of_a_lone_pattern_take_turns():
    run = Run(bumping("up", Match("A", filters=(Code(lambda thing: thing.v < 2),))))
    assert run.step(fact("A", "a"), fact("A", "b")) == ["up a", "up b", "up a", "up b"]


def test_a_support_ends_at_the_turn_of_its_rule():
    sees = [logging(name, Match("C"), Match("B"), salience=s) for name, s in (("x", 1), ("y", -1))]
    run = Run(deriving("derive", "B", Match("A"), no(Match("C"))), *sees)
    run.step(fact("A", "a"))
    assert run.step(fact("C", "c")) == ["x c b"]


def test_a_support_ends_within_the_step_even_without_the_focus():
    derive = replace(deriving("derive", "B", Match("A")), controls=Controls("side"))
    run = Run(derive, logging("start", then=lambda row, do: do.focus("side")))
    run.step(fact("A", "a"))
    run.step("a")
    assert [(row.op, row.type.name) for row in run.output.changes] == [("-", "B")]


def test_the_support_of_a_lone_pattern_ends_at_once():
    run = Run(deriving("derive", "B", Match("A")), logging("x", Match("C"), Match("B"), salience=1))
    run.step(fact("A", "a"))
    assert run.step("a", fact("C", "c")) == []


def test_a_new_fact_costs_a_following_call_only_its_own_answers():
    tested = []
    spy = p.Check(Code(lambda row: tested.append(row) is None))
    branches = tuple(replace(each, elements=(spy, *each.elements)) for each in reaches((1, 0)))
    query = p.ProductionQuery("reaches", ("start", "end"), lambda bound: branches)
    ask = Ask("reaches", (True, False), Code(lambda row: (0, None)))
    run = Run(logging("end", ask), production_queries=(query,))
    for n in range(1, 200):
        assert run.step(fact("A", n, n // 2, n)) == ["end"]
    assert len(tested) == 2 * 200


def test_live_logical_events_with_the_same_causes_and_values_differ_in_id():
    twice = p.Each(Code(lambda row: "ab"))
    rule = Production("twice", (twice,), lambda row, do: do.insert_logical(Thing("E")))
    network = plan(replace(program(rule), objects=replace(OBJECTS, key=id)))
    assert len({row.id for row in ReteRuntime(network).apply([Step(0)]).changes}) == 2


def test_a_loop_that_runs_through_a_withdrawal_is_stopped():
    with pytest.raises(FiringLimitError, match="the rules flip fired"):
        Run(deriving("flip", "B", no(Match("B"))), limit=50).step()


def test_what_is_only_output_is_freed_yet_one_object_stays_one_fact():
    shared = Thing("Out", "shared")
    run = Run(logging("each", Match("E"), then=lambda row, do: do.insert(shared)))
    names = [name for n in range(1000) for name in run.step(fact("E", n, 0, n))]
    assert (len(names), names.count("shared")) == (1001, 1)
    assert len(run.runtime._productions.store.handles) + len(run.runtime.memory.live) < 100

"""A join on an `|` of equalities finds each match once, in the same order, by keys."""

from dataclasses import replace
from functools import partial
from random import Random
from unittest.mock import patch

from fyke.model.rules import Program, Selection
from fyke.model.steps import Retraction, Step
from fyke.runtime.batch import BatchRuntime, search
from tests.laws.cases import Case
from tests.laws.checking import batch, check, rete
from tests.laws.outcomes import by_rete
from tests.laws.restarts import restarting
from tests.runtime.reference.sketch import TYPES, absent, emit, event, exists, fact, op, rule
from tests.runtime.rete.running import Run, network, sequence, steps_of, work_of


def either(a, b):
    return op("or", op("eq", f"{a}.k", f"{b}.k"), op("eq", f"{a}.v", f"{b}.v"))


CROSSED = op("and", op("eq", "a.k", "b.v"), op("eq", "a.v", "b.k"))
RAISING = op("eq", op("floordiv", 4, "a.v"), "b.v")
AB = (*sequence("a", "b", 6), emit("X", "a.k", "b.v"))

RULES = (
    rule("pair", "a b", either("a", "b"), *AB),
    rule("three sides", "a b", op("or", CROSSED, either("a", "b")), *AB),
    rule("raising", "a b", op("or", RAISING, op("eq", "a.k", "b.k")), *AB),
    rule("selected", "a b", either("a", "b"), *AB, selection=Selection("recent")),
    rule("any order", "a a2", either("a", "a2"), emit("X", "a.k", "a2.v")),
    rule("chain", "a b c", either("a", "b"), either("b", "c"), *sequence("b", "c", 3), *AB),
    rule("listed", "a p", either("a", "p"), emit("X", "p.k")),
    rule("standing", "p p2", either("p", "p2"), emit("X", "p.k")),
    rule("unanswered", "a b", either("a", "b"), absent("c", after=("b", 1)), *AB),
    rule("answered", "a", exists("b", either("a", "b"), after=("a", 3)), emit("X", "a.k")),
)


def test_the_output_is_the_same_on_both_runtimes_and_across_restarts():
    rng = Random(3)

    def drawn(id, end):
        kind, values = rng.choice("aabbcp"), rng.choices([None, 0, 1, 2, 4], k=2)
        return fact(kind + id, *values) if kind == "p" else event(kind + id, end, *values)

    steps = [Step(n, [drawn(f"{n}.{m}", n) for m in range(1 + n % 2)]) for n in range(24)]
    first = next(each for step in steps for each in step.changes if each.type == "P")
    steps.insert(16, Step(15, [Retraction(first.id)]))
    case = Case("either", Program(TYPES, RULES), steps, partial(by_rete, optimise=False))
    assert len(case.expected) == len(steps)
    assert {row.rule for each in case.expected for row in each.rows} == {e.name for e in RULES}
    for engine in (rete(), restarting(rete(), batch())):
        check(case, engine)
    with patch("fyke.runtime.batch.gate.GATE_FROM", 2):
        check(replace(case, program=replace(case.program)), batch())


FAR = rule("far", "a a2", either("a", "a2"), *sequence("a", "a2", 10_000), emit("X", "a.k"))


def linked(count):
    """Each event shares one of its values with the one before, or with the one after."""
    return steps_of([event(f"a{n}", n, n // 2, (n + 1) // 2) for n in range(count)])


def test_rows_do_not_scan_the_events_in_reach():
    def work(waiting):
        run, steps, rows = Run(FAR), linked(waiting + 10), []
        run.runtime.apply(steps[:waiting])
        lines = work_of(lambda: rows.extend(run.runtime.apply(steps[waiting:]).rows()))
        assert len(rows) == 10
        return lines

    assert work(500) < 1.2 * work(10)


def test_columns_judge_only_the_pairs_that_share_a_value():
    with patch.object(search, "sift", wraps=search.sift) as sift:
        assert len(BatchRuntime(network(FAR)).apply(linked(500)).rows()) == 499
    assert 0 < sum(len(call.args[1]) for call in sift.call_args_list) < 500

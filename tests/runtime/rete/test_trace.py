"""Components run apart, and merged by their traces, give the output of the whole."""

from contextlib import suppress

from fyke.model.errors import RunError
from fyke.model.steps import Retraction, Step
from fyke.planner import plan
from fyke.runtime.rete import ReteRuntime
from tests.laws.cases import cases, for_all
from tests.runtime.reference.sketch import absent, emit, event, fact, op, rule
from tests.runtime.rete.running import network


def test_places():
    rules = (
        rule("late", "q", emit("X")),
        rule("copy", "p", emit("Q", "p.k", "p.v")),
        rule("alone", "a", absent("b", after=("a", 5)), emit("Y", op("floordiv", 1, "a.v"))),
    )
    steps = [
        Step(0, [fact("p1")]),
        Step(1, [event("a1", 1, v=1), event("a2", 1, v=0)]),
        Step(9, [Retraction("p1")]),
    ]
    output, trace = ReteRuntime(network(*rules)).apply_traced(steps)
    assert [row.op + row.type.name for row in output.rows()] == ["+Q", "+X", "+Y", "-X", "-Q"]
    assert trace.changes == [(0, 0, 1), (0, 0, 1), (6, -1, 2), (9, 2, -3), (9, 2, -2)]
    assert (trace.faults, trace.calls) == ([(6, -1, 2)], [])


def test_only_the_chosen_components_run():
    whole = network(rule("first", "a", emit("X")), rule("second", "a", emit("Y")))
    runtime = ReteRuntime(whole, components=whole.components[1:])
    assert [row.rule for row in runtime.apply([Step(0, [event("a", 0)])]).rows()] == ["second"]


@for_all(cases(), examples=60)
def test_merged_components_give_the_whole(case):
    whole = plan(case.program)
    with suppress(RunError):
        expected = ReteRuntime(whole, 40).apply(case.steps)
        parts = [ReteRuntime(whole, 40, [c]).apply_traced(case.steps) for c in whole.components]
        for name in ("changes", "faults", "calls"):
            placed = [
                pair
                for output, trace in parts
                for pair in zip(getattr(trace, name), getattr(output, name), strict=True)
            ]
            # A timer runs after the steps of input at its instant.
            placed.sort(key=lambda pair: (pair[0][0], pair[0][1] < 0, *pair[0][1:]))
            assert repr([item for _, item in placed]) == repr(getattr(expected, name))

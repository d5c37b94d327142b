"""Corrections, what they cost, and that the journal forgets. The laws check far more of them."""

from dataclasses import replace

import pytest

from fyke.model.expressions import Before
from fyke.model.rules import Insert, Link, Selection, Throttle
from fyke.model.signatures import aggregate
from fyke.model.steps import Retraction, Step
from tests.runtime.reference.sketch import absent, emit, event, fact, op, rule, term, window
from tests.runtime.rete.running import Run, growth, sequence, steps_of, work_of

SAME_KEY = op("eq", "a.k", "a2.k")
TOTAL = aggregate("a2", "sum", term("a2.v"))
NEXT = replace(
    rule("r", "a a2", Before("a", "a2"), SAME_KEY, emit("X", "a.v", "a2.v")),
    selection=Selection("recent"),
)
COOLING = replace(rule("r", "a", emit("X", "a.v")), throttle=Throttle((term("a.k"),), 5))
RISING = replace(window("a2", SAME_KEY, at="a"), link=Link("a1", (op("lt", "a1.v", "a2.v"),)))
PRICED = rule("r", "a k", op("eq", "a.k", "k.k"), emit("X", "k.v"))


def without(id, end):
    return Retraction(id, id[0].upper(), end=end)


def test_a_retraction_redoes_selection():
    run = Run(NEXT, revise_within=10)
    run.runtime.apply(steps_of(event(f"a{n}", n, v=n) for n in range(4)))
    assert run(without("a1", 1), clock=3) == ["-X 0 1", "-X 1 2", "+X 0 2"]
    assert run(event("a4", 4, v=4)) == ["+X 3 4"]


def test_a_late_event_moves_a_throttle():
    run = Run(COOLING, revise_within=10)
    assert run(event("a4", 4, v=4)) + run(event("a7", 7, v=7)) == ["+X 4"]
    assert run(event("a0", 0, v=0)) == ["-X 4", "+X 0", "+X 7"]
    assert run(event("a12", 12)) == []


def test_a_late_event_comes_before_the_timers_of_its_instant():
    run = Run(rule("r", "a", absent("b", after=("a", 5)), emit("X")), revise_within=10)
    assert run(event("a", 0)) + run(clock=9) == ["+X"]
    assert run(event("b", 5)) == ["-X"]
    assert run(without("b", 5)) == ["+X"]


def test_a_lane_that_is_taken_again_keeps_its_place_in_a_packet():
    waits = rule("r", "a", absent("b", op("eq", "a.k", "b.k"), after=("a", 5)), emit("X", "a.k"))
    run = Run(waits, revise_within=10)
    assert run(*(event(f"a{k}", 3, k=k) for k in range(3))) == []
    assert run(event("b1", 1, k=1)) + run(event("b2", 2, k=1)) == []
    assert run(clock=9) == ["+X 0", "+X 1", "+X 2"]


def test_a_late_event_meets_the_plain_facts_of_its_time():
    run = Run(PRICED, revise_within=10)
    for time in range(4):
        run(fact(f"k{time}", v=time), clock=2 * time)
    assert run(event("a1", 3), event("a2", 4)) == ["+X 1", "+X 2"]
    assert run(event("a3", 6)) == ["+X 3"]


@pytest.mark.parametrize(("salience", "expected"), [(1, ["+X"]), (-1, [])])
def test_a_replay_sees_plain_facts_change_between_turns(salience, expected):
    run = Run(
        rule("r", "a", absent("q"), absent("b"), emit("X"), salience=salience),
        rule("derive", "p", emit("Q", 0, 0, how=Insert)),
        revise_within=10,
    )
    run(event("b", 0))
    assert run(fact("p"), event("a", 1)) == ["+Q 0 0"]
    assert run(without("b", 0)) == expected


def test_a_result_that_input_took_away_is_not_withdrawn_again():
    run = Run(rule("r", "a", absent("b"), emit("P", 0, 0, how=Insert)), revise_within=10)
    [row] = run.output(event("a", 5)).rows()
    assert run(Retraction(row.id)) == ["-P 0 0"]
    assert run(event("b", 4)) == []


@pytest.mark.parametrize("keys", [1, 10**6])
@pytest.mark.parametrize(
    "revised",
    [
        NEXT,
        COOLING,
        rule("r", "a", window("a2", SAME_KEY, at="a", duration=10**5), emit("X", TOTAL)),
        rule("r", "a", RISING, emit("X", TOTAL)),
        rule("r", "a", absent("a2", SAME_KEY, after=("a", 1)), emit("X")),
    ],
    ids=["selection", "throttle", "window", "link", "deadline"],
)
def test_a_revision_costs_only_its_keys_events_since(revised, keys):
    """With one key the event is near the end of a long past; with many, near its start."""

    def work(size):
        run = Run(revised, revise_within=10**5)
        run.runtime.apply(steps_of(event(f"a{n}", 9 * n, k=n % keys, v=n) for n in range(size)))
        target = size - 4 if keys == 1 else 1
        run(event("a", 9 * target + 1, k=target % keys, v=target), clock=9 * size)
        run(without("a", 9 * target + 1))
        output = []
        lines = work_of(lambda: output.extend(run(without(f"a{target}", 9 * target))))
        assert output or (revised is NEXT and keys > 1)
        return lines

    assert work(1000) < 1.2 * work(30)


def test_a_revision_passes_over_the_plain_facts_of_other_keys():
    def work(changes):
        run = Run(PRICED, revise_within=10**5)
        run(fact("k", v=7), clock=1)
        run(event("a1", 2))
        for n in range(changes):
            run(fact(f"k{n}", k=n % 5 + 1), clock=3)
        assert run(event("a2", 1)) == ["+X 7"]
        return work_of(lambda: run(event("a3", 1)))

    assert work(1000) < 1.2 * work(10)


@pytest.mark.parametrize(
    "revised",
    [
        COOLING,
        rule("r", "a a2", *sequence("a", "a2", 20), SAME_KEY, emit("X")),
        rule("r", "a", absent("a2", SAME_KEY, after=("a", 20)), emit("X")),
        rule("r", "a k", op("eq", "a.v", "k.k"), emit("X")),
    ],
)
def test_memory_is_flat_though_keys_never_return(revised):
    def steps(times):
        for n in times:
            yield Step(n, [fact(f"k{n}"), event(f"a{n}", n, k=n // 4)])
            if n % 5 == 4:
                yield Step(n, [without(f"a{n - 3}", n - 3)])

    runtime = Run(revised, revise_within=30).runtime
    assert growth(runtime, lambda times: list(steps(times)), size=1542) < 6000

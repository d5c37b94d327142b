"""Trees suffice, and blame is just, on generated rule sets. The reference evaluator is the judge.

FYKE_LAWS_EXAMPLES and FYKE_LAWS_SEED make a longer or another search, as in `tests/laws`.
"""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import pairwise
from random import Random

import pytest

import fyke
from fyke.analysis.explain.recording import Era, Recording
from fyke.analysis.explain.replay import Replay
from fyke.analysis.explain.rules import Explainer
from fyke.analysis.explain.rules.scenes import tests_of as conjuncts_of
from fyke.analysis.explain.rules.wording import Wording
from fyke.analysis.explain.trees import Tree
from fyke.analysis.explain.where import Where
from fyke.model.dependencies import can_halt, control, derived_types
from fyke.model.expressions import aggregates_in, variables
from fyke.model.rules import Retract, Update
from fyke.model.steps import Fact, Step
from fyke.model.times import to_micros
from fyke.model.values import value_key
from fyke.runtime.reference.matches import is_met
from fyke.runtime.reference.memory import Entry, Memory
from fyke.runtime.reference.scope import Scope
from tests.effort import FULL
from tests.laws.cases import _fertile, _world_of_patterns, for_all
from tests.laws.outcomes import by_reference, by_rete
from tests.laws.worlds import AGENDA, World


@cache
def any_case(number):
    """The RETE runtime gives its expected output, as the reference would cost most of the time."""
    if number % 2:
        world = _world_of_patterns(number, [1, 1, 2, 2, 3])
    else:
        world = World(Random(number), Random(number).sample(AGENDA, number % 10 == 0))
    return _fertile(f"any_case({number})", world, lambda _: world.rng.choice([14, 22]), by_rete)


def steps_of(case):
    """Those that have an outcome, short of a loop that never ends."""
    return [step for step, seen in zip(case.steps, case.expected, strict=False) if seen.pending]


def recording_of(case):
    return Recording([Era(case.program, [steps_of(case)], now=case.options.get("now"))])


def name_of(type_name, id, values):
    return type_name, id, *map(value_key, values)


def is_monotone(program):
    """Whether no result can owe anything to a fact's absence.

    A window over derived events can: with less input, a rule that counts may derive more.
    """
    counts = any(rule.windows for rule in program.rules)
    clauses = [clause for query in program.queries for clause in query.clauses]
    return (
        not can_halt(program)
        and not any(
            any(each.negated for each in (*part.quantifiers, *part.goals))
            for part in (*program.rules, *clauses)
        )
        and not any(
            rule.selection
            or rule.throttle
            or control(rule)
            or any(isinstance(each, Update | Retract) for each in rule.consequences)
            or (
                counts and any(each.pattern.type in derived_types(program) for each in rule.windows)
            )
            for rule in program.rules
        )
    )


def check_trees(case, seen):
    steps, replay = steps_of(case), Replay(recording_of(case))
    rows = [row for each in case.expected[: len(steps)] for row in each.rows if row.op == "+"]
    for row in Random(case.origin).sample(rows, min(len(rows), 4)):
        tree = Tree(replay).made(row.id)
        assert str(tree) and tree.to_dict()["id"] == row.id
        last = [each for each in rows if each.id == row.id][-1]
        assert tree.rule.name == last.rule
        assert set(last.causes) <= {each.id for each in tree.walk()}
        if not is_monotone(case.program):
            continue
        leaves = [each for each in tree.walk() if each.kind == "fact"]
        names = {name_of(each.type, each.id, each.data.values()) for each in leaves}

        def is_kept(change, names=names):
            return (
                not isinstance(change, Fact)
                or name_of(change.type, change.id, change.values) in names
            )

        fewer = [Step(clock, list(filter(is_kept, changes))) for clock, changes in steps]
        again = by_reference(case.program, fewer, **case.options)
        if len(again) < len(fewer):  # The reference could not afford it.
            again = by_rete(case.program, fewer, **case.options)
        assert row.id in {each.id for outcome in again for each in outcome.rows}, str(tree)
        seen.update({each.kind for each in tree.walk()})


class Shown:
    """A miss's facts as the reference reads them. Only their stream order comes from elsewhere."""

    def __init__(self, rule, program, memory, miss):
        self._program, self._memory, self._entries = program, memory, {}
        self.rule, self.only = rule, Memory(program.types)
        self.bound = {}
        patterns = [each.var for each in rule.patterns if program.types[each.type].schedule]
        for reason in miss.facts:
            if reason.kind == "window":
                self.only.clock = to_micros(reason.end) if reason.start else self.only.clock
                for member in reason.because:
                    self.entry(member)
            elif reason.kind == "tick":
                var = patterns.pop(0) if patterns else reason.variable
                own = memory[rule.type_of(var)]
                tick = next(each for each in own if each.fact.end == to_micros(reason.end))
                self.bound[var] = Entry(tick.fact, tick.kind, tick.order, 0, tick.order)
            else:
                self.bound[reason.variable] = self.entry(reason)

    def entry(self, reason):
        start, end = (each and to_micros(each) for each in (reason.start, reason.end))
        fact = Fact(reason.type, reason.id, tuple(reason.data.values()), start, end)
        key = *name_of(fact.type, fact.id, fact.values), end
        if key not in self._entries:
            own = (e for e in self._memory[fact.type] if (e.fact.id, e.fact.end) == (fact.id, end))
            order = next(own).order if end is not None else -1
            self._entries[key] = Entry(fact, self._program.types[fact.type], order, 0, order)
            entries = [*self.only[fact.type], self._entries[key]]
            self.only._live[fact.type] = tuple(sorted(entries, key=lambda each: each.order))
        return self._entries[key]

    @property
    def scope(self):
        return Scope(self.only, self.rule, self.bound)


def check_blame(rule, shown, blame):
    """Gives whether it is of a kind that the facts shown can settle."""
    if blame.kind == "blocked":
        var = next(q.pattern.var for q in rule.quantifiers if _is_blocker(q, shown, blame))
        quantifier = next(each for each in rule.quantifiers if each.pattern.var == var)
        if not _can_read(quantifier.conditions, shown) or aggregates_in(*quantifier.conditions):
            return False
        assert is_met(quantifier, shown.scope) is False
        return True
    if blame.kind not in ("filter", "join", "bound", "order", "window"):
        return False
    wording = Wording(rule)
    written = [*rule.conditions, *(c for q in rule.quantifiers for c in q.conditions)]
    blamed = [t.expr for t in conjuncts_of(written) if wording.text([t]) == blame.condition.text]
    if not (blamed and _can_read(blamed, shown)):  # It is a deadline, or reads a goal's answer.
        assert rule.goals or any(each.deadline for each in rule.quantifiers)
        return False
    assert any(shown.scope.truth(each) is False for each in blamed)
    return True


def _is_blocker(quantifier, shown, blame):
    entry = shown.bound.get(quantifier.pattern.var)
    return quantifier.negated and entry and entry.fact.id[:12] in blame.text


def _can_read(conditions, shown):
    known = {*shown.bound, *(each.pattern.var for each in shown.rule.windows)}
    return all(variables(each) <= known for each in conditions)


def check_misses(case, seen):
    program, replay = case.program, Replay(recording_of(case))
    is_plain = not can_halt(program) and not any(
        control(rule) or any(isinstance(each, Update | Retract) for each in rule.consequences)
        for rule in program.rules
    )
    for name in list(dict.fromkeys(each.name for each in program.rules))[:4]:
        answer = replay.explainers[0].why_not(name, Where({}))
        assert str(answer) and (answer.to_dict()["misses"] or answer.firings), name
        rule, *others = [each for each in program.rules if each.name == name]
        for miss in answer.misses:
            assert miss.kind != "agenda" or not is_plain, str(answer)
            if others or any(program.types[each.type].partial for each in rule.all_patterns()):
                continue
            shown = Shown(rule, program, replay.journal.facts, miss)
            for blame in (miss, *miss.also):
                try:
                    seen[blame.kind] += check_blame(rule, shown, blame)
                except AssertionError as error:
                    raise AssertionError(f"{blame.text}\n{answer}") from error


def test_the_facts_of_a_tree_give_its_result_again():
    seen = Counter()
    for_all(any_case, examples=120)(lambda case: check_trees(case, seen))()
    if FULL:
        assert seen["result"] > 40 and all(seen[kind] for kind in ("window", "exists"))


def test_each_blamed_condition_is_false_on_the_facts_shown():
    seen = Counter()
    for_all(any_case, examples=120)(lambda case: check_misses(case, seen))()
    if FULL:
        assert all(seen[kind] for kind in ("filter", "join", "bound", "order", "window", "blocked"))


def test_the_judge_refuses_unjust_blame(monkeypatch):
    """Each miss is given the facts of the next."""
    honest = Explainer.why_not

    def muddled(*arguments):
        answer = honest(*arguments)
        full = [each for each in answer.misses if each.kind == "filter"]
        swapped = (replace(a, facts=b.facts) for a, b in pairwise(full))
        return replace(answer, misses=(*swapped, *answer.misses))

    monkeypatch.setattr(Explainer, "why_not", muddled)
    with pytest.raises(AssertionError, match="is false"):
        for number in range(120):
            check_misses(any_case(number), Counter())


GRAPHS = """\
hit(X, Y) <- a(X) seq b(Y) where ({goal}).
left(X, Y) :- e(X, Y).       left(X, Z) :- left(X, Y), e(Y, Z).
both(X, Y) :- e(X, Y).       both(X, Z) :- both(X, Y), both(Y, Z).
far(X, Z) :- e(X, Y), left(Y, Z), Y > X.
"""


@pytest.mark.parametrize("goal", ["left(X, Y)", "both(X, Y)", "far(X, W), e(W, Y)", "both(X, _)"])
def test_the_facts_of_a_proof_give_its_answer_again(goal, tmp_path):
    """On random graphs with cycles, which the generators of rule sets seldom make."""
    (tmp_path / "rules.event").write_text(GRAPHS.format(goal=goal) + "e(-1, -2).")
    rules, proved = fyke.load(tmp_path / "rules.event", policy="unrestricted"), 0
    for rng in map(Random, range(6)):
        arcs = [
            {"@id": f"e{n}", "arg1": rng.randrange(7), "arg2": rng.randrange(7)} for n in range(11)
        ]
        events = [
            (name, {"@id": f"{name}{n}", "arg1": rng.randrange(7)})
            for name in "ab"
            for n in range(3)
        ]

        def run(is_kept, arcs=arcs, events=events):
            session = rules.session()
            session.insert("e", list(filter(is_kept, arcs)))
            for time, (name, row) in enumerate(events):
                session.insert(name, [{"@time": time, **row}] * is_kept(row))
            return session, [each.id for each in session.poll()]

        session, results = run(lambda row: True)
        for id in results[:3]:
            ids = {each.id for each in session.why(id).walk() if each.kind == "fact"}
            assert id in run(lambda row, ids=ids: row["@id"] in ids)[1]
            proved += len(ids) > 3
    assert proved or "_" in goal

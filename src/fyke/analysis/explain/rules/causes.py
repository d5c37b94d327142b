"""What a firing rests on: its facts, window members, witnesses, absences and answers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from fyke.analysis.explain.answers import Condition, Reason
from fyke.analysis.explain.journal import Firing, Known
from fyke.analysis.explain.places import rule_at
from fyke.analysis.explain.rules.goals import Proof
from fyke.analysis.explain.rules.lookups import Lookup, WindowLookup
from fyke.analysis.explain.rules.reading import Reading
from fyke.analysis.explain.rules.scenes import Scene
from fyke.analysis.explain.rules.wording import values_of
from fyke.analysis.explain.trees import Tree
from fyke.analysis.explain.words import fact_text, interval_text, time_text, values_text
from fyke.analysis.phrases import facts_phrase, with_end
from fyke.model import expressions as e
from fyke.model.prose import counted
from fyke.model.queries import Goal
from fyke.model.rules import Quantifier
from fyke.model.times import EARLIEST, LATEST, to_datetime

if TYPE_CHECKING:
    from fyke.analysis.explain.rules.explainer import Explainer

_MOST_MEMBERS = 2_000


def grounds(
    explainer: "Explainer", firing: Firing, tree: Tree
) -> tuple[tuple[Condition, ...], tuple[Reason, ...]]:
    """A partial match is no fact of the user's, so what it rests on takes its place."""
    conditions: dict[tuple[int, str], Condition] = {}
    because: list[Reason] = []
    unvisited: list[Firing | tuple[str, Known] | Reason] = [firing]
    while unvisited:  # A run of ETALIS is a chain of partial matches as long as itself.
        part = unvisited.pop()
        if isinstance(part, Reason):
            because.append(part)
        elif isinstance(part, tuple):
            because.append(cause(tree, *part))
        else:
            reading = explainer.reading(part.rule, part.program)
            scene, wording = reading.scene_of(part), reading.wording
            for condition in _conditions(reading, scene):
                key = condition.line, condition.text
                values = {**condition.values, **conditions.get(key, condition).values}
                conditions[key] = replace(condition, values=values)
            unvisited += reversed(list(_others(reading, scene, tree)))
            for var, known in reversed(list(zip(reading.variables, part.joined, strict=True))):
                stage = known.kind.partial and reading.journal.makers.get(known.fact)
                unvisited.append(stage or (wording.label(var), known))
    return tuple(sorted(conditions.values(), key=lambda each: each.line)), tuple(because)


def cause(tree: Tree, variable: str | None, known: Known, is_bare: bool = False) -> Reason:
    if known.kind.schedule:
        at = to_datetime(known.entered)
        tick = f"{facts_phrase(known.kind)}," if known.kind.schedule.repeats else "a tick"
        text = f"{tick} at {time_text(known.entered)}"
        return Reason("tick", text, start=at, end=at)
    return (tree.leaf if is_bare else tree.of)(known.fact, variable)


def window_reason(
    reading: Reading, lookup: WindowLookup, scene: Scene, tree: Tree, is_bare: bool = False
) -> Reason:
    window, wording, members = lookup.window, reading.wording, scene.members(lookup.var)
    first, last = lookup.span(scene)
    extent = [f"the newest {window.count:,}"] if window.count and not window.link else []
    extent += ["an unbroken run"] * bool(window.link)
    extent.append(f"up to {time_text(last)}" if first is None else interval_text(first, last))
    aggregates = [a for a in e.aggregates_in(*reading.rule.expressions()) if a.window == lookup.var]
    values = values_of(((wording.name(each), each) for each in aggregates), scene)
    text = f"window of {counted(len(members.facts), f'{lookup.type} event')}, {', '.join(extent)}"
    facts, half = list(members.facts), _MOST_MEMBERS // 2
    facts[half:-half] = []
    because = [cause(tree, None, each, is_bare) for each in facts]
    if members.before:
        because.insert(0, cause(tree, "before the run", members.before, is_bare))
    stated = wording.text([*lookup.tests, *lookup.links]) or lookup.type
    return Reason(
        "window",
        f"{text}: {values_text(values)}" if values else text,
        None if lookup.var.startswith("each ") else wording.label(lookup.var),
        type=lookup.type,
        start=None if first is None else to_datetime(max(first, EARLIEST)),
        end=to_datetime(min(last, LATEST)),
        data=values,
        conditions=(wording.statement(lookup.var, stated, wording.values(lookup.tests, scene)),),
        because=tuple(because),
        omitted=len(members.facts) - len(facts),
    )


def sought(reading: Reading, quantifier: Quantifier, lookup: Lookup, scene: Scene) -> Condition:
    """What a quantifier looks for."""
    wording, own = reading.wording, set(quantifier.conditions)
    timing = e.Gap | e.Before
    tests = [t for t in lookup.tests if t.whole in own and not isinstance(t.expr, timing)]
    text = f"{lookup.type} with {wording.text(tests)}" if tests else lookup.type
    values = wording.values(tests, scene)
    return wording.statement(lookup.var, wording.quoted(lookup.var) or text, values)


def goal_condition(reading: Reading, goal: Goal, scene: Scene) -> Condition:
    wording = reading.wording
    text = wording.quoted(goal.var) or f"{'not ' * goal.negated}{goal.query}"
    return wording.statement(goal.var, text, wording.arguments(goal, scene))


def _conditions(reading: Reading, scene: Scene) -> Iterator[Condition]:
    for test in reading.tests:
        if not isinstance(test.expr, e.Distinct):
            condition = reading.wording.condition(test, scene)
            values = (
                {} if isinstance(test.expr, e.Gap) else condition.values
            )  # The facts show them.
            if reading.wording.is_positional:
                values = {name: value for name, value in values.items() if name.isidentifier()}
            yield replace(condition, values=values)


def _others(reading: Reading, scene: Scene, tree: Tree) -> Iterator[Reason]:
    for window in reading.windows.values():
        yield window_reason(reading, window, scene, tree)
    for quantifier, lookup in reading.quantifiers:
        if not any(other.var.startswith(f"{lookup.var} by ") for _, other in reading.quantifiers):
            yield _quantified(reading, quantifier, lookup, scene, tree)
    for goal in reading.rule.goals:
        condition = goal_condition(reading, goal, scene)
        if goal.negated:
            text = f"{condition.text} holds, since the goal has no answer"
            yield Reason("absent", text, conditions=(condition,))
        elif proof := reading.goals.proof(goal.query, scene.bound[goal.var].values, scene.moment):
            proved = _proved(proof, tree, set())
            if _is_helper(proved):
                proved = Reason("goal", condition.text, because=proved.because)
            yield replace(proved, conditions=(condition,))
        else:
            answer, note = scene.bound[goal.var].data, "its proof is too long to show"
            text = fact_text(goal.query, answer)
            yield Reason("goal", text, data=answer, conditions=(condition,), note=note)


def _quantified(
    reading: Reading, quantifier: Quantifier, lookup: Lookup, scene: Scene, tree: Tree
) -> Reason:
    condition, deadline = sought(reading, quantifier, lookup, scene), quantifier.deadline
    found = Reason("exists", f"some {condition.text}", type=lookup.type, conditions=(condition,))
    if not quantifier.negated:
        label = reading.wording.label(lookup.var)
        witness = next(lookup.found(scene), None)
        return replace(found, because=(cause(tree, label, witness),) if witness else ())
    first, last = _stretch(lookup, scene)
    text = f"no {condition.text}"
    if reading.closes_window(quantifier):
        text = f"the window closed at {time_text(scene.clock)}"
    elif deadline and not quantifier.conditions and reading.program.types[lookup.type].partial:
        text = f"the delay ran out at {time_text(scene.clock)}"
    elif first is not None:
        text += f", {interval_text(first, last)}" if first <= last else ""
    elif reading.program.types[lookup.type].is_event:
        text += f", up to {time_text(last)}"
    start, end = (at if at is None else to_datetime(max(at, EARLIEST)) for at in (first, last))
    is_timed = reading.program.types[lookup.type].is_event
    return replace(found, kind="absent", text=text, start=start, end=end if is_timed else None)


def _stretch(lookup: Lookup, scene: Scene) -> tuple[int | None, int]:
    """The time that a quantifier looked at. A strict bound is shown as the instant beside it."""
    firsts, lasts = [lookup.earliest(scene)], [lookup.latest(scene), max(scene.clock, EARLIEST)]
    for order in (each.expr for each in lookup.tests if isinstance(each.expr, e.Before)):
        if order.first != lookup.var == order.second:
            firsts.append(scene.bound[order.first].fact.end)
        elif order.first == lookup.var != order.second:
            lasts.append(scene.bound[order.second].fact.end)
    first = max((each for each in firsts if each is not None), default=None)
    last = min(each for each in lasts if each is not None)
    return first and first - (first % 1000 == 1), min(with_end(last), LATEST)


def _proved(proof: Proof, tree: Tree, seen: set[int]) -> Reason:
    query, span = proof.query, proof.clause.span
    data = dict(zip(query.names, proof.row, strict=True))
    found = Reason("goal", fact_text(query.name, data), type=query.name, data=data)
    if id(proof) in seen:
        return replace(found, note="explained above")
    seen.add(id(proof))
    because = [cause(tree, None, each) for each in proof.facts]
    for premise in (_proved(each, tree, seen) for each in proof.premises):
        because += premise.because if _is_helper(premise) else [premise]
    for name, values in proof.absent:
        because.append(Reason("absent", f"no {fact_text(name, values)}", type=name, data=values))
    if len(because) == 1 and because[0].type == query.name and because[0].data == data:
        return because[0]
    rule = rule_at(span, query.name)
    return replace(found, rule=rule, because=tuple(because))


def _is_helper(reason: Reason) -> bool:
    """ETALIS makes a query of each group of goals that it cannot ask as it is."""
    return reason.kind == "goal" and " (line " in (reason.type or "")

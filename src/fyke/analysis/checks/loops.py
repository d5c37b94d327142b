"""Rules whose firings lead to each other's without end.

Most rules that feed themselves do end, by a guard or a counter. So a loop is reported only if what
each rule makes is sure to pass the conditions of the next.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fyke.analysis.checks.contradictions import clash, is_opaque, negation
from fyke.analysis.checks.dead import filled
from fyke.analysis.checks.findings import Finding
from fyke.analysis.checks.sketches import Sketch
from fyke.model.dependencies import derived_types
from fyke.model.expressions import Apply, Attr, Const, Expr, rename, variables, walk
from fyke.model.graphs import strongly_connected
from fyke.model.rules import Emit, Focus, Halt, Insert, Pattern, Program, Retract, Rule, Update
from fyke.planner.constants import simplified

_NEXT = "@next"


class _Turn(NamedTuple):
    """A rule fires on a fact of one of its patterns, and makes or changes a fact."""

    sketch: Sketch
    trigger: Pattern
    effect: Update | Insert | Emit
    type: str
    values: Mapping[str, Expr]


def loops(program: Program, sketches: Sequence[Sketch]) -> Iterator[Finding]:
    derived = derived_types(program)
    turns = [turn for each in sketches for turn in _turns(each, program, derived)]
    readers: dict[str, list[int]] = defaultdict(list)
    updated: dict[str, set[str]] = defaultdict(set)
    for number, turn in enumerate(turns):
        readers[turn.trigger.type].append(number)
        updated[turn.type].update(turn.values)

    def following(number: int) -> list[int]:
        turn = turns[number]
        return [n for n in readers[turn.type] if _leads_to(turn, turns[n], updated[turn.type])]

    for group in strongly_connected(range(len(turns)), following):
        loop = [turns[n] for n in sorted(group)]
        if (group[1:] or group[0] in following(group[0])) and _is_endless(loop, sketches):
            rule = loop[0].sketch.rule
            yield Finding("loop", _message(loop), rule.name, rule.span)


def _turns(sketch: Sketch, program: Program, derived: frozenset[str]) -> Iterator[_Turn]:
    """None if something else that the rule does or reads could end a loop."""
    rule, production = sketch.rule, sketch.production
    if _can_stop(sketch) or rule.windows or rule.goals or rule.throttle:
        return
    if production and (production.timer or production.deadlines):
        return
    if any(each.deadline or each.pattern.type in derived for each in rule.quantifiers):
        return
    events = {name for name, kind in program.types.items() if kind.is_event and not production}
    changing = [each for each in rule.patterns if each.type in derived or each.type in events]
    if len(changing) != 1:
        return
    [trigger] = changing
    for each in rule.consequences:
        if isinstance(each, Update) and each.var == trigger.var:
            values = dict(zip(each.fields, each.values, strict=True))
            yield _Turn(sketch, trigger, each, trigger.type, values)
        elif isinstance(each, Emit | Insert) and each.type.declared:
            values = dict(zip((f.name for f in each.type.fields), each.values, strict=True))
            yield _Turn(sketch, trigger, each, each.type.name, values)


def _can_stop(sketch: Sketch) -> bool:
    if production := sketch.production:
        return production.effects.halts or production.effects.deletes != frozenset()
    return any(isinstance(each, Retract | Halt | Focus) for each in sketch.rule.consequences)


def _leads_to(turn: _Turn, other: _Turn, updated: set[str]) -> bool:
    """`updated` are the fields that any rule sets. A condition on others need only be possible."""
    rule, reader, var = turn.sketch.rule, other.sketch.rule, other.trigger.var
    controls, is_update = reader.controls, isinstance(turn.effect, Update)
    if controls.group != rule.controls.group or controls.lock_on_active:
        return False
    listens = other.sketch.listens[var]
    if (controls.no_loop and reader.name == rule.name) or (
        is_update and listens is not None and listens.isdisjoint(turn.values)
    ):
        return False
    names = {each.var: each.var + "'" * (reader is not rule) for each in reader.all_patterns()}
    known, possible = simplified(rule.conditions), []
    for condition in (*reader.conditions, *(c for q in reader.quantifiers for c in q.conditions)):
        if var not in variables(condition):
            continue
        renamed = rename(condition, names | {var: _NEXT})
        after = rename(filled(renamed, _NEXT, turn.values), {_NEXT: turn.trigger.var})
        read = {e.name for e in walk(renamed) if isinstance(e, Attr) and e.var == _NEXT}
        if not (is_update or read <= turn.values.keys()):  # The type does not declare its fields.
            return False
        if is_opaque(condition) and (turn.sketch.production or not read.isdisjoint(updated)):
            return False
        if is_update and read.isdisjoint(updated):
            possible.append(after)
        elif not all(_follows(each, known) for each in simplified((after,))):
            return False
    return not clash([*known, *possible])


def _follows(condition: Expr, known: Sequence[Expr]) -> bool:
    if condition in known or clash([*known, negation(condition)]):
        return True
    match condition:
        case Apply("gt" | "ge" | "lt" | "le", (Apply(step, (value, Const(by))), limit)):
            is_floor = condition.function[0] == "g"
            if type(by) in (int, float) and _moves_away(step, by, is_floor, limit):
                return _follows(Apply(condition.function, (value, limit), condition.type), known)
    return False


def _moves_away(step: object, by: float, is_floor: bool, limit: Expr) -> bool:
    if step in ("add", "sub"):
        return by == 0 or ((by > 0) == (step == "add")) == is_floor
    if step != "mul" or not isinstance(limit, Const) or type(limit.value) not in (int, float):
        return False
    return limit.value >= 0 and (by >= 1 if is_floor else 0 <= by <= 1)


def _is_endless(loop: Sequence[_Turn], sketches: Sequence[Sketch]) -> bool:
    """What is only emitted is a set, which ends unless there are always new values."""
    if all(isinstance(each.effect, Emit) for each in loop) and not any(map(_counts_on, loop)):
        return False
    names = {each.sketch.rule.name for each in loop}
    return not any(
        _steps_in(s, turn) for s in sketches if s.rule.name not in names for turn in loop
    )


def _counts_on(turn: _Turn) -> bool:
    return any(
        isinstance(each, Apply)
        and each.function in ("add", "sub", "mul")
        and any(isinstance(a, Attr) and a.var == turn.trigger.var for a in each.arguments)
        and any(isinstance(a, Const) and a.value for a in each.arguments)
        for each in turn.values.values()
    )


def _steps_in(sketch: Sketch, turn: _Turn) -> bool:
    """Whether another rule goes first, watches what the loop changes, and can end it."""
    rule: Rule = sketch.rule
    ends = _can_stop(sketch) or any(isinstance(each, Update) for each in rule.consequences)
    watched = (sketch.listens[each.var] for each in rule.patterns if each.type == turn.type)
    return (
        ends
        and rule.salience >= turn.sketch.rule.salience
        and any(own is None or not own.isdisjoint(turn.values) for own in watched)
    )


def _message(loop: Sequence[_Turn]) -> str:
    _, *others = dict.fromkeys(each.sketch.rule.name for each in loop)
    turn, end = loop[0], "so a step can loop until the firing limit"
    if others:
        return (
            f"it and {', '.join(others)} keep making each other match again, {end}; add a "
            "condition that one of their changes makes false"
        )
    if isinstance(turn.effect, Update):
        return (
            f"its change of {', '.join(turn.values)} makes {turn.trigger.var} match again, {end}; "
            "add a condition that the change makes false, or make the rule no-loop"
        )
    return (
        f"each {turn.type} that it makes matches it again, {end}; add a condition that the new "
        "one fails, or make another type"
    )

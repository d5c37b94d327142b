"""The laws prove little on rules that never fire, so this counts what the cases really do."""

from collections import Counter
from itertools import pairwise, product

import pytest

from fyke.analysis.verify.outcomes import Outcome, combined
from fyke.model import types as t
from fyke.model.dependencies import emits, listened_fields, reads, recursive_types, writes
from fyke.model.expressions import Aggregate, Apply, Attr, Before, Gap, Opaque, walk
from fyke.model.functions import FUNCTIONS, LAZY
from fyke.model.rules import MAIN, Update
from fyke.model.steps import Fact, Retraction, is_revision
from fyke.runtime.protocol import LAPSED, Pending
from tests.effort import of_the_full_search
from tests.laws.cases import agenda_case, formula_case, pattern_case, revision_case, rule_set_case
from tests.laws.formulas import AGGREGATES

pytestmark = of_the_full_search

CASES = 300


def traits_of_rule(rule, program):
    yield f"{len(rule.patterns)} joined"
    yield "standing" if program.is_standing(rule) else "occurrence"
    yield from (type(each).__name__.lower() for each in rule.consequences)
    for each in rule.quantifiers:
        before = any(isinstance(condition, Before) for condition in each.conditions)
        when = "after" if each.deadline else "before" if before else "now"
        yield f"{'absent' if each.negated else 'exists'} {when}"
    yield from ("count window" if each.count else "time window" for each in rule.windows)
    parts = [part for expr in rule.expressions() for part in walk(expr)]
    yield from (each.function for each in parts if isinstance(each, Aggregate | Apply))
    joined = [program.types[each.type] for each in rule.patterns]
    derived = {name for other in program.rules for name in emits(other)} - set("ABPK")
    written = {name for other in program.rules for name in writes(other)}
    conditions = [part for expr in rule.conditions for part in walk(expr)]
    traits = {
        "sequence": any(isinstance(each, Gap) for each in conditions),
        "time field": any(isinstance(each, Attr) and each.name == "ts" for each in conditions),
        "opaque": any(isinstance(each, Opaque) for each in parts),
        "several quantifiers": len(rule.quantifiers) > 1,
        "several windows": len(rule.windows) > 1,
        "event with plain fact": len({kind.is_event for kind in joined}) == 2,
        "keyed": any(kind.key for kind in joined),
        "interval": any(kind.is_event and not kind.timing.is_point for kind in joined),
        "fed by a rule": reads(rule) & derived,
        "recursion": reads(rule) & emits(rule) & recursive_types(program),
        "salience": rule.salience,
        "family": "_" in rule.name,
        "agenda group": rule.controls.group != MAIN and not rule.controls.auto_focus,
        "auto-focus": rule.controls.group != MAIN and rule.controls.auto_focus,
        "activation group": rule.controls.activation_group,
        "no-loop": rule.controls.no_loop and reads(rule) & writes(rule),
        "lock-on-active": rule.controls.lock_on_active and reads(rule) & written,
        "ignored update": program.is_standing(rule) and _ignores_an_update(rule, program),
    }
    yield from (name for name, present in traits.items() if present)


def _ignores_an_update(rule, program):
    return any(
        other.type_of(update.var) == pattern.type and listened.isdisjoint(update.fields)
        for pattern, listened in zip(rule.patterns, listened_fields(rule) or (), strict=False)
        for other in program.rules
        for update in other.consequences
        if isinstance(update, Update)
    )


def traits_of_case(case):
    """Those of its rules that fired, and those of its output."""
    outcomes = case.expected
    whole = combined([Outcome(pending=Pending(0, None)), *outcomes])
    fired = {each.rule for each in whole.rows + whole.calls}
    rules = [rule for rule in case.program.rules if rule.name in fired]
    withdrawn = {row.type.name for row in whole.rows if row.op == "-"}
    traits = {
        "output": fired,
        "ten steps": len(outcomes) >= 10,
        "withdrawal": withdrawn,
        "recursive withdrawal": withdrawn & recursive_types(case.program),
        "fault": any(each.message != LAPSED for each in whole.faults),
        "lapse": any(each.message == LAPSED for each in whole.faults),
        "unknown retraction": whole.unknown,
        "redelivery": whole.redelivered,
        "pending": any(each.pending and each.pending.matches for each in outcomes),
        "firing limit": whole.pending is None,
    }
    found = {name for name, present in traits.items() if present}
    return found.union(*(traits_of_rule(rule, case.program) for rule in rules))


@pytest.fixture(scope="module")
def census():
    return Counter(trait for n in range(CASES) for trait in traits_of_case(rule_set_case(n)))


def test_most_cases_have_output_and_a_stream_of_some_length(census):
    assert census["output"] > 0.9 * CASES
    assert census["ten steps"] > 0.8 * CASES


def test_every_feature_fires_in_several_cases(census):
    wanted = [
        *("1 joined", "2 joined", "3 joined", "standing", "occurrence", "event with plain fact"),
        *("sequence", "time field", "interval", "keyed", "or", "floordiv", "opaque", "family"),
        *(f"{word} {when}" for word in ("absent", "exists") for when in ("now", "before", "after")),
        *("several quantifiers", "several windows", "time window", "count window"),
        *("count", *AGGREGATES, "emit", "insert", "update", "retract", "call", "salience"),
        *("fed by a rule", "recursion", "withdrawal", "recursive withdrawal", "firing limit"),
        *("fault", "unknown retraction", "redelivery", "pending"),
    ]
    assert {name: census[name] for name in wanted if census[name] < 3} == {}


def test_every_control_of_the_agenda_fires_in_several_cases():
    census = Counter(trait for n in range(120) for trait in traits_of_case(agenda_case(n)))
    wanted = [
        *("agenda group", "auto-focus", "activation group", "no-loop", "lock-on-active"),
        *("focus", "halt", "lapse", "ignored update"),
    ]
    assert {name: census[name] for name in wanted if census[name] < 3} == {}


def traits_of_pattern(rule, program):
    joined = [program.types[each.type] for each in rule.patterns]
    events = [each for each in joined if each.is_event]
    if own := rule.selection:
        yield from (own.policy, f"selection of {len(events)}")
        yield "any order" if own.spends_arrival else "in order"
        yield from ["selection with plain fact"] * (events != joined)
        yield from ["selection with quantifier"] * bool(rule.quantifiers)
    if own := rule.throttle:
        yield "quiet" if own.extends else "cool-down"
    for each in rule.windows:
        yield from ["from clock"] * each.from_clock
        yield from ["counted link" if each.count else "link"] * bool(each.link)
    yield from ("grid" for each in rule.quantifiers if each.deadline and each.deadline.grid)
    yield from ("own delay" for each in rule.quantifiers if each.deadline and each.deadline.field)
    yield from ("unless" if each.negated else "ask" for each in rule.goals)
    for kind in joined:
        yield from (name for name in ("partial", "queued", "ttl") if getattr(kind, name))
        yield from [type(kind.schedule).__name__] * bool(kind.schedule)


def rules_that_fired(case):
    """Going by their names, so with all the branches of a rule that has a result."""
    fired = {each.rule for outcome in case.expected for each in outcome.rows + outcome.calls}
    return [rule for rule in case.program.rules if rule.name in fired]


def test_every_pattern_in_time_fires_in_several_cases():
    census = Counter()
    for case in map(pattern_case, range(120)):
        rules = rules_that_fired(case)
        census.update({name for rule in rules for name in traits_of_pattern(rule, case.program)})
    wanted = [
        *("recent", "chronological", "all", "selection of 2", "selection of 3", "in order"),
        *("any order", "selection with plain fact", "selection with quantifier", "quiet"),
        *("cool-down", "link", "counted link", "grid", "from clock", "ask", "unless"),
        *("partial", "queued", "ttl", "Grid", "Once", "Cron", "own delay"),
    ]
    assert {name: census[name] for name in wanted if census[name] < 3} == {}


def test_revisions_of_every_kind_correct_the_output():
    """Only in steps that do nothing else, so that no timer's output is counted."""
    census = Counter()
    for case in map(revision_case, range(80)):
        for (last, step), outcome in zip(pairwise(case.steps), case.expected[1:], strict=False):
            if last.clock == step.clock and all(is_revision(c, step.clock) for c in step.changes):
                kinds = frozenset(map(type, step.changes))
                census.update({(kinds, row.op) for row in outcome.rows})
    wanted = product(map(frozenset, [{Retraction}, {Fact}, {Retraction, Fact}]), "+-")
    assert {each: census[each] for each in wanted if census[each] < 3} == {}


def test_formulas_give_values_for_every_function_and_of_every_type():
    functions, types = set(), set()
    for case in map(formula_case, range(100)):
        rows = combined(case.expected).rows
        valued = {row.rule for row in rows if row.values and row.values[0] is not None}
        for rule in (rule for rule in case.program.rules if rule.name in valued):
            functions |= set(traits_of_rule(rule, case.program))
            types.add(rule.consequences[0].values[0].type)
    planners_own = {"exact_int", "tolerate"}
    assert functions >= {*FUNCTIONS, *LAZY, *AGGREGATES, "cast", "opaque"} - planners_own
    assert types > set(t.Scalar)

"""Reduces a failing case: drops rules, steps and parts of rules for as long as it still fails."""

import time
from dataclasses import fields, replace

from fyke.analysis.verify import shrinking
from fyke.analysis.verify.shrinking import with_each_changed, without_some
from fyke.model import types as t
from fyke.model.dependencies import reads
from fyke.model.expressions import Apply, Opaque, variables
from fyke.model.queries import queried_types, reach
from fyke.model.rules import MATCH, Controls, Emit, Retract, Update
from fyke.model.steps import Fact
from tests.laws.revisions import as_if_never_revised, as_ingress_gives
from tests.laws.rule_sets import output

SECONDS = 20


def shrink(case, fails):
    deadline = time.monotonic() + SECONDS
    ways = (_fewer_rules, _fewer_steps, _simpler_rules, _smaller_packets, _plainer)
    return shrinking.shrink(case, fails, ways, lambda: time.monotonic() < deadline)


def _with_steps(case, steps):
    return replace(case, steps=as_ingress_gives(list(steps)))


def _fewer_steps(case):
    return (_with_steps(case, steps) for steps in without_some(case.steps) if steps)


def _smaller_packets(case):
    def variants(step):
        return (step._replace(changes=list(each)) for each in without_some(step.changes) if each)

    return (_with_steps(case, each) for each in with_each_changed(case.steps, variants))


def _plainer(case):
    """With no revision, or with fewer clauses."""
    if "revise_within" in case.options:
        options = {name: case.options[name] for name in case.options.keys() - {"revise_within"}}
        yield replace(case, steps=as_if_never_revised(case.steps), options=options)

    def variants(query):
        return (replace(query, clauses=each) for each in without_some(query.clauses) if each)

    for queries in with_each_changed(case.program.queries, variants):
        smaller = replace(case, program=replace(case.program, queries=queries))
        yield _with_rules(smaller, case.program.rules)


def _with_rules(case, rules):
    """The ingress skips the types that no rule reads, so those leave the steps too."""
    known = {each.name: each for each in case.program.queries}
    asked = {name for rule in rules for goal in rule.goals for name in reach(known, goal.query)}
    queries = tuple(each for each in known.values() if each.name in asked)
    program = replace(case.program, rules=rules, queries=queries)
    read = {name for rule in rules for name in reads(rule)} | queried_types(program)
    steps = [
        step._replace(changes=[c for c in step.changes if type(c) is not Fact or c.type in read])
        for step in case.steps
    ]
    return _with_steps(replace(case, program=program), steps)


def _fewer_rules(case):
    return (_with_rules(case, rules) for rules in without_some(case.program.rules) if rules)


def _simpler_rules(case):
    def variants(rule):
        standing = case.program.is_standing
        alike = (r for r in _variants(rule) if _is_whole(r) and standing(r) == standing(rule))
        return (r for r in alike if not r.selection or events(r) > 1)

    def events(rule):
        return sum(case.program.types[each.type].is_event for each in rule.patterns)

    return (_with_rules(case, each) for each in with_each_changed(case.program.rules, variants))


def _variants(rule):
    if rule.consequences != (bare := (output(f"Out_{rule.name}", []),)):
        yield replace(rule, consequences=bare)
    for part in ("quantifiers", "windows", "patterns", "consequences", "goals"):
        for fewer in without_some(getattr(rule, part)):
            yield replace(rule, **{part: fewer})
    yield from _simpler_conditions(rule)
    for part in ("quantifiers", "windows"):
        for simpler in with_each_changed(getattr(rule, part), _simpler_conditions):
            yield replace(rule, **{part: simpler})
    for simpler in with_each_changed(rule.consequences, _simpler_output):
        yield replace(rule, consequences=simpler)
    for simpler in with_each_changed(rule.windows, _simpler_link):
        yield replace(rule, windows=simpler)
    for part, default in {"salience": 0, "selection": None, "throttle": None}.items():
        if getattr(rule, part):
            yield replace(rule, **{part: default})
    for key in without_some(rule.throttle.key) if rule.throttle else ():
        yield replace(rule, throttle=replace(rule.throttle, key=key))
    for each in fields(Controls):
        if getattr(rule.controls, each.name) != each.default:
            yield replace(rule, controls=replace(rule.controls, **{each.name: each.default}))


def _arguments(expr):
    return expr.arguments if isinstance(expr, Apply | Opaque) else ()


def _simpler_conditions(owner):
    def parts(condition):
        return (each for each in _arguments(condition) if each.type is t.BOOL)

    for conditions in (
        *without_some(owner.conditions),
        *with_each_changed(owner.conditions, parts),
    ):
        yield replace(owner, conditions=conditions)


def _simpler_link(window):
    links = _simpler_conditions(window.link) if window.link else ()
    return (replace(window, link=link) for link in links)


def _simpler_output(emit):
    if isinstance(emit, Emit) and not emit.type.declared:
        for values in (*without_some(emit.values), *with_each_changed(emit.values, _arguments)):
            yield output(emit.type.name, values)


def _is_whole(rule):
    """Whether it still has every variable that it names."""
    named = {var for expr in rule.expressions() for var in variables(expr)}
    named |= {each.anchor for each in rule.windows}
    named |= {each.deadline.anchor for each in rule.quantifiers if each.deadline}
    named |= {each.var for each in rule.consequences if isinstance(each, Update | Retract)}
    named |= {var for each in rule.consequences for var in getattr(each, "causes", None) or ()}
    known = {MATCH, *(each.var for each in (*rule.all_patterns(), *rule.goals))}
    known |= {each.link.previous for each in rule.windows if each.link}
    repeats = any(each.deadline and each.deadline.grid for each in rule.quantifiers)
    if any(each.from_clock for each in rule.windows) and not repeats:
        return False
    return bool(rule.patterns and rule.consequences) and named <= known

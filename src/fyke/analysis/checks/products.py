"""Cross products: patterns that no condition ties together, so that all their facts pair up."""

from collections.abc import Iterator, Sequence

from fyke.analysis.checks.findings import Finding
from fyke.analysis.checks.sketches import Sketch
from fyke.model.dependencies import ObjectFlows
from fyke.model.expressions import Apply, Distinct, Expr, FactId, variables
from fyke.model.graphs import connected
from fyke.model.productions import Match
from fyke.model.rules import Pattern, Program, Rule, Update
from fyke.planner.constants import simplified

_RANGES = ("lt", "le", "gt", "ge", "ne")


def cross_products(program: Program, sketches: Sequence[Sketch]) -> Iterator[Finding]:
    """A pattern that is likely to have one fact, such as a phase or a counter, makes none."""
    flows = ObjectFlows(program)
    updated = {n for p in program.productions for n in flows.family(p.effects.modifies or ())}
    for rule in program.rules:
        updated.update(rule.type_of(c.var) for c in rule.consequences if isinstance(c, Update))
    for sketch in sketches:
        rule = sketch.rule
        if len(rule.patterns) < 2 or rule.selection:
            continue
        conditions = simplified(rule.conditions)
        single = {p.var for p in rule.patterns if _is_single(p, conditions, program, updated)}
        single |= {p.var for p in rule.patterns if _is_extreme(p, rule)}
        if production := sketch.production:
            matches = (each for each in production.elements if isinstance(each, Match))
            single |= {p.var for p, m in zip(rule.patterns, matches, strict=True) if m.length}
        links = [frozenset([each.var]) for each in rule.patterns] + list(_links(sketch, conditions))
        groups = (frozenset().union(*group) for group in connected(links, links))
        many = [[p for p in rule.patterns if p.var in each] for each in groups if not each & single]
        if len(firsts := [each[0] for each in many if each]) > 1:
            first, second = (_named(each, rule) for each in firsts[:2])
            message = (
                f"no condition ties {first} to {second}, so each of one is paired "
                "with all of the other; join them on a field, unless one is a single fact"
            )
            yield Finding("cross_product", message, rule.name, rule.span)


def _named(pattern: Pattern, rule: Rule) -> str:
    is_unnamed = pattern.var.startswith("#") or rule.span.file.lower().endswith(".event")
    return pattern.type if is_unnamed else f"{pattern.var} ({pattern.type})"


def _is_extreme(pattern: Pattern, rule: Rule) -> bool:
    """As the earliest is: no other of its type may be in some relation to it."""
    own = (e for e in rule.quantifiers if e.negated and e.pattern.type == pattern.type)
    return any(pattern.var in variables(test) for each in own for test in each.conditions)


def _links(sketch: Sketch, conditions: Sequence[Expr]) -> Iterator[frozenset[str]]:
    rule = sketch.rule
    nested = [c for own in (rule.quantifiers, rule.windows) for e in own for c in e.conditions]
    yield from (variables(each) for each in (*conditions, *nested) if not _only_differs(each))
    for goal in rule.goals:
        yield frozenset([goal.var]).union(*(variables(value) for _, value in goal.arguments))


def _only_differs(condition: Expr) -> bool:
    match condition:
        case Distinct() | Apply("ne", (FactId(), FactId())):
            return True
    return False


def _is_single(
    pattern: Pattern, conditions: Sequence[Expr], program: Program, updated: set[str]
) -> bool:
    kind = program.types.get(pattern.type)
    if kind and kind.is_event:
        return kind.schedule is not None
    if kind and not (kind.open or kind.fields):
        return True
    own = (each for each in conditions if variables(each) == {pattern.var})
    return any(map(_pins, own)) or (pattern.type in updated and not (kind and kind.key))


def _pins(condition: Expr) -> bool:
    """Whether it may pick one fact out, as an equality does and a range does not."""
    return not (isinstance(condition, Apply) and condition.function in _RANGES)

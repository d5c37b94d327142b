"""Lowers conditional elements. An `or` is multiplied out into branches that have none."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod

from fyke.languages.drl.accumulates import lower_accumulate, lower_result
from fyke.languages.drl.calls import lower_call
from fyke.languages.drl.patterns import lower_each, lower_match, lower_value
from fyke.languages.drl.rows import Rows, slot_source
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.syntax.conditions import (
    Accumulate,
    And,
    Collect,
    Condition,
    Eval,
    Exists,
    Forall,
    From,
    InlineAccumulate,
    Not,
    Or,
    Pattern,
)
from fyke.model.productions import Element, Match, Quantified

MOST_BRANCHES = 4_096


def branches(base: RuleBase, condition: Condition) -> list[tuple[Condition, ...]]:
    if isinstance(condition, Or):
        return [branch for item in condition.items for branch in branches(base, item)]
    if not isinstance(condition, And):
        return [(condition,)]
    choices = [branches(base, item) for item in condition.items]
    if prod(map(len, choices)) > MOST_BRANCHES:
        base.error(
            f"these `or`s make more than {MOST_BRANCHES} rules; write || inside a pattern, "
            "or `exists (A or B)`",
            condition,
        )
        choices = [each[:1] for each in choices]
    return [tuple(item for part in parts for item in part) for parts in product(*choices)]


def lowered(rows: Rows, conditions: Iterable[Condition]) -> Rows:
    """Appends a branch to the rows."""
    for condition in conditions:
        match condition:
            case Pattern():
                _pattern(rows, condition)
            case Eval(test):
                code = rows.java.test(test, rows.scope, mvel=True)
                rows.check(rows.listen(code), condition, test)
            case Not(inner) | Exists(inner):
                found = tuple(each.finish() for each in _alternatives(rows, inner))
                if isinstance(condition, Not):
                    rows.deadlines += [d for each in found for d in _deadlines(each, rows.width)]
                negated = isinstance(condition, Not)
                rows.add(Quantified(negated, found, condition.text, condition.span))
            case Forall():
                rows.add(_forall(rows, condition))
            case Accumulate():
                lower_accumulate(rows, condition, _alternatives(rows, condition.condition))
    return rows


def _alternatives(rows: Rows, condition: Condition) -> list[Rows]:
    return [lowered(rows.nested(), branch) for branch in branches(rows.base, condition)]


def _pattern(rows: Rows, pattern: Pattern) -> None:
    source = pattern.source
    if pattern.pull or pattern.type.name in rows.base.queries:
        lower_call(rows, pattern)
    elif isinstance(source, From):
        lower_each(rows, pattern, source)
    elif isinstance(source, Accumulate | InlineAccumulate | Collect):
        inner = source.pattern if isinstance(source, Collect) else source.condition
        lower_value(rows, pattern, lower_result(rows, pattern, source, _alternatives(rows, inner)))
    else:
        lower_match(rows, pattern)


def _forall(rows: Rows, forall: Forall) -> Quantified:
    """No match of the first pattern lacks the rest."""
    first, *rest = forall.patterns
    if rest:
        domain = lowered(rows.nested(), [first])
        proof = lowered(domain.nested(), rest)
    else:
        bare = Pattern(first.type, windows=first.windows, source=first.source, place=first.place)
        domain = lowered(rows.nested(), [bare])
        proof = domain.nested()
        lower_value(proof, first, slot_source(rows.width), domain.last_subject)
    domain.add(Quantified(True, (proof.finish(),)))
    return Quantified(True, (domain.finish(),), forall.text, forall.span)


def _deadlines(elements: Sequence[Element], outside: int) -> list[tuple[int, int]]:
    """For each absent event and each event `outside`, how long after that one it can still come."""
    latest: dict[tuple[int, int], int] = {}
    for element in elements:
        for bound in element.bounds if isinstance(element, Match) else ():
            pair = bound.left[0], bound.right[0]
            if pair[1] < outside <= pair[0]:
                latest[pair] = min(bound.limit, latest.get(pair, bound.limit))
    return [(anchor, limit) for (_, anchor), limit in latest.items() if limit > 0]

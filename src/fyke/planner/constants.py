"""Works out what needs no fact, and puts conditions in the one form that later passes look for."""

from collections.abc import Iterator

from fyke.model.errors import EvaluationError
from fyke.model.expressions import Apply, Before, Const, Distinct, Expr, rewrite, variables
from fyke.model.functions import LAZY, can_fail, row_function
from fyke.model.types import BOOL
from fyke.planner.outline import Outline, Tests

_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_TRUE = Const(True, BOOL)


def fold_constants(outline: Outline) -> Outline:
    """Afterwards no condition is an `and`, and a comparison has its constant on the right."""
    return outline.map_conditions(simplified)


def simplified(conditions: Tests) -> Tests:
    parts = dict.fromkeys(part for c in conditions for part in _conjuncts(rewrite(c, _folded)))
    apart = {frozenset((each.first, each.second)) for each in parts if isinstance(each, Distinct)}
    parts = dict.fromkeys(
        Before(c.first, c.second) if isinstance(c, Before) and {c.first, c.second} in apart else c
        for c in parts
    )
    ordered = precedence(tuple(parts))
    return tuple(part for part in parts if part != _TRUE and not _is_implied(part, ordered))


def equalities(conditions: Tests) -> Iterator[tuple[Expr, Expr]]:
    """Both ways round, those between two facts that cannot raise."""
    for condition in simplified(conditions):
        if isinstance(condition, Apply) and condition.function == "eq" and not can_fail(condition):
            left, right = condition.arguments
            if left.type == right.type and len(variables(left)) == len(variables(right)) == 1:
                yield left, right
                yield right, left


def _folded(expr: Expr) -> Expr:
    if not isinstance(expr, Apply) or expr.function in LAZY:
        return expr
    values = [each.value for each in expr.arguments if isinstance(each, Const)]
    if len(values) == len(expr.arguments):
        try:
            return Const(row_function(expr)(*values), expr.type)
        except EvaluationError:
            return expr  # It is an error only of the matches that reach it.
    if expr.function in _MIRRORED and isinstance(expr.arguments[0], Const):
        return Apply(_MIRRORED[expr.function], expr.arguments[::-1], BOOL)
    return expr


def operands(function: str, expr: Expr) -> Iterator[Expr]:
    if isinstance(expr, Apply) and expr.function == function:
        for argument in expr.arguments:
            yield from operands(function, argument)
    else:
        yield expr


def _conjuncts(condition: Expr) -> Iterator[Expr]:
    """Also takes out of an `or` what all its sides ask for, so that a join can use it as a key."""
    for part in operands("and", condition):
        if not (isinstance(part, Apply) and part.function == "or"):
            yield part
            continue
        sides = [list(operands("and", side)) for side in operands("or", part)]
        common = [each for each in sides[0] if all(each in side for side in sides)]
        rests = [tuple(each for each in side if each not in common) for side in sides]
        yield from common
        if not common:
            yield part
        elif all(rests):
            yield Apply("or", tuple(Apply("and", rest, BOOL) for rest in rests), BOOL)


def precedence(conditions: Tests) -> set[tuple[str, str]]:
    """The pairs of variables whose facts the conditions put in strict stream order."""
    pairs = {(c.first, c.second) for c in conditions if isinstance(c, Before) and not c.or_same}
    while more := {(a, d) for a, b in pairs for c, d in pairs if b == c} - pairs:
        pairs |= more
    return pairs


def _is_implied(condition: Expr, ordered: set[tuple[str, str]]) -> bool:
    return isinstance(condition, Distinct) and (
        (condition.first, condition.second) in ordered
        or (condition.second, condition.first) in ordered
    )

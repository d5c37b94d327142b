"""Finds conditions that cannot all hold. It never says so wrongly, but it can miss some."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from fyke.model.expressions import Apply, Attr, Before, Const, Expr, Opaque, walk
from fyke.model.graphs import connected
from fyke.model.types import BOOL, INT
from fyke.planner.constants import simplified

_HOLDS: dict[str, Callable[[Any, Any], bool]] = {
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "one_of": lambda value, values: value in values,
    "none_of": lambda value, values: value not in values,
}
_OPPOSITE = {"eq": "ne", "lt": "ge", "le": "gt", "one_of": "none_of"}
_OPPOSITE |= {second: first for first, second in _OPPOSITE.items()}


class Limit(NamedTuple):
    """A comparison of some value with a constant."""

    function: str
    value: Any


def leave_no_value(limits: Sequence[Limit], is_whole: bool = False) -> bool:
    """If `is_whole`, the value is an integer."""
    try:
        for function, given in limits:
            if function in ("eq", "one_of"):
                values = [given] if function == "eq" else given
                return not any(all(_HOLDS[f](each, v) for f, v in limits) for each in values)
        lows = [each for each in limits if each.function in ("gt", "ge")]
        highs = [each for each in limits if each.function in ("lt", "le")]
        return any(_cross(low, high, is_whole) for low in lows for high in highs)
    except (TypeError, ArithmeticError):  # The constants are of types that have no order.
        return False


def _cross(low: Limit, high: Limit, is_whole: bool) -> bool:
    strict = (low.function == "gt") + (high.function == "lt")
    if is_whole and type(low.value) is type(high.value) is int:
        return bool(high.value - low.value < strict)
    return bool(low.value >= high.value if strict else low.value > high.value)


def contradiction(conditions: Sequence[Expr]) -> list[Expr]:
    """Some that cannot hold together, none of which can be left out; or else nothing."""
    if not clash(conditions):
        return []
    culprits = list(simplified(tuple(conditions)))
    for each in list(culprits):
        if clash(rest := [other for other in culprits if other is not each]):
            culprits = rest
    return culprits


def clash(conditions: Sequence[Expr]) -> bool:
    known = [c for c in simplified(tuple(conditions)) if not is_opaque(c)]
    plain = [c for c in known if not (isinstance(c, Apply) and c.function == "or")]
    if any(isinstance(each, Const) for each in plain) or _comparisons_clash(plain):
        return True
    choices = (each for each in known if isinstance(each, Apply) and each.function == "or")
    return any(all(clash([*plain, side]) for side in each.arguments) for each in choices)


def is_opaque(expr: Expr) -> bool:
    """Users' code may give another answer each time."""
    return any(isinstance(each, Opaque) for each in walk(expr))


def negation(condition: Expr) -> Expr:
    return Apply("not", (condition,), BOOL)


def _comparisons_clash(conditions: Sequence[Expr]) -> bool:
    applied = [each for each in conditions if isinstance(each, Apply)]
    applied += (_as_comparison(each) for each in conditions if isinstance(each, Before))
    stated = [each for each in applied if each.function in _HOLDS]
    present = {side for each in stated for side in each.arguments}
    for each in applied:
        if each.function == "not" and each.arguments[0] in conditions:
            return True
        if each.function == "is_null" and each.arguments[0] in present:
            return True
    # Null fails a comparison and its opposite, so `not` turns one round only where there is none.
    ordered = {side for each in stated if each.function != "ne" for side in each.arguments}
    for inner in (each.arguments[0] for each in applied if each.function == "not"):
        if (
            isinstance(inner, Apply)
            and inner.function in _OPPOSITE
            and all(isinstance(side, Const) or side in ordered for side in inner.arguments)
        ):
            stated.append(Apply(_OPPOSITE[inner.function], inner.arguments, BOOL))
    return _Order(stated).is_impossible()


def _as_comparison(order: Before) -> Apply:
    places = (Attr(var, "@place", INT) for var in (order.first, order.second))
    return Apply("le" if order.or_same else "lt", tuple(places), BOOL)


class _Order:
    """Values that are equal are one class. A class has limits, and others that it is below."""

    def __init__(self, comparisons: Sequence[Apply]) -> None:
        pairs = [each for each in comparisons if not isinstance(each.arguments[1], Const)]
        equal = [each.arguments for each in pairs if each.function == "eq"]
        same = {side: group[0][0] for group in connected(equal, equal) for p in group for side in p}
        self._limits: dict[Expr, list[Limit]] = defaultdict(list)
        self._above: dict[Expr, list[tuple[Expr, bool]]] = defaultdict(list)
        self._differs_from_itself = False
        for each in comparisons:
            left, right = (same.get(side, side) for side in each.arguments)
            if isinstance(right, Const):
                self._limits[left].append(Limit(each.function, right.value))
            elif each.function == "ne":
                self._differs_from_itself |= left == right
            elif each.function in ("lt", "le", "gt", "ge"):
                low, high = (left, right) if each.function[0] == "l" else (right, left)
                self._above[low].append((high, each.function[1] == "t"))

    def is_impossible(self) -> bool:
        limits = {value: list(own) for value, own in self._limits.items()}
        for low in list(self._above):
            for high, strictly in self._higher(low):
                if high == low and strictly:
                    return True
                limits.setdefault(high, []).extend(
                    Limit("gt" if strictly or function == "gt" else "ge", value)
                    for function, value in self._limits.get(low, ())
                    if function in ("gt", "ge", "eq")
                )
        return self._differs_from_itself or any(
            leave_no_value(own, value.type is INT) for value, own in limits.items()
        )

    def _higher(self, value: Expr) -> Iterator[tuple[Expr, bool]]:
        seen, unvisited = set(), [(value, False)]
        while unvisited:
            low, so_far = unvisited.pop()
            for high, strictly in self._above.get(low, ()):
                if (found := (high, so_far or strictly)) not in seen:
                    seen.add(found)
                    unvisited.append(found)
                    yield found

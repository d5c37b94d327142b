"""The thirteen temporal operators, each as inclusive limits on the differences of edges."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

MILLISECOND = 1_000

Edge: TypeAlias = tuple[int, Literal["start", "end"]]
"""Of the left operand, 0, or of the right one, 1."""


class Limit(NamedTuple):
    """`left - right <= micros`."""

    left: Edge
    right: Edge
    micros: int


_INVERSES = {
    "before": "after",
    "includes": "during",
    "overlappedby": "overlaps",
    "metby": "meets",
    "startedby": "starts",
    "finishedby": "finishes",
}


def limits(operator: str, bounds: Sequence[float]) -> list[Limit]:
    """All hold just where the operator does. `bounds` are milliseconds, as written."""
    base = _INVERSES.get(operator, operator)
    a, b = (0, 1) if base == operator else (1, 0)
    found = []
    for left, right, low, high in _ranges(base, [each * MILLISECOND for each in bounds], a, b):
        if high < math.inf:
            found.append(Limit(left, right, int(max(high, -(2**62)))))
        if low > -math.inf:
            found.append(Limit(right, left, -int(min(low, 2**62))))
    return found


def _ranges(
    operator: str, given: list[float], a: int, b: int
) -> Iterator[tuple[Edge, Edge, float, float]]:
    """Pairs of edges, with the least and the most that the first may be after the second."""
    start: Edge = (a, "start")
    end: Edge = (a, "end")
    other_start: Edge = (b, "start")
    other_end: Edge = (b, "end")
    slack = given[0] if given else 0
    match operator:
        case "after":
            low, high = sorted([*(given or [MILLISECOND]), math.inf][:2])
            yield start, other_end, low, high
        case "during":
            yield start, other_start, *_distance(given[:2])
            yield other_end, end, *_distance(given[-2:])
        case "overlaps":
            yield other_start, start, 1, math.inf
            yield other_end, end, 1, math.inf
            yield end, other_start, *_distance(given)
        case "coincides":
            last = given[-1] if given else 0
            yield start, other_start, -slack, slack
            yield end, other_end, -last, last
        case "meets":
            yield end, other_start, -slack, slack
        case "starts":
            yield other_end, end, 1, math.inf
            yield start, other_start, -slack, slack
        case "finishes":
            yield start, other_start, 1, math.inf
            yield end, other_end, -slack, slack


def _distance(given: list[float]) -> tuple[float, float]:
    if len(given) == 2:
        return min(given), max(given)
    return MILLISECOND, given[0] if given else math.inf

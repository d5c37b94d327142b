"""Runs a plan to its fixed point, semi-naively: a derivation takes each row of its source once."""

from bisect import insort
from collections.abc import Callable, Sized

from fyke.model.errors import EvaluationError, RunError
from fyke.runtime.queries.plan import Derivation, Plan, Relation

_ROUND = 100
"""The least that a round counts toward the limit, as it takes time however few its rows."""
_PER_ARGUMENT = 100


def solve(
    plan: Plan,
    rows_of: Callable[[Relation], Sized],
    derive: Callable[[Derivation, int, int], None],
    limit: int,
) -> None:
    """`derive` takes a range of the source's rows. `limit` is for a recursion that may diverge."""
    limit = max(limit, _PER_ARGUMENT * len(rows_of(plan.arguments)))
    taken = dict.fromkeys(plan.derivations, 0)
    queue = [(each, rows_of(each.source), rows_of(each.target)) for each in plan.derivations]
    spent = 0
    while turn := next((each for each in queue if taken[each[0]] < len(each[1])), None):
        derivation, source, target = turn
        first, taken[derivation], before = taken[derivation], len(source), len(target)
        try:
            derive(derivation, first, len(source))
        except EvaluationError as error:
            raise RunError(failure(derivation, str(error))) from None
        if derivation.may_diverge and len(target) > before:
            spent += max(len(target) - before, _ROUND)
            if spent > limit:
                problem = f"its recursion keeps computing new values, past the limit of {limit:,}"
                fix = "ends it, or raise --firing-limit (firing_limit=)"
                raise RunError(failure(derivation, problem, fix))
        # Taking turns within a level keeps each round as wide as it can be.
        queue.remove(turn)
        insort(queue, turn, key=lambda each: each[0].level)


def failure(derivation: Derivation, problem: str, cure: str = "rules this out") -> str:
    parts = (str(derivation.span), f"query {derivation.query}", problem)
    return f"{': '.join(filter(None, parts))}; add a condition that {cure}"

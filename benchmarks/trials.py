"""Compares trials of the same work. It gives no figure unless all found the same, and not none."""

from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple


class BenchmarkError(Exception):
    """A row has no figure that could be trusted."""


class Run(NamedTuple):
    cost: float
    """Seconds, or bytes."""
    matches: int
    total: int = 0
    """The sum of one field over the matches, where both sides work it out."""


Trial = Callable[[], Run]


def compare(trials: Mapping[str, Trial], runs: int) -> list[Run]:
    """The median run of each trial, after one to warm up.

    The trials take turns, so that a busy spell of the machine falls on them all.
    """
    rounds = []
    for _ in range(1 + runs):
        rounds.append([trial() for trial in trials.values()])
        found = [run.matches for run in rounds[-1]]
        if set(found) != {matches := rounds[0][0].matches}:
            counts = ", ".join(f"{name} {n:,}" for name, n in zip(trials, found, strict=True))
            raise BenchmarkError(f"matches differ: first {matches:,}, then {counts}")
        if len(totals := {run.total for run in (*rounds[0], *rounds[-1])}) > 1:
            raise BenchmarkError(f"the matches have different totals: {sorted(totals)}")
        if not matches:
            raise BenchmarkError("nothing matched: give more --events")
    return [
        trial[0]._replace(cost=median(run.cost for run in trial))
        for trial in zip(*rounds[1:], strict=True)
    ]

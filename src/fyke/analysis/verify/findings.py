"""The results of both halves of a verification, the nets and the runs, as plain data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

UNSTEADY = "two runs differ, so the rules read chance, the time or other state"

Stage = Literal["nets", "runtimes"]
OnProgress = Callable[[Stage, int, int], object]
"""Is told how many pairs of nets, or inputs, are done, and how many there can be."""


@dataclass(frozen=True, slots=True)
class Exploration:
    """Of one pair of nets, over all its inputs."""

    rules: tuple[str, ...]
    alike: tuple[str, ...]
    """Those whose nets differ only in constants and names, and were not explored themselves."""
    inputs: int
    states: int
    matches: int
    complete: bool


@dataclass(slots=True)
class Comparison:
    """Of the real runtimes with one judge, over all inputs."""

    judge: str
    runs: int = 0
    steps: int = 0
    results: int = 0
    shortened: int = 0
    """Inputs of which only the start was compared: they looped, or cost the judge too much."""


@dataclass(frozen=True, slots=True)
class Runs:
    inputs: int
    longest: int
    comparisons: tuple[Comparison, ...]
    fired: tuple[str, ...]
    never_fired: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Trace:
    """The lines of the files that `fyke run` would read."""

    facts: tuple[str, ...]
    background: tuple[str, ...]
    """N-Quads."""
    input: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Finding:
    what: str
    lines: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Difference:
    stage: Stage
    what: str
    lines: tuple[str, ...]
    trace: Trace

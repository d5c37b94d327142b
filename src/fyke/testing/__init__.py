"""Tests of a user's rules: a `Scenario` in Python, or test files to `run`. See docs/testing.md."""

from fyke.testing.coverage import Coverage
from fyke.testing.report import Report
from fyke.testing.running import run
from fyke.testing.scenario import Scenario

__all__ = ["Coverage", "Report", "Scenario", "run"]


def __dir__() -> list[str]:
    return [*__all__]

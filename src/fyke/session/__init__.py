"""Rule sets, sessions and results: ingress, a runtime and the writers, wired together."""

from fyke.session.loading import load
from fyke.session.results import Change, Results
from fyke.session.ruleset import RuleSet
from fyke.session.session import Session
from fyke.session.stats import Stats

__all__ = ["Change", "Results", "RuleSet", "Session", "Stats", "load"]

"""Rule sets, sessions and results: ingress, a runtime and the writers, wired together.

Start at `ruleset`. An `engine` is one working memory; `RuleSet.run` and `pipeline` run it over
sources, and a `session` feeds it by hand. It keeps a `past` for explanations, and `storing` writes
to a database. `packets` and `registry` are the session behind `fyke.rdf`.
"""

from fyke.session.changes import Change
from fyke.session.loading import load
from fyke.session.results import Results
from fyke.session.ruleset import RuleSet
from fyke.session.session import Session
from fyke.session.stats import Stats

__all__ = ["Change", "Results", "RuleSet", "Session", "Stats", "load"]

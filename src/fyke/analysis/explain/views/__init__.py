"""Explains views: the solutions of queries, and the triples that rules infer.

The views are read in a replay, once they have settled in the step in question. `support` gives what
a row rests on. For a silence, `search` matches as much of a query as it can, and `blame` words the
rest.
"""

from fyke.analysis.explain.views.explainer import Explainer

__all__ = ["Explainer"]

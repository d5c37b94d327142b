"""Explains productions. Their objects change, so all is read at the moment that it is about.

`chronicle` notes versions and firings, and `grounds` what a match rests on. For a silence, `watch`
has `search` try the rule on the facts as they come, and `blame` words what failed.
"""

from fyke.analysis.explain.productions.explainer import Explainer

__all__ = ["Explainer"]

"""Explains the model's `Rule`s, whichever language they came from.

A tree is read off the firings in the journal (`causes`). Misses are searched for among its facts
(`search`), judged at their own moment (`judging`), and put into words (`misses`).
"""

from fyke.analysis.explain.rules.explainer import Explainer

__all__ = ["Explainer"]

"""Trims the matches found on the two sides of revisions, before the cost of firing them."""

from collections.abc import Sequence

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.rules import Rule
from fyke.runtime.batch.column import raised
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.moments import Moments, firsts_in, sorted_rows
from fyke.runtime.batch.revision.epochs import BORN, is_old
from fyke.runtime.batch.tokens import EPOCH, Tokens


def differing(matches: Tokens, rule: Rule) -> Tokens:
    """Each match once for each side that it is on, but for those that are plainly the same on both.

    With a window, the same events can give other values, so only the records can tell.
    """
    epochs, joined = matches.arrival.ints(EPOCH), [matches.facts[p.var] for p in rule.patterns]
    same = [epochs + is_old(epochs), *matches.now()]
    same += (key for facts in joined for key in (*facts.moments(), facts.ints(BORN)))
    if matches.failed is not None:
        same.append(raised(matches.failed).astype(np.int64))
    rows = distinct_rows([*same, epochs])
    if not rule.windows:
        firsts = firsts_in([key[rows] for key in same])
        rows = rows[firsts & np.append(firsts[1:], True)]
    return matches.take(rows)


def steps_of(arrivals: Facts) -> tuple[Moments, Ints]:
    """The steps of these tokens, once for each revision, and the epochs that those make."""
    epochs, steps = arrivals.ints(EPOCH), arrivals.moments().steps()
    epochs = epochs + is_old(epochs)
    rows = distinct_rows([epochs, *steps])
    return steps.take(rows), epochs[rows]


def distinct_rows(keys: Sequence[Ints]) -> Ints:
    """The first row with each value of the keys, sorted by them."""
    order = sorted_rows(keys)
    return order[firsts_in([key[order] for key in keys])]

"""A closure's labels as two comparisons between its ends, which a waiting list can search by."""

from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.types import Type
from fyke.runtime.batch.column import Column
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.queries.labels import NEVER, Labels


class Spans(NamedTuple):
    """Each value has two numbers as the start of a path, and two as its end.

    A path needs each of its start's to add up with its end's to less than 0.
    """

    codes: KeyTable
    kind: Type
    numbers: Ints
    """By end, by comparison, and by code. The last code stands for values with no arc."""
    exact: bool
    """Whether that is all that a path needs, as in a forest."""

    def of(self, values: Column, end: int, comparison: int) -> Ints:
        numbers: Ints = self.numbers[end, comparison]
        return numbers[self.codes.codes(keys_of([(values, self.kind)]))]


def spans_of(labels: Labels, codes: KeyTable, kind: Type) -> Spans:
    """The labels must have no loose arc. These are the comparisons of `labels.glance`."""
    place, stop, rank, low = map(np.array, (labels.place, labels.stop, labels.rank, labels.low))
    at, goal = place[0::2], place[1::2]
    numbers = np.full((2, 2, len(at) + 1), NEVER)
    if exact := not labels.marks:
        numbers[..., :-1] = (at, -stop[at]), (~goal, goal)
    else:
        numbers[..., :-1] = (-rank[at], low[at]), (rank[goal] - 1, ~low[goal])
    return Spans(codes, kind, numbers, exact)

"""The causes of many firings: their list, the time they span, and the ids made from them."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints, Mask
from fyke.model.times import LATEST
from fyke.model.types import STRING, Type
from fyke.runtime.batch.column import Column, arrow_of
from fyke.runtime.batch.encoding import Packed, Part, fixed_width, joined, part_of
from fyke.runtime.batch.facts import START, TIME, VERSION, Facts
from fyke.runtime.batch.kernels.blake2b import hex_digests
from fyke.runtime.batch.kernels.ordering import sort_each_row


class Cause(NamedTuple):
    """One joined variable's facts, or one window's oldest members."""

    facts: Facts
    is_event: bool
    valid: Mask | None = None
    """Where the window has a member."""


class Causes:
    def __init__(self, causes: Sequence[Cause]) -> None:
        self.ids = [each.facts.ids() for each in causes]
        self._causes, self._size = causes, len(causes[0].facts)
        self._parts: list[Part] = []
        for (facts, is_event, valid), ids in zip(causes, self.ids, strict=True):
            stamps = np.zeros((self._size, 2), np.int64)
            if (versions := facts.optional(VERSION)) is not None:
                stamps[:, 0] = versions.values
            if is_event:
                stamps[:, 1] = facts.ints(TIME)
            named = part_of(Column(ids), STRING)
            self._parts += (
                Part(named.body, named.tag, valid, named.counts),
                Part(fixed_width(stamps), valid=valid),
            )

    def start(self) -> Ints:
        starts = (
            facts.ints(START) if valid is None else np.where(valid, facts.ints(START), LATEST)
            for facts, is_event, valid in self._causes
            if is_event
        )
        return reduce(np.minimum, starts)

    def listed(self) -> Array:
        """Their ids, each once, in stream order."""
        if len(self.ids) == 1:
            return pa.LargeListArray.from_arrays(arrow_of(np.arange(self._size + 1)), self.ids[0])
        times, ties = map(
            np.concatenate, zip(*(c.facts.moments() for c in self._causes), strict=True)
        )
        valid = [
            np.ones(self._size, np.bool_) if c.valid is None else c.valid for c in self._causes
        ]
        offsets, positions = sort_each_row(times, ties, np.concatenate(valid), self._size)
        ids = pa.concat_arrays(self.ids).take(arrow_of(positions))
        return pa.LargeListArray.from_arrays(arrow_of(offsets), ids)

    def derived_ids(self, tags: Ints, values: Sequence[tuple[Column, Type]]) -> Array:
        """`fyke.model.ids.derived_id` for each row; `tags` has two words for each."""
        parts = [Part(fixed_width(tags)), *self._parts, *(part_of(*each) for each in values)]
        digits = hex_digests(*joined(parts, self._size)).view(np.uint8)
        return Packed(np.arange(0, len(digits) + 1, 32), digits).to_arrow(pa.large_string())

"""The causes of many firings: their list, the time they span, and the ids made from them."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.boxing import TAGS
from fyke.columns.buffers import address_of, arrow_of, even_offsets, offsets_of
from fyke.model.times import LATEST
from fyke.model.types import INT, STRING, FactType, Type
from fyke.runtime.batch.column import Column, column_of
from fyke.runtime.batch.encoding import Packed, Part, body_of, grid_of, part_of
from fyke.runtime.batch.facts import CAUSES, START, TIME, VERSION, Facts
from fyke.runtime.batch.kernels.blake2b import hex_digests
from fyke.runtime.batch.kernels.causes import list_causes

_TEXT, _ZERO = pa.large_string(), bytes(8)


class Cause(NamedTuple):
    """One joined variable's facts, or one window's oldest members."""

    facts: Facts
    type: FactType
    valid: Mask | None = None
    """Where the window has a member."""


class _Lists(NamedTuple):
    """For each firing, one variable's causes; see `kernels.causes`."""

    valid: Mask | None
    bounds: Ints | None
    time: Ints
    tie: Ints
    ids: Packed

    def addresses(self, size: int) -> list[int]:
        count = size if self.bounds is None else self.bounds[size]
        return [
            address_of(self.valid, np.bool_, size),
            address_of(self.bounds, np.int64),
            *(address_of(each, np.int64, count) for each in (self.time, self.tie)),
            address_of(self.ids.offsets, np.int64, count + 1),
            address_of(self.ids.data, np.uint8),
        ]


class Causes:
    def __init__(self, causes: Sequence[Cause]) -> None:
        self.ids = [each.facts.ids() for each in causes]
        self._causes, self._size = causes, len(causes[0].facts)
        self._names = [body_of(Column(each), STRING) for each in self.ids]
        self._parts: list[Part] = []
        for (facts, kind, valid), names in zip(causes, self._names, strict=True):
            versions = facts.optional(VERSION)
            self._parts += (
                Part(names, TAGS[STRING], valid, sized=True),
                Part(_ZERO if versions is None else versions.values, valid=valid),
                Part(facts.ints(TIME) if kind.is_event else _ZERO, valid=valid),
            )

    def start(self) -> Ints:
        starts = (
            facts.ints(START) if valid is None else np.where(valid, facts.ints(START), LATEST)
            for facts, kind, valid in self._causes
            if kind.is_event
        )
        return reduce(np.minimum, starts)

    def listed(self) -> Array:
        """Their ids, each once, in stream order."""
        only = self._causes[0].type
        if len(self.ids) == 1 and not (only.partial or only.schedule):
            return _lists_of(even_offsets(self._size, 1), self.ids[0])
        return _lists_of(*self._merged(range(len(self.ids)), timed=False)[:2])

    def carried(self, chosen: Iterable[int]) -> Array:
        """The column `CAUSES` of partial matches that keep the causes with these numbers."""
        bounds, ids, moments = self._merged(chosen, timed=True)
        members = [ids, *map(arrow_of, moments[:, : len(ids)])]
        return _lists_of(bounds, pa.StructArray.from_arrays(members, ("ids", "time", "tie")))

    def _merged(self, chosen: Iterable[int], timed: bool) -> tuple[Ints, Array, Ints]:
        own = [
            _lists(cause, self._names[number])
            for number in chosen
            if not (cause := self._causes[number]).type.schedule
            if not cause.type.partial or cause.valid is None or cause.valid.any()
        ]
        grid = np.array([each.addresses(self._size) for each in own], np.int64).reshape(-1, 6)
        count = sum(len(each.time) for each in own)
        length = sum(int(each.ids.offsets[-1] - each.ids.offsets[0]) for each in own)
        bounds, offsets, data, moments = list_causes(grid, self._size, count, length, timed)
        return bounds, Packed(offsets, data).to_arrow(_TEXT), moments

    def derived_ids(self, tags: Ints, values: Sequence[tuple[Column, Type]]) -> Array:
        """`fyke.model.ids.derived_id` for each row. `tags` has two words for each, or for all."""
        first = Part(tags if len(tags) > 1 else tags.tobytes())
        parts = [first, *self._parts, *(part_of(*each) for each in values)]
        # NumPy asks for huge pages, as a kernel would not, and these are mostly fresh memory.
        digits = np.empty(32 * self._size, np.uint8)
        hex_digests(grid_of(parts, self._size), digits)
        return Packed(even_offsets(self._size, 32), digits).to_arrow(_TEXT)


def _lists(cause: Cause, names: Packed) -> _Lists:
    """What stands for each fact in a list of causes."""
    if not cause.type.partial:
        time, tie = map(np.ascontiguousarray, cause.facts.moments())
        return _Lists(cause.valid, None, time, tie, names)
    lists = cause.facts.column(CAUSES).values
    bounds, (ids, *moments) = offsets_of(lists), lists.flatten().flatten()
    time, tie = (column_of(each, INT).values for each in moments)
    return _Lists(cause.valid, bounds - bounds[0], time, tie, body_of(Column(ids), STRING))


def _lists_of(bounds: Ints, items: Array) -> Array:
    kind, buffers = pa.large_list(items.type), [None, pa.py_buffer(bounds)]
    return pa.Array.from_buffers(kind, len(bounds) - 1, buffers, 0, children=[items])

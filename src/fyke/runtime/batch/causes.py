"""The causes of many firings: their list, the time they span, and the ids made from them."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import starmap
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.boxing import TAGS
from fyke.columns.buffers import address_of, arrow_of, even_offsets, offsets_of
from fyke.model.times import LATEST
from fyke.model.types import INT, STRING, FactType, Type
from fyke.runtime.batch.column import Column, column_of
from fyke.runtime.batch.encoding import CELLS, Packed, Part, cells_of, part_of
from fyke.runtime.batch.facts import CAUSES, START, TIE, TIME, VERSION, Facts
from fyke.runtime.batch.kernels.blake2b import hex_digests
from fyke.runtime.batch.kernels.causes import VALID, list_causes
from fyke.runtime.batch.kernels.encoding import SIZES

_TEXT, _TAG, _ZERO = pa.large_string(), TAGS[STRING], pa.py_buffer(bytes(8))


class Cause(NamedTuple):
    """One joined variable's facts, or one window's oldest members."""

    facts: Facts
    type: FactType
    valid: Mask | None = None
    """Where the window has a member."""


class Causes:
    """It works out once where each column lies, for all the kernels, and holds on to them."""

    def __init__(self, causes: Sequence[Cause]) -> None:
        self._causes, self._size = causes, (size := len(causes[0].facts))
        self._held: list[object] = []
        self._ids: list[Packed] = []
        self._lists: list[list[int]] = []
        """For each cause that is no partial match, its row for `kernels.causes`."""
        self._cells: list[int] = []
        """What the causes add to an id: of each, its own id, its version and its end."""
        for facts, kind, mask in causes:
            self._ids.append(ids := facts.packed_ids())
            valid, versions = address_of(mask, np.bool_, size), facts.optional(VERSION)
            time, tie = self._address(facts.ints(TIME), size), self._address(facts.ints(TIE), size)
            version = 0 if versions is None else self._address(versions.values, size)
            text = self._address(ids.offsets, size + 1), address_of(ids.data, np.uint8)
            self._lists.append([valid, 0, time, tie, *text])
            self._cells += _TAG, valid, SIZES, *text, 0, 0
            for words in (version, time if kind.is_event else 0):
                self._cells += 0, valid, 0, 0, words or _ZERO.address, 8, 8 if words else 0

    def _address(self, values: Ints, size: int) -> int:
        self._held.append(values := np.ascontiguousarray(values))
        return address_of(values, np.int64, size)

    def ids(self, number: int) -> Array:
        return self._ids[number].to_arrow(_TEXT)

    def start(self) -> Ints:
        starts = [
            facts.ints(START) if valid is None else np.where(valid, facts.ints(START), LATEST)
            for facts, kind, valid in self._causes
            if kind.is_event
        ]
        return reduce(np.minimum, starts)

    def listed(self) -> Array:
        """Their ids, each once, in stream order."""
        only = self._causes[0].type
        if len(self._causes) == 1 and not (only.partial or only.schedule):
            return _lists_of(even_offsets(self._size, 1), self.ids(0))
        return _lists_of(*self._merged(range(len(self._causes)), timed=False)[:2])

    def carried(self, chosen: Iterable[int]) -> Array:
        """The column `CAUSES` of partial matches that keep the causes with these numbers."""
        bounds, ids, moments = self._merged(chosen, timed=True)
        members = [ids, *map(arrow_of, moments[:, : len(ids)])]
        return _lists_of(bounds, pa.StructArray.from_arrays(members, ("ids", "time", "tie")))

    def _merged(self, chosen: Iterable[int], timed: bool) -> tuple[Ints, Array, Ints]:
        cells: list[int] = []
        count = length = 0
        for number in chosen:
            _, kind, valid = self._causes[number]
            if kind.schedule or (kind.partial and valid is not None and not valid.any()):
                continue
            row, ids = self._inherited(number) if kind.partial else self._own(number)
            cells += row
            count, length = count + len(ids) - 1, length + int(ids[-1] - ids[0])
        grid = np.array(cells, np.int64).reshape(-1, 6)
        bounds, offsets, data, moments = list_causes(grid, self._size, count, length, timed)
        return bounds, Packed(offsets, data).to_arrow(_TEXT), moments

    def _own(self, number: int) -> tuple[list[int], Ints]:
        """The row for `kernels.causes`, and the offsets of the ids."""
        return self._lists[number], self._ids[number].offsets

    def _inherited(self, number: int) -> tuple[list[int], Ints]:
        """As `_own`, for the causes that stand for a partial match."""
        lists = self._causes[number].facts.column(CAUSES).values
        bounds, (ids, *moments) = offsets_of(lists), lists.flatten().flatten()
        self._held += (offsets := offsets_of(ids), data := Column(ids).strings()[1])
        row = [self._lists[number][VALID], self._address(bounds - bounds[0], self._size + 1)]
        row += (self._address(column_of(each, INT).values, len(ids)) for each in moments)
        return [*row, address_of(offsets, np.int64), address_of(data, np.uint8)], offsets

    def derived_ids(self, tags: Ints, values: Sequence[tuple[Column, Type]]) -> Array:
        """`fyke.model.ids.derived_id` for each row. `tags` has two words for each, or for all."""
        parts = [Part(tags if len(tags) > 1 else tags.tobytes()), *starmap(part_of, values)]
        cells = cells_of(parts, self._size)
        cells[CELLS:CELLS] = self._cells
        # NumPy asks for huge pages, as a kernel would not, and these are mostly fresh memory.
        digits = np.empty(32 * self._size, np.uint8)
        hex_digests(np.array(cells, np.int64).reshape(-1, CELLS), digits)
        return Packed(even_offsets(self._size, 32), digits).to_arrow(_TEXT)


def _lists_of(bounds: Ints, items: Array) -> Array:
    kind, buffers = pa.large_list(items.type), [None, pa.py_buffer(bounds)]
    return pa.Array.from_buffers(kind, len(bounds) - 1, buffers, 0, children=[items])

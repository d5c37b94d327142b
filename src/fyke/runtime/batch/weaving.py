"""Makes one block of several, with their rows in a given order. Each row is copied only once."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints
from fyke.columns.blocks import Block, Spread
from fyke.columns.buffers import address_of, arrow_of, offsets_of
from fyke.runtime.batch.column import NO_INTS, STRINGS
from fyke.runtime.batch.encoding import Packed
from fyke.runtime.batch.kernels import weaving

MOST_PARTS = 256
"""A row's part is noted in one byte."""


class Weave:
    """`order` has rows of the parts, each at most once, as numbered when those lie end to end."""

    def __init__(self, sizes: Sequence[int], order: Ints) -> None:
        self._order, self._skipped = order, 8 * np.cumsum([0, *sizes[:-1]])
        self._which = np.repeat(np.arange(len(sizes), dtype=np.uint8), sizes).take(order)

    def block(self, parts: Sequence[Block], spread: Spread = map) -> Block:
        """Of additions whose origins have equal pairs."""
        own = (
            (each.id, each.start, each.end, each.causes, *each.columns.values()) for each in parts
        )
        id, start, end, causes, *values = spread(self.array, zip(*own, strict=True))
        first, size = parts[0], len(self._order)
        is_mixed = len(first.origins.pairs) > 1
        origin = (
            self.ints([each.origin for each in parts]) if is_mixed else np.zeros(size, np.int64)
        )
        columns, withdrawn = dict(zip(first.columns, values, strict=True)), np.zeros(size, np.bool_)
        return Block(NO_INTS, withdrawn, first.origins, origin, id, start, end, causes, columns)

    def ints(self, parts: Sequence[Ints]) -> Ints:
        held = [np.ascontiguousarray(each, np.int64) for each in parts]
        return self._words([address_of(each, np.int64) for each in held])

    def array(self, parts: Sequence[Array]) -> Array:
        kind = parts[0].type
        if _are_full(parts):
            if pa.types.is_primitive(kind) and kind.bit_width == 64:
                starts = [each.buffers()[1].address + 8 * each.offset for each in parts]
                return arrow_of(self._words(starts), None, kind)
            if kind in STRINGS:
                return self._strings(parts)
            if pa.types.is_large_list(kind) and kind.value_type in STRINGS:
                items = [each.flatten() for each in parts]
                if _are_full(items):
                    return self._lists(parts, items)
        return pa.concat_arrays(parts).take(arrow_of(self._order))

    def _words(self, addresses: Sequence[int]) -> Ints:
        return weaving.weave_words(np.array(addresses) - self._skipped, self._which, self._order)

    def _strings(self, parts: Sequence[Array]) -> Array:
        columns = np.array([(_offsets_at(each), _data_at(each)) for each in parts])
        columns[:, weaving.OFFSETS] -= self._skipped
        woven = weaving.weave_strings(columns, self._which, self._order, _length(parts))
        return Packed(*woven).to_arrow(parts[0].type)

    def _lists(self, parts: Sequence[Array], items: Sequence[Array]) -> Array:
        kind, room = parts[0].type, (sum(map(len, items)), _length(items))
        own = [
            (_offsets_at(each.values), _data_at(each.values), _offsets_at(each)) for each in parts
        ]
        columns = np.array(own)
        columns[:, weaving.BOUNDS] -= self._skipped
        bounds, ends, data = weaving.weave_lists(columns, self._which, self._order, *room)
        ends = ends[: bounds[-1] + 1]
        buffers, texts = [None, pa.py_buffer(bounds)], Packed(ends, data).to_arrow(kind.value_type)
        return pa.Array.from_buffers(kind, len(self._order), buffers, children=[texts])


def _are_full(parts: Sequence[Array]) -> bool:
    """Whether all have rows, of one type, and no null."""
    return all(len(each) and each.type == parts[0].type and not each.null_count for each in parts)


def _offsets_at(array: Array) -> int:
    return address_of(offsets_of(array), np.int64)


def _data_at(strings: Array) -> int:
    return 0 if (data := strings.buffers()[2]) is None else int(data.address)


def _length(parts: Sequence[Array]) -> int:
    """Of all their strings together."""
    return sum(int(offsets[-1] - offsets[0]) for offsets in map(offsets_of, parts))

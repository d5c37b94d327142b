"""Splits delimited text into columns, in compiled loops. It repays loading Numba on a large file.

A line that it takes has the cells that `Dialect.record` gives. It leaves any other to the walk.
"""

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints
from fyke.columns.buffers import bitmap
from fyke.io.dialect import Dialect
from fyke.runtime.batch.kernels.intrinsics import load_word, lowest_bit, store_word
from fyke.runtime.batch.kernels.jit import Bytes, Grid, IntsOut, kernel, part

_FEED, _RETURN, _TAB, _SPACE, _QUOTE, _GUARD = b"\n\r\t \"'"
_ONES, _TOPS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)


def cells_of(data: bytes, dialect: Dialect) -> tuple[list[Array], Ints, Ints]:
    """The columns, the line of each of their rows, and the lines that are left."""
    codes, width = np.frombuffer(data, np.uint8), len(dialect.header)
    count = int(np.count_nonzero(codes == _FEED))
    starts, stops = np.empty((2, width, min(count, len(data) // width + 1)), np.int64)
    taken, left = np.empty((2, count), np.int64)
    traits = ord(dialect.delimiter), dialect.quotes_all, dialect.is_own
    rows, others = _find_cells(codes, *traits, starts, stops, taken, left)
    columns = []
    for first, last in zip(starts[:, :rows], stops[:, :rows], strict=True):
        valid = None if last.min(initial=0) >= 0 else bitmap(last >= 0)
        buffers = [valid, *map(pa.py_buffer, _copied(codes, first, last))]
        columns.append(pa.Array.from_buffers(pa.large_string(), rows, buffers))
    return columns, taken[:rows].copy(), left[:others]


@part
def _next(data: Bytes, at: int, code: int) -> int:
    """The place of this byte, or else of the line feed."""
    codes, feeds = _ONES * np.uint64(code), _ONES * np.uint64(_FEED)
    while at + 8 <= len(data):
        word = load_word(data, at)
        one, other = word ^ codes, word ^ feeds
        zeros = (((one - _ONES) & ~one) | ((other - _ONES) & ~other)) & _TOPS
        if zeros:
            return at + (lowest_bit(np.int64(zeros)) >> 3)  # type: ignore[arg-type]
        at += 8
    while data[at] != code and data[at] != _FEED:
        at += 1
    return at


@part
def _is_blank(code: int, delimiter: int) -> bool:
    return (code == _SPACE or code == _TAB) and code != delimiter  # noqa: SIM109


@kernel
def _find_cells(
    data: Bytes,
    delimiter: int,
    quotes_all: bool,
    is_own: bool,
    starts: Grid,
    stops: Grid,
    taken: IntsOut,
    left: IntsOut,
) -> tuple[int, int]:
    """A start is negated if the cell has doubled quotes, and both are -1 for a null."""
    at = line = rows = others = 0
    while at < len(data):
        column, has_text, is_odd = 0, False, False
        while True:
            while data[at] == _SPACE and delimiter != _SPACE:
                at += 1
            is_quoted, is_doubled = data[at] == _QUOTE, False
            if is_quoted:
                start = at + 1
                stop = _next(data, start, _QUOTE)
                while data[stop] == _QUOTE and data[stop + 1] == _QUOTE:
                    stop, is_doubled = _next(data, stop + 2, _QUOTE), True
                is_odd, at = data[stop] != _QUOTE, stop
                if not is_odd:
                    at += 1
                    while _is_blank(data[at], delimiter):
                        at += 1
                    if data[at] == _RETURN and data[at + 1] == _FEED:
                        at += 1
                    is_odd = data[at] != delimiter and data[at] != _FEED
            else:
                start, at = at, _next(data, at, delimiter)
                stop = at
                if stop > start and data[stop - 1] <= _SPACE:
                    if data[stop - 1] == _RETURN and data[at] == _FEED:
                        stop -= 1
                    while stop > start and _is_blank(data[stop - 1], delimiter):
                        stop -= 1
                while start < stop and _is_blank(data[start], delimiter):
                    start += 1
            is_spare = column == len(starts)
            if is_odd or (is_spare and start < stop) or (is_own and data[start] == _GUARD):
                is_odd, at = True, _next(data, at, _FEED)
                break
            has_text |= start < stop
            if start == stop and (quotes_all or not is_quoted):
                start = stop = -1
            if not is_spare:
                starts[column, rows], stops[column, rows] = -start if is_doubled else start, stop
                column += 1
            if data[at] == _FEED:
                break
            at += 1
        if is_odd or (has_text and column < len(starts)):
            left[others] = line
            others += 1
        elif has_text:
            taken[rows] = line
            rows += 1
        at, line = at + 1, line + 1
    return rows, others


@kernel
def _copied(data: Bytes, starts: Ints, stops: Ints) -> tuple[Ints, Bytes]:
    """The offsets and the bytes of one column."""
    room = 8
    for row in range(len(starts)):
        room += abs(stops[row]) - abs(starts[row])
    offsets, text = np.empty(len(starts) + 1, np.int64), np.empty(room, np.uint8)
    size = offsets[0] = 0
    for row in range(len(starts)):
        at, stop = starts[row], stops[row]
        if at >= 0 and stop + 8 <= len(data):
            for step in range(0, stop - at, 8):
                store_word(text, size + step, np.int64(load_word(data, at + step)))  # type: ignore[arg-type]
            size += stop - at
        else:
            is_doubled, at = at < 0, abs(at)
            while at < stop:
                text[size] = data[at]
                size, at = size + 1, at + (2 if is_doubled and data[at] == _QUOTE else 1)
        offsets[row + 1] = size
    return offsets, text

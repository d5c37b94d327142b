"""Parses a block of delimited text into columns. A line that might come out otherwise is walked."""

from functools import reduce
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.buffers import mask_of, offsets_of, single
from fyke.columns.texts import bytes_of, lines_of, matching
from fyke.io.delimited import Walk
from fyke.io.dialect import Dialect
from fyke.io.records import Columns, Piece, Row
from fyke.io.text import Block

_BOM = "\ufeff".encode()
_Split: TypeAlias = tuple[list[Array], Ints, list[Row]]
"""The columns, the line of each of their rows, and the records that were walked."""


def parse(block: Block, dialect: Dialect, walk: Walk, compiled: bool = False) -> Piece:
    arrays, index, rows = (_by_kernel if compiled else _by_arrow)(block.data, dialect, walk)

    def records(chosen: Ints) -> list[Any]:
        cells = zip(*(array.take(chosen).to_pylist() for array in arrays), strict=True)
        return [dict(zip(dialect.header, each, strict=True)) for each in cells]

    if not len(index):
        return Piece(rows)
    named = dict(zip(dialect.header, arrays, strict=True))
    return Piece(rows, [Columns(named, index + block.first, records)])


def _by_kernel(data: bytes, dialect: Dialect, walk: Walk) -> _Split:
    from fyke.io.delimited_kernels import cells_of

    arrays, index, others = cells_of(data, dialect)
    rows = _walked(lines_of(data), others, walk) if len(others) else []
    if walk.spans:
        outside = np.ones(len(index), np.bool_)
        for start, stop in index.searchsorted(walk.spans).tolist():
            outside[start:stop] = False
        if not outside.all():
            arrays, index = [array.filter(outside) for array in arrays], index[outside]
    return arrays, index, rows


def _walked(lines: Array, chosen: Ints, walk: Walk) -> list[Row]:
    return walk.rows(chosen.tolist(), lambda at: lines[at].as_py()[:-1], len(lines))


def _by_arrow(data: bytes, dialect: Dialect, walk: Walk) -> _Split:
    rows = []
    arrays = _row_for_each_line(data, dialect)
    padded = _padded(arrays, data, dialect) if arrays else {}
    if arrays and not (padded and b'"' in data):
        index = np.arange(len(arrays[0]))
    else:
        lines = lines_of(data)
        simple = np.ones(len(lines), np.bool_)
        if arrays:  # Arrow does not tell which cells had quotes, and takes none after a space.
            unsure = np.flatnonzero(reduce(np.logical_or, padded.values()))
            simple[unsure] = matching(lines.take(unsure), _simple_line(dialect))
        else:
            simple &= matching(lines, _simple_line(dialect))
            simple &= ~mask_of(pc.starts_with(lines, _BOM.decode()))
        rows = _walked(lines, np.flatnonzero(~simple), walk)
        for start, stop in walk.spans:
            simple[start:stop] = False
        index = np.flatnonzero(simple)
        if not len(index):
            return [], index, rows
        if not arrays:
            arrays = _cells(bytes_of(lines.filter(simple)), dialect)
            padded = _padded(arrays, data, dialect)
        elif len(index) < len(lines):
            arrays = [array.take(index) for array in arrays]

    arrays = [_trimmed(array) if at in padded else array for at, array in enumerate(arrays)]
    if all(array.null_count or not pc.min(pc.binary_length(array)).as_py() for array in arrays):
        lengths = sum(pc.binary_length(array).fill_null(0).to_numpy() for array in arrays)
        filled = np.flatnonzero(lengths)
        arrays, index = [array.take(filled) for array in arrays], index[filled]
    return arrays, index, rows


def _row_for_each_line(data: bytes, dialect: Dialect) -> list[Array]:
    """The columns, if Arrow finds just that. Only a padded cell can then differ from ours."""
    if data.startswith(_BOM) or (dialect.is_own and b"'" in data):
        return []
    codes = np.frombuffer(data, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in data and ((codes[:-1] == ord("\r")) > ends[1:]).any():
        return []
    arrays = _cells(pa.py_buffer(data), dialect)
    return arrays if arrays and len(arrays[0]) == np.count_nonzero(ends) else []


def _padded(arrays: list[Array], data: bytes, dialect: Dialect) -> dict[int, Mask]:
    """By column, the rows whose cell starts or ends with white space, if there are any."""
    if not (b" " in data or b'"' in data or (dialect.delimiter != "\t" and b"\t" in data)):
        return {}
    found = {}
    for at, cells in enumerate(arrays):
        codes = np.frombuffer(bytes_of(cells), np.uint8)
        if codes.min(initial=255) <= ord(" "):
            edges = offsets_of(cells)
            first, last = (codes.take(each, mode="clip") for each in (edges[:-1], edges[1:] - 1))
            if (rows := (np.minimum(first, last) <= ord(" ")) & (edges[:-1] < edges[1:])).any():
                found[at] = rows
    return found


def _simple_line(dialect: Dialect) -> str:
    """A whole row, with no quoted cell that trimming would change."""
    delimiter = f"\\x{ord(dialect.delimiter):02x}"
    never = r'"\r\n' + ("'" if dialect.is_own else "")
    edge, inner = f'(?:[^{never} \\t]|"")', f'(?:[^{never}]|"")'
    cell = f'(?:[^{never}{delimiter}]*|"(?:{edge}(?:{inner}*{edge})?)?")'
    return f"{cell}{(delimiter + cell) * (len(dialect.header) - 1)}\\r?\\n"


def _cells(data: Any, dialect: Dialect) -> list[Array]:
    """The columns; none if a row has too many cells or too few."""
    names = [str(number) for number in range(len(dialect.header))]
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(delimiter=dialect.delimiter, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=dialect.quotes_all,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return []
    return [single(column) for column in table.columns]


def _trimmed(cells: Array) -> Array:
    trimmed = pc.ascii_trim(cells, " \t")
    emptied = pc.and_(pc.equal(trimmed, ""), pc.not_equal(cells, ""))
    return pc.if_else(emptied, None, trimmed)

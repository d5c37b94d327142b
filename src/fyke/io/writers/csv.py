"""CSV with one header for all output types. No text in it starts a spreadsheet formula."""

from collections.abc import Sequence
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array
from fyke.columns.blocks import Block, blocks_of
from fyke.columns.texts import bytes_of
from fyke.io.writers.block_columns import columns_of, rendered
from fyke.io.writers.column_text import TEXT, concat, plain_column
from fyke.io.writers.layout import ENVELOPE, field_types
from fyke.model import types as t
from fyke.model.changes import ChangeColumns, ChangeRow
from fyke.model.types import FactType

# Apostrophes that are already there get one more, so that taking one away always undoes the guard.
_FORMULA = r"^[' ]*[=+\-@\t\r]"
_HARMLESS = r"^[+\-][0-9]*\.?[0-9]*([0-9]e[+\-][0-9]+)?$"
_NEEDS_NO_QUOTES = (t.BOOL, t.INT, t.FLOAT, t.DECIMAL, t.TIMESTAMP, t.DURATION)


class CsvWriter:
    def __init__(self, file: BinaryIO, types: Sequence[FactType], ordered: bool) -> None:
        self._file = file
        self._ordered = ordered
        fields = list(field_types(types))
        self._names = [*ENVELOPE, *fields]
        header = [*ENVELOPE, *_quoted(_guarded(pa.array(fields, TEXT))).to_pylist()]
        file.write(f"{','.join(header)}\n".encode())

    def write(self, changes: list[ChangeRow] | ChangeColumns) -> None:
        for lines in rendered(blocks_of(changes), self._lines, self._ordered):
            self._file.write(bytes_of(lines))

    def finish(self) -> None:
        """The format has no trailer."""

    def _lines(self, block: Block) -> Array:
        cells = {}
        for name, (array, kind) in columns_of(block).items():
            text = plain_column(array, kind)
            if kind not in _NEEDS_NO_QUOTES:
                text = _quoted(_guarded(text))
            cells[name] = text.fill_null("")
        return concat(concat(*(cells.get(name, "") for name in self._names), between=","), "\n")


def _guarded(text: Array) -> Array:
    risky = pc.match_substring_regex(text, _FORMULA)
    if not risky.true_count:
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS))
    return pc.if_else(risky, concat("'", text), text)


def _quoted(text: Array) -> Array:
    """The empty string is quoted, and so differs from null.

    So is text with a semicolon or a tab, where some spreadsheets would start another cell.
    """
    needed = pc.match_substring_regex(text, r'^$|^ | $|[",;\t\r\n]')
    if not needed.true_count:
        return text
    return pc.if_else(needed, concat('"', pc.replace_substring(text, '"', '""'), '"'), text)

"""Results as a table for a person to read. Data never reaches the terminal as a control code."""

import re
import shutil
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest
from typing import BinaryIO

from fyke.io.writers.row_text import json_text
from fyke.model import types as t
from fyke.model.changes import ChangeColumns, ChangeRow
from fyke.model.times import format_instant
from fyke.model.types import FactType, Type, Value

_WIDEST_PADDING = 40
_HASH = re.compile("[0-9a-f]{32}")
_HASH_SHOWN = 8


def printable(text: str) -> str:
    """The text with each character that a terminal would act on, or hide, as an escape."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


class TerminalWriter:
    """Rows are printed as they come, so a column widens when a later row needs it to."""

    def __init__(self, file: BinaryIO, types: Sequence[FactType]) -> None:
        self._file = file
        shapes = {tuple(field.name for field in kind.fields) for kind in types}
        self._one_shape = len(shapes) == 1 and not any(kind.open for kind in types)
        fields = map(printable, shapes.pop()) if self._one_shape else ["fields"]
        self._header = [" ", "@id", "time", "type", *fields]
        self._widths: list[int] = []

    def write(self, changes: list[ChangeRow] | ChangeColumns) -> None:
        rows = list(map(self._cells, changes if isinstance(changes, list) else changes.rows()))
        if not rows:
            return
        first = not self._widths
        widths = [max(map(_width, column)) for column in zip(self._header, *rows, strict=True)]
        self._widths = [
            min(max(pair), _WIDEST_PADDING)
            for pair in zip_longest(widths, self._widths, fillvalue=0)
        ]
        lines = list(map(self._line, rows))
        if first:
            lines.insert(0, self._line(self._header))
            lines.insert(1, "─" * min(max(map(_width, lines)), shutil.get_terminal_size().columns))
        self._file.write("".join(f"{line}\n" for line in lines).encode())

    def finish(self) -> None:
        """The table has no footer."""

    def _cells(self, row: ChangeRow) -> list[str]:
        pairs = zip(row.type.fields, row.values, strict=True)
        shown = {field.name: _shown(value, field.type) for field, value in pairs}
        named = "  ".join(f"{name}={text}" for name, text in shown.items())
        time = "" if row.end is None else format_instant(row.end)
        fields = shown.values() if self._one_shape else [named]
        return list(map(printable, (row.op, _short(row.id), time, row.type.name, *fields)))

    def _line(self, cells: list[str]) -> str:
        padded = (c + " " * (w - _width(c)) for c, w in zip(cells, self._widths, strict=True))
        return "  ".join(padded).rstrip()


def _short(id: str) -> str:
    """The start of a hash is enough for `fyke why`. An id from the input may differ at its end."""
    return id[:_HASH_SHOWN] if _HASH.fullmatch(id) else id


def _shown(value: Value, kind: Type) -> str:
    if kind is t.STRING and value:
        return str(value)
    text = json_text(value, kind)
    return text if kind in (t.STRING, t.ANY) else text.strip('"')


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)

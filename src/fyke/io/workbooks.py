"""Reads one sheet of a workbook as if it had been saved as CSV, but with its numbers exact."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fyke.io.dialect import HEADER_LINES, fields_named, header_of, renamed_time
from fyke.io.records import (
    PIECE_ROWS,
    Figure,
    Piece,
    Reader,
    Row,
    Unreadable,
    Wanted,
    plain_name,
    too_long,
)
from fyke.io.workbook_parts import Formula, Parts, TooLarge
from fyke.model.errors import UsageError, suggestion

_DAMAGE = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError),
    *(EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError, OverflowError),
)


class SheetReader(Reader):
    textual = True
    delimiter = "\t"
    """One that says nothing about the decimal mark of numbers that were typed as text."""

    def __init__(self, name: str, sheet: Any, blanked: dict[int, Any], wanted: Wanted) -> None:
        self.title: str = sheet.name
        self._name, self._sheet, self._blanked, self._wanted = name, sheet, blanked, wanted
        self.total = sheet.end[0] + 1 if sheet.end else 0
        tops = [
            (number, [each if isinstance(each, str) else None for each in cells])
            for number, cells in islice(self._cells(), HEADER_LINES)
        ]
        self.is_empty = not tops
        scores = [fields_named(cells, wanted) for _, cells in tops]
        self.score = max(scores, default=0)
        self._titles = scores.index(self.score) if tops else 0
        self._names = tops[self._titles][1] if tops else []

    def chosen(self) -> "SheetReader":
        if not self.is_empty:
            self.header = header_of(self._names, self._wanted, self._name)
            self.time_column = renamed_time(self._names, self.header)
        return self

    def pieces(self, columnar: bool) -> Iterator[Piece]:
        yield Piece(skipped_lines=self._titles)
        rows = self.preview()
        while piece := list(islice(rows, PIECE_ROWS)):
            self.done = piece[-1][0]
            yield Piece(piece)

    def preview(self) -> Iterator[Row]:
        longest, header = self._wanted.longest, self.header or ()
        for number, cells in islice(self._cells(), self._titles + 1, None):
            record: Any = dict(zip(header, cells, strict=False))
            if longest and sum(map(len, filter(None, cells))) > longest:
                record = Unreadable(too_long("row", longest), None)
            elif number - 1 in self._blanked:
                record = self._without_formulas(record)
            yield number, record

    def _without_formulas(self, record: dict[str, object]) -> dict[str, object] | Unreadable:
        kept = {name: None if type(each) is Formula else each for name, each in record.items()}
        for name, each in record.items():
            if isinstance(each, Formula) and fields_named([name], self._wanted):
                return Unreadable(
                    f"{name}: the formula in {each.cell or 'its cell'} was saved without its "
                    "value; open the workbook in a spreadsheet program, and save it",
                    kept,
                )
        return kept

    def _cells(self) -> Iterator[tuple[int, list[Any]]]:
        """The rows that are not blank, by number."""
        if self._sheet.start is None:
            return
        left = self._sheet.start[1]
        with _failing_clearly(self._name, self._wanted):
            for at, row in enumerate(self._sheet.iter_rows()):
                cells: list[Any] = list(map(_text, row))
                for column, each in self._blanked.get(at, {}).items():
                    if 0 <= column - left < len(cells):
                        cells[column - left] = each
                if any(cells):
                    yield at + 1, cells


def read_workbook(name: str, data: bytes, wanted: Wanted) -> Reader:
    with _failing_clearly(name, wanted):
        parts = Parts(data, wanted.unpacked) if data.startswith(b"PK") else None
        if parts and not parts.is_workbook:
            raise UsageError(f"{name} is a zip archive; unpack it, or save it as .xlsx or CSV")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = []
        for title in _candidates(name, book, wanted):
            blanked = parts.blanked(title) if parts else {}
            sheets.append(
                SheetReader(
                    name, book.get_sheet_by_name(title, load_merged_cells=False), blanked, wanted
                )
            )
    filled = [each for each in sheets if not each.is_empty] or sheets[:1]
    best = max(each.score for each in filled)
    rivals = [each for each in filled if 2 * each.score > best or not best]
    if len(rivals) > 1 and wanted.types:
        listed = ", ".join(repr(each.title) for each in rivals)
        raise UsageError(
            f"{name} has several sheets that could be meant: {listed}; name one with --sheet "
            "(sheet=)"
        )
    return rivals[0].chosen()


def _candidates(name: str, book: CalamineWorkbook, wanted: Wanted) -> list[str]:
    """The sheet that is named, or is named after the type; or else those that can be seen."""
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    titles = [each.name for each in sheets]
    if not titles:
        raise UsageError(f"{name} has no sheet of cells; name another file")
    if wanted.sheet in titles:
        return [wanted.sheet]
    asked = plain_name(wanted.sheet or wanted.type or "")
    named = [each for each in titles if asked and plain_name(each) == asked]
    if wanted.sheet and not named:
        hint = suggestion(wanted.sheet, titles)
        raise UsageError(f"{name} has no sheet {wanted.sheet!r}; {hint}")
    return named or [e.name for e in sheets if e.visible == SheetVisibleEnum.Visible] or titles


@contextmanager
def _failing_clearly(name: str, wanted: Wanted) -> Iterator[None]:
    try:
        yield
    except TooLarge:
        advice = "delete any stray cell far from the table, save it as CSV"
        raise UsageError(f"{name}: {too_long('workbook', wanted.unpacked, advice)}") from None
    except BaseException as error:
        # A panic in Rust is no Exception, and its class cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise UsageError(
            f"cannot read the workbook {name} ({error}); save it again as .xlsx, with no password"
        ) from None


def _text(value: object) -> str | None:
    if isinstance(value, str):
        return value.strip(" \t") or None
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, date | time):
        return value.isoformat()
    return Figure(f"{Decimal(repr(value)):f}".removesuffix(".0"))

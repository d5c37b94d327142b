"""How one delimited file is written: its delimiter, its header, and the cells of a line.

The `csv` module cannot tell a quoted cell from a bare one, and here only bare cells are trimmed.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from fyke.io.records import ENVELOPE, Unreadable, Wanted, plain_name
from fyke.model.errors import UsageError

HEADER_LINES = 30
"""How far down the header is looked for."""

TIME_COLUMNS = ("time", "timestamp", "ts", "date", "datetime")
"""What the time of an event may be called, where no declaration names it."""

_DELIMITERS = ",;\t|"
_GUARDED = re.compile(r"^'(?=[' ]*[=+\-@\t\r])")


class OpenQuote(Exception):
    """The text ends inside a quoted cell."""


@dataclass(frozen=True, slots=True)
class Dialect:
    delimiter: str
    header: tuple[str, ...]
    header_line: int
    titles: int
    """How many lines with text stand above the header."""
    quotes_all: bool
    """If so, `""` is an empty cell; otherwise it is the empty string."""
    time_column: str | None = None

    @property
    def is_own(self) -> bool:
        """Whether fyke wrote the file, and so put an apostrophe before would-be formulas."""
        return "@causes" in self.header

    def record(self, text: str) -> dict[str, str | None] | Unreadable | None:
        """None for a blank row. A short row lacks its last keys. Raises OpenQuote."""
        text = text.removesuffix("\r")
        cells = split(text, self.delimiter)
        if not any(cells):
            return None
        if any(cells[len(self.header) :]):
            return Unreadable(
                f"the row has {len(cells)} cells and the header has {len(self.header)}; "
                f"put quotes around a cell that contains {self.delimiter!r}",
                text,
            )
        if self.quotes_all:
            cells = [cell or None for cell in cells]
        if self.is_own:
            cells = [cell and _GUARDED.sub("", cell) for cell in cells]
        return dict(zip(self.header, cells, strict=False))


def split(text: str, delimiter: str) -> list[str | None]:
    if '"' not in text:
        return [cell.strip(" \t") or None for cell in text.split(delimiter)]
    cells: list[str | None] = []
    pattern, at = _cell(delimiter), 0
    while at <= len(text):
        if (found := pattern.match(text, at)) is None:
            raise OpenQuote
        quoted, after, bare = found.groups()
        if quoted is None:
            cells.append(bare.strip(" \t") or None)
        else:
            cells.append(quoted.replace('""', '"') + after.rstrip(" \t"))
        at = found.end() + 1
    return cells


@cache
def _cell(delimiter: str) -> re.Pattern[str]:
    rest = f"([^{re.escape(delimiter)}]*)"
    lead = "" if delimiter == " " else " *+"
    return re.compile(f'{lead}(?:"((?>[^"]++|"")*+)"{rest}|(?!"){rest})')


def find_dialect(
    lines: Sequence[tuple[int, str]], wanted: Wanted, name: str
) -> tuple[Dialect | None, int]:
    """The reading of the first numbered lines that names the most fields, and how many it names."""
    texts = [(n, line.removesuffix("\r")) for n, line in lines]
    delimiters = _DELIMITERS
    if texts and (told := re.match(r'"?sep=(.)"?[,;\s]*$', texts[0][1], re.IGNORECASE)):
        delimiters, texts = told[1] if told[1].isascii() else delimiters, texts[1:]
    readings = []
    for index, (number, text) in enumerate(texts[:HEADER_LINES]):
        for delimiter in delimiters:
            try:
                cells = split(text, delimiter)
            except OpenQuote:
                continue
            if any(cells):
                rank = fields_named(cells, wanted), -number, len(cells)
                readings.append((rank, index, delimiter, cells))
    if not readings:
        return None, 0
    (score, _, _), index, delimiter, cells = max(readings, key=lambda reading: reading[0])
    number, text = texts[index]
    quotes_all = text.count('"') >= 2 * len(cells)
    header = header_of(cells, wanted, name)
    return Dialect(delimiter, header, number, index, quotes_all, renamed_time(cells, header)), score


def fields_named(cells: Sequence[str | None], wanted: Wanted) -> int:
    names = set(filter(None, cells))
    known = wanted.names.union(TIME_COLUMNS) if wanted.arities else wanted.names
    return sum(each in ENVELOPE or plain_name(each) in known for each in names)


def header_of(cells: list[str | None], wanted: Wanted, name: str) -> tuple[str, ...]:
    counts = Counter(cells)
    for cell, count in counts.items():
        if cell and count > 1 and plain_name(cell) in wanted.names:
            raise UsageError(f"{name} has {count} columns named {cell!r}; rename all but one")
    renamed = _as_arguments(list(filter(None, cells)), wanted.arities) if wanted.arities else {}
    return tuple(
        renamed.get(cell, cell) if cell and counts[cell] == 1 else f"{cell or ''}(column {number})"
        for number, cell in enumerate(cells, 1)
    )


def renamed_time(cells: Sequence[str | None], header: Sequence[str]) -> str | None:
    return cells[header.index("@time")] if "@time" in header and "@time" not in cells else None


def _as_arguments(cells: list[str], arities: range) -> dict[str, str]:
    """New names for an event's time and arguments; none unless they can be told beyond doubt.

    That a time is named shows that the line is a header, and so no record is taken for one.
    """
    if "@type" in cells:
        return {}
    others, renamed = [each for each in cells if each not in ENVELOPE], {}
    if {"@time", "@start", "@end"}.isdisjoint(cells):
        times = [each for each in others if plain_name(each) in TIME_COLUMNS]
        if len(times) != 1:
            return {}
        renamed[times[0]] = "@time"
        others.remove(times[0])
    if any(re.fullmatch(r"arg\d+", plain_name(each)) for each in others):
        return renamed
    if len(others) not in arities or len(set(others)) < len(others):
        return {}
    return renamed | {each: f"arg{number}" for number, each in enumerate(others, 1)}

"""How each column of one source spells its numbers and dates.

A column's spelling is settled once, from the start of the source, or else by the first value that
shows it. So it does not depend on where the source is cut into pieces.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from functools import cached_property
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from fyke.ingress.guard import MAX_DEPTH
from fyke.ingress.layouts import UNORDERED, month_of, parts_of
from fyke.ingress.rejects import Invalid, shown
from fyke.ingress.years import Years
from fyke.io.records import Figure, Reader, Row, plain_name
from fyke.model.errors import UsageError

SURVEYED = 1_000
"""How many records vote on a spelling."""

GAPS = " \u00a0\u202f'\u2019"
"""What else can stand between thousands."""
_EXPONENT = r"(?:[eE][+-]?\d{1,4})?"
NUMBERS = {
    ".": re.compile(
        rf"[+-]?(?:(?:\d+\.?\d*|\.\d+){_EXPONENT}"
        rf"|(?:[1-9]\d{{0,2}}(?:[,{GAPS}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.\d*)?)",
        re.ASCII,
    ),
    ",": re.compile(
        rf"[+-]?(?:(?:\d+(?:,\d+)?|,\d+){_EXPONENT}|[1-9]\d{{0,2}}(?:[.{GAPS}]\d{{3}})+(?:,\d+)?)",
        re.ASCII,
    ),
}
"""By their decimal mark."""
_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
_DIGITS = {"%Y%m%d": re.compile(_DATE), "%Y%m%d%H%M%S": re.compile(_DATE + r"[0-2]\d([0-5]\d){2}")}
_DAY_NUMBER = re.compile(r"[2-5]\d{4}([.,]\d+)?")
_UNPLAIN = re.compile(r",|[eE][+-]")
_NARROW = {0xFEE0 + ord(each): each for each in "0123456789.,+-"} | {0x2212: "-"}
_BARE = {
    ".": str.maketrans("", "", f",{GAPS}"),
    ",": str.maketrans(",", ".", f".{GAPS}"),
}


class Spelling:
    def __init__(
        self,
        reader: Reader,
        name: str,
        numeric: Set[str],
        year: int | None,
        zone: ZoneInfo | None,
        max_depth: int = MAX_DEPTH,
    ) -> None:
        """`numeric` has the `plain_name` of each column that would fill a number."""
        self.zone = zone
        self.max_depth = max_depth
        self.textual = reader.textual
        self._reader = reader
        self._name = name
        self._numeric = numeric
        self._year = year
        self._marks: dict[str, str | None] = {}
        self._last_shown: str | None = None
        self.day_first: dict[str, bool] = {}
        """For the columns in which it is settled."""
        self.years: Years | None = None

    @cached_property
    def nested(self) -> "Spelling":
        return Spelling(Reader(), self._name, self._numeric, self._year, self.zone, self.max_depth)

    def learned(self) -> dict[str, Any]:
        """What its values have shown so far, as JSON, for a run that carries on below them."""
        years = self.years and not self.years.settled and self.years.marks and self.years
        return {
            "marks": {column: mark for column, mark in self._marks.items() if mark},
            "shown": self._last_shown,
            "day_first": self.day_first,
            "month": [(years.first or 0) + years.marks[-1][0], years.marks[-1][1]]
            if years
            else None,
        }

    def recall(self, learned: Mapping[str, Any]) -> None:
        if learned:
            self._marks |= learned["marks"]
            self.day_first |= learned["day_first"]
            self._last_shown = learned["shown"]
            if learned["month"] and self._reader.live:
                self.years = Years(learned["month"][0], ())
                self.years.of(0, learned["month"][1], 1)

    def mark(self, column: str) -> str | None:
        """The decimal mark; None while nothing has shown it."""
        if column not in self._marks:
            votes = self._mark_votes if self.textual else {column: Counter(".")}
            pooled = sum(votes.values(), Counter[str]())
            ranked = (votes.get(column) or pooled).most_common()
            tied = len(ranked) == 2 and ranked[0][1] == ranked[1][1]
            self._marks[column] = "." if tied else ranked[0][0] if ranked else None
        return self._marks[column]

    def bare_number(self, text: str, column: str, whole: bool) -> str:
        """The number as Python writes it. `whole` tells that the field has no fraction."""
        if type(text) is Figure:
            return text
        mark = self.mark(column)
        if mark is None or not NUMBERS[mark].fullmatch(text):
            text = _signed(text)
        if mark is None or not NUMBERS[mark].fullmatch(text):
            fitting = _marks_of(text)
            if not fitting:
                raise Invalid(
                    f"{shown(text)} is not a number; write digits, with no unit or other text"
                )
            if mark is not None:
                example = "1,234.5" if mark == "." else "1.234,5"
                raise Invalid(f"{shown(text)} is not written like {example}, as this column is")
            if len(fitting) == 1:
                mark = self._last_shown = fitting[0]
            else:
                mark = self._last_shown or self._likelier(text, whole)
            if "." in text or "," in text:
                self._marks[column] = mark
        return text.translate(_BARE[mark])

    def _likelier(self, text: str, whole: bool) -> str:
        delimiter = self._reader.delimiter
        if "," not in text:
            return "," if whole and delimiter == ";" else "."
        if whole or delimiter == ",":
            return "."
        raise Invalid(
            f"{shown(text)} is ambiguous: the comma could mark thousands or decimals, and no "
            f"other number tells; write {text.replace(',', '')} or {text.replace(',', '.')}"
        )

    @cached_property
    def _survey(self) -> list[tuple[str, str]]:
        return [each[1:] for each in _texts(islice(self._reader.preview(), SURVEYED))]

    @cached_property
    def _mark_votes(self) -> dict[str, Counter[str]]:
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        numeric: dict[str, bool] = {}
        for column, text in self._survey:
            if column not in numeric:
                numeric[column] = plain_name(column) in self._numeric
            spelled = numeric[column] and type(text) is not Figure
            if spelled and len(fitting := _marks_of(_signed(text))) == 1:
                votes[column][fitting[0]] += 1
        return votes

    def digits_format(self, column: str) -> str | None:
        """The format of a column of times that are all digits, yet plainly do not count seconds."""
        written = self._reader.time_column if column == "@time" else column
        if self._reader.delimiter is None or written is None:
            return None
        texts = [text for name, text in self._survey if name == column and text[:1].isdigit()]
        if not texts:
            return None
        suspect = "date" in plain_name(written) or type(texts[0]) is Figure
        suspect = suspect or not all(map(str.isdigit, texts))
        if suspect and all(map(_DAY_NUMBER.fullmatch, texts)):
            raise UsageError(
                f"{self._name}: the column {written!r} holds a spreadsheet's day numbers, such as "
                f"{texts[0]}; format it as dates, and save the file again, or if they count from "
                '1970, add format="%s" to the decorator'
            )
        fitting = (each for each, digits in _DIGITS.items() if all(map(digits.fullmatch, texts)))
        return next(fitting, None)

    def number_as_text(self, columns: Collection[str | None]) -> str | None:
        """A number near the top of these columns that a field with no type takes as text."""
        cells = (text for name, text in self._survey if name in columns) if self.textual else ()
        return next((e for e in cells if _UNPLAIN.search(e) and _marks_of(e)), None)

    def is_day_first(
        self, column: str, text: str, a: int, b: int, position: int, is_declared: bool
    ) -> bool:
        """The order in a date such as 03/04/17. Raises UsageError if nothing tells it."""
        if column not in self.day_first:
            if a == b or min(a, b) > 12:
                return True
            votes = self._order_votes(column) or Counter([a > 12] if max(a, b) > 12 else [])
            if not votes:
                raise self._ambiguous(column, text, position, is_declared)
            self.day_first[column] = votes.most_common(1)[0][0]
        return self.day_first[column]

    def _order_votes(self, wanted: str) -> Counter[bool]:
        """The column's own, however far down they are; failing that, those of the others."""
        own, others = Counter[bool](), Counter[bool]()
        for position, column, text in _texts(self._reader.preview()):
            if own and position > SURVEYED:
                break
            if found := UNORDERED.fullmatch(text):
                a, b = int(found["a"]), int(found["b"])
                if 0 < min(a, b) <= 12 < max(a, b) <= 31:
                    (own if column == wanted else others)[a > 12] += 1
        return own or (others if len(others) == 1 else own)

    def _ambiguous(self, column: str, text: str, position: int, is_declared: bool) -> UsageError:
        found = re.fullmatch(r"\d+(.)\d+(.)(\d+)(\D*)(\d+:\d+)?(:\d+)?.*", text)
        assert found is not None
        rest = f"{found[2]}{'%Y' if len(found[3]) == 4 else '%y'}"
        rest += f"{found[4]}%H:%M{':%S' if found[6] else ''}" if found[5] else ""
        formats = f'format="%d{found[1]}%m{rest}" or format="%m{found[1]}%d{rest}"'
        other = f"add {formats} to the event's decorator, or " * is_declared
        return UsageError(
            f"{self._name}:{position}: {shown(text)} in the column {column!r} is ambiguous: day "
            f"and month could be swapped; {other}write ISO 8601 dates"
        )

    def years_of(self, column: str, format: str | None) -> Years:
        if self.years is None:
            self.years = Years(self._year, self._yearless(column, format))
        return self.years

    def _yearless(self, column: str, format: str | None) -> Iterator[tuple[int, int, int]]:
        for position, name, text in _texts(self._reader.outline()):
            # Each type of a log can have its own name for the time that starts the line.
            if name == column or self._reader.header is None:
                parts = parts_of(text, format if name == column else None)
                if parts and "y" not in parts and 1 <= month_of(parts) <= 12:
                    yield position, month_of(parts), int(parts.get("d", 1))


def _signed(text: str) -> str:
    """In ASCII digits, and with a plain minus for the ways that accounts show one."""
    text = text.translate(_NARROW)
    found = re.fullmatch(r"\((\d[^()]*)\)|(\d.*)-", text)
    return f"-{found[1] or found[2]}" if found else text


def _marks_of(text: str) -> list[str]:
    return [mark for mark, number in NUMBERS.items() if number.fullmatch(text)]


def _texts(rows: Iterator[Row]) -> Iterator[tuple[int, str, str]]:
    for position, record in rows:
        if isinstance(record, Mapping):
            for column, value in record.items():
                if isinstance(value, str):
                    yield position, column, value.strip()

"""What every reader gives: pieces of raw records, each record with its position in the source."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from fyke.columns.arrays import Array, Ints
    from fyke.languages.xml.schemas import Schema

MAX_RECORD_SIZE = 64 << 20
MAX_DEPTH = 100
PIECE_ROWS = 8_192
"""The most rows in a piece, for a reader that does not go by blocks of text."""
ENVELOPE = (
    *("@type", "@op", "@id", "@time", "@start", "@end"),
    *("@rule", "@causes", "@token", "@entry"),
)


class Unreadable(NamedTuple):
    """Stands in for a record that could not be parsed."""

    message: str
    text: object


class Matched(dict[str, object]):
    """The fields that a regular expression found in `line`."""

    line: str


class Unpacked(dict[str, object]):
    """The fields of a user's object, where rules are to see that very object."""

    subject: object


class Text(str):
    """Text from XML, which has no types: the field tells if it is a number, or a list of one."""

    __slots__ = ()


class Element(dict[str, object]):
    """The attributes and children of an XML element. Its own text is also under `value`."""

    text: Text | None = None


class Figure(str):
    """A number in a workbook, as text with a decimal point, however its column spells others."""

    __slots__ = ()

    def strip(self, chars: str | None = None, /) -> "Figure":
        return self


Row: TypeAlias = tuple[int, Any]
"""A position, and a mapping, an `Unreadable` or an object of the user's."""


@dataclass(frozen=True, slots=True)
class Columns:
    """Records that Arrow has parsed."""

    arrays: Mapping[str, "Array"]
    position: "Ints"
    records: Callable[["Ints"], list[Any]]
    """Some of the rows, exactly as they would be without Arrow."""
    lines: "Array" = None
    """The JSON of each row. The arrays alone do not tell null from absent, nor every digit."""
    type: str | None = None

    def cut(self, start: int, stop: int) -> "Columns":
        return replace(
            self,
            arrays={name: array[start:stop] for name, array in self.arrays.items()},
            position=self.position[start:stop],
            records=lambda rows: self.records(rows + start),
            lines=None if self.lines is None else self.lines[start:stop],
        )


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch of a source. Its rows and its columns interleave by position."""

    rows: Sequence[Row] = ()
    columns: Sequence[Columns] = ()
    skipped_lines: int = 0

    def all_rows(self) -> list[Row]:
        rows = list(self.rows)
        for each in self.columns:
            index = each.position.argsort()
            rows += zip(each.position[index].tolist(), each.records(index), strict=True)
        return sorted(rows, key=lambda row: row[0])

    def split(self, position: int) -> tuple["Piece", "Piece"]:
        """Its records up to this position, and those after it."""
        if self.last <= position:
            return self, Piece()
        if min(self._edges(0)) > position:
            return Piece(), self
        cuts = [(each, int(each.position.searchsorted(position, "right"))) for each in self.columns]
        early = [each.cut(0, at) for each, at in cuts if at]
        late = [each.cut(at, len(each.position)) for each, at in cuts if at < len(each.position)]
        return (
            Piece([row for row in self.rows if row[0] <= position], early),
            Piece([row for row in self.rows if row[0] > position], late, self.skipped_lines),
        )

    @property
    def count(self) -> int:
        return len(self.rows) + sum(len(each.position) for each in self.columns)

    @property
    def last(self) -> int:
        """The position of its last record; -1 if it has none."""
        return max(self._edges(-1), default=-1)

    def _edges(self, at: int) -> list[int]:
        found = [int(each.position[at]) for each in self.columns if len(each.position)]
        return [*found, self.rows[at][0]] if self.rows else found


@dataclass(frozen=True, slots=True)
class Wanted:
    """What a reader needs to know of the types that it reads for."""

    names: frozenset[str] = frozenset()
    """The `plain_name` of every column that would fill a field."""
    types: frozenset[str] = frozenset()
    lines: Mapping[str, str] = field(default_factory=dict)
    """The `line=` of each type that has one."""
    exact: bool = False
    """Whether some field is a decimal, so that numbers must keep their digits."""
    longest: int | None = None
    """The most bytes that a record may have."""
    deepest: int = MAX_DEPTH
    type: str | None = None
    """That of the records that name none."""
    record: tuple[str, ...] = ()
    """The names of the XML elements that are records."""
    schema: "Schema | None" = None
    sheet: str | None = None
    triples: bool = False
    """Whether packets of triples are read."""
    arities: range = range(0)
    """How many arguments `type` can have, if it is an event whose fields have only numbers."""

    @property
    def unpacked(self) -> int:
        """The most bytes of a packed file that cannot be streamed."""
        return 16 * max(self.longest or MAX_RECORD_SIZE, 1 << 20)


class Reader:
    """One opened source. These defaults suit records that carry their own names and types."""

    header: Sequence[str] | None = None
    """The columns, if the source is a table."""
    time_column: str | None = None
    """What the source calls the column that the header has as `@time`, if it was renamed."""
    delimiter: str | None = None
    textual = False
    """Whether every value is text as somebody spelled it, with None for one that was left out."""
    live = False
    """Whether reading can block. The reader then gives an empty piece now and then."""
    columnar = False
    """Whether the source is in columns to begin with."""
    can_read_ahead = False
    """Whether `pieces` can run on another thread, some way ahead of what is decoded."""
    objects = False
    """Whether its rows may be the user's own objects."""
    resident: Any = None
    """The whole source as an Arrow table, if it is in memory."""
    unit = "rows"
    done = 0
    total: int | None = None

    def pieces(self, columnar: bool) -> Iterator[Piece]:
        """With `columnar` false, a reader of text imports neither Arrow nor NumPy."""
        raise NotImplementedError

    def skip_to(self, position: int) -> None:
        """Lets `pieces` leave out what is before the record at this position, to save time."""

    def want(self, wanted: Wanted) -> None:
        """The types have changed."""

    def preview(self) -> Iterator[Row]:
        """The records from the start, apart from `pieces`; none if they can be read only once."""
        return iter(())

    def outline(self) -> Iterator[Row]:
        """As `preview`, but it may leave out most records other than the first and the last."""
        return self.preview()


def too_long(what: str, longest: int | None, advice: str = "split it") -> str:
    return (
        f"the {what} is longer than {longest:,} bytes; {advice}, or raise --max-record-size "
        "(max_record_size=)"
    )


def too_deep(most: int) -> str:
    return (
        f"the value is nested more than {most} deep; flatten it, or raise --max-depth (max_depth=)"
    )


def plain_name(name: object) -> str:
    """A name without its case, spaces and punctuation."""
    text = str(name)
    if text.isascii() and text.isalnum():
        return text.lower()
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))

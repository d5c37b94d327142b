"""The records that a test file gives or names, under `facts`, `input` and `expect`."""

from collections.abc import Iterable, Iterator
from typing import Any

from fyke.io.formats import open_source
from fyke.io.jsonl import EXACT_JSON, parse_line
from fyke.io.records import Text, Unreadable, Wanted
from fyke.io.sources import STDIN, Source, expanded
from fyke.model.errors import UsageError
from fyke.session.networks.keys import keys_of
from fyke.session.options import BATCH_SIZE
from fyke.testing.records import ENVELOPE, Record

_OF_ONE_RUN = ("@id", "@causes")
"""These depend on how the input's path was spelled, so a saved output cannot be held to them."""


class BadLine(ValueError):
    def __init__(self, message: str, line: str) -> None:
        super().__init__(message)
        self.line = line


def tables_of(folder: str, given: object, name: str | None = None) -> list[Source]:
    """JSON Lines, paths, a list of records, or a table of those by type. Raises ValueError."""
    if isinstance(given, dict) and name is None and "@type" not in given:
        return [each for kind, own in given.items() for each in tables_of(folder, own, kind)]
    if isinstance(given, str) and ("\n" in given or given.lstrip().startswith("{")):
        return [Source(list(_lines(given)), name)]
    items = given if isinstance(given, list) else [given]
    if all(isinstance(each, dict) for each in items):
        return [Source(items, name)]
    if not all(isinstance(each, str) for each in items):
        raise ValueError(
            "write JSON Lines between ''' and ''', a path, or records by type, as in "
            '.Payment = [{ card = "c1" }]'
        )
    named = keys_of(folder)["rule_sets"]["facts"](items)
    sources = [Source(path, kind or name) for kind, path in named]
    if any(each.url or each.path == STDIN for each in sources):
        raise ValueError("a test reads only files; save the records in one")
    return sources


def expected_in(sources: Iterable[Source]) -> Iterator[Record]:
    """Raises UsageError."""
    for source in expanded(sources):
        typed = {"@type": source.type} if source.type else {}
        rows: Any = _rows_in(source, source.path) if source.path else source.data
        yield from (typed | each for each in rows)


def _lines(text: str) -> Iterator[dict[str, Any]]:
    for line in (each.strip() for each in text.split("\n")):
        record = None if line.startswith("#") else parse_line(line, EXACT_JSON)
        if isinstance(record, Unreadable):
            raise BadLine(record.message, line)
        if record is not None:
            yield record


def _rows_in(source: Source, path: str) -> Iterator[dict[str, Any]]:
    """A table has the columns of all its types, so an empty cell is not compared."""
    reader = open_source(source, path, Wanted(exact=True), BATCH_SIZE)
    for position, row in (each for piece in reader.pieces(False) for each in piece.all_rows()):
        if isinstance(row, Unreadable):
            raise UsageError(f"{path}:{position}: {row.message}")
        own = {key: each for key, each in row.items() if key not in _OF_ONE_RUN}
        if reader.header is not None:
            own = {key: each for key, each in own.items() if each is not None}
        yield {key: _cell(key, each) for key, each in own.items()} if reader.textual else own


def _cell(key: str, value: object) -> object:
    return Text(value) if isinstance(value, str) and key not in ENVELOPE else value

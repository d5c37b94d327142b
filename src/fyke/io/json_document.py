"""Reads JSON that is not one record to a line. An array is read an item at a time."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from fyke.io.jsonl import as_record, json_decoder
from fyke.io.records import (
    ENVELOPE,
    PIECE_ROWS,
    Piece,
    Reader,
    Row,
    Unreadable,
    Wanted,
    plain_name,
    too_long,
)
from fyke.io.streams import Stream
from fyke.io.text import text_chunks
from fyke.model.errors import UsageError

_SPACE = re.compile(r"[\s\ufeff]*")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_LONGEST_WORD = len(r"\ud83d\ude00")
"""A fault this near the end of the text so far may only be where it was cut."""
_STRAY = re.compile("[\udc80-\udcff]")


class JsonDocumentReader(Reader):
    """A record's position is its number, since a whole array is often one line."""

    unit = "bytes"

    def __init__(self, stream: Stream, chunks: Iterator[bytes], wanted: Wanted) -> None:
        self._stream, self._chunks, self._wanted = stream, chunks, wanted
        self.live, self.total = stream.live, stream.size

    def want(self, wanted: Wanted) -> None:
        self._wanted = wanted

    def pieces(self, columnar: bool) -> Iterator[Piece]:
        for piece in self._parse(self._chunks):
            self.done = self._stream.done
            yield piece

    def preview(self) -> Iterator[Row]:
        if not self.live:
            for piece in self._parse(text_chunks(self._stream.chunks(counted=False))):
                yield from piece.rows

    def _parse(self, chunks: Iterator[bytes]) -> Iterator[Piece]:
        rows, position = [], 0
        for value in self._values(chunks):
            if value is not ...:
                position += 1
                rows.append((position, value))
            if value is ... or len(rows) == PIECE_ROWS:
                yield Piece(rows)
                rows = []
        yield Piece(rows)

    def _values(self, chunks: Iterator[bytes]) -> Iterator[Any]:
        """The records, with an ellipsis before each wait for more text."""
        most = self._wanted.unpacked // 4  # Parsed, JSON takes several times its size.
        text, first_line, in_array, tried = "", 1, False, 0
        for more in chain(_decoded(chunks), [None]):
            text, at, decoder = text + (more or ""), 0, json_decoder(self._wanted)
            # A value that is cut off is parsed again from its start, so wait for as much again.
            worth_trying = more is None or len(text) > min((1 if self.live else 2) * tried, most)
            while worth_trying:
                gap = (_BETWEEN_ITEMS if in_array else _SPACE).match(text, at)
                if (at := gap.end() if gap else at) == len(text):
                    break
                if text[at] == ("]" if in_array else "["):
                    in_array, at = not in_array, at + 1
                    continue
                try:
                    value, end = decoder.raw_decode(text, at)
                except json.JSONDecodeError as error:
                    near = len(text) - error.pos <= (0 if more is None else _LONGEST_WORD)
                    if near or error.msg.startswith("Unterminated"):
                        break
                    raise self._broken(first_line + error.lineno - 1, error.msg) from None
                except (ValueError, RecursionError):
                    problem = "a number is too long or the nesting is too deep"
                    raise self._broken(first_line + text.count("\n", 0, at), problem) from None
                if more is not None and text[end - 1].isdigit() and len(text) - end <= len("e+"):
                    break
                yield from self._records(value, end - at, in_array)
                at = end
            text, first_line = text[at:], first_line + text.count("\n", 0, at)
            tried = len(text) if worth_trying else tried
            if tried > most:
                problem = too_long("value", most, "write an array, or one record on each line")
                raise UsageError(f"{self._stream.name}:{first_line}: {problem}")
            yield ...
        if in_array or text.strip():
            raise self._broken(first_line, "it ends too early")

    def _records(self, value: object, size: int, in_array: bool) -> Iterator[Any]:
        longest = self._wanted.longest or size
        inner = None if in_array else unwrapped(value, self._wanted)
        for each in [value] if inner is None else inner:
            if size > longest and (inner is None or len(json.dumps(each)) > longest):
                yield Unreadable(too_long("record", longest), None)
            else:
                yield as_record(each, each)

    def _broken(self, line: int, problem: str) -> UsageError:
        return UsageError(
            f"{self._stream.name}:{line}: this is not valid JSON "
            f"({problem.removesuffix(' at').lower()}); mend it, or write one record on each line, "
            "where a bad one does not stop the rest"
        )


def _decoded(chunks: Iterator[bytes]) -> Iterator[str]:
    """A byte that is not UTF-8 is taken as Windows-1252."""

    def legacy(found: re.Match[str]) -> str:
        return found[0].encode(errors="surrogateescape").decode("cp1252", "replace")

    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    for chunk in chain(chunks, [None]):
        text = decoder.decode(chunk or b"", final=chunk is None)
        yield text if text.isascii() else _STRAY.sub(legacy, text)


def unwrapped(value: object, wanted: Wanted) -> list[Any] | None:
    """The records of `{"Type": [...], ...}` or `{"data": [...]}`; None if this is a record."""
    if not isinstance(value, dict) or any(name in ENVELOPE for name in value):
        return None
    lists = {name: each for name, each in value.items() if isinstance(each, list)}
    if any(name not in wanted.types and plain_name(name) in wanted.names for name in value):
        return None
    if not wanted.types.isdisjoint(lists):
        return [
            {"@type": name} | item if isinstance(item, dict) else item
            for name, items in lists.items()
            for item in items
        ]
    tables = [each for each in lists.values() if all(isinstance(item, dict) for item in each)]
    filled = [each for each in tables if each] or tables[:1]
    return filled[0] if len(filled) == 1 else None

"""Reads JSON that is not one record to a line. An array is read an item at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from fyke.io.jsonl import as_record, json_decoder
from fyke.io.records import ENVELOPE, Piece, Wanted, plain_name
from fyke.io.text import Block, TextReader
from fyke.model.errors import UsageError

_SPACE = re.compile(r"\s*")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_PIECE = 8_192


class JsonDocumentReader(TextReader):
    """A record's position is its number, since a whole array is often one line."""

    def _parse(self, blocks: Iterator[Block], columns_from: int | None) -> Iterator[Piece]:
        rows, position = [], 0
        for value in self._values(blocks):
            if value is not ...:
                position += 1
                rows.append((position, as_record(value, value)))
            if value is ... or len(rows) == _PIECE:
                yield Piece(rows)
                rows = []
        yield Piece(rows)

    def _values(self, blocks: Iterator[Block]) -> Iterator[Any]:
        """The records, with an ellipsis before each wait for more text."""
        decoder = json_decoder(self._wanted)
        text, first_line, in_array, tried = "", 1, False, 0
        for block in chain(blocks, [None]):
            text, at = text + (block.repaired().data.decode() if block else ""), 0
            # A value that is cut off is parsed again from its start, so wait for as much again.
            worth_trying = block is None or len(text) > (1 if self.live else 2) * tried
            while worth_trying:
                gap = (_BETWEEN_ITEMS if in_array else _SPACE).match(text, at)
                if (at := gap.end() if gap else at) == len(text):
                    break
                if text[at] == ("]" if in_array else "["):
                    in_array, at = not in_array, at + 1
                    continue
                try:
                    value, at = decoder.raw_decode(text, at)
                except json.JSONDecodeError as error:
                    if error.pos == len(text):
                        break
                    raise self._broken(first_line + error.lineno - 1, error.msg) from None
                except (ValueError, RecursionError) as error:
                    raise self._broken(first_line + text.count("\n", 0, at), str(error)) from None
                inner = None if in_array else unwrapped(value, self._wanted)
                yield from [value] if inner is None else inner
            text, first_line = text[at:], first_line + text.count("\n", 0, at)
            tried = len(text) if worth_trying else tried
            yield ...
        if in_array or text.strip():
            raise self._broken(first_line, "it ends too early")

    def _broken(self, line: int, problem: str) -> UsageError:
        return UsageError(
            f"{self._stream.name}:{line}: this is not valid JSON "
            f"({problem.removesuffix(' at').lower()}); mend it, or write one record on each line, "
            "where a bad one does not stop the rest"
        )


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

"""Reads text logs. Every type whose `line=` is found in a line gives a record."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from fyke.io.records import Columns, Matched, Piece, Row
from fyke.io.text import Block, TextReader
from fyke.model.functions import regex

_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
_CLOSELY = 16
"""So many blocks have so many records each in the outline. Beyond them, a block has one."""


class LogReader(TextReader):
    textual = by_lines = True

    def outline(self) -> Iterator[Row]:
        last: list[tuple[int, str]] = []
        for count, block in enumerate(map(_cleaned, self._again())):
            lines = [line.rstrip(" \t\r") for line in block.lines()]
            step = len(lines) // (_CLOSELY if count < _CLOSELY else 1) + 1
            for at in range(0, len(lines), step):
                if rows := self._first_found(block.first + at, lines[at : at + step]):
                    last = list(enumerate(lines[at : at + step], block.first + at))
                    yield from rows
        yield from next(filter(None, (self._found(*line) for line in reversed(last))), ())

    def _first_found(self, position: int, lines: list[str]) -> list[Row]:
        """One search of all the lines tells where to start trying them one by one."""
        text = "\n".join(lines).encode()
        hits = (regex(f"(?m){pattern}").search(text) for pattern in self._wanted.lines.values())
        start = min((text.count(b"\n", 0, hit.start()) for hit in hits if hit), default=len(lines))
        tried = (self._found(*line) for line in enumerate(lines[start:], position + start))
        return next(filter(None, tried), [])

    def _parse(self, blocks: Iterator[Block], columns_from: int | None) -> Iterator[Piece]:
        for block in map(_cleaned, blocks):
            if columns_from is not None and len(block.data) >= columns_from:
                yield self._in_columns(block)
                continue
            lines = [
                each for each in enumerate(block.lines(), block.first) if each[1].strip(" \t\r")
            ]
            found = [self._found(*line) for line in lines]
            yield Piece([row for rows in found for row in rows], skipped_lines=found.count([]))

    def _found(self, position: int, line: str) -> list[Row]:
        records = (self._record(name, line.rstrip(" \t\r")) for name in self._wanted.lines)
        return [(position, record) for record in records if record is not None]

    def _record(self, name: str, line: str) -> Matched | None:
        # Searching bytes spares RE2's wrapper from mapping every offset back to characters.
        pattern = regex(self._wanted.lines[name])
        if (found := pattern.search(line.encode())) is None:
            return None
        groups = found.groups()
        record = Matched({"@type": name})
        for group, number in pattern.groupindex.items():
            record[group] = groups[number - 1].decode() if groups[number - 1] else None
        record.line = line
        return record

    def _in_columns(self, block: Block) -> Piece:
        import numpy as np
        import pyarrow.compute as pc

        from fyke.columns.buffers import mask_of
        from fyke.columns.texts import lines_of

        def records(name: str, lines: Any, chosen: Any) -> list[Any]:
            return [self._record(name, line) for line in lines.take(chosen).to_pylist()]

        lines = pc.ascii_rtrim(lines_of(block.data), " \t\r\n")
        filled = pc.binary_length(lines).to_numpy() > 0
        unmatched, columns = filled.copy(), []
        for name, pattern in self._wanted.lines.items():
            index = np.flatnonzero(mask_of(pc.match_substring_regex(lines, pattern)) & filled)
            unmatched[index] = False
            found = lines.take(index)
            groups = pc.extract_regex(found, _all_named(pattern))
            arrays = {
                group: pc.if_else(pc.equal(groups.field(group), ""), None, groups.field(group))
                for group in regex(pattern).groupindex
            }
            position = index + block.first
            columns.append(Columns(arrays, position, partial(records, name, found), type=name))
        return Piece(columns=columns, skipped_lines=int(unmatched.sum()))


def _cleaned(block: Block) -> Block:
    data = block.repaired().data
    return Block(block.first, _COLOUR.sub(b"", data) if b"\x1b" in data else data)


def _all_named(pattern: str) -> str:
    """Arrow takes only named groups, so the others stop capturing."""
    token = r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|(\((?!\?))"
    return re.sub(token, lambda found: "(?:" if found[1] else found[0], pattern, flags=re.DOTALL)

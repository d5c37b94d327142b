"""Reads CSV and its kin. A quote that is never closed costs its own line, and no other."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from fyke.io.dialect import Dialect, OpenQuote, split
from fyke.io.records import Piece, Row, Unreadable, Wanted, too_long
from fyke.io.streams import Stream
from fyke.io.text import Block, TextReader

_LONGEST_CELL = 1_000
"""In lines."""
COMPILED_FROM = 1 << 26
"""The bytes of a file from which on a kernel splits it. A smaller one need not load Numba."""


class DelimitedReader(TextReader):
    textual = by_lines = can_read_ahead = True

    def __init__(
        self, stream: Stream, blocks: Iterator[Block], wanted: Wanted, dialect: Dialect
    ) -> None:
        super().__init__(stream, blocks, wanted)
        self._dialect = dialect
        self.header, self.time_column = dialect.header, dialect.time_column
        self.delimiter = dialect.delimiter

    def _parse(self, blocks: Iterator[Block], columns_from: int | None) -> Iterator[Piece]:
        yield Piece(skipped_lines=self._dialect.titles)
        unfinished = Block(0, b"")
        for block in chain(blocks, [None]):
            if block is not None and not block.data:
                yield Piece()
                continue
            whole = self._below_header(block).repaired() if block else unfinished
            if block and unfinished.data:
                whole = Block(unfinished.first, unfinished.data + whole.data)
            final = block is None or block.oversized
            walk = Walk(self._dialect, whole.first, final, self._wanted.longest)
            if columns_from is not None and len(whole.data) >= columns_from:
                from fyke.io.delimited_columns import parse

                yield parse(whole, self._dialect, walk, (self.total or 0) >= COMPILED_FROM)
            else:
                lines = whole.lines()
                yield Piece(walk.rows(range(len(lines)), lines.__getitem__, len(lines)))
            unfinished = walk.unfinished

    def _below_header(self, block: Block) -> Block:
        above = self._dialect.header_line + 1 - block.first
        if above <= 0:
            return block
        parts = block.data.split(b"\n", above)
        return Block(block.first + len(parts) - 1, parts[-1])


class Walk:
    """Reads records from the lines of one block, where a record may take several."""

    def __init__(self, dialect: Dialect, first: int, final: bool, longest: int | None) -> None:
        self._longest = longest
        self._dialect = dialect
        self._first = first
        self._final = final
        self.spans: list[tuple[int, int]] = []
        """The lines of each record that took more than one, or that the block's end cut off."""
        self.unfinished = Block(0, b"")

    def rows(self, starts: Iterable[int], line: Callable[[int], str], count: int) -> list[Row]:
        rows: list[Row] = []
        stop = 0
        for start in starts:
            if start < stop:
                continue
            try:
                record = self._dialect.record(line(start))
            except OpenQuote:
                record, stop = self._continued(start, line, count)
                self.spans.append((start, stop))
            if record is not None:
                rows.append((self._first + start, record))
        return rows

    def _continued(
        self, start: int, line: Callable[[int], str], count: int
    ) -> tuple[dict[str, str | None] | Unreadable | None, int]:
        text = line(start)
        problem = 'a quote is not closed; close it, and write a quote inside a cell as ""'
        for index in range(start + 1, min(count, start + _LONGEST_CELL)):
            text += "\n" + (more := line(index))
            if self._longest is not None and len(text) > self._longest:
                problem = too_long("row", self._longest, "close its quote")
                break
            bare = more.replace('""', "")
            if '"' not in bare:
                continue
            # The quote that opens a later row's cell is followed by text; a closing one is not.
            after = bare.partition('"')[2].lstrip(" ")
            if after not in ("", "\r") and not after.startswith(self._dialect.delimiter):
                break
            try:
                cells = split(text, self._dialect.delimiter)
            except OpenQuote:
                continue
            if any(cells[len(self._dialect.header) :]):
                break
            return self._dialect.record(text), index + 1
        else:
            if not self._final and count < start + _LONGEST_CELL:
                self.unfinished = Block(self._first + start, f"{text}\n".encode())
                return None, count
        return Unreadable(problem, line(start).removesuffix("\r")), start + 1

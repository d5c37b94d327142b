"""Text in blocks of whole lines. Where the blocks are cut never changes what a line holds."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from fyke.io.records import Piece, Reader, Row, Unreadable, Wanted, too_long
from fyke.io.streams import CHUNK, Stream, peeked
from fyke.model.encodings import wide_encoding

BUSY_PIPE = 1 << 17
"""A pipe's block goes to Arrow from this size on; below it, Python has the lower latency."""


class Block(NamedTuple):
    first: int
    """The number of the first line."""
    data: bytes
    """Ends with a line feed, or is empty while a pipe is idle."""
    oversized: bool = False
    """Whether this is a blank line in the place of one that was too long."""

    def lines(self) -> list[str]:
        """With any carriage returns. Bytes that are not UTF-8 become lone surrogates."""
        return self.data.decode(errors="surrogateescape").split("\n")[:-1]

    def repaired(self) -> "Block":
        """In UTF-8, taking each line that is not as Windows-1252."""
        if self.data.isascii() or is_utf8(self.data):
            return self
        lines = [
            line if is_utf8(line) else line.decode("cp1252", "replace").encode()
            for line in self.data.split(b"\n")
        ]
        return Block(self.first, b"\n".join(lines))


def line_count(data: bytes) -> int:
    """`replace` finds a byte with `memchr`, where `count` looks at each."""
    return len(data) - len(data.replace(b"\n", b""))


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def blocks_of(chunks: Iterator[bytes], longest: int | None = None) -> Iterator[Block]:
    return in_blocks(text_chunks(chunks), longest)


def text_chunks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """With no wide encoding, and with line feeds."""
    yield from _with_line_feeds(in_utf8(chunks))


def in_blocks(text: Iterator[bytes], longest: int | None) -> Iterator[Block]:
    first = 1
    rest: list[bytes] = []
    for chunk in _bounded(text, longest):
        if chunk is None:
            yield Block(first, b"\n", oversized=True)
            first, rest = first + 1, []
            continue
        end = chunk.rfind(b"\n") + 1
        if not end:
            rest += [chunk] if chunk else []
            yield Block(first, b"")
            continue
        data, rest = b"".join([*rest, memoryview(chunk)[:end]]), [chunk[end:]]
        yield Block(first, data.removeprefix(codecs.BOM_UTF8) if first == 1 else data)
        first += line_count(data)
    if data := b"".join(rest):
        yield Block(first, (data.removeprefix(codecs.BOM_UTF8) if first == 1 else data) + b"\n")


def _bounded(chunks: Iterator[bytes], longest: int | None) -> Iterator[bytes | None]:
    """Gives None as soon as a line is too long, and then nothing more of that line."""
    begun, skipping = 0, False
    for chunk in chunks:
        start = 0
        if skipping:
            start = chunk.find(b"\n") + 1
            skipping, start = not start, start or len(chunk)
        line = start - begun  # Where the last line that was looked at starts.
        while longest is not None and len(chunk) - line > longest:
            if end := chunk.rfind(b"\n", max(line, 0), line + longest + 1) + 1:
                line = end
                continue
            yield chunk[start : max(line, start)]
            yield None
            end = chunk.find(b"\n", line + longest) + 1
            skipping, line, start = not end, end or len(chunk), end or len(chunk)
        begun = len(chunk) - max(line, chunk.rfind(b"\n") + 1 or line)
        yield chunk[start:]


def in_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    head, chunks = peeked(chunks, 4)
    encoding = wide_encoding(head)
    return chunks if encoding is None else _recoded(chunks, encoding)


def _recoded(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    for chunk in chunks:
        yield decoder.decode(chunk).encode()
    yield decoder.decode(b"", final=True).encode()


def _with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """If the first line ends in a bare carriage return, all do."""
    head = b""
    for chunk in chunks:
        head += chunk
        if b"\n" in chunk or b"\r" in head[-len(chunk) - 1 : -1] or len(head) > CHUNK:
            break
    first_line = head.partition(b"\n")[0].removesuffix(b"\r")
    chunks = chain([head], chunks)
    if b"\r" not in first_line or (b"\n" in head and head.count(b"\r") <= head.count(b"\n")):
        return chunks
    return (chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for chunk in chunks)


def _from_line(blocks: Iterator[Block], line: int) -> Iterator[Block]:
    for block in blocks:
        if block.first + line_count(block.data) > line:
            above = max(line - block.first, 0)
            yield block._replace(first=block.first + above, data=block.data.split(b"\n", above)[-1])
            break
        yield Block(block.first, b"")
    yield from blocks


class TextReader(Reader):
    unit = "bytes"
    by_lines = False
    """Whether a position is a line, and reading can start at any line on which a record does."""

    def __init__(self, stream: Stream, blocks: Iterator[Block], wanted: Wanted) -> None:
        self._stream = stream
        self._blocks = blocks
        self._wanted = wanted
        self.live = stream.live
        self.total = stream.size

    def pieces(self, columnar: bool) -> Iterator[Piece]:
        smallest = BUSY_PIPE if self.live else 1
        oversized: list[Row] = []
        blocks = self._noting(oversized)
        for piece in self._parse(blocks, smallest if columnar or self.live else None):
            self.done = self._stream.done
            yield piece
            if oversized:
                yield Piece(oversized.copy())
                oversized.clear()

    def skip_to(self, position: int) -> None:
        if self.by_lines and position > 1:
            self._blocks = _from_line(self._blocks, position)

    def want(self, wanted: Wanted) -> None:
        self._wanted = wanted

    def _noting(self, oversized: list[Row]) -> Iterator[Block]:
        for block in self._blocks:
            if block.oversized:
                problem = too_long("line", self._stream.longest, "write one record on each line")
                oversized.append((block.first, Unreadable(problem, None)))
            yield block

    def preview(self) -> Iterator[Row]:
        for piece in self._parse(self._again(), None):
            yield from piece.rows

    def _again(self) -> Iterator[Block]:
        """Small blocks, since most looks ahead stop early."""
        if self.live:
            return iter(())
        size = 1 << 16
        chunks = self._stream.chunks(counted=False)
        small = (c[at : at + size] for c in chunks for at in range(0, len(c), size))
        return blocks_of(small, self._stream.longest)

    def _parse(self, blocks: Iterator[Block], columns_from: int | None) -> Iterator[Piece]:
        """A piece for each block; in columns if the block has at least `columns_from` bytes."""
        raise NotImplementedError

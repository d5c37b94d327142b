"""Reads the messages of one partition. Each is one record or one reject, at its own position."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fyke.io.jsonl import json_decoder, parse_line
from fyke.io.logs import LogReader
from fyke.io.records import Piece, Reader, Row, Unreadable, Wanted
from fyke.io.streams import Stream
from fyke.io.taps import Drawn, Tap
from fyke.io.text import Block
from fyke.io.transports import Receiver

if TYPE_CHECKING:
    from fyke.io.jsonl_columns import Parser

_MANY = 400
"""From so many messages on, Arrow parses them sooner than Python does."""
_SPACE = b"\xef\xbb\xbf \t\r\n"


class MessageReader(Reader):
    live = True

    def __init__(self, wanted: Wanted) -> None:
        self.textual = bool(wanted.lines)
        self.want(wanted)

    def want(self, wanted: Wanted) -> None:
        self._wanted, self._json = wanted, json_decoder(wanted)
        self._parser: Parser | None = None

    def parse(self, messages: Sequence[bytes], positions: Sequence[int]) -> Piece:
        self.done += len(messages)
        if len(messages) >= _MANY and (piece := self._in_columns(messages, positions)):
            return piece
        return self._in_rows(messages, positions)

    def _in_rows(self, messages: Sequence[bytes], positions: Sequence[int]) -> Piece:
        found = [self._records(message) for message in messages]
        rows: list[Row] = [
            (at, each) for at, own in zip(positions, found, strict=True) for each in own
        ]
        return Piece(rows, skipped_lines=found.count([]))

    def _in_columns(self, messages: Sequence[bytes], positions: Sequence[int]) -> Piece | None:
        import numpy as np

        from fyke.io.jsonl_columns import Parser

        data, longest = b"\n".join([*messages, b""]), self._wanted.longest
        if longest is not None and len(data) > longest and max(map(len, messages)) > longest:
            return None
        if data.count(b"\n") > len(messages):
            # To JSON, a tab is what a line break is: space between values, and a fault in a text.
            codes = np.frombuffer(data.replace(b"\n", b"\t").replace(b"\r", b"\t"), np.uint8).copy()
            codes[np.cumsum(np.fromiter(map(len, messages), np.int64) + 1) - 1] = ord("\n")
            block = Block(0, codes.tobytes())
        else:
            block = Block(0, data)
        if self._wanted.lines and not any(each in data for each in (b"\n{", b"\n<")):
            is_plain = block.data is data and data[:1] not in b"{<"
            piece = self._lines(block, columnar=True) if is_plain else None
            others = np.arange(0)
        else:
            self._parser = self._parser or Parser(self._json)
            piece = self._parser.parse(block)
            left = np.ones(len(messages), np.bool_)
            for each in piece.columns if piece else ():
                left[each.position] = False
            others = np.flatnonzero(left)
        if piece is None:
            return None
        first, count = positions[0], len(positions)
        gapless = positions[-1] - first == count - 1
        at = np.arange(first, first + count) if gapless else np.array(positions, np.int64)
        rest = self._in_rows([messages[n] for n in others.tolist()], at[others].tolist())
        columns = [replace(each, position=at[each.position]) for each in piece.columns]
        return Piece(rest.rows, columns, piece.skipped_lines + rest.skipped_lines)

    def _records(self, message: bytes) -> list[Any]:
        """One, unless it is a line of text: that has one for each type whose `line=` it fits."""
        longest, start = self._wanted.longest, message.lstrip(_SPACE)[:1]
        if longest is not None and len(message) > longest:
            problem = f"the message is longer than {longest:,} bytes; raise --max-record-size"
            return [Unreadable(f"{problem} (max_record_size=)", None)]
        if self._wanted.lines and start != b"{":
            line = Block(0, message.rstrip().replace(b"\n", b" ") + b"\n")
            if (rows := self._lines(line, columnar=False).rows) or start != b"<":
                return [record for _, record in rows]
        if start == b"<":
            from fyke.io.xml import parse_message

            return [parse_message(message, self._wanted)]
        record = parse_line(message.decode(errors="surrogateescape"), self._json)
        if isinstance(record, Unreadable):
            problem = record.message.replace("the line", "the message", 1)
            return [record._replace(message=problem.replace("on each line", "in each message"))]
        empty = Unreadable("the message is empty; send one JSON object in each message", "")
        return [empty if record is None else record]

    def _lines(self, block: Block, columnar: bool) -> Piece:
        reader = LogReader(Stream("", live=True), iter([block]), self._wanted)
        reader.live = False
        return next(reader.pieces(columnar))


class PartitionTap(Tap):
    reader: MessageReader

    def __init__(self, receiver: Receiver, partition: str, wanted: Wanted) -> None:
        super().__init__(wanted)
        self._receiver, self._partition = receiver, partition
        self.reader = MessageReader(wanted)

    def draw(self, limit: int, timeout: float) -> Drawn:
        got = self._receiver.receive(self._partition, limit, timeout)
        if not got.messages:
            return Drawn(None, got.idle, got.ended, got.passed)
        records = self.reader.parse(got.messages, got.positions)
        return Drawn(records, got.idle, got.ended, int(got.positions[-1]))

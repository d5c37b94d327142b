"""Reads a posted body as a file is read. Its bytes decide the format before its Content-Type does,
since `curl -d` calls everything a form.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np

from fyke.io.formats import open_stream
from fyke.io.json_document import JsonDocumentReader
from fyke.io.jsonl import JsonLinesReader, json_decoder
from fyke.io.jsonl_columns import Parser
from fyke.io.prolog import StreamReader
from fyke.io.records import Piece, Reader, Wanted
from fyke.io.streams import CHUNK, Stream
from fyke.io.text import Block, blocks_of, text_chunks
from fyke.model.errors import UsageError
from fyke.model.types import FactType
from fyke.model.views import PACKET
from fyke.server import arrow_bodies, cloudevents
from fyke.server.desk import MANY
from fyke.server.problems import Refusal

MOST_RECORDS = 1_000_000
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(.?)")
_WHOLE_LINE = re.compile(rb"^\{.*\}[ \t\r]*$", re.MULTILINE)
_LINES = ("ndjson", "jsonl", "json-lines", "jsonlines")
_FILES = {b"PAR1": "Parquet", b"PK\x03\x04": "a zip file", b"\xd0\xcf\x11\xe0": "a workbook"}
_parsers: dict[bool, Parser] = {}
"""They remember the shapes of the last post, which saves most of the work on a small one."""


class _Bytes(Stream):
    def __init__(self, data: bytes, ending: str) -> None:
        super().__init__(f"body{ending}", live=True)
        self.name, self.size, self._data = "the body", len(data), data

    def chunks(self, counted: bool = True) -> Iterator[bytes]:
        return (self._data[at : at + CHUNK] for at in range(0, len(self._data), CHUNK))


@dataclass(frozen=True, slots=True)
class Body:
    data: bytes
    media: str
    most: int
    """The bytes that it may unpack to."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """Those of a CloudEvent in binary mode."""

    def parse(
        self, wanted: Wanted, types: Mapping[str, FactType]
    ) -> tuple[Reader, Sequence[Piece]]:
        if self.attributes:
            event = {**self.attributes, "data": self.data}
            return Reader(), [Piece([(1, cloudevents.record_of(event, wanted, types))])]
        is_cloud = "cloudevents" in self.media
        may_be_cloud = is_cloud or b'"specversion"' in self.data
        reader, found = self._read(wanted, columnar=not may_be_cloud)
        pieces = _bounded(found)
        if may_be_cloud:
            pieces = [cloudevents.unwrapped(each, wanted, types, is_cloud) for each in pieces]
        return reader, pieces

    def _read(self, wanted: Wanted, columnar: bool) -> tuple[Reader, Iterable[Piece]]:
        data, start = self.data, _START.match(self.data)
        first = start[1] if start else b""
        reader: Reader
        if data.startswith(arrow_bodies.MAGIC):
            reader = arrow_bodies.reader_of(data, self.most)
            return reader, reader.pieces(True)
        for magic, kind in _FILES.items():
            if data.startswith(magic):
                raise Refusal(415, f"the body is {kind}; send JSON, XML, CSV or Arrow")
        if self.media == "text/turtle":
            packet = {"@type": PACKET.name, "turtle": data.decode(errors="replace")}
            return Reader(), [Piece([(1, packet)])]
        is_log = bool(wanted.lines) and "json" not in self.media and "xml" not in self.media
        if first == b"<" and not is_log:
            return _xml(data, wanted)
        if self._is_lines(first):
            return _lines(data, wanted, columnar)
        if first == b"{" or (first == b"[" and not is_log) or "json" in self.media:
            stream = _Bytes(data, ".json")
            reader = JsonDocumentReader(stream, text_chunks(stream.chunks()), wanted)
        else:
            stream = _Bytes(data, ".csv" * ("csv" in self.media))
            reader = open_stream(stream, wanted, MOST_RECORDS)
            if isinstance(reader, StreamReader):  # Its ids are this name and a line.
                stream.name = blake2b(data, digest_size=8).hexdigest()
        return reader, reader.pieces(False)

    def _is_lines(self, first: bytes) -> bool:
        if self.media.endswith(_LINES):
            return first != b"["
        top, _, rest = self.data[: 1 << 20].strip().partition(b"\n")
        if first == b"[" or not rest or top.rstrip().endswith((b"{", b"[")):
            return False
        return bool(_WHOLE_LINE.search(top) or _WHOLE_LINE.search(rest, 0, 1 << 16))


def _lines(data: bytes, wanted: Wanted, columnar: bool) -> tuple[Reader, Iterable[Piece]]:
    stream = _Bytes(data, ".jsonl")
    _check_count(count := int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))))
    stream.longest = wanted.longest
    reader = JsonLinesReader(stream, blocks_of(stream.chunks(), wanted.longest), wanted)
    if columnar and count >= MANY and data[:1] == b"{" and len(data) <= (wanted.longest or 0):
        if wanted.exact not in _parsers:
            _parsers[wanted.exact] = Parser(json_decoder(wanted))
        block = Block(1, data if data.endswith(b"\n") else data + b"\n")
        if piece := _parsers[wanted.exact].parse(block):
            return reader, [piece]
    return reader, reader.pieces(columnar and count >= MANY)


def _xml(data: bytes, wanted: Wanted) -> tuple[Reader, Iterable[Piece]]:
    """A document of records, or else one that is a record."""
    from fyke.io.xml import XmlReader, parse_message

    stream = _Bytes(data, ".xml")
    try:
        reader = XmlReader(stream, stream.chunks(), wanted)
    except UsageError:
        if not isinstance(record := parse_message(data, wanted), dict):
            raise
        return Reader(), [Piece([(1, record)])]
    pieces = _bounded(reader.pieces(False))
    if not any(each.count for each in pieces) and (record := parse_message(data, wanted)):
        return Reader(), [Piece([(1, record)])]
    return reader, pieces


def _bounded(pieces: Iterable[Piece]) -> list[Piece]:
    kept, count = [], 0
    for piece in pieces:
        _check_count(count := count + piece.count)
        kept.append(piece)
    return kept


def _check_count(count: int) -> None:
    if count > MOST_RECORDS:
        raise Refusal(413, f"the body has more than {MOST_RECORDS:,} records; send fewer at a time")

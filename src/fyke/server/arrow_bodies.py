"""Reads Arrow from a body, once its headers show that it would not unpack to too much.

PyArrow unpacks a batch before it tells its size, so the few numbers needed are read from the
flatbuffers of Arrow's `Message.fbs` here.
"""

import struct
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from fyke.io.records import Reader
from fyke.io.tables import TableReader
from fyke.model.errors import UsageError
from fyke.server.problems import too_large

_FILE, _STREAM = b"ARROW1\0\0", b"\xff\xff\xff\xff"
MAGIC = (_FILE, _STREAM)
_PIECE = 65_536


def reader_of(data: bytes, most: int) -> Reader:
    try:
        stream = _as_stream(data)
        if sum(map(_unpacked_size, pa.ipc.MessageReader.open_stream(stream))) > most:
            raise too_large("the Arrow data unpacks to", most)
        table = pa.ipc.open_stream(stream).read_all()
    except (pa.ArrowException, OSError, EOFError, struct.error) as error:
        raise UsageError(f"the body is not whole Arrow data: {error}") from None
    reader = TableReader("the body", table.schema, table.to_batches, _PIECE)
    reader.total = len(table)
    return reader


def _as_stream(data: bytes) -> bytes:
    """A file holds a stream, though Polars writes the schema there without its length."""
    if not data.startswith(_FILE):
        return data
    if data.startswith(_STREAM, len(_FILE)):
        return data[len(_FILE) :]
    schema: bytes = pa.ipc.open_file(data).schema.serialize().to_pybytes()
    first = next((at for at in _markers(data) if _is_batch(data, at)), len(data))
    return schema + data[first:]


def _markers(data: bytes) -> Iterator[int]:
    at = 0
    while (at := data.find(_STREAM, at + 1, 1 << 20)) > 0:
        yield at


def _is_batch(data: bytes, at: int) -> bool:
    try:
        return bool(pa.ipc.read_message(pa.py_buffer(data)[at:]).type != "schema")
    except (pa.ArrowException, OSError, EOFError):
        return False


def _unpacked_size(message: Any) -> int:
    """A value counts as a byte at least, for a column of nulls takes none."""
    if message.type not in ("record batch", "dictionary"):
        return 0
    meta = message.metadata.to_pybytes()
    batch = _field(meta, struct.unpack_from("<I", meta)[0], 2)
    batch = _field(meta, batch, 1) if message.type == "dictionary" else batch
    values = sum(abs(length) for length, _ in _pairs(meta, _field(meta, batch, 1)))
    buffers = [(at, size) for at, size in _pairs(meta, _field(meta, batch, 2)) if size > 0]
    if not _field(meta, batch, 3):
        return max(values, sum(size for _, size in buffers))
    packed = (max(struct.unpack_from("<q", message.body, at)[0], size) for at, size in buffers)
    return max(values, sum(packed))


def _field(meta: bytes, table: int, number: int) -> int:
    """Where the table or vector in this field is; 0 if there is none."""
    layout = table - struct.unpack_from("<i", meta, table)[0]
    if 4 + 2 * number >= struct.unpack_from("<H", meta, layout)[0]:
        return 0
    offset = struct.unpack_from("<H", meta, layout + 4 + 2 * number)[0]
    return int(offset and table + offset + struct.unpack_from("<I", meta, table + offset)[0])


def _pairs(meta: bytes, vector: int) -> Iterator[tuple[int, ...]]:
    count = vector and struct.unpack_from("<I", meta, vector)[0]
    return struct.iter_unpack("<qq", meta[vector + 4 : vector + 4 + 16 * count])

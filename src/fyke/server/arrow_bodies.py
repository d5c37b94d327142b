"""Reads Arrow from a body, once its headers show that it would not unpack to too much.

PyArrow unpacks a batch before it tells its size, so the few numbers needed are read from the
flatbuffers of Arrow's `Message.fbs` and `File.fbs` here.
"""

import struct
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.io.records import Reader
from fyke.io.tables import TableReader
from fyke.model.errors import UsageError
from fyke.server.problems import too_large

_FILE, _STREAM = b"ARROW1\0\0", b"\xff\xff\xff\xff"
MAGIC = (_FILE, _STREAM)
_PIECE = 65_536
_REPEATS = 8
"""Times the limit on a body. Data frames repeat short texts as a matter of course."""


def reader_of(data: bytes, most: int) -> Reader:
    try:
        if any(size > most for size in accumulate(map(_unpacked_size, _messages(data)))):
            raise too_large("the Arrow data unpacks to", most)
        table = (pa.ipc.open_file if data.startswith(_FILE) else pa.ipc.open_stream)(
            data
        ).read_all()
        table.validate(full=True)  # Kernels trust offsets and indices.
        arrays = (each for column in table.columns for each in column.chunks)
        if sum(map(_repeated_size, arrays)) > _REPEATS * most:
            raise too_large("the values that the Arrow data repeats come to", _REPEATS * most)
    except (pa.ArrowException, OSError, EOFError, ValueError, struct.error) as error:
        raise UsageError(f"the body is not whole Arrow data: {error}") from None
    reader = TableReader("the body", table.schema, table.to_batches, _PIECE)
    reader.total = len(table)
    return reader


def _repeated_size(array: Any) -> int:
    """No less than the bytes of the values that are stored once for many rows, once spelled out."""
    kind, types = array.type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return _repeated_size(array.storage)
    if types.is_string_view(kind) or types.is_binary_view(kind):
        views = np.frombuffer(
            array.buffers()[1] or b"", np.int32, 4 * len(array), 16 * array.offset
        )
        return int(views[::4].clip(0).sum(dtype=np.int64))
    if types.is_dictionary(kind):
        values = array.dictionary
        if (once := _repeated_size(values)) > values.nbytes + (1 << 20):
            return once * len(array)
        if types.is_string_view(values.type):
            values = values.cast(pa.large_string())
        if values.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
            return int(pc.sum(pc.binary_length(values).take(array.indices)).as_py() or 0)
        return 0 if types.is_primitive(values.type) else int(len(array) * (values.nbytes + once))
    if types.is_struct(kind):
        return sum(_repeated_size(array.field(at)) for at in range(kind.num_fields))
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType | pa.MapType):
        return _repeated_size(array.values)
    if kind.num_fields:
        raise UsageError(f"the body has a column of {kind}; send plain values, lists and structs")
    return 0


def _messages(data: bytes) -> Iterator[Any]:
    """Those that a reader takes: of a file, the dictionaries and batches that its footer lists."""
    if not data.startswith(_FILE):
        yield from pa.ipc.MessageReader.open_stream(data)
        return
    end = len(data) - len(b"ARROW1") - 4
    footer, whole = data[end - struct.unpack_from("<I", data, end)[0] : end], pa.py_buffer(data)
    root = struct.unpack_from("<I", footer)[0]
    for number in (2, 3):
        for offset, *_ in _structs(footer, _field(footer, root, number), "<qqq"):
            yield pa.ipc.read_message(whole[offset:])


def _unpacked_size(message: Any) -> int:
    """A value counts as a byte at least, for a column of nulls takes none."""
    if message.type not in ("record batch", "dictionary"):
        return 0
    meta = message.metadata.to_pybytes()
    batch = _field(meta, struct.unpack_from("<I", meta)[0], 2)
    batch = _field(meta, batch, 1) if message.type == "dictionary" else batch
    values = len(meta) + sum(abs(length) for length, _ in _structs(meta, _field(meta, batch, 1)))
    buffers = [(at, size) for at, size in _structs(meta, _field(meta, batch, 2)) if size > 0]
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


def _structs(meta: bytes, vector: int, layout: str = "<qq") -> Iterator[tuple[int, ...]]:
    size = vector and struct.unpack_from("<I", meta, vector)[0] * struct.calcsize(layout)
    return struct.iter_unpack(layout, meta[vector + 4 : vector + 4 + size])

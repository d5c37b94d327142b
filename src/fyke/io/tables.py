"""Reads Arrow data, a batch at a time, and without copying a batch of a good size."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints
from fyke.io.objects import ObjectReader
from fyke.io.records import Columns, Piece, Reader, Row
from fyke.io.sources import is_resident
from fyke.model.errors import UsageError

_USUAL_ROWS, _MOST_BYTES = 65_536, 1 << 26
"""A piece of a table in memory has more than so many rows only within about so many bytes."""


class TableReader(Reader):
    columnar = True

    def __init__(self, name: str, schema: Any, batches: Callable[[], Any], size: int) -> None:
        self._name = name
        self._batches = batches
        self._size = size
        self.header = schema.names
        for column, count in Counter(schema.names).items():
            if count > 1:
                raise UsageError(f"{name} has {count} columns named {column!r}; rename all but one")

    def pieces(self, columnar: bool) -> Iterator[Piece]:
        for batch in self._sized():
            position = np.arange(self.done + 1, self.done + 1 + len(batch))
            self.done += len(batch)
            arrays = dict(zip(batch.schema.names, batch.columns, strict=True))
            try:
                _validate(batch)
            except pa.ArrowInvalid:  # Such as text that is not UTF-8; the rows will tell where.
                records = _records(arrays, np.arange(len(batch)))
                yield Piece(rows=list(zip(position.tolist(), records, strict=True)))
            else:
                yield Piece(columns=[Columns(arrays, position, partial(_records, arrays))])

    def preview(self) -> Iterator[Row]:
        if self.total is not None:
            position = 1
            for batch in self._sized():
                arrays = dict(zip(batch.schema.names, batch.columns, strict=True))
                for at in range(0, len(batch), 1_024):
                    rows = np.arange(at, min(at + 1_024, len(batch)))
                    yield from enumerate(_records(arrays, rows), position + at)
                position += len(batch)

    def _sized(self) -> Iterator[Any]:
        """Large batches are sliced, and small ones are put together."""
        small: list[Any] = []
        count = 0
        try:
            for batch in self._batches():
                for at in range(0, len(batch), self._size):
                    small.append(batch.slice(at, self._size))
                    count += len(small[-1])
                    if count >= self._size // 4:
                        yield from _joined(small)
                        small, count = [], 0
            if small:
                yield from _joined(small)
        except (pa.ArrowException, OSError) as error:
            raise UsageError(f"cannot read {self._name}: {error}") from None


def _validate(batch: Any) -> None:
    """Arrow decodes each string by itself, where one look at all the bytes mostly settles it."""
    batch.validate()
    for column in batch.columns:
        if not _is_ascii(column):
            column.validate(full=True)


def _is_ascii(texts: Array) -> bool:
    width = {pa.string().id: 4, pa.large_string().id: 8}.get(texts.type.id)
    if not width or not len(texts):
        return False
    validity, bounds, data = texts.buffers()
    if validity is not None or data is None:
        return False
    offsets = np.frombuffer(bounds, f"i{width}", len(texts) + 1, width * texts.offset)
    if offsets[0] < 0 or offsets[-1] > data.size or (offsets[1:] < offsets[:-1]).any():
        return False
    return bool(np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]].max(initial=0) < 128)


def _joined(batches: list[Any]) -> list[Any]:
    """As one, unless they have more text or more categories than their types can count."""
    try:
        return [pa.concat_batches(batches)] if len(batches) > 1 else batches
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return batches


def _piece_size(table: Any, size: int) -> int:
    """Decoding and sorting copy a piece, so long rows must not come in long pieces."""
    if min(size, len(table)) <= _USUAL_ROWS:
        return size
    try:
        held = table.nbytes
    except pa.ArrowException:  # Some versions cannot measure string views.
        held = table.get_total_buffer_size()
    return min(size, max(_USUAL_ROWS, _MOST_BYTES * len(table) // max(int(held), 1)))


def read_object(name: str, data: Any, size: int) -> Reader:
    """Reads anything with the Arrow stream interface."""
    try:
        if not is_resident(data):
            native = isinstance(data, pa.RecordBatchReader)
            stream = data if native else pa.RecordBatchReader.from_stream(data)
            return TableReader(name, stream.schema, lambda: stream, size)
        table = data if isinstance(data, pa.Table) else pa.table(data)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        if hasattr(data, "iloc") and hasattr(data, "columns") and data.columns.is_unique:
            # A column of pandas can mix types, and only the odd values are at fault.
            return ObjectReader(data.reset_index(drop=not any(data.index.names)).to_dict("records"))
        raise UsageError(
            f"{name} cannot be read as an Arrow table ({error}); give each column one type, or "
            "pass a list of rows, whose values are checked one by one"
        ) from None
    reader = TableReader(name, table.schema, table.to_batches, _piece_size(table, size))
    reader.total, reader.resident = len(table), table
    return reader


def read_file(name: str, file: str | bytes, kind: str, size: int) -> TableReader:
    """Reads a path or its content, as `parquet`, an Arrow `file` or an Arrow `stream`."""

    def opened() -> Any:
        return pa.OSFile(file) if isinstance(file, str) else pa.BufferReader(file)

    def file_batches() -> Iterator[Any]:
        stored = pa.ipc.open_file(opened())
        return map(stored.get_batch, range(stored.num_record_batches))

    def parquet_batches() -> Iterator[Any]:
        stored = parquet.ParquetFile(opened(), buffer_size=1 << 20, pre_buffer=False)
        yield from stored.iter_batches(size, use_threads=False)

    try:
        if kind == "stream":
            stream = pa.ipc.open_stream(opened())
            return TableReader(name, stream.schema, lambda: stream, size)
        if kind == "file":
            stored = pa.ipc.open_file(opened())
            reader = TableReader(name, stored.schema, file_batches, size)
            reader.total = stored.count_rows()
        else:
            from pyarrow import parquet

            stored = parquet.ParquetFile(opened())
            reader = TableReader(name, stored.schema_arrow, parquet_batches, size)
            reader.total, reader.can_read_ahead = stored.metadata.num_rows, True
    except (pa.ArrowException, OSError) as error:
        raise UsageError(f"cannot read {name}: {error}; copy or write it again") from None
    return reader


def in_micros(array: Array) -> Array:
    """Timestamps or durations in nanoseconds, rounded down to microseconds."""
    kind = array.type
    if not (pa.types.is_timestamp(kind) or pa.types.is_duration(kind)) or kind.unit != "ns":
        return array
    micros = array.view(pa.int64()).fill_null(0).to_numpy() // 1_000
    nulls = array.is_null().to_numpy(zero_copy_only=False) if array.null_count else None
    unit = pa.timestamp("us", kind.tz) if pa.types.is_timestamp(kind) else pa.duration("us")
    return pa.array(micros, mask=nulls).view(unit)


def _records(arrays: dict[str, Array], rows: Ints) -> list[Any]:
    columns = [_values(array, rows) for array in arrays.values()]
    return [dict(zip(arrays, each, strict=True)) for each in zip(*columns, strict=True)]


def _values(array: Array, rows: Ints) -> list[Any]:
    try:
        return list(in_micros(array.take(rows)).to_pylist(maps_as_pydicts="strict"))
    except (pa.ArrowException, ValueError, OverflowError, KeyError):
        return [_value(in_micros(array.slice(row, 1))) for row in rows.tolist()]


def _value(one: Array) -> Any:
    """A value that Python cannot hold, such as a date in the year 20,000, is given as text."""
    try:
        return one[0].as_py(maps_as_pydicts="strict")
    except UnicodeDecodeError:
        return Unheld("text that is not UTF-8")
    except (ValueError, OverflowError, KeyError):
        return Unheld(one.to_string(skip_new_lines=True)[1:-1])


class Unheld:
    """Fits no field."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text

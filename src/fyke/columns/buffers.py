"""Arrow's buffers as NumPy arrays and back, with no copy where their layouts agree."""

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fyke.model import types as t
from fyke.model.values import DECIMAL_DIGITS, DECIMAL_PLACES

Array: TypeAlias = Any
"""A `pyarrow.Array`, never a chunked one."""
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

_MOST_SHARED = 1 << 19
_SCALARS = {
    t.BOOL: pa.bool_(),
    t.INT: pa.int64(),
    t.FLOAT: pa.float64(),
    t.DECIMAL: pa.decimal128(DECIMAL_DIGITS, DECIMAL_PLACES),
    t.STRING: pa.large_string(),
    t.BYTES: pa.large_binary(),
    t.TIMESTAMP: pa.timestamp("us", "UTC"),
    t.DURATION: pa.duration("us"),
    t.ANY: pa.large_binary(),  # each value as `fyke.model.ids.pack` gives it; null as null
}


def scalar_type(kind: t.Scalar) -> Any:
    return _SCALARS[kind]


def mask_of(array: Array) -> Mask:
    """Null counts as false."""
    if not len(array):
        return np.empty(0, np.bool_)
    validity, data = array.buffers()
    return _bits(data, array) & _bits(validity, array) if array.null_count else _bits(data, array)


def _bits(buffer: Any, array: Array) -> Mask:
    skipped, first = divmod(array.offset, 8)
    packed = np.frombuffer(buffer, np.uint8, offset=skipped)
    return np.unpackbits(packed, count=first + len(array), bitorder="little")[first:].view(np.bool_)


def bitmap(mask: Mask | None) -> Any:
    return None if mask is None else pa.py_buffer(np.packbits(mask, bitorder="little"))


def arrow_of(values: NDArray[Any], valid: Mask | None = None, kind: Any = None) -> Array:
    """With no copy, and without `pyarrow.array`, which imports pandas."""
    data = (
        bitmap(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    )
    kind = kind or pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(
        kind, len(values), [None if valid is None else bitmap(valid), data]
    )


def single(column: Array) -> Array:
    """A chunked array as a plain one, copied only if it has several chunks."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def offsets_of(array: Array) -> Ints:
    """Of a large string, binary or list array."""
    if not len(array):
        return np.zeros(1, np.int64)
    return np.frombuffer(array.buffers()[1], np.int64, len(array) + 1, 8 * array.offset)


def address_of(array: NDArray[Any] | None, dtype: type[np.generic], size: int = 0) -> int:
    """For a kernel that reads at least `size` items from there on. None has the address 0."""
    if array is None:
        return 0
    if array.dtype != dtype or len(array) < size:
        raise ValueError(f"a kernel needs {size} items of {np.dtype(dtype)}")
    address: int = pa.py_buffer(array).address  # It refuses items that are not side by side.
    return address


def even_offsets(count: int, width: int) -> Ints:
    """Those of so many strings of one width. They may be shared, so they cannot be changed."""
    if count > _MOST_SHARED:
        return np.arange(count + 1) * width
    return _multiples(width, max((count - 1).bit_length(), 10))[: count + 1]


@lru_cache(maxsize=16)
def _multiples(width: int, bits: int) -> Ints:
    offsets = np.arange((1 << bits) + 1) * width
    offsets.flags.writeable = False
    return offsets

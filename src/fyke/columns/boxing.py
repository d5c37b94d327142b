"""Between `any` arrays, where each value is packed behind its tag, and arrays of one scalar type.

Nothing here runs per row. `fyke.model.ids.pack` gives the layout.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fyke.columns.buffers import (
    Array,
    arrow_of,
    bitmap,
    even_offsets,
    mask_of,
    offsets_of,
    scalar_type,
)
from fyke.model import types as t
from fyke.model.types import Scalar

TAGS = dict(zip(Scalar, b"bidcsytu", strict=False))
NULL_TAG = ord("n")

_KINDS = {tag: kind for kind, tag in TAGS.items()}
_WIDTHS = {t.BOOL: 1, t.DECIMAL: 16}
_WORD = np.dtype([("tag", np.uint8), ("body", np.int64)])
_HEAD = 5
"""The tag and the length, before a string's bytes."""


def tags_of(array: Array) -> NDArray[np.uint8]:
    """The tag of each value of an `any` array."""
    if array.null_count == len(array):
        return np.full(len(array), NULL_TAG, np.uint8)
    data = np.frombuffer(array.buffers()[2], np.uint8)
    tags = data.take(offsets_of(array)[:-1], mode="clip")
    if array.null_count:
        tags[mask_of(array.is_null())] = NULL_TAG
    return tags


def sole_type(array: Array) -> Scalar | None:
    """The one scalar type of an `any` array's values, if they have one and are not all null."""
    if kind := word_type(array):
        return kind
    tags = tags_of(array)
    tags = tags[tags != NULL_TAG] if array.null_count else tags
    return _KINDS.get(int(tags[0])) if len(tags) and (tags == tags[0]).all() else None


def word_type(array: Array) -> Scalar | None:
    """`sole_type`, if that is one of eight bytes and no value is null. It is quick to tell."""
    return None if (words := _words(array)) is None else _KINDS[int(words["tag"][0])]


def as_sole_type(array: Array) -> tuple[Array, Scalar]:
    """An `any` array unboxed, and its `sole_type`; or with none, as it is."""
    if (words := _words(array)) is not None:
        kind = _KINDS[int(words["tag"][0])]
        return arrow_of(words["body"].copy(), None, scalar_type(kind)), kind
    return (unboxed(array, sole), sole) if (sole := sole_type(array)) else (array, t.ANY)


def _words(array: Array) -> NDArray[Any] | None:
    """The tags and bodies, if all values have one type whose body is a word."""
    if not (size := len(array)) or array.null_count:
        return None
    if (offsets := offsets_of(array))[-1] - offsets[0] != _WORD.itemsize * size:
        return None
    words = np.frombuffer(array.buffers()[2], _WORD, size, offsets[0])
    # Each such tag tells that the next is one word on.
    return words if words["tag"][0] in b"idtu" and (words["tag"] == words["tag"][0]).all() else None


def types_in(array: Array) -> set[Scalar]:
    """The types of an `any` array's values. ANY stands for lists and records."""
    if sole := sole_type(array):
        return {sole}
    tags = np.flatnonzero(np.bincount(tags_of(array))).tolist()
    return {_KINDS.get(tag, t.ANY) for tag in tags if tag != NULL_TAG}


def type_by_type(array: Array, change: Callable[[Array, Scalar], Array], to: Any) -> Array:
    """Changes an `any` array into one of the Arrow type `to`, all values of a type at once.

    They are given unboxed; lists and records stay as they are, under the type ANY.
    """
    if (plain := as_sole_type(array))[1] is not t.ANY:
        return change(*plain)
    tags = tags_of(array)
    parts, order, done = [pa.nulls(1, to)], np.zeros(len(array), np.int64), 1
    for kind in types_in(array):
        rows = np.flatnonzero(np.isin(tags, list(b"lr")) if kind is t.ANY else tags == TAGS[kind])
        some = array.take(arrow_of(rows))
        parts.append(change(some if kind is t.ANY else unboxed(some, kind), kind))
        order[rows], done = np.arange(done, done + len(rows)), done + len(rows)
    return pa.concat_arrays(parts).take(arrow_of(order))


def unboxed(array: Array, kind: Scalar) -> Array:
    """An `any` array whose values are all null or of `kind`, as an array of that type."""
    if array.null_count == len(array):
        return pa.nulls(len(array), scalar_type(kind))
    if kind in (t.STRING, t.BYTES):
        return pc.binary_replace_slice(array, 0, _HEAD, b"").view(scalar_type(kind))
    if (words := _words(array)) is not None:
        return arrow_of(words["body"].copy(), None, scalar_type(kind))
    width, data = _WIDTHS.get(kind, 8), array.buffers()[2]
    # Every stretch of `width` bytes after a byte, so that one gather reads the unaligned bodies.
    bodies = np.ndarray(data.size - width, f"V{width}", data, 1, (1,))
    values = bodies[np.minimum(offsets_of(array)[:-1], len(bodies) - 1)]
    valid = mask_of(array.is_valid()) if array.null_count else None
    return arrow_of(values.view(np.bool_) if kind is t.BOOL else values, valid, scalar_type(kind))


def boxed(array: Array, kind: Scalar) -> Array:
    """An array of a scalar type as an `any` array."""
    if array.null_count == len(array):
        return pa.nulls(len(array), pa.large_binary())
    if kind in (t.STRING, t.BYTES):
        heads = _tagged(array, kind, np.diff(offsets_of(array)).astype("<u4"))
        nothing = pa.scalar(b"", pa.large_binary())
        return pc.binary_join_element_wise(heads, array.view(pa.large_binary()), nothing)
    if kind is t.BOOL:
        return _tagged(array, kind, mask_of(array))
    width = _WIDTHS.get(kind, 8)
    bodies = np.frombuffer(array.buffers()[1], f"V{width}", len(array), width * array.offset)
    if kind is t.FLOAT and (nans := np.isnan(bodies.view(np.float64))).any():
        return _tagged(array, kind, np.where(nans, np.nan, bodies.view(np.float64)))
    return _tagged(array, kind, bodies)


def _tagged(array: Array, kind: Scalar, bodies: NDArray[Any]) -> Array:
    """Each body behind the tag; null where `array` is."""
    packed = np.empty(len(array), [("tag", np.uint8), ("body", bodies.dtype)])
    packed["tag"], packed["body"] = TAGS[kind], bodies
    offsets = even_offsets(len(array), packed.itemsize)
    valid = bitmap(mask_of(array.is_valid())) if array.null_count else None
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(packed.view(np.uint8))]
    return pa.Array.from_buffers(pa.large_binary(), len(array), buffers)

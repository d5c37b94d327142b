"""32-bit hashes of ids, on columns. An id made of a position is hashed without being spelled."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fyke.columns.arrays import Array, Ints
from fyke.columns.batches import Ids
from fyke.columns.buffers import mask_of, offsets_of
from fyke.columns.texts import bytes_of

Prints: TypeAlias = NDArray[np.uint64]
"""Each hash is in the upper half, and the lower half is zero."""

LOWER = np.uint64(2**32 - 1)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


def of_ids(ids: Ids) -> Prints:
    if ids.given is not None and not ids.given.null_count:
        return of_texts(ids.given)
    labels = of_texts(pa.array(ids.labels, pa.large_string()))
    made = _of_positions(labels[:1] if ids.source is None else labels[ids.source], ids.position)
    if ids.given is None:
        return made
    return np.where(mask_of(ids.given.is_valid()), of_texts(ids.given), made)


def of_texts(texts: Array) -> Prints:
    """Takes eight bytes of every text at a time."""
    data = np.concatenate([np.frombuffer(bytes_of(texts), np.uint8), np.zeros(8, np.uint8)])
    words: Prints = np.ndarray((len(data) - 7,), "<u8", data, strides=(1,))
    edges = offsets_of(texts)
    at, left = edges[:-1] - edges[0], np.diff(edges)
    hashes = _mixed(words[at] & _FIRST_BYTES[np.minimum(left, 8)])
    rows = np.flatnonzero(left > 8)
    at, left = at[rows], left[rows]
    while len(rows):
        at, left = at + 8, left - 8
        hashes[rows] = _mixed(hashes[rows] ^ (words[at] & _FIRST_BYTES[np.minimum(left, 8)]))
        if not (more := left > 8).all():
            rows, at, left = rows[more], at[more], left[more]
    return (hashes * _ODD) & ~LOWER


def as_positions(texts: Array) -> tuple[Ints, Prints]:
    """The rows that read as `label:position`, and the hash that `of_ids` gives such an id."""
    rows = np.flatnonzero(mask_of(pc.match_substring_regex(texts, r":[0-9]{1,18}$")))
    if not len(rows):
        return rows, np.zeros(0, np.uint64)
    parts = pc.split_pattern(texts.take(rows), ":", max_splits=1, reverse=True)
    label, position = pc.list_element(parts, 0), pc.list_element(parts, 1).cast(pa.int64())
    return rows, _of_positions(of_texts(label), position.to_numpy())


def _of_positions(labels: Prints, position: Ints) -> Prints:
    # Neighbours stay in order, so that the ids of one source need no sorting.
    return labels + (position.astype(np.uint64) << np.uint64(32))


def _mixed(numbers: Prints) -> Prints:
    numbers *= _ODD
    numbers ^= numbers >> np.uint64(32)
    return numbers

"""Arrow arrays of large strings, made and read through their buffers. No text is copied."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.buffers import Array, Mask, bitmap, mask_of, offsets_of


def lines_of(data: bytes) -> Array:
    """Each keeps its line feed."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    offsets = np.concatenate([[0], ends + 1])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(ends), buffers)


def bytes_of(texts: Array) -> Any:
    """The Arrow buffer that holds these texts end to end."""
    offsets = offsets_of(texts)
    return (texts.buffers()[2] or pa.py_buffer(b""))[offsets[0] : offsets[-1]]


def matching(texts: Array, pattern: str) -> Mask:
    """Which texts the pattern matches from start to end."""
    return mask_of(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def without(texts: Array, rows: Mask | None) -> Array:
    """With nulls in these rows, and no copy of the text."""
    if rows is None:
        return texts
    valid = bitmap(mask_of(texts.is_valid()) & ~rows)
    buffers = [valid, pa.py_buffer(offsets_of(texts)), texts.buffers()[2]]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)

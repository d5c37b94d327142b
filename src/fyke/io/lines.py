"""A block's lines as an Arrow array that shares its bytes. Each keeps its line feed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.buffers import Array, Mask, mask_of


def lines_of(data: bytes) -> Array:
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    offsets = np.concatenate([[0], ends + 1])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(ends), buffers)


def bytes_of(texts: Array) -> Array:
    """The buffer that holds these large strings end to end."""
    _, offsets, data = texts.buffers()
    if data is None or not len(texts):
        return pa.py_buffer(b"")
    edges = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    return data.slice(int(edges[0]), int(edges[-1] - edges[0]))


def matching(texts: Array, pattern: str) -> Mask:
    """Which texts the pattern matches from start to end."""
    return mask_of(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def single(column: Array) -> Array:
    """A chunked array as a plain one, copied only if it has several chunks."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()

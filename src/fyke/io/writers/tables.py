"""The net output of one type as an Arrow table, sharing the blocks' columns where it can."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array
from fyke.columns.blocks import Block, Blocks
from fyke.io.writers.block_columns import record_columns
from fyke.io.writers.layout import ENVELOPE, field_types
from fyke.io.writers.netting import Span, netted
from fyke.io.writers.shown import shown_arrays
from fyke.model import types as t
from fyke.model.types import FactType, Type

_TAIL = ("@id", "@rule", "@start", "@end", "@causes")

_Piece = dict[str, tuple[Array, Type]]
"""The rows of one block that have the wanted type."""


def net_table(parts: Sequence[Blocks], name: str, types: Sequence[FactType]) -> Any:
    """The additions that no later change withdraws. `types` are those foreseen for this name."""
    shapes = dict.fromkeys(types)
    pieces: list[_Piece] = []
    spans: list[list[Span]] = []
    for part in parts:
        spans.append([])
        for block in part.blocks:
            if (own := _of_type(block, name)) is not None:
                shapes[FactType(name, block.fields)] = None
                pieces.append(record_columns(own))
                spans[-1].append(Span(own.position, own.withdrawn))

    layout = field_types(shapes) | {each: {ENVELOPE[each]} for each in _TAIL}
    table = pa.table({each: _column(pieces, each, kinds) for each, kinds in layout.items()})
    return netted(table, list(filter(None, spans))) if pieces else table


def _of_type(block: Block, name: str) -> Block | None:
    names = block.origins.type_names
    if name not in names or not len(block):
        return None
    if len(names) == 1:
        return block
    rows = np.flatnonzero(block.type_numbers() == names.index(name))
    return block if len(rows) == len(block) else block.take(rows) if len(rows) else None


def _column(pieces: list[_Piece], name: str, kinds: set[Type]) -> Any:
    given = [piece.get(name) or (pa.nulls(len(piece["@id"][0])), t.ANY) for piece in pieces]
    return pa.chunked_array(shown_arrays(given, kinds))

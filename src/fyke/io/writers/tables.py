"""The net output of one type as an Arrow table, sharing the blocks' columns where it can."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array
from fyke.columns.blocks import Block, Blocks, Origins, joined
from fyke.io.writers.block_columns import record_columns
from fyke.io.writers.layout import ENVELOPE, field_types
from fyke.io.writers.netting import Span, netted
from fyke.io.writers.shown import shown_arrays
from fyke.model import types as t
from fyke.model.types import FactType, Type

_TAIL = ("@id", "@rule", "@start", "@end", "@causes")
_FEW = 512

_Piece = dict[str, tuple[Array, Type]]
"""The rows of one block that have the wanted type."""


def net_table(parts: Sequence[Blocks], name: str, types: Sequence[FactType]) -> Any:
    """The additions that no later change withdraws. `types` are those foreseen for this name."""
    shapes = dict.fromkeys(types)
    pieces: list[_Piece] = []
    spans: list[list[Span]] = []
    wanted = ([e for b in part.blocks if (e := _of_type(b, name)) is not None] for part in parts)
    for blocks in _in_fewer(filter(None, wanted)):
        shapes |= {FactType(name, block.fields): None for block in blocks}
        pieces += map(record_columns, blocks)
        spans.append([Span(block.position, block.withdrawn) for block in blocks])

    layout = field_types(shapes) | {each: {ENVELOPE[each]} for each in _TAIL}
    table = pa.table({each: _column(pieces, each, kinds) for each, kinds in layout.items()})
    return netted(table, spans) if pieces else table


def _in_fewer(parts: Iterable[list[Block]]) -> Iterator[list[Block]]:
    """Joins successive parts that are one small block each, since every chunk has a fixed cost."""

    def kind(part: list[Block]) -> Origins | None:
        return part[0].origins if len(part) == 1 and len(part[0]) < _FEW else None

    for origins, run in groupby(parts, kind):
        if origins is None:
            yield from run
            continue
        while blocks := [block for (block,) in islice(run, _FEW)]:
            whole = joined(blocks)
            yield [whole.at(np.arange(len(whole)))]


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

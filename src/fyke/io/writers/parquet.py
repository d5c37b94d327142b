"""Parquet with one schema for all output types, in row groups of a bounded size."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from fyke.columns.arrays import Array, arrow_type
from fyke.columns.blocks import Block, blocks_of
from fyke.io.writers.block_columns import columns_of, rendered
from fyke.io.writers.column_text import TEXT, plain_column
from fyke.io.writers.layout import ENVELOPE, common_type, field_types
from fyke.model.changes import ChangeColumns, ChangeRow
from fyke.model.types import FLOAT, INT, FactType, Type

_GROUP_BYTES = 32 << 20
_GROUP_PARTS = 1024


class ParquetWriter:
    def __init__(self, file: BinaryIO, types: Sequence[FactType], ordered: bool) -> None:
        self._ordered = ordered
        fields = field_types(types)
        # No float holds every int, so a field that is both keeps its ints in a second column too.
        self._ints = {f"@int:{n}": n for n, kinds in fields.items() if kinds == {INT, FLOAT}}
        common = {name: common_type(kinds) for name, kinds in fields.items()}
        self._schema = pa.schema(
            (name, TEXT if kind is None else arrow_type(kind))
            for name, kind in (ENVELOPE | common | dict.fromkeys(self._ints, INT)).items()
        )
        self._writer = pq.ParquetWriter(file, self._schema)
        self._group: list[Any] = []
        self._bytes = 0

    def write(self, changes: list[ChangeRow] | ChangeColumns) -> None:
        for batch in rendered(blocks_of(changes), self._batch, self._ordered):
            self._group.append(batch)
            self._bytes += batch.nbytes
        if self._bytes >= _GROUP_BYTES or len(self._group) >= _GROUP_PARTS:
            self._write_group()

    def finish(self) -> None:
        with self._writer:
            self._write_group()

    def _write_group(self) -> None:
        group, self._group, self._bytes = self._group, [], 0
        if group:
            self._writer.write_table(pa.Table.from_batches(group))

    def _batch(self, block: Block) -> Any:
        given = columns_of(block)
        ints = {each.name for each in block.fields if each.type is INT}
        given |= {column: given[name] for column, name in self._ints.items() if name in ints}
        columns = [
            _fitted(*given[c.name], c.type) if c.name in given else pa.nulls(len(block), c.type)
            for c in self._schema
        ]
        return pa.record_batch(columns, self._schema)


def _fitted(array: Array, kind: Type, to: Any) -> Array:
    return plain_column(array, kind) if to == TEXT else array.cast(to, safe=False)

"""Results and rejects as Arrow batches in the types that Spark has."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, arrow_type
from fyke.columns.blocks import Block
from fyke.io.writers.block_columns import columns_of
from fyke.io.writers.column_text import json_column
from fyke.io.writers.jsonl import lines_of
from fyke.io.writers.layout import ENVELOPE, common_type
from fyke.io.writers.loose_json import loose_json
from fyke.io.writers.shown import recast
from fyke.model import types as t
from fyke.model.rejects import REJECT, Reject, as_mapping
from fyke.model.types import Type

CHANGES_SCHEMA = (
    "`@type` string, `@op` string, `@id` string, `@rule` string, `@start` timestamp, "
    "`@end` timestamp, `@causes` array<string>, `@record` string"
)
REJECTS_SCHEMA = "reason string, message string, source string, position bigint, record string"
_TAIL = ("@id", "@rule", "@start", "@end", "@causes")

Layout = Mapping[str, Type | None]
"""The type of each column; None for JSON text."""


def spark_arrow_type(kind: Type | None) -> Any:
    if isinstance(kind, t.ListOf):
        return pa.list_(spark_arrow_type(kind.item))
    if isinstance(kind, t.Record):
        return pa.struct([(each.name, spark_arrow_type(each.type)) for each in kind.fields])
    if kind is None or kind is t.STRING:
        return pa.string()
    return pa.binary() if kind is t.BYTES else arrow_type(kind)


def layout_of(fields: Mapping[str, set[Type]]) -> Layout:
    """Of a table of results whose fields have values of these types."""
    own = {name: common_type(kinds or {t.STRING}) for name, kinds in fields.items()}
    return own | {name: ENVELOPE[name] for name in _TAIL}


def table_rows(block: Block, layout: Layout) -> dict[str, Array]:
    columns = columns_of(block)

    def column(name: str, wanted: Type | None) -> Array:
        if name not in columns:
            return pa.nulls(len(block), spark_arrow_type(wanted))
        array, kind = columns[name]
        if wanted is None:
            return json_column(array, kind).cast(pa.string())
        return recast(array, kind, arrow_type(wanted), safe=False).cast(spark_arrow_type(wanted))

    return {name: column(name, wanted) for name, wanted in layout.items()}


def change_rows(block: Block) -> Any:
    """A batch in `CHANGES_SCHEMA`."""
    record = pc.ascii_rtrim(lines_of(block), "\n").cast(pa.string())
    return pa.record_batch(table_rows(block, ENVELOPE) | {"@record": record})


def reject_rows(rejects: Iterable[Reject]) -> Any:
    """A batch in `REJECTS_SCHEMA`."""
    rows = [as_mapping(each) | {"record": loose_json(each.record)} for each in rejects]
    columns = {}
    for name in (each.name for each in REJECT.fields):
        if name == "position":
            columns[name] = pa.array([each[name] for each in rows], pa.int64())
        else:
            texts = [str(each[name]).encode(errors="replace") for each in rows]
            columns[name] = pa.array(texts, pa.string())
    return pa.record_batch(columns)

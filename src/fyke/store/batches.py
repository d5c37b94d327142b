"""Makes a batch of stored rows without looking at each, where that gives what `facts` would."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json

from fyke.columns.arrays import Array, Ints, arrow_type
from fyke.columns.batches import Batch, Ids, Inserts, Retractions
from fyke.columns.buffers import mask_of, single
from fyke.columns.texts import bytes_of
from fyke.io.writers.column_text import TEXT, concat
from fyke.io.writers.row_text import quoted
from fyke.model import types as t
from fyke.model.times import DAWN
from fyke.model.types import FactType
from fyke.store.events import Stored
from fyke.store.facts import SOURCE, Facts

_PARSED = (t.BOOL, t.INT, t.FLOAT, t.STRING, t.TIMESTAMP)


class _Doubt(Exception):
    pass


def batch_of(rows: Sequence[Any], facts: Facts, start: int) -> Batch | None:
    """None if some row needs more care. Events that end before `start` are among those."""
    columns = dict(zip(Stored._fields, zip(*rows, strict=True), strict=True))
    seq, step = (np.array(columns.pop(name), np.int64) for name in ("seq", "step"))
    own = {name: pa.array(values, TEXT) for name, values in columns.items()}
    end = _micros(own["end_time"])
    if own["exact"].null_count < len(rows) or ((end != DAWN) & (end < start)).any():
        return None
    clock, adds = _micros(own["clock"]), mask_of(pc.equal(own["op"], "+"))
    retracts = mask_of(pc.equal(own["op"], "-"))
    inserts, skipped = [], {}
    try:
        for name in pc.unique(own["type"].drop_null()).to_pylist():
            named = mask_of(pc.equal(own["type"], name))
            if (kind := facts.kind(name)) is None:
                skipped[name], retracts = int(named.sum()), retracts & ~named
            elif kind.name != name or ((end[named] != DAWN) != kind.is_event).any():
                return None
            elif len(place := np.flatnonzero(named & adds)):
                inserts.append(_inserts(kind, place, own, clock, end, facts))
    except (_Doubt, pa.ArrowInvalid):
        return None
    facts.counts.skipped.update(skipped)
    facts.seen.update(each.type.name for each in inserts)
    at = np.flatnonzero(retracts)
    source = pa.repeat(pa.scalar(SOURCE, TEXT), len(at))
    gone = Retractions(at, own["id"].take(at), own["type"].take(at), source, seq[at], end[at])
    continues = np.diff(step, prepend=-1) == 0
    return Batch(clock, inserts, gone, continues if continues.any() else None)


def _inserts(
    kind: FactType, place: Ints, own: dict[str, Array], clock: Ints, end: Ints, facts: Facts
) -> Inserts:
    texts, catalogue = own["fields"].take(place), facts.catalogue
    if (
        kind.open
        or kind.name in catalogue.clocked
        or own["entry"].take(place).null_count < len(place)
    ):
        raise _Doubt
    for field in kind.fields:
        is_there = pc.match_substring(texts, f"{quoted(field.name)}: ")
        if field.type not in _PARSED or field.check or is_there.false_count:
            raise _Doubt
    schema = pa.schema([(each.name, arrow_type(each.type)) for each in kind.fields])
    lines = bytes_of(concat(texts, "\n"))
    table = json.read_json(
        BytesIO(lines),
        json.ReadOptions(use_threads=False, block_size=min(len(lines) + 1, 2**30)),
        json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
    )
    columns = {each.name: single(table[each.name]) for each in kind.fields}
    if any(columns[each.name].null_count for each in kind.fields if not each.nullable):
        raise _Doubt
    ids = Ids(("",), None, place, own["id"].take(place))
    if not kind.is_event:
        return Inserts(kind, place, ids, columns)
    ends = None if (end[place] == clock[place]).all() else end[place]
    return Inserts(kind, place, ids, columns, _micros(own["start_time"].take(place)), end=ends)


def _micros(times: Array) -> Ints:
    """PostgreSQL ends a time with its offset, which is zero."""
    instants = pc.replace_substring(times, "+00", "").cast(pa.timestamp("us"))
    found: Ints = instants.view(pa.int64()).fill_null(DAWN).to_numpy()
    return found

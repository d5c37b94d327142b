"""Batches and blocks as Arrow tables that hold what `rows` would give.

Python sees only the facts that may need `exact`, and the few texts with NUL in them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.batches import Batch, Inserts, Retractions
from fyke.columns.blocks import Blocks
from fyke.columns.boxing import type_by_type
from fyke.columns.buffers import mask_of
from fyke.io.writers.column_text import TEXT, concat, json_column
from fyke.io.writers.row_text import quoted
from fyke.model import types as t
from fyke.model.times import DAWN
from fyke.model.types import Field, Scalar, Type, holds_any
from fyke.store import rows
from fyke.store.values import LARGE, REPLACEMENT, sql_json, sql_time

_OWN = ("op", "type", "id", "start_time", "end_time", "entry", "fields", "exact")
_DOUBTFUL = r"\\u0000|-0\.0[,\]}]"


def of_batch(batch: Batch, last: int, clock: int, reference: bool) -> Any:
    parts = [part for each in batch.inserts for part in _inserts(each, batch.clock)]
    parts += _retractions(batch.retractions) if batch.retractions else []
    step = batch.step_numbers()
    changed = np.zeros(len(batch), np.bool_)
    for part in parts:
        changed[step[part["place"].to_numpy()]] = True
    moves = np.flatnonzero((np.diff(batch.clock, prepend=clock) > 0) & ~changed[step])
    found = pa.concat_tables([*parts, _part(moves, op="clock")]).sort_by("place")
    place = found["place"].to_numpy()
    seq = np.arange(len(place)) + (last + 1)
    first = np.maximum.accumulate(np.where(np.diff(step[place], prepend=-1) > 0, seq, 0))
    number = np.full(len(place), rows.REFERENCE) if reference else first
    own = {name: found[name] for name in _OWN}
    return pa.table({"seq": seq, "step": number, "clock": _times(batch.clock[place]), **own})


def of_blocks(blocks: Blocks, last: int, clock: int) -> tuple[Any, Any]:
    """The results, and their causes."""
    results, causes = [], []
    for block in filter(len, blocks.blocks):
        seq, count = block.position + (last + 1), len(block)
        own = {
            "seq": seq,
            "clock": _repeated(sql_time(clock), count),
            "op": pa.array(["+", "-"], TEXT).take(block.withdrawn.view(np.int8)),
            "type": _text(block.type_names()),
            "id": _text(block.id),
            "rule": _text(block.rule_names()),
            "start_time": _times(block.start),
            "end_time": _times(block.end),
            "fields": _cleaned(_fields(block.fields, block.columns, count)),
        }
        results.append(pa.table(own))
        sizes = pc.list_value_length(block.causes).to_numpy()
        ordinal = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes) + 1
        cause = _text(block.causes.flatten())
        causes.append(pa.table({"seq": np.repeat(seq, sizes), "ordinal": ordinal, "cause": cause}))
    return pa.concat_tables(results).sort_by("seq"), pa.concat_tables(causes).sort_by("seq")


def in_run(table: Any, run: int) -> Any:
    return table.add_column(0, "run", pa.array(np.full(len(table), run)))


def _inserts(inserts: Inserts, clock: Ints) -> Iterator[Any]:
    kind, ids = inserts.type, inserts.ids.strings()
    fields = _fields(kind.fields, inserts.columns, len(ids))
    odd = _has_nul(ids) | mask_of(pc.match_substring_regex(fields, _DOUBTFUL))
    for field in kind.fields:
        odd = odd | _may_need_tags(inserts.columns[field.name], field.type)
    if inserts.whole is not None:
        odd = odd | inserts.whole.astype(np.bool_)
    end = _times(inserts.ends(clock)) if kind.is_event else None
    start = end if inserts.start is None else _times(inserts.start)
    own = {"id": ids, "start_time": start, "end_time": end, "entry": kind.entry, "fields": fields}
    yield _part(inserts.place, op="+", type=kind.name, **own).filter(~odd)
    if odd.any():
        some = inserts.take(np.flatnonzero(odd))
        yield _by_rows(some.place, [rows.of_fact(fact, kind) for fact in some.facts(clock)])


def _retractions(gone: Retractions) -> list[Any]:
    if _has_nul(gone.id).any():
        return [_by_rows(gone.place, [rows.of_gone(each) for _, each in gone])]
    return [_part(gone.place, op="-", type=gone.type, id=gone.id, end_time=_times(gone.end))]


def _part(place: Ints, **given: Any) -> Any:
    """A column can be given as the one text that fills it, and is null if it is left out."""
    own = {name: given.get(name) for name in _OWN}
    own |= {n: _repeated(v, len(place)) for n, v in own.items() if isinstance(v, str | None)}
    return pa.table({"place": place, **own})


def _by_rows(place: Ints, found: Iterable[rows.Row]) -> Any:
    columns = zip(_OWN, zip(*found, strict=True), strict=True)
    return _part(place, **{name: pa.array(values, TEXT) for name, values in columns})


def _fields(fields: Sequence[Field], columns: Mapping[str, Array], count: int) -> Array:
    parts = [_repeated("{", count)]
    for index, field in enumerate(fields):
        text = json_column(columns[field.name], field.type).fill_null("null")
        parts += [f"{', ' if index else ''}{quoted(field.name)}: ", text]
    return concat(*parts, "}")


def _may_need_tags(array: Array, kind: Type) -> Mask:
    def of_scalars(some: Array, own: Scalar) -> Array:
        if own is t.FLOAT:
            return pa.array(_is_unusual(some))
        return pa.repeat(own not in (t.BOOL, t.INT, t.STRING), len(some))

    if kind is t.ANY:
        return mask_of(type_by_type(array, of_scalars, pa.bool_())) & mask_of(array.is_valid())
    return np.full(len(array), holds_any(kind))


def _is_unusual(floats: Array) -> Mask:
    values = floats.fill_null(0).to_numpy()
    unusual: Mask = ~(np.abs(values) < LARGE) | ((values == 0) & np.signbit(values))
    return unusual


def _has_nul(texts: Array) -> Mask:
    return mask_of(pc.match_substring(texts, "\0"))


def _cleaned(json: Array) -> Array:
    if not (odd := pc.match_substring(json, "\\u0000")).true_count:
        return json
    cleaned = pa.array(map(sql_json, json.filter(odd).to_pylist()), TEXT)
    return pc.replace_with_mask(json, odd, cleaned)


def _text(texts: Array) -> Array:
    return pc.replace_substring(texts, "\0", REPLACEMENT)


def _times(micros: Any) -> Array:
    if isinstance(micros, np.ndarray):
        micros = pa.array(micros, mask=micros == DAWN)
    return micros.view(pa.timestamp("us")).cast(TEXT)


def _repeated(text: str | None, count: int) -> Array:
    return pa.repeat(pa.scalar(text, TEXT), count)

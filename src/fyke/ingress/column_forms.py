"""What `Form.fact` does for one record, done for columns: the fields, the ids and the intervals.

Nothing is rejected here. Each function also gives the rows that are in doubt, or None if none is.
"""

import json
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints, Mask, to_array, to_values
from fyke.columns.boxing import boxed
from fyke.columns.buffers import mask_of
from fyke.ingress.casts import TEXT, cast
from fyke.ingress.column_rows import Rows
from fyke.ingress.forms import Form
from fyke.ingress.time_casts import Instants, either, instants_of
from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.times import DAWN, LATEST


def fields_of(form: Form, rows: Rows, textual: bool) -> tuple[list[Array], Mask | None]:
    arrays, doubts = [], None
    for field, found, context in zip(form.kind.fields, form.candidates, form.contexts, strict=True):
        raw = rows[found[0] if found else None]
        array, doubt = cast(raw, field.type, context, rows.position)
        if field.type is t.ANY and doubt is not None and pa.types.is_floating(raw.type):
            array, doubt = _whole_numbers(array, raw, doubt, rows, found[0])
        if field.default is not None and raw.null_count and (textual or rows.is_json or not found):
            default = to_array([field.default], field.type)[0]
            array = pc.if_else(raw.is_null(), default, array)
            if rows.is_json:
                doubt = either(doubt, mask_of(raw.is_null()) & rows.spelling(r":\s*null"))
        if field.factory and raw.null_count:
            doubt = either(doubt, mask_of(raw.is_null()))
        if field.check:
            doubt = either(doubt, _refused(array, field.type, field.check))
        if not field.nullable and array.null_count:
            array = array.fill_null(to_array([field.default], field.type)[0])
        if rows.is_json:
            for rival in found[1:]:
                doubt = either(doubt, mask_of(rows[rival].is_valid()))
            if "decimal" in str(array.type) and "double" in str(raw.type):
                doubt = either(doubt, rows.spelling(r"[:,\[]\s*-?[0-9.]{17}"))
        arrays.append(array)
        doubts = either(doubts, doubt)
    return arrays, doubts


def _whole_numbers(
    packed: Array, floats: Array, whole: Mask, rows: Rows, key: str
) -> tuple[Array, Mask | None]:
    """Arrow reads JSON's `1` and `1.0` alike if a column has both, but an `any` field does not."""
    if not rows.is_json or not whole.any():
        return packed, None
    number, own = rf"{re.escape(json.dumps(key))}\s*:\s*-?\d", rows.where(whole)
    is_int, is_float = np.zeros((2, len(rows)), np.bool_)
    is_int[whole] = own.spelling(number + r"+\s*[,}]")
    is_float[whole] = own.spelling(number + r"+[.eE]")
    ints = boxed(pc.if_else(is_int, floats, None).cast(pa.int64(), safe=False), t.INT)
    large = np.abs(floats.fill_null(0).to_numpy()) >= 1e15
    return pc.if_else(is_int, ints, packed), whole & ((is_int == is_float) | large)


def _refused(array: Array, kind: t.Type, check: Callable[[t.Value], object]) -> Mask:
    distinct, refused = pc.unique(array), []
    for place, value in enumerate(to_values(distinct, kind)):
        try:
            check(value)
        except EvaluationError:
            refused.append(place)
    return mask_of(pc.is_in(array, distinct.take(np.array(refused, np.int64))))


def at_other_entries(form: Form, rows: Rows) -> Mask | None:
    """The rows that name an entry point other than their type's own."""
    if not form.kind.entries or "@entry" not in rows.keys:
        return None
    if (entries := rows["@entry"]).type != TEXT:
        return mask_of(entries.is_valid())
    return mask_of(pc.not_equal(entries, form.kind.entry or "").fill_null(False))


def ids_of(form: Form, rows: Rows, arrays: list[Array]) -> tuple[Array, Mask | None]:
    given, doubt = None, None
    sources = [rows["@id"]] if "@id" in rows.keys else []
    for array in sources + ([] if form.id is None else [arrays[form.id]]):
        texts, unsure = id_texts(array)
        if texts is not None:
            given = texts if given is None else pc.coalesce(given, texts)
        doubt = either(doubt, unsure)
    return given, doubt


def id_texts(ids: Array) -> tuple[Array, Mask | None]:
    """The ids as text, or else the rows in doubt."""
    if ids.type != TEXT and not pa.types.is_integer(ids.type):
        return None, mask_of(ids.is_valid())
    texts = ids.cast(TEXT)
    empty = pc.equal(pc.binary_length(texts), 0)
    return pc.if_else(empty, None, texts) if empty.true_count else texts, None


def intervals_of(
    form: Form, rows: Rows, arrays: list[Array]
) -> tuple[Ints | None, Ints, Mask | None]:
    if not form.kind.is_event:
        return None, np.full(len(rows), DAWN), None
    if form.kind.timing and form.kind.timing.clocked:
        return None, np.full(len(rows), DAWN), np.ones(len(rows), np.bool_)
    if form.edges:
        edges = [_edge(form, at, arrays[at], rows) for at in form.edges]
        if form.duration is not None:
            return _lasting(*edges[0], arrays[form.duration], form.contexts[form.duration].unit)
        if len(edges) == 1:
            return None, *edges[0]
        (start, early), (end, late) = edges
        return start, end, either(either(early, late), end < start)
    held, doubt = {}, None
    for key, context in form.envelope.items():
        held[key], unsure = cast(rows[key], t.TIMESTAMP, context, rows.position)
        doubt = either(doubt, unsure)
    if not any(each.null_count for key, each in held.items() if key != "@time"):
        start, end = (held[key].view(pa.int64()).to_numpy() for key in ("@start", "@end"))
        return start, end, either(doubt, end < start)
    any_time = pc.coalesce(*held.values())
    start, end = (
        pc.coalesce(held[key], any_time).view(pa.int64()).fill_null(0).to_numpy()
        for key in ("@start", "@end")
    )
    return start, end, either(doubt, mask_of(any_time.is_null()) | (end < start))


def _edge(form: Form, at: int, array: Array, rows: Rows) -> Instants:
    if form.kind.fields[at].type is t.TIMESTAMP and not array.null_count:
        return array.view(pa.int64()).to_numpy(), None  # Its cast has checked the range.
    return instants_of(array, form.contexts[at], rows.position)


def _lasting(start: Ints, doubt: Mask | None, lengths: Array, unit: int) -> tuple[Ints, Ints, Mask]:
    if not pa.types.is_integer(lengths.type):
        return start, start, np.ones(len(start), np.bool_)
    units = lengths.fill_null(0).to_numpy()
    odd = (units < 0) | (units > (LATEST - start) // unit)
    return start, start + np.where(odd, 0, units) * unit, odd if doubt is None else odd | doubt

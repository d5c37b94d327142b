"""Turns a piece of a source into a batch, in order of arrival.

Only doubtful records go through the row decoder, which alone rejects. A place's clock is the time
of its record, or `DAWN` if it has none.
"""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints, Mask, to_array, to_values
from fyke.columns.batches import Batch, Ids, Inserts, Retractions
from fyke.columns.boxing import boxed
from fyke.columns.buffers import mask_of
from fyke.columns.counting import counting
from fyke.ingress.casts import TEXT, cast
from fyke.ingress.column_rows import Rows, operations
from fyke.ingress.decoder import ADVANCE, Decoder
from fyke.ingress.forms import Form
from fyke.ingress.runs import Run, merged, run_of
from fyke.ingress.time_casts import Instants, either, instants_of
from fyke.io.records import Piece
from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.steps import Step
from fyke.model.times import DAWN, LATEST


@dataclass(frozen=True, slots=True)
class Arrived:
    run: Run
    advances: list[int]
    """The positions of the clock lines."""
    records: Callable[[list[tuple[int, str]]], list[Any]]
    """Gives the raw records with these positions and types."""

    def as_rows(self, places: Ints) -> Iterator[tuple[int, int, Step, Any]]:
        """For whole steps: the first place of each, its position, itself and its raw record."""
        batch = self.run.take(places).batch
        firsts = places if batch.continues is None else places[~batch.continues]
        positions, steps = self.run.position[firsts].tolist(), list(batch.steps())
        names = [str(step.changes[-1].type) if step.changes else "" for step in steps]
        records = self.records(list(zip(positions, names, strict=True)))
        return zip(firsts.tolist(), positions, steps, records, strict=True)


def decode_piece(piece: Piece, decoder: Decoder, source: int) -> Arrived:
    runs: list[list[Run]] = [[] for _ in range(len(piece.columns) + 1)]
    rows = [(position, len(piece.columns), record) for position, record in piece.rows]
    for group, columns in enumerate(piece.columns):
        runs[group], doubtful = _decode_all(Rows(columns), decoder, source)
        if len(left := np.concatenate([np.arange(0), *doubtful])):
            found = zip(columns.position[left].tolist(), columns.records(left), strict=True)
            rows += [(position, group, record) for position, record in found]

    # In order of arrival, since what one record shows of a spelling holds for the next.
    rows.sort(key=lambda row: row[:2])
    steps: list[list[tuple[int, Step]]] = [[] for _ in runs]
    advances = []
    for position, group, record in rows:
        if item := decoder.decode(record, position):
            time, changes, mark = item
            step = Step(DAWN if time is None else time, changes)
            steps[group].append((decoder.offset + position, step))
            advances += [decoder.offset + position] if mark == ADVANCE else []
    types = decoder.setting.catalogue.types
    for own, decoded in zip(runs, steps, strict=True):
        own += [run_of(source, decoded, types)] if decoded else []
    run = merged([run for own in runs for run in own] or [run_of(source, [], types)], by_time=False)
    return Arrived(run, advances, lambda wanted: _records(piece, decoder.offset, wanted))


def _records(piece: Piece, offset: int, wanted: list[tuple[int, str]]) -> list[Any]:
    found = dict.fromkeys(wanted)
    rows = dict(piece.rows)
    for columns in piece.columns:
        own = [each for each in wanted if columns.type in (None, each[1])]
        own = [each for each in own if each[0] - offset not in rows]
        position = np.array([position - offset for position, _ in own], np.int64)
        there = np.flatnonzero(np.isin(position, columns.position))
        if len(there):
            records = columns.records(columns.position.searchsorted(position[there]))
            found.update(zip((own[at] for at in there), records, strict=True))
    return [rows.get(each[0] - offset, found[each]) for each in wanted]


def _decode_all(rows: Rows, decoder: Decoder, source: int) -> tuple[list[Run], list[Ints]]:
    """The records that are beyond doubt, and the rows of the others."""
    runs: list[Run | None] = []
    doubtful, amending = [], None
    if "@op" in rows.keys:
        inserts, retracts, amends = operations(rows["@op"])
        doubtful.append(np.flatnonzero(~(inserts | retracts | amends)))
        for name, own in rows.where(retracts).by_type("") if retracts.any() else ():
            run, doubt = _decode_retractions(
                _permitted(own, name, decoder, doubtful), decoder, source
            )
            runs.append(run)
            doubtful.append(doubt)
        rows, amending = rows.where(inserts | amends), amends if amends.any() else None
    for name, own in rows.by_type(decoder.type):
        own = _permitted(own, name, decoder, doubtful)
        chosen = None if amending is None else amending[own.among_all()]
        made, doubt = _decode(name, own, chosen, decoder, source)
        runs += made
        doubtful.append(doubt)
    return list(filter(None, runs)), doubtful


def _permitted(rows: Rows, name: str | None, decoder: Decoder, doubtful: list[Ints]) -> Rows:
    """The rows whose senders may give this type. The others are added to `doubtful`."""
    if decoder.access is None:
        return rows
    sure = np.zeros(len(rows), np.bool_)
    if (tokens := rows["@token"]).type in (TEXT, pa.null()):
        coded = tokens.cast(TEXT).dictionary_encode(null_encoding="encode")
        senders = (decoder.access.sender(k or decoder.bearer) for k in coded.dictionary.to_pylist())
        may = np.array([each is not None and each.may_give(name) for each in senders], np.bool_)
        sure = may[coded.indices.to_numpy()]
    doubtful.append(rows.among_all(np.flatnonzero(~sure)))
    return rows.where(sure)


def _decode_retractions(rows: Rows, decoder: Decoder, source: int) -> tuple[Run | None, Ints]:
    ids, names = _given(rows["@id"])[0], rows["@type"]
    if ids is None or names.type not in (TEXT, pa.null()):
        return None, rows.among_all()
    names, read = names.cast(TEXT), pa.array(decoder.setting.catalogue.read, TEXT)
    sure = mask_of(ids.is_valid()) & mask_of(pc.or_(names.is_null(), pc.is_in(names, read)))
    kept = np.flatnonzero(sure)
    ids, names, time = ids.take(kept), names.take(kept), np.full(len(kept), DAWN)
    run = _retracting(ids, names, rows.position[kept] + decoder.offset, time, decoder, source)
    return run, rows.among_all(np.flatnonzero(~sure))


def _retracting(
    ids: Array, names: Array, position: Ints, time: Ints, decoder: Decoder, source: int
) -> Run:
    origin = pa.repeat(pa.scalar(decoder.name.encode(errors="replace"), TEXT), len(ids))
    gone = Retractions(np.arange(len(ids)), ids, names, origin, position - decoder.offset, time)
    return Run(source, position, Batch(time, [], gone))


def _amendments(run: Run, amends: Mask, decoder: Decoder) -> list[Run]:
    """The retractions come first, so that each is merged in just before its insertion."""
    [inserts], rows = run.batch.inserts, np.flatnonzero(amends)
    names = pa.repeat(pa.scalar(inserts.type.name, TEXT), len(rows))
    ids, time = inserts.ids.take(rows).strings(), run.batch.clock[rows]
    gone = _retracting(ids, names, run.position[rows], time, decoder, run.source)
    return [gone, replace(run, batch=replace(run.batch, continues=amends))]


def _decode(
    name: str | None, rows: Rows, amends: Mask | None, decoder: Decoder, source: int
) -> tuple[list[Run], Ints]:
    catalogue, size = decoder.setting.catalogue, len(rows)
    kind = catalogue.kind_of(name) if name else None
    is_read, is_event = name in catalogue.read, kind is not None and kind.is_event
    is_open = catalogue.reads_any if kind is None else kind.open and (is_read or is_event)
    by_rows = is_open or name in catalogue.exact or catalogue.known_as(name or "") != name
    if name is None or not size or by_rows or (is_event and decoder.reference):
        return [], rows.among_all()
    if amends is not None and not amends.any():
        amends = None
    if not (is_read or is_event):
        decoder.setting.counts.skipped[name] += size
        return [], np.arange(0)

    form = decoder.form(name, rows.keys)
    arrays, doubt = _fields(form, rows, decoder.reader.textual)
    given, unsure = _ids(form, rows, arrays)
    start, end, unread = _interval(form, rows, arrays)
    doubt = either(either(doubt, _elsewhere(form, rows)), either(unsure, unread))
    if amends is not None:
        can = (
            is_read
            and given is not None
            and not (is_event and decoder.setting.revise_within is None)
        )
        doubt = either(doubt, amends & mask_of(given.is_null()) if can else amends)
    position = rows.position + decoder.offset if decoder.offset else rows.position
    columns = {field.name: array for field, array in zip(form.kind.fields, arrays, strict=True)}
    ids = Ids((decoder.label,), None, position, given)
    inserts = [Inserts(form.kind, counting(0, size), ids, columns, start)] if is_read else []
    run, left = Run(source, position, Batch(end, inserts)), np.arange(0)
    if doubt is not None and doubt.any():
        run, left = run.take(np.flatnonzero(~doubt)), np.flatnonzero(doubt)
        amends = None if amends is None else amends[~doubt]
    if not is_read and len(run):
        decoder.setting.counts.skipped[name] += len(run)
    runs = [run] if amends is None or not amends.any() else _amendments(run, amends, decoder)
    return runs, rows.among_all(left)


def _fields(form: Form, rows: Rows, textual: bool) -> tuple[list[Array], Mask | None]:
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


def _elsewhere(form: Form, rows: Rows) -> Mask | None:
    """The rows that name an entry point other than their type's own."""
    if not form.kind.entries or "@entry" not in rows.keys:
        return None
    if (entries := rows["@entry"]).type != TEXT:
        return mask_of(entries.is_valid())
    return mask_of(pc.not_equal(entries, form.kind.entry or "").fill_null(False))


def _ids(form: Form, rows: Rows, arrays: list[Array]) -> tuple[Array, Mask | None]:
    given, doubt = None, None
    sources = [rows["@id"]] if "@id" in rows.keys else []
    for array in sources + ([] if form.id is None else [arrays[form.id]]):
        texts, unsure = _given(array)
        if texts is not None:
            given = texts if given is None else pc.coalesce(given, texts)
        doubt = either(doubt, unsure)
    return given, doubt


def _given(ids: Array) -> tuple[Array, Mask | None]:
    """The ids as text, or else the rows in doubt."""
    if ids.type != TEXT and not pa.types.is_integer(ids.type):
        return None, mask_of(ids.is_valid())
    texts = ids.cast(TEXT)
    empty = pc.equal(pc.binary_length(texts), 0)
    return pc.if_else(empty, None, texts) if empty.true_count else texts, None


def _interval(form: Form, rows: Rows, arrays: list[Array]) -> tuple[Ints | None, Ints, Mask | None]:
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

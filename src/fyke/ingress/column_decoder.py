"""Turns a piece of a source into a batch, in order of arrival.

Only doubtful records go through the row decoder, which alone rejects. A place's clock is the time
of its record, or `DAWN` if it has none.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints, Mask, to_array, to_values
from fyke.columns.batches import Batch, Ids, Inserts
from fyke.ingress.casts import TEXT, cast, plain
from fyke.ingress.catalogue import columns_named
from fyke.ingress.decoder import ADVANCE, Decoder
from fyke.ingress.forms import Form
from fyke.ingress.runs import Run, merged, run_of
from fyke.ingress.time_casts import either, instants_of
from fyke.io.lines import mask_of
from fyke.io.records import Columns, Piece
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


def decode_piece(piece: Piece, decoder: Decoder, source: int) -> Arrived:
    runs: list[list[Run]] = [[] for _ in range(len(piece.columns) + 1)]
    rows = [(position, len(piece.columns), record) for position, record in piece.rows]
    for group, columns in enumerate(piece.columns):
        doubtful = []
        for name, chosen in _by_type(columns, decoder):
            run, doubt = _decode(name, _Rows(columns, chosen), decoder, source)
            runs[group] += [run] if run else []
            doubtful.append(doubt)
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
        if own:
            index = np.searchsorted(columns.position, [position - offset for position, _ in own])
            found.update(zip(own, columns.records(index), strict=True))
    return [rows.get(each[0] - offset, found[each]) for each in wanted]


def _by_type(columns: Columns, decoder: Decoder) -> Iterator[tuple[str | None, Ints | None]]:
    """The rows of each type, or None for all rows. No type means a closer look."""
    arrays, default = columns.arrays, columns.type or decoder.type
    named = [arrays["@type"]] if "@type" in arrays else []
    fallbacks = columns_named(["type"], arrays) if default is None else []
    named = [plain(each) for each in named + [arrays[each] for each in fallbacks[:1]]]
    ops = [plain(arrays["@op"])] if "@op" in arrays else []
    if len(fallbacks) > 1 or any(each.type not in (TEXT, pa.null()) for each in named + ops):
        yield None, None
    elif not named and not ops:
        yield default, None
    else:
        size = len(columns.position)
        last = pa.repeat(pa.scalar(default, TEXT), size)
        names = pc.coalesce(*(each.cast(TEXT) for each in named), last)
        for op in ops:
            names = pc.if_else(pc.equal(op.cast(TEXT).fill_null("+"), "+"), names, None)
        coded = names.dictionary_encode(null_encoding="encode")
        codes = coded.indices.to_numpy()
        order = np.argsort(codes.astype(np.min_scalar_type(len(coded.dictionary))), kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(codes))[:-1]) if size else []
        for name, rows in zip(coded.dictionary.to_pylist(), groups, strict=True):
            yield name or None, None if len(rows) == size else rows


class _Rows:
    """Some rows of some columns. A column is gathered only if it is asked for."""

    def __init__(self, columns: Columns, chosen: Ints | None) -> None:
        self._columns = columns
        self._chosen = chosen
        self.keys = tuple(columns.arrays)
        self.is_json = columns.lines is not None
        self.position = columns.position if chosen is None else columns.position[chosen]

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, name: str | None) -> Array:
        if name is None or name not in self._columns.arrays:
            return pa.nulls(len(self))
        return self._gathered(plain(self._columns.arrays[name]))

    def spelling(self, pattern: str) -> Mask:
        """The rows in whose JSON the pattern is found."""
        return mask_of(pc.match_substring_regex(self._gathered(self._columns.lines), pattern))

    def among_all(self, rows: Ints) -> Ints:
        return rows if self._chosen is None else self._chosen[rows]

    def _gathered(self, array: Array) -> Array:
        return array if self._chosen is None else array.take(self._chosen)


def _decode(
    name: str | None, rows: _Rows, decoder: Decoder, source: int
) -> tuple[Run | None, Ints]:
    """The records that are beyond doubt, and the rows of the others."""
    catalogue, size = decoder.setting.catalogue, len(rows)
    kind = catalogue.types.get(name or "")
    is_read, is_event = name in catalogue.read, kind is not None and kind.is_event
    is_open = catalogue.reads_any if kind is None else kind.open and (is_read or is_event)
    by_rows = is_open or name in catalogue.exact or catalogue.known_as(name or "") != name
    if name is None or not size or by_rows or (is_event and decoder.reference):
        return None, rows.among_all(np.arange(size))
    if not (is_read or is_event):
        decoder.setting.counts.skipped[name] += size
        return None, np.arange(0)

    form = decoder.form(name, rows.keys)
    arrays, doubt = _fields(form, rows, decoder.reader.textual)
    given, unsure = _ids(form, rows, arrays)
    start, end, unread = _interval(form, rows, arrays)
    doubt = either(either(doubt, _elsewhere(form, rows)), either(unsure, unread))
    position = rows.position + decoder.offset if decoder.offset else rows.position
    columns = {field.name: array for field, array in zip(form.kind.fields, arrays, strict=True)}
    ids = Ids((decoder.label,), None, position, given)
    inserts = [Inserts(form.kind, np.arange(size), ids, columns, start)] if is_read else []
    run, left = Run(source, position, Batch(end, inserts)), np.arange(0)
    if doubt is not None and doubt.any():
        run, left = run.take(np.flatnonzero(~doubt)), np.flatnonzero(doubt)
    if not is_read and len(run):
        decoder.setting.counts.skipped[name] += len(run)
    return run, rows.among_all(left)


def _fields(form: Form, rows: _Rows, textual: bool) -> tuple[list[Array], Mask | None]:
    arrays, doubts = [], None
    for field, found, context in zip(form.kind.fields, form.candidates, form.contexts, strict=True):
        raw = rows[found[0] if found else None]
        array, doubt = cast(raw, field.type, context, rows.position)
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


def _refused(array: Array, kind: t.Type, check: Callable[[t.Value], object]) -> Mask:
    distinct, refused = pc.unique(array), []
    for place, value in enumerate(to_values(distinct, kind)):
        try:
            check(value)
        except EvaluationError:
            refused.append(place)
    return mask_of(pc.is_in(array, distinct.take(np.array(refused, np.int64))))


def _elsewhere(form: Form, rows: _Rows) -> Mask | None:
    """The rows that name an entry point other than their type's own."""
    if not form.kind.entries or "@entry" not in rows.keys:
        return None
    if (entries := rows["@entry"]).type != TEXT:
        return mask_of(entries.is_valid())
    return mask_of(pc.not_equal(entries, form.kind.entry or "").fill_null(False))


def _ids(form: Form, rows: _Rows, arrays: list[Array]) -> tuple[Array, Mask | None]:
    given, doubt = None, None
    sources = [rows["@id"]] if "@id" in rows.keys else []
    for array in sources + ([] if form.id is None else [arrays[form.id]]):
        if array.type == TEXT or pa.types.is_integer(array.type):
            texts = array.cast(TEXT)
            if (empty := pc.equal(pc.binary_length(texts), 0)).true_count:
                texts = pc.if_else(empty, None, texts)
            given = texts if given is None else pc.coalesce(given, texts)
        else:
            doubt = either(doubt, mask_of(array.is_valid()))
    return given, doubt


def _interval(
    form: Form, rows: _Rows, arrays: list[Array]
) -> tuple[Ints | None, Ints, Mask | None]:
    if not form.kind.is_event:
        return None, np.full(len(rows), DAWN), None
    if form.kind.timing and form.kind.timing.clocked:
        return None, np.full(len(rows), DAWN), np.ones(len(rows), np.bool_)
    if form.edges:
        edges = [instants_of(arrays[at], form.contexts[at], rows.position) for at in form.edges]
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
    any_time = pc.coalesce(*held.values())
    start, end = (
        pc.coalesce(held[key], any_time).view(pa.int64()).fill_null(0).to_numpy()
        for key in ("@start", "@end")
    )
    return start, end, either(doubt, mask_of(any_time.is_null()) | (end < start))


def _lasting(start: Ints, doubt: Mask | None, lengths: Array, unit: int) -> tuple[Ints, Ints, Mask]:
    if not pa.types.is_integer(lengths.type):
        return start, start, np.ones(len(start), np.bool_)
    units = lengths.fill_null(0).to_numpy()
    odd = (units < 0) | (units > (LATEST - start) // unit)
    return start, start + np.where(odd, 0, units) * unit, odd if doubt is None else odd | doubt

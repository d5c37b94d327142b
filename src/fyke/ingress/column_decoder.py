"""Turns a piece of a source into a batch, in order of arrival.

Only doubtful records go through the row decoder, which alone rejects. A place's clock is the time
of its record, or `DAWN` if it has none.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.batches import Batch, Ids, Inserts, Retractions
from fyke.columns.buffers import mask_of
from fyke.columns.counting import counting
from fyke.ingress.casts import TEXT
from fyke.ingress.column_forms import at_other_entries, fields_of, id_texts, ids_of, intervals_of
from fyke.ingress.column_rows import Rows, operations
from fyke.ingress.decoder import ADVANCE, Decoder
from fyke.ingress.runs import Run, merged, run_of
from fyke.ingress.time_casts import either
from fyke.io.records import Piece
from fyke.model.steps import Step
from fyke.model.times import DAWN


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
    ids, names = id_texts(rows["@id"])[0], rows["@type"]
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
    arrays, doubt = fields_of(form, rows, decoder.reader.textual)
    given, unsure = ids_of(form, rows, arrays)
    start, end, unread = intervals_of(form, rows, arrays)
    doubt = either(either(doubt, at_other_entries(form, rows)), either(unsure, unread))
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

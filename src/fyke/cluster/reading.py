"""Fyke's own ingress, giving parcels: over all the input in one place, or over a piece of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fyke.cluster.loads import UNSIFTED, Load
from fyke.cluster.parcels import FIRST_STEP, Parcel, merged, numbered
from fyke.cluster.tasks import Task
from fyke.columns.batches import Inserts
from fyke.ingress import Ingress, Progress, Source
from fyke.ingress.column_decoder import decode_piece
from fyke.ingress.decoder import Decoder
from fyke.io.tables import TableReader
from fyke.model.expressions import FactId
from fyke.model.rules import Program
from fyke.model.steps import Step
from fyke.model.times import DAWN
from fyke.network.nodes import SELF
from fyke.runtime.batch.moments import STEP
from fyke.runtime.batch.root import facts_of
from fyke.runtime.batch.shards import shares

POSITION = "@position in the input"
"""The column that has each row's place in its table, from 1."""
_PIECE = 1 << 18


def reference(ingress: Ingress, program: Program, facts: Sequence[Source]) -> Iterator[Parcel]:
    """The steps before all input."""
    if program.facts:
        yield numbered([Step(DAWN, program.facts)], FIRST_STEP - 2, program.types)[0]
    if len(parcel := numbered(ingress.reference(facts), FIRST_STEP - 1, program.types)[0]):
        yield parcel


def in_order(
    ingress: Ingress,
    program: Program,
    sources: Sequence[Source],
    progress: Callable[[Progress], object] | None = None,
) -> Iterator[Parcel]:
    number = FIRST_STEP
    for steps in filter(len, ingress.run(sources, progress)):
        parcel, number = numbered(steps, number, program.types)
        yield parcel


class Share(NamedTuple):
    """Of a table in which every row is an event whose meaning no other row can change."""

    type: str
    label: str
    steps_before: int
    """The rows of the tables that were named before it."""
    has_ids: bool


def read_share(task: Task, share: Share, batches: Iterable[Any]) -> Iterator[Load]:
    """The batches have `POSITION`, and may leave rows out. The caller counts the rows."""
    for table in _gathered(batches):
        positions, table = table[POSITION].to_numpy(), table.drop_columns(POSITION)
        reader = TableReader(share.type, table.schema, table.to_batches, len(table))
        decoder = Decoder(task.ingress._setting, reader, share.type, share.label, share.type)
        for piece in reader.pieces(columnar=True):
            piece = replace(
                piece,
                rows=[(int(positions[at - 1]), record) for at, record in piece.rows],
                columns=[replace(e, position=positions[e.position - 1]) for e in piece.columns],
            )
            if len(run := decode_piece(piece, decoder, 1).run):
                steps = run.position + (FIRST_STEP + share.steps_before)
                parcel = Parcel(run.batch, steps * STEP)
                may_repeat = share.has_ids and run.batch.inserts
                yield from _by_id(task, parcel) if may_repeat else task.send(parcel)
        yield from task.rejects()


def _gathered(batches: Iterable[Any]) -> Iterator[Any]:
    """Spark's batches are too small to be worth a load for each bucket."""
    held, size = [], 0
    for batch in filter(len, batches):
        held.append(batch)
        if (size := size + len(batch) * max(1, batch.num_columns // 8)) >= _PIECE:
            yield pa.Table.from_batches(held).combine_chunks()
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held).combine_chunks()


def _by_id(task: Task, parcel: Parcel) -> Iterator[Load]:
    [inserts], count = parcel.batch.inserts, task.deployment.buckets
    found = shares(FactId(SELF), facts_of(inserts, parcel.batch), count)
    for bucket, rows in enumerate(found):
        if len(rows):
            yield Load(UNSIFTED, bucket, task.deployment.pack(parcel.take(inserts.place[rows])))


def sift(task: Task, _: int, payloads: Iterable[bytes]) -> Iterator[Load]:
    """Takes all events with some ids, and sends on those that are no redelivery."""
    stream, _origins = merged(list(map(task.deployment.unpack, payloads)))
    firsts = [_first_deliveries(each, stream) for each in stream.batch.inserts]
    kept = np.sort(np.concatenate(firsts))
    task.totals.counts.redelivered += len(stream) - len(kept)
    return task.send(stream.take(kept))


def _first_deliveries(inserts: Inserts, stream: Parcel) -> Any:
    end, place = stream.batch.clock[inserts.place], inserts.place
    events = pa.table({"id": inserts.ids.strings(), "end": end, "place": place})
    firsts = events.group_by(["id", "end"], use_threads=False).aggregate([("place", "min")])
    return firsts["place_min"].to_numpy()

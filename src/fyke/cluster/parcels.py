"""What is shuffled: some places of the stream, in columns, with where each stands in the whole."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.cluster.sort_keys import word_of
from fyke.columns.arranging import arranged, cut
from fyke.columns.arrays import Array, Ints
from fyke.columns.batches import Batch, Ids, Inserts, batch_of
from fyke.columns.blocks import Block
from fyke.ingress import Steps
from fyke.model.errors import RunError
from fyke.model.types import FactType
from fyke.runtime.batch.moments import DERIVED, STEP, TIMER, firsts_in, order_by

FIRST_STEP = 3
"""The number of the first step of input. The facts in rule files and the given ones come before."""
LAST_STEP = TIMER // STEP // 2
"""Higher numbers are left to the rounds of queued events."""


@dataclass(frozen=True, slots=True)
class Parcel:
    batch: Batch
    ties: Ints
    """For each place, as in `runtime.batch.moments`. Steps are numbered over the whole input."""
    origins: Array | None = None
    """Only if all its places are derived events: the sort key of the firing that made each."""

    def __len__(self) -> int:
        return len(self.ties)

    def take(self, places: Ints) -> "Parcel":
        """They must be ascending. It costs what they do, however many are left."""
        batch, inserts = self.batch, []

        def among(own: Ints) -> tuple[Ints, Ints]:
            """Which of those are taken, and their new places."""
            if len(own) == len(batch):
                return places, np.arange(len(places))
            rows = np.searchsorted(own, places)
            moved = np.flatnonzero(own.take(rows, mode="clip") == places)
            return rows[moved], moved

        for each in (each for each in batch.inserts if len(each.place)):
            rows, moved = among(each.place)
            inserts += [replace(each.take(rows), place=moved)] if len(rows) else []
        if gone := batch.retractions:
            rows, moved = among(gone.place)
            gone = replace(gone.take(rows), place=moved)
        origins = None if self.origins is None else self.origins.take(places)
        return _settled(Batch(batch.clock[places], inserts, gone), self.ties[places], origins)


def _settled(batch: Batch, ties: Ints, origins: Array | None) -> Parcel:
    continues = ~firsts_in([batch.clock, ties & -STEP])
    return Parcel(replace(batch, continues=continues if continues.any() else None), ties, origins)


def numbered(steps: Steps, first: int, types: Mapping[str, FactType]) -> tuple[Parcel, int]:
    """Steps in stream order, of which the first has this number; and the number of the next."""
    batch = steps if isinstance(steps, Batch) else batch_of(steps, types)
    places = np.arange(len(batch))
    if batch.continues is None:
        return Parcel(batch, (first + places) * STEP), first + len(batch)
    firsts, step = np.flatnonzero(~batch.continues), np.cumsum(~batch.continues) - 1
    return Parcel(batch, (first + step) * STEP + places - firsts[step]), first + len(firsts)


def clock_step(clock: int, number: int) -> Parcel:
    return Parcel(Batch(np.array([clock]), []), np.array([number * STEP]))


def merged(parcels: Sequence[Parcel]) -> tuple[Parcel, Array | None]:
    """All in stream order; and, by their turns, the origins of the derived events among them."""
    derived = [each for each in parcels if each.origins is not None]
    given = [each for each in parcels if each.origins is None]
    ties, origins = [each.ties for each in given], None
    if derived:
        origins = pa.concat_arrays([each.origins for each in derived])
        if len(origins) >= DERIVED:
            raise RunError(f"a bucket has over {DERIVED:,} derived events; use more buckets")
        order = pc.sort_indices(origins).to_numpy()
        turns = np.empty(len(order), np.int64)
        turns[order] = np.arange(len(order))
        ties.append((np.concatenate([each.ties for each in derived]) & -STEP) + DERIVED + turns)
        origins = origins.take(order)
    batches, tie = [each.batch for each in (*given, *derived)], np.concatenate(ties)
    places = order_by([np.concatenate([each.clock for each in batches]), tie])
    if places is None and len(batches) == 1:
        return _settled(batches[0], tie, None), origins
    places = np.arange(len(tie)) if places is None else places
    return _settled(arranged(batches, places), tie[places], None), origins


def pieces(stream: Parcel, size: int, looks_ahead: bool) -> Iterator[Parcel]:
    """Whole steps, about `size` places at a time.

    An event that a timer derived belongs in one batch with its instant's other timers. For that, a
    piece that `looks_ahead` ends by moving the clock to where the next one begins.
    """
    batch, start = stream.batch, 0
    stops = np.arange(size, len(batch), size)
    if batch.continues is not None:
        firsts = np.append(np.flatnonzero(~batch.continues), len(batch))
        stops = firsts[np.searchsorted(firsts, stops)]
    for stop in np.unique(np.append(stops, len(batch))).tolist():
        piece = Parcel(cut(batch, start, stop), stream.ties[start:stop])
        if looks_ahead and stop < len(batch) and batch.clock[stop] > batch.clock[stop - 1]:
            piece, _ = merged([piece, clock_step(int(batch.clock[stop]), 0)])
        yield piece
        start = stop


def derived_events(block: Block, keys: Array, names: Collection[str]) -> Iterator[Parcel]:
    """Those of these types among the results, as input for the rules that read them."""
    kinds = {kind.name: kind for _, kind in block.origins.pairs if kind.declared}
    for number, name in enumerate(block.origins.type_names):
        rows = np.flatnonzero(block.type_numbers() == number) if name in names else ()
        if len(rows) and name in kinds:
            own, origins, place = block.take(np.array(rows)), keys.take(rows), np.arange(len(rows))
            ids = Ids(("",), None, place, own.id)
            inserts = Inserts(kinds[name], place, ids, own.columns, own.start.to_numpy())
            yield Parcel(Batch(word_of(origins, 0), [inserts]), word_of(origins, 1), origins)

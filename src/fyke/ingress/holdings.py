"""What ingress holds between steps, as the parts of a checkpoint under `input/`, and back.

The records of a file that is being sorted are left out: they are read from the file again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from fyke.columns.arranging import arranged, joined_ids, whole_steps
from fyke.columns.batches import Batch, batch_of
from fyke.ingress import stored
from fyke.ingress.bookmarks import Bookmark
from fyke.ingress.catalogue import Catalogue
from fyke.ingress.decoder import IDENTIFIED
from fyke.ingress.ledger import Ledger
from fyke.ingress.revisions import POSITION_BITS, Revisions
from fyke.ingress.runs import Run, interleaved, run_of
from fyke.ingress.sequencer import Sequencer

_READY, _ROWS, _COLUMNS = "input/ready", "input/held-rows", "input/held-columns"
_SEEN, _LEDGER = "input/seen.arrow", "input/revisable-columns.arrow"
_LIVE, _RETRACTED = "input/revisable-rows.arrow", "input/retracted-rows.arrow"
_RECENT = "input/recent/"
_POSITION = (1 << POSITION_BITS) - 1


def held_parts(sequencer: Sequencer, left_out: Collection[int]) -> dict[str, bytes]:
    """`left_out` has the numbers of sources."""
    parts: dict[str, bytes] = {}
    types = sequencer.setting.catalogue.types
    if sequencer.ready:
        batches = [e if isinstance(e, Batch) else batch_of(e, types) for e in sequencer.ready]
        whole = arranged(batches, np.arange(sum(map(len, batches))))
        parts |= stored.steps_as_parts(_READY, whole)
    rows, runs = sequencer.waiting(left_out)
    of_rows = [
        run_of(source, [each[1:] for each in own], types)
        for source, own in groupby(sorted(rows, key=lambda row: row[0]), lambda row: row[0])
    ]
    for folder, own in ((_ROWS, of_rows), (_COLUMNS, runs)):
        if own:
            batch, arrival = interleaved(own)
            parts |= stored.steps_as_parts(folder, batch, arrival())
    if seen := [(id, name, sequencer.clock, 0) for name, id in sorted(sequencer.seen)]:
        parts[_SEEN] = stored.written(stored.entry_columns(seen))
    return parts | _revision_parts(sequencer.revisions) if sequencer.revisions else parts


def restore_held(parts: Mapping[str, bytes], sequencer: Sequencer) -> None:
    """Into a new sequencer."""
    catalogue = sequencer.setting.catalogue
    if f"{_READY}/places.arrow" in parts:
        batch, _ = stored.steps_in(parts, _READY, catalogue)
        sequencer.ready.extend(whole_steps(batch, sequencer.batch_size))
    for run in _runs(parts, _COLUMNS, catalogue):
        sequencer.add_run(run)
    for run in _runs(parts, _ROWS, catalogue):
        firsts = run.position if run.batch.continues is None else run.position[~run.batch.continues]
        for position, (clock, changes) in zip(firsts.tolist(), run.batch.steps(), strict=True):
            sequencer.add(clock, run.source, position, changes, IDENTIFIED if changes else 0)
    sequencer.seen.update((name, id) for id, name, _, _ in _entries(parts, _SEEN))
    if sequencer.revisions:
        _restore_revisions(parts, sequencer.revisions)


def recent_parts(bookmarks: Iterable[Bookmark]) -> dict[str, bytes]:
    parts = {}
    for each in bookmarks:
        entries, runs = each.arrivals.recent()
        tables = [stored.entry_columns(entries)] if entries else []
        events = defaultdict(list)
        for run in runs:
            for own in (own for own in run.batch.inserts if own.ids.given is not None):
                found = own.ids, own.ends(run.batch.clock), run.position[own.place]
                events[own.type.name].append(found)
        for name, stretches in events.items():
            ids, ends, at = zip(*stretches, strict=True)
            end, position = np.concatenate(ends), np.concatenate(at)
            kind = np.zeros(len(end), np.int64)
            tables.append(stored.event_columns(joined_ids(ids), [name], kind, end, position))
        for number, table in enumerate(tables):
            parts[f"{_RECENT}{each.number}-{number}.arrow"] = stored.written(table)
    return parts


def restore_recent(parts: Mapping[str, bytes], bookmarks: Sequence[Bookmark]) -> None:
    for name in parts:
        if name.startswith(_RECENT):
            number = int(name.removeprefix(_RECENT).partition("-")[0])
            bookmarks[number].arrivals.recall(_entries(parts, name))


def _runs(parts: Mapping[str, bytes], folder: str, catalogue: Catalogue) -> list[Run]:
    if f"{folder}/places.arrow" not in parts:
        return []
    batch, arrival = stored.steps_in(parts, folder, catalogue)
    whole, source = Run(0, arrival & _POSITION, batch), arrival >> POSITION_BITS
    return [
        replace(whole.take(np.flatnonzero(source == number)), source=number)
        for number in np.unique(source).tolist()
    ]


def _entries(parts: Mapping[str, bytes], name: str) -> list[tuple[str, str, int, int]]:
    return stored.entries_in(stored.read(parts[name])[0]) if name in parts else []


def _revision_parts(revisions: Revisions) -> dict[str, bytes]:
    named = zip((_LIVE, _RETRACTED), revisions.entries(), strict=True)
    parts = {name: stored.written(stored.entry_columns(own)) for name, own in named if own}
    if revisions.ledger is not None and (page := revisions.ledger.kept()):
        names = revisions.ledger.types
        columns = stored.event_columns(page.ids, names, page.type, page.end, page.arrival)
        parts[_LEDGER] = stored.written(columns | {"retracted": page.state.astype(np.bool_)})
    return parts


def _restore_revisions(parts: Mapping[str, bytes], revisions: Revisions) -> None:
    catalogue = revisions.setting.catalogue
    revisions.adopt(
        *([e for e in _entries(parts, n) if e[1] in catalogue.read] for n in (_LIVE, _RETRACTED))
    )
    if _LEDGER in parts:
        columns, _ = stored.read(parts[_LEDGER])
        revisions.ledger = ledger = Ledger(list(catalogue.types))
        ids, kind = stored.ids_in(columns), stored.numbers(columns["type"].indices)
        end, arrival, gone = (stored.numbers(columns[n]) for n in ("end", "arrival", "retracted"))
        for code, name in enumerate(columns["type"].dictionary.to_pylist()):
            if name in catalogue.read and len(rows := np.flatnonzero(kind == code)):
                turn = np.full(len(rows), -1)
                ledger.add(name, ids.take(rows), end[rows], turn, arrival[rows], gone[rows])

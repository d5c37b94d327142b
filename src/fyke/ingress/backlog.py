"""Holds whole sources until they can be given in stream order, on disk beyond a budget.

An external sort. Each sorted stretch is stored in blocks, and the blocks are read back in order of
their first places, so that about one block of each stretch is in memory at a time.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import IO, Any

import numpy as np
import pyarrow as pa

from fyke.columns.arranging import is_ascending, whole_steps
from fyke.columns.batches import NO_RETRACTIONS, Batch, Ids, Inserts, Retractions
from fyke.columns.buffers import arrow_of, scalar_type, single
from fyke.ingress.runs import Run, merged
from fyke.ingress.sequencer import END, Rank
from fyke.ingress.stored import numbers
from fyke.model.errors import RunError
from fyke.model.types import TIMESTAMP

BUDGET = 1 << 25
"""Bytes held in memory. Sorting them takes up to three times as much for a moment."""
BLOCK = 4_096
"""Steps in one block of a stretch that had to be sorted."""
_INSTANT = scalar_type(TIMESTAMP)


class Backlog:
    def __init__(self) -> None:
        self._fresh: dict[int, list[Run]] = defaultdict(list)
        self._bytes = 0
        self._blocks: list[tuple[Rank, Callable[[], Run]]] = []
        self._file: IO[bytes] | None = None
        self.places = 0

    def add(self, run: Run) -> None:
        """Takes the runs of each source in order of position."""
        self._fresh[run.source].append(run)
        self.places += len(run)
        self._bytes += 32 * len(run) + 96 * len(run.batch.retractions)
        self._bytes += sum(c.nbytes for each in run.batch.inserts for c in each.columns.values())
        if self._bytes > BUDGET:
            try:
                self._blocks += [
                    (block.rank(0), self._stored(block)) for block in self._sorted(BLOCK)
                ]
            except OSError as error:
                raise RunError(
                    f"cannot write to {tempfile.gettempdir()} to put the input in order: "
                    f"{error.strerror}; free some space or set TMPDIR, or give a max_delay "
                    "(--max-delay), which needs no disk"
                ) from None

    def replay(self, size: int) -> Iterator[tuple[list[Run], Rank]]:
        """About `size` places at a time, with a rank that nothing later is below."""
        for block in self._sorted(size):
            self._blocks.append((block.rank(0), [block].pop))
        self._blocks.sort(key=lambda block: block[0], reverse=True)
        runs, count = [], 0
        while self._blocks:
            runs.append(self._blocks.pop()[1]())
            count += len(runs[-1])
            if count >= size // 4 or not self._blocks:
                yield runs, self._blocks[-1][0] if self._blocks else END
                runs, count = [], 0

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _sorted(self, size: int) -> Iterator[Run]:
        self._bytes = 0
        while self._fresh:
            _, runs = self._fresh.popitem()
            clocks = [run.batch.clock for run in runs]
            if all(map(is_ascending, clocks)) and all(a[-1] <= b[0] for a, b in pairwise(clocks)):
                yield from runs
                continue
            whole, start = merged(runs, by_time=True), 0
            for batch in whole_steps(whole.batch, size):
                yield Run(whole.source, whole.position[start : start + len(batch)], batch)
                start += len(batch)

    def _stored(self, run: Run) -> Callable[[], Run]:
        """Writes the run's arrays, and gives what reads them back."""
        batch = run.batch
        # Positions mostly count up, and a clock is mostly one of the columns too.
        first = int(run.position[0])
        counts_up = np.array_equal(run.position, np.arange(first, first + len(run)))
        places = self._write([None if counts_up else run.position, batch.clock, batch.continues])
        stored = []
        for each in batch.inserts:
            # Most runs have one type, whose places and positions then go without saying.
            whole = len(each.place) == len(run)
            own = whole and each.ids.position is run.position
            arrays = [None if whole else each.place, None if own else each.ids.position]
            arrays += [each.ids.source, each.start, each.end, each.ids.given]
            arrays += [None if _is_clock(c, batch.clock) else c for c in each.columns.values()]
            stored.append((each.type, each.ids.labels, each.whole, self._write(arrays)))
        source, gone = run.source, batch.retractions
        parts = [gone.place, gone.position, gone.end, gone.id, gone.type, gone.source]
        retracted = self._write(parts) if gone else None

        def read() -> Run:
            position, clock, continues = map(numbers, places())
            position = np.arange(first, first + len(clock)) if position is None else position
            times, inserts = arrow_of(clock, kind=_INSTANT), []
            for kind, labels, facts, arrays in stored:
                found = arrays()
                place, own, label, start, end = map(numbers, found[:5])
                ids = Ids(labels, label, position if own is None else own, found[5])
                columns = {
                    f.name: times if a is None else a
                    for f, a in zip(kind.fields, found[6:], strict=True)
                }
                place = np.arange(len(position)) if place is None else place
                inserts.append(Inserts(kind, place, ids, columns, start, whole=facts, end=end))
            retractions = _retractions(*retracted()) if retracted else NO_RETRACTIONS
            return Run(source, position, Batch(clock, inserts, retractions, continues))

        return read

    def _write(self, arrays: list[Any]) -> Callable[[], list[Any]]:
        file = self._file = self._file or tempfile.TemporaryFile(prefix="fyke-")  # noqa: SIM115
        count, start = len(arrays), file.tell()
        table = pa.table({str(at): each for at, each in enumerate(arrays) if each is not None})
        with pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)
        file.flush()
        size = file.tell() - start

        def read() -> list[Any]:
            file.seek(start)
            found = pa.ipc.open_stream(file.read(size)).read_all()
            names = found.column_names
            return [single(found[str(at)]) if str(at) in names else None for at in range(count)]

        return read


def _retractions(place: Any, position: Any, end: Any, id: Any, type: Any, name: Any) -> Retractions:
    return Retractions(numbers(place), id, type, name, numbers(position), numbers(end))


def _is_clock(column: Any, clock: Any) -> bool:
    is_whole = column.type == _INSTANT and not column.null_count
    return is_whole and np.array_equal(numbers(column.view(pa.int64())), clock)

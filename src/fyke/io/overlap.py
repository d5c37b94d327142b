"""Reading ahead of the engine, and writing behind it, each on a thread of its own.

Arrow lets go of the interpreter's lock, so both overlap with matching. Either keeps the order of
its work, holds a fixed amount of it, and raises its errors on the caller's thread.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from fyke.io.records import Piece

_MOST_BEHIND = 4
"""Jobs for each sink, of which a batch is two: its write and its flush."""


class Ahead:
    """One thread for all the files of a run. It starts when one has given records."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "fyke-read")
        self._is_refused = False

    def of(self, pieces: Iterator[Piece], most: int) -> Iterator[Piece]:
        """The same pieces, of which up to `most` are made before they are asked for."""
        for first in pieces:  # These load modules, which two threads should not do at once.
            yield first
            if first.count:
                break
        coming: deque[Future[Piece | None]] = deque()
        try:
            for _ in range(most):
                coming += self._asked(pieces)
            while coming:
                if (piece := coming.popleft().result()) is None:
                    return
                coming += self._asked(pieces)
                yield piece
            yield from pieces
        finally:
            for each in reversed(coming):
                each.cancel()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _asked(self, pieces: Iterator[Piece]) -> list[Future[Piece | None]]:
        try:
            return [] if self._is_refused else [self._thread.submit(next, pieces, None)]
        except RuntimeError:  # There is no thread to be had, as after the main one has ended.
            self._is_refused = True
            return []


class Behind:
    """Does jobs in order on one thread.

    Once a job has failed no later one is done, and every call raises its error.
    """

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "fyke-write")
        self._jobs: deque[Future[None]] = deque()

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def put(self, job: Callable[[], object], sinks: int) -> None:
        """First waits for room, of which there is as much for each of the `sinks`."""
        self.wait(_MOST_BEHIND * sinks - 1)
        before = self._jobs[-1] if self._jobs else None

        def in_turn() -> None:
            if before:
                before.result()
            job()

        self._jobs.append(self._thread.submit(in_turn))

    def wait(self, most: int = 0) -> None:
        """Until at most so many jobs are left."""
        while self._jobs and (len(self._jobs) > most or self._jobs[0].done()):
            self._jobs[0].result()
            self._jobs.popleft()

    def close(self) -> None:
        self._thread.shutdown()
        self.wait()

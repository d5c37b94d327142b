"""The loop of a run over sources, for one rule set or a network of them.

It rests only where all that ingress has released is matched, and its calls are made.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

from fyke.ingress import Ingress, Progress, Reject, Source, Steps
from fyke.io.writers import Changes
from fyke.model.times import LATEST, to_datetime


class Observer:
    """Is shown all of an engine's input and output, and by default does nothing with them."""

    def read(self, steps: Steps) -> None:
        """Before the runtime takes them."""

    def write(self, changes: Changes) -> None: ...

    def reject(self, reject: Reject) -> None: ...


class Running(ABC):
    ingress: Ingress
    observer: Observer | None = None
    _drained_at: int | None = None
    """How many records had been read when the run drained. A restart must not drain again."""

    def run(
        self,
        sources: Sequence[Source],
        facts: Sequence[Source],
        drain: bool,
        progress: Callable[[Progress], object] | None = None,
        rest: Callable[[], object] | None = None,
    ) -> Iterator[Changes]:
        """The output of all the input, a batch at a time. Calls are made along the way.

        `rest` is called wherever a checkpoint could be made, and before any wait for input.
        """

        def pause() -> None:
            if self._can_rest():
                self.flush()
                if rest:
                    rest()

        def all_steps() -> Iterator[Steps]:
            yield from self.ingress.run(sources, progress, pause, self.next_timer)
            if drain and not self._is_drained():
                yield from self._drain()

        pause()
        yield from self._start(facts)
        pause()
        for steps in all_steps():
            yield from self._take(steps)
            pause()

    @abstractmethod
    def next_timer(self) -> int | None: ...

    @abstractmethod
    def flush(self) -> None:
        """Lets readers of a store see what it has been given."""

    @abstractmethod
    def _start(self, facts: Sequence[Source]) -> Iterator[Changes]:
        """The output that comes before all input."""

    @abstractmethod
    def _take(self, steps: Steps) -> Iterator[Changes]: ...

    @abstractmethod
    def _drain(self) -> Iterator[Steps]:
        """The steps that run all timers. It is to `_note_drained` once a restart may skip them."""

    def _can_rest(self) -> bool:
        return True

    def _is_drained(self) -> bool:
        return self._drained_at == self.ingress.counts.read

    def _note_drained(self) -> None:
        self._drained_at = self.ingress.counts.read

    def _advance_past(self, instant: int | None) -> Sequence[Steps]:
        """What moves the clock just past the instant, if there is one."""
        if instant is not None:
            self.ingress.door.advance(to_datetime(min(instant + 1, LATEST)))
        return self.ingress.door.release()

"""The ways to run a real runtime on one input: in which batches, and on how many threads.

None of them may change its output.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import cycle
from random import Random
from typing import Any, TypeVar

from fyke.analysis.verify.thresholds import without_thresholds
from fyke.model.rehearsal import rehearsal
from fyke.network.nodes import Network
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.protocol import Resumable
from fyke.runtime.rete import ReteRuntime

FIRING_LIMIT = 200
"""Low, since made-up facts can send rules into loops that real ones never would."""

_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class Feed:
    runtime: str
    sizes: tuple[int, ...] = ()
    """Of its batches, over and over. With none, all the steps are one batch."""
    eager: bool = False
    """Whether it runs `without_thresholds`."""
    threads: int = 1
    shuffle: int | None = None
    """If given, the jobs run one at a time, in an order drawn from this seed."""

    def __str__(self) -> str:
        sizes = ", ".join(map(str, self.sizes))
        words = [f"the {'RETE' if self.runtime == 'rete' else self.runtime} runtime"]
        words.append(f"in batches of {sizes}" if sizes else "in one batch")
        words += [f"on {self.threads} threads"] * (self.threads > 1)
        words += ["with its jobs shuffled"] * (self.shuffle is not None)
        return ", ".join(words + ["with no size thresholds"] * self.eager)

    def batches(self, steps: int) -> Iterator[slice]:
        first, sizes = 0, cycle(self.sizes or [steps])
        while first < steps:
            yield slice(first, first := first + next(sizes))

    @contextmanager
    def started(self, network: Network) -> Iterator[Resumable]:
        """What is compiled from a network is kept with it, so an `eager` feed needs its own."""
        with rehearsal(), without_thresholds(self.runtime) if self.eager else nullcontext():
            runtime: Resumable = (
                ReteRuntime(network, FIRING_LIMIT)
                if self.runtime == "rete"
                else _Scheduled(network, self)
            )
            with closing(runtime):
                yield runtime


def some_feeds(rng: Random) -> list[Feed]:
    def sizes() -> tuple[int, ...]:
        return tuple(rng.choices([1, 1, 2, 3, 5], k=3))

    return [
        Feed("rete"),
        Feed("rete", (1,), eager=True),
        Feed("batch", threads=rng.choice([1, 2])),
        Feed("batch", sizes(), eager=True, threads=rng.choice([2, 3]), shuffle=rng.randrange(99)),
        Feed("batch", (1,), eager=True) if rng.random() < 0.5 else Feed("batch", sizes()),
    ]


class _Scheduled(BatchRuntime):
    def __init__(self, network: Network, feed: Feed) -> None:
        super().__init__(network, feed.threads, FIRING_LIMIT, lasting=feed.threads == 2)
        if feed.shuffle is not None:
            self._pool = _Shuffling(Random(feed.shuffle))


class _Shuffling(ThreadPoolExecutor):
    """It starts no thread, so that a schedule can be had again."""

    def __init__(self, rng: Random) -> None:
        super().__init__()
        self._rng = rng

    def map(
        self, fn: Callable[..., _Result], *iterables: Iterable[Any], **_: Any
    ) -> Iterator[_Result]:
        calls = list(enumerate(zip(*iterables, strict=True)))
        results = {at: fn(*arguments) for at, arguments in self._rng.sample(calls, len(calls))}
        return (results[at] for at in range(len(calls)))

"""Runs the real runtimes against their judges, on inputs aimed at the rules that have not fired."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from random import Random

from fyke.analysis.verify.feeds import Feed, some_feeds
from fyke.analysis.verify.findings import Difference, Finding, OnProgress, Runs
from fyke.analysis.verify.inputs.aims import Aims
from fyke.analysis.verify.inputs.streams import Input
from fyke.analysis.verify.judges import Afresh, trials_of
from fyke.analysis.verify.shrinking import smallest
from fyke.analysis.verify.traces import trace_of
from fyke.analysis.verify.trials import MOST_ROWS, Trial, steps_of
from fyke.model.bounds import Bounds
from fyke.model.errors import RunError
from fyke.network.nodes import Network

_DRAWS = 8
"""To find one input on which a rule fires."""
_ROUNDS = 2
"""How often that is tried for one rule."""
_MORE = 4
"""For each sample, how many inputs may be added for rules that have yet to fire."""


def check_runs(
    network: Network, bounds: Bounds, on_progress: OnProgress
) -> tuple[Runs, Difference | None]:
    """It stops at the first difference."""
    rng, trials = Random(bounds.seed), list(trials_of(network))
    inputs, count, longest, difference = _Inputs(network, rng), 0, 0, None
    for given in inputs.some(bounds.samples):
        on_progress("runtimes", count, inputs.most(bounds.samples, count))
        count, longest, feeds = count + 1, max(longest, len(given.steps)), some_feeds(rng)
        for trial in trials:
            if not difference and (found := trial.look(given, feeds)):
                small, finding = _smallest(trial, given, *found)
                trace = trace_of(small, network.program)
                difference = Difference("runtimes", finding.what, finding.lines, trace)
        if difference:
            break
    fired = tuple(name for name in inputs.names if name in inputs.fired)
    silent = tuple(name for name in inputs.names if name not in inputs.fired)
    return Runs(count, longest, tuple(e.comparison for e in trials), fired, silent), difference


def _smallest(trial: Trial, given: Input, feed: Feed, finding: Finding) -> tuple[Input, Finding]:
    """With fewer steps the batches end at other places, so the plainest batchings are tried too."""
    plain = [(), (1,), *(each for size in feed.sizes for each in ((size,), (1, size)))]
    feeds = [replace(feed, sizes=sizes) for sizes in dict.fromkeys([*plain, feed.sizes])]
    small, (_, finding) = smallest(given, (feed, finding), lambda less: trial.look(less, feeds))
    return small, finding


class _Inputs:
    def __init__(self, network: Network, rng: Random) -> None:
        self._network, self._rng = network, rng
        self._aims = Aims(network.program, network.revise_within)
        self.names, self.fired = self._aims.names, set[str]()

    def most(self, samples: int, done: int) -> int:
        """How many there can be in all. It falls as rules fire."""
        silent = sum(name not in self.fired for name in self.names)
        return min(max(samples, done + 1) + silent, (1 + _MORE) * samples)

    def some(self, samples: int) -> Iterator[Input]:
        rng, tries = self._rng, Counter[str]()
        for _ in range(samples):
            names = rng.choices(self.names, k=rng.randint(1, 4)) if self.names else []
            given = self._aims.draw(names, rng, rng.choice([0.05, 0.1, 0.2]))
            self.fired |= self._firing(given)
            yield given
        for _ in range(_MORE * samples):
            silent = [e for e in self.names if e not in self.fired and tries[e] < _ROUNDS]
            if not silent:
                return
            names = sorted(silent, key=tries.__getitem__)[: 1 + min(len(silent) // samples, 9)]
            tries.update(names)
            for _ in range(_DRAWS):
                if not (fired := self._firing(given := self._aims.draw(names, rng, 0))).isdisjoint(
                    names
                ):
                    self.fired |= fired
                    yield given
                    break

    def _firing(self, given: Input) -> set[str]:
        """Whatever goes wrong here is for the trials to report."""
        program, names = self._network.program, set[str]()
        steps = steps_of(given, program)
        with suppress(Exception), Feed("rete").started(self._network) as runtime:
            with suppress(RunError):
                for rows in (runtime.apply([step]).rows() for step in steps):
                    names.update(row.rule for row in rows)
                    if len(rows) > MOST_ROWS // 10:
                        break
            names.update(+runtime.sizes().firings)
            if program.views and not {*self.names} <= names | self.fired:
                judge = Afresh(program.views)
                for step in steps:
                    judge.apply([step])
                names |= judge.reference.fruitful - {each.name for each in program.views.outlets}
        return names

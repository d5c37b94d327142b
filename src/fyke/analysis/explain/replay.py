"""Takes a recording's steps again on the RETE runtime. It makes no call, and outputs nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from fyke.analysis.explain.answers import Miss
from fyke.analysis.explain.journal import Journal
from fyke.analysis.explain.kinds import explainers_for
from fyke.analysis.explain.recording import Era, Recording, TurnedAway
from fyke.analysis.explain.revisions import revised
from fyke.analysis.explain.where import Where
from fyke.model.changes import Fault
from fyke.model.errors import RunError, UsageError
from fyke.model.rehearsal import rehearsal
from fyke.model.rules import Program
from fyke.model.steps import Fact, Step
from fyke.model.times import LATEST
from fyke.model.types import Value
from fyke.planner import plan
from fyke.runtime.rete import ReteRuntime

_DEEPEST = 6
"""How far a missing input is followed through the rules that would have made it."""


class Replay:
    def __init__(self, recording: Recording) -> None:
        self.recording, self.program = recording, recording.program
        eras, self.retracted = revised(recording)
        self.eras = list(eras)
        self.journal = Journal()
        self.notes = recording.notes()
        self.explainers = explainers_for(self)
        self._sought: list[str] = []
        with rehearsal(self.eras[0].originals):
            self.runtime = self._record()
        """As the last step left it."""

    def runtimes(
        self, attach: Callable[[ReteRuntime, Program], object]
    ) -> Iterator[tuple[Era, ReteRuntime]]:
        """For a replay of one's own: a new runtime for each era, ready for the era's steps.

        Take it inside `rehearsal(replay.eras[0].originals)`.
        """
        return ((era, started(era, self.recording, attach)) for era in self.eras)

    @cached_property
    def late(self) -> Sequence[tuple[Fact, TurnedAway]]:
        return [(each.fact, each) for each in self.recording.rejects if each.fact]

    def misses_of(self, type_name: str, values: Mapping[str, Value]) -> tuple[Miss, ...]:
        """The nearest miss of each rule that could have made such a fact."""
        if type_name in self._sought or len(self._sought) == _DEEPEST:
            return ()
        self._sought.append(type_name)
        found = []
        for explainer in self.explainers:
            for name in explainer.makers(type_name):
                try:
                    misses = explainer.why_not(name, Where(values, is_held=True)).misses
                except UsageError:  # The rule's variables have other names than the fact's fields.
                    misses = explainer.why_not(name, Where({})).misses
                found += [replace(each, rule=each.rule or name) for each in misses[:1]]
        self._sought.pop()
        return tuple(found)

    def _attach(self, runtime: ReteRuntime, program: Program) -> None:
        for each in self.explainers:
            each.attach(runtime, program)

    def _record(self) -> ReteRuntime:
        journal = self.journal
        for era, runtime in self.runtimes(self._attach):
            journal.begin_era(era.program)
            if era.base:
                from fyke.analysis.explain.inheriting import inherit

                inherit(journal, era.base, era.program)
            journal.begin_steps()
            tap = runtime.listen(journal)
            try:
                for steps in era.steps:
                    tap.finish(runtime.apply(steps))
                if self.recording.drains and (last := runtime.pending().last) is not None:
                    tap.finish(runtime.apply(drain := [Step(min(last + 1, LATEST))]))
                    self.eras[-1] = replace(era, steps=[*era.steps, drain])
            except RunError as error:
                self.notes.append(f"the replay stopped early: {error}")
                break
            finally:
                journal.clock = runtime.memory.clock
        return runtime


def started(
    era: Era,
    recording: Recording,
    attach: Callable[[ReteRuntime, Program], object] = lambda runtime, program: None,
    revise_within: int | None = None,
) -> ReteRuntime:
    """A runtime that is ready for the era's steps."""
    base, network = era.base, plan(era.program, revise_within=revise_within)
    now = era.now if base is None or base.first_reading is None else base.first_reading
    limits = recording.firing_limit, recording.match_limit
    runtime = ReteRuntime(network, limits[0], now=now, match_limit=limits[1])
    attach(runtime, era.program)
    if base:
        runtime.restore(base)
    return runtime


@contextmanager
def replayed(
    replay: Replay,
    attach: Callable[[ReteRuntime], object],
    is_done: Callable[[], bool] = lambda: False,
) -> Iterator[list[Fault]]:
    """Takes the steps once more, and gives the rules' errors. Inside, the rehearsal still lasts.

    It is for productions and views, whose state can be read only while it is replayed.
    """
    faults: list[Fault] = []
    with rehearsal(replay.eras[0].originals):
        with suppress(RunError):  # The first replay has noted it.
            for era, runtime in replay.runtimes(lambda runtime, program: attach(runtime)):
                for steps in era.steps:
                    if not is_done():
                        faults += runtime.apply(steps).faults
        yield faults

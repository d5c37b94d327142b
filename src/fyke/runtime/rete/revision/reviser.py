"""Takes steps whose changes may revise events: after the timers, and before the other changes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from operator import itemgetter

from fyke.model.changes import ChangeRow, Output
from fyke.model.steps import Fact, Retraction, Step, is_revision
from fyke.runtime.rete.revision.corrections import corrections
from fyke.runtime.rete.revision.journal import Arrival, LaneName, Outcome, since
from fyke.runtime.rete.revision.numbering import base_order, input_step, timer_step
from fyke.runtime.rete.revision.replay import Replay
from fyke.runtime.rete.revision.wiring import RevisableWiring
from fyke.runtime.rete.steps import Stepper
from fyke.runtime.rete.trace import CORRECTION, OWN_ROUND


@dataclass(slots=True)
class _Edits:
    """To the history of one lane."""

    steps: list[int] = field(default_factory=list)
    late: list[Arrival] = field(default_factory=list)
    retracted: set[tuple[int, Fact]] = field(default_factory=set)


class Reviser(Stepper):
    _wiring: RevisableWiring

    def __init__(self, wiring: RevisableWiring, now: int | None, can_loop: bool) -> None:
        super().__init__(wiring, now, can_loop)
        self._memory = wiring.memory
        self._replay = Replay(wiring, self._finish_step)
        self._serials = count()
        terminals = (t for each in wiring.context.network.components for t in each.terminals)
        self._ranks = dict(sorted(((t.rule.name, t.rank) for t in terminals), reverse=True))

    def take(self, steps: Iterable[tuple[int, Step]]) -> None:
        memory, agenda = self._memory, self._context.agenda
        for number, (clock, changes) in steps:
            self._reach(clock)
            if revisions := [each for each in changes if is_revision(each, clock)]:
                if agenda.main or agenda.interrupted:  # Productions are due before any step.
                    self._take_new(number, Step(clock))
                memory.clock = clock
                self._begin(clock, number)
                self._output(self._revise(revisions), number)
            self._take_new(number, Step(clock, changes))
            if memory.journal.room < 0:
                memory.journal.sweep(memory.oldest_step)

    def _take_new(self, number: int, step: Step) -> None:
        self._memory.prepare(input_step(step.clock, next(self._serials)))
        super().take([(number, step)])

    def _run_timers(self) -> None:
        self._memory.prepare(timer_step(*self._wiring.timers.heap[0][:2]))
        super()._run_timers()

    def _revise(self, revisions: Sequence[Fact | Retraction]) -> Output:
        memory, trace, self.trace = self._memory, self.trace, None
        old: list[Outcome] = []
        new: list[Outcome] = []
        for name, edits in self._edits(revisions).items():
            lane, first = memory.journal.lanes[name], min(edits.steps)
            with self._replay.aside(name[0], first):
                arrivals, outcomes = lane.rewind(first)
                arrivals = sorted(arrivals + edits.late, key=itemgetter(0))
                self._replay.take([a for a in arrivals if (a.step, a.event) not in edits.retracted])
            old += outcomes
            new += (each for _, each in since(lane.outcomes, first))
        self.trace = trace
        if memory.retracted:
            old, new = self._still_retracted(old), self._still_retracted(new)
            memory.retracted.clear()
        return corrections(old, new, self._ranks)

    def _edits(self, revisions: Sequence[Fact | Retraction]) -> dict[LaneName, _Edits]:
        memory, events = self._memory, self._memory.journal.events
        edits: dict[LaneName, _Edits] = defaultdict(_Edits)
        for change in revisions:
            name = change.type, change.id, change.end
            if isinstance(change, Fact):
                assert change.end is not None
                events[name] = step, event = input_step(change.end, next(self._serials)), change
                memory.journal.room -= 1
            elif name in events:
                step, event = events.pop(name)
            else:
                continue  # It passed no filter.
            for lane, alphas in memory.lanes(event, memory.selectors[event.type](event)).items():
                edits[lane].steps.append(step)
                if event is change:
                    edits[lane].late.append(Arrival(step, base_order(step), event, alphas))
                else:
                    edits[lane].retracted.add((step, event))
        return edits

    def _finish_step(self) -> None:
        self._take_rounds(self._memory.clock, 0, ())

    def _still_retracted(self, outcomes: list[Outcome]) -> list[Outcome]:
        """Input has taken these results away, and does so in the new history too."""
        memory, left = self._memory, []
        for each in outcomes:
            if not isinstance(each, ChangeRow) or each.id not in memory.retracted:
                left.append(each)
            elif held := memory.tables[each.type.name].by_id.get(each.id):
                memory.lose(held)
        memory.lost.clear()
        return left

    def _output(self, correction: Output, number: int) -> None:
        memory, rows = self._memory, correction.rows()
        memory.rows += rows
        memory.output.faults += correction.faults
        memory.output.calls += correction.calls
        if self.trace is not None:
            lists: list[Sequence[Outcome]] = [rows, correction.faults, correction.calls]
            for places, items in zip(self.trace, lists, strict=True):
                ranks = (CORRECTION + self._ranks[each.rule] for each in items)
                places += ((memory.clock, number, rank, *OWN_ROUND) for rank in ranks)

"""Deadlines, expiries and ticks. No timer is stored: each is worked out from the live facts."""

from collections.abc import Iterator

from fyke.model.dependencies import reads
from fyke.model.rules import Program
from fyke.model.steps import Fact
from fyke.model.times import DAWN
from fyke.runtime.reference.matches import instants_of
from fyke.runtime.reference.memory import Entry, Memory


class Timers:
    def __init__(self, program: Program, memory: Memory, first_reading: int | None) -> None:
        self.first_reading = first_reading
        self._memory = memory
        self._deadlines = [
            (rule.type_of(each.deadline.anchor), each.deadline)
            for rule in program.rules
            for each in rule.quantifiers
            if each.negated and each.deadline
        ]
        read = sorted({name for rule in program.rules for name in reads(rule)})
        self._schedules = {name: own for name in read if (own := program.types[name].schedule)}

    def read_clock(self, clock: int) -> None:
        if self.first_reading is None and clock != DAWN:
            self.first_reading = clock

    def first(self) -> int | None:
        """The earliest instant whose timers have not run."""
        deadlines = [
            instants_of(deadline, anchor)
            for anchors, deadline in self._deadlines
            for anchor in self._memory[anchors]
        ]
        self._memory.ration.spend(20 + sum(map(len, deadlines)) // 8)
        instants = [
            *(instant for each in deadlines for instant in each),
            *(instant for _, instant in self._expiries()),
            *self._next_ticks().values(),
        ]
        return min((each for each in instants if each >= self._unrun), default=None)

    def expiring(self, instant: int) -> list[Entry]:
        return [entry for entry, due in self._expiries() if due == instant]

    def ticks(self, instant: int) -> list[Fact]:
        """Of the instant that `first` gave."""
        names = [name for name, due in self._next_ticks().items() if due == instant]
        return [Fact(name, "", (), instant, instant) for name in names]

    def single_ticks(self) -> list[int]:
        """The instants yet to come of the schedules that do not repeat."""
        return [at for name, at in self._next_ticks().items() if not self._schedules[name].repeats]

    @property
    def _unrun(self) -> int:
        """The timers before this instant have run."""
        return self._memory.clock + (self._memory.timer_step is not None)

    def _expiries(self) -> Iterator[tuple[Entry, int]]:
        for name, kind in self._memory.types.items():
            if kind.ttl is not None and self.first_reading is not None:
                for each in self._memory[name]:
                    entered = self.first_reading if each.entered == DAWN else each.entered
                    yield each, entered + kind.ttl

    def _next_ticks(self) -> dict[str, int]:
        found = {}
        for name, schedule in self._schedules.items():
            if (start := self.first_reading if schedule.repeats else DAWN) is not None:
                found[name] = schedule.first_from(max(start, self._unrun))
        return {name: instant for name, instant in found.items() if instant is not None}

"""Takes the steps of a network that has only views, with none of what rules need in each.

The views see the same calls as from a `Stepper`, but for the steps that they sleep through.
"""

from collections.abc import Iterable, Sequence
from heapq import heappop

from fyke.model.changes import Output
from fyke.model.packets import PacketRun
from fyke.model.steps import Fact, Step
from fyke.model.terms import interned
from fyke.model.times import DAWN
from fyke.model.views import PACKET
from fyke.runtime.protocol import FiringLimitError
from fyke.runtime.rete.steps import Stepper
from fyke.runtime.rete.trace import TIMER_STEP
from fyke.runtime.rete.views.answers import Report
from fyke.runtime.rete.views.circuit import Circuit
from fyke.runtime.rete.views.knowledge import Knowledge
from fyke.runtime.rete.views.sleep import Sleep
from fyke.runtime.rete.wiring import Wiring

_PACKET = PACKET.name
_RUN = 4
"""Fewer steps are quicker to take one by one, even in sleep."""


class ViewStepper(Stepper):
    def __init__(self, wiring: Wiring, now: int | None, knowledge: Knowledge) -> None:
        super().__init__(wiring, now, can_loop=True)
        self.knowledge, self._memory = knowledge, wiring.context.memory
        self._heap = wiring.timers.heap
        self._may_sleep = wiring.context.network.optimised
        self.sleep = Sleep()
        self._streamlined: Circuit | None = None

    def take(self, steps: Iterable[tuple[int, Step]]) -> None:
        sleep = self.sleep
        if self.trace is not None:
            sleep.end()
            super().take(steps)
            return
        idle: list[object] = []
        for number, step in steps:
            if (wakers := sleep.wakers) is not None:
                changes = step[1]
                if (
                    len(changes) == 1
                    and type(fact := changes[0]) is Fact
                    and fact.type == _PACKET
                    and wakers.isdisjoint(fact.values[1])
                ):
                    stream, terms = fact.values
                    idle += fact.id, step[0], stream, tuple(map(interned, terms))
                    continue
                if idle:
                    self._take_idle(PacketRun(idle))
                    idle = []
                if changes:
                    sleep.end()
            self._take(number, step)
            if sleep.wakers is None:
                sleep.until_try -= 1
                if sleep.until_try <= 0:
                    self._try_to_sleep()
        if idle:
            self._take_idle(PacketRun(idle))

    def take_packet(
        self,
        id: str,
        time: int,
        stream: str | None,
        terms: Sequence[str],
        unwritten: list[Report] | None,
    ) -> Output | None:
        """A runtime's `apply` for one packet, with no profile or observer, and after some step.

        It gives None for no output. `unwritten` is as in `Outputs`.
        """
        knowledge, sleep, memory = self.knowledge, self.sleep, self._memory
        if knowledge.circuit is not self._streamlined:
            self._streamline(time)
        if sleep.wakers is not None:
            sleep.end()
        knowledge.outputs.unwritten = unwritten
        try:
            self._move_to(time)
            knowledge.admit_terms(id, stream, terms)
            knowledge.take_step(False)
        except FiringLimitError as error:
            error.output = memory.take_output()
            raise
        finally:
            knowledge.outputs.unwritten = None
        sleep.until_try -= 1
        if sleep.until_try <= 0:
            self._try_to_sleep()
        return memory.take_output() if memory.rows or memory.output.redelivered else None

    def sleep_through(self, run: PacketRun) -> bool:
        """False, with nothing done, unless the run is known to have none of the present wakers."""
        if self.trace is not None or run.lacks is None or run.lacks is not self.sleep.wakers:
            return False
        self._take_idle(run)
        return True

    def _streamline(self, clock: int) -> None:
        self._streamlined = circuit = self.knowledge.circuit
        assert circuit
        circuit.streamline()
        if not self._clock_is_read:
            self._read_clock(clock)

    def _try_to_sleep(self) -> None:
        circuit, is_observed = self.knowledge.circuit, self.knowledge.observer is not None
        if circuit and self._may_sleep and self._memory.clock != DAWN and not is_observed:
            self.sleep.try_for(circuit)

    def _take_idle(self, run: PacketRun) -> None:
        self.sleep.steps += len(run)
        if len(run) < _RUN or not self.knowledge.sleep_through(run):
            for step in run:
                self._take(0, step)

    def _take(self, number: int, step: Step) -> None:
        knowledge, memory = self.knowledge, self._memory
        (clock, changes), circuit = step, knowledge.circuit
        if not self._clock_is_read:
            self._reach(clock)
        try:
            self._move_to(clock)
            for change in changes:
                if not isinstance(change, Fact):
                    memory.retract(change)
                elif change.type == _PACKET:
                    knowledge.admit(change)
                else:
                    memory.admit(change)
            knowledge.take_step(False)
        except FiringLimitError:
            # Views write nothing until they have settled, so all the output so far is whole.
            self._begin(memory.clock, number if memory.clock == clock else TIMER_STEP)
            raise
        if knowledge.circuit is not circuit:  # The wakers were those of other joins.
            self.sleep.end()

    def _move_to(self, clock: int) -> None:
        """Takes the steps of the timers that the clock passes."""
        memory, heap = self._memory, self._heap
        while heap and (instant := heap[0][0]) < clock:
            memory.clock = instant
            while heap and heap[0][0] == instant:
                heappop(heap)[3](instant, 0)
            self.knowledge.take_step(True)
        memory.clock = clock

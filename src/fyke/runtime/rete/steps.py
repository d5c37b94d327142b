"""Takes steps: due timers, then the changes, the views, withdrawals, the rules' turns and rounds.

Between two steps no rule is due, unless its group lacks the focus or a rule has halted.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from heapq import heappop
from typing import TYPE_CHECKING

from fyke.model.packets import PacketRun
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN
from fyke.runtime.rete.terminal import Terminal
from fyke.runtime.rete.trace import LAST_RANK, OWN_ROUND, TIMER_STEP, Round, Trace
from fyke.runtime.rete.wiring import Wiring

if TYPE_CHECKING:
    from fyke.columns.batches import Inserts


class Stepper:
    def __init__(self, wiring: Wiring, now: int | None, can_loop: bool) -> None:
        self._wiring, self._context = wiring, wiring.context
        self._can_loop, self._receive = can_loop, wiring.context.memory.receiver()
        self.was_halted = False
        self._clock_is_read = False
        self.first_reading: int | None = None
        if now is not None:
            self._read_clock(now)
        self.trace: Trace | None = None
        self.update_views: Callable[[bool], None] | None = None
        """Is told whether the step is one of timers."""
        self.complete = (0, 0, 0, 0)
        """How much of each list of the output was there before the latest step."""
        self.last_step = (0, 0)
        self._round = OWN_ROUND
        self._derived: deque[Round] = deque()
        """With a trace, the round of each event in the queue."""

    def sleep_through(self, run: PacketRun) -> bool:
        """Takes these packets all at once, if it can tell that they give no output."""
        return False

    def take(self, steps: Iterable[tuple[int, Step]]) -> None:
        """Each step comes with its index."""
        memory, agenda = self._context.memory, self._context.agenda
        heap, due, can_loop = self._wiring.timers.heap, agenda.main, self._can_loop
        selectors, receive, queue = memory.selectors, self._receive, memory.queue
        for number, (clock, changes) in steps:
            if (heap and heap[0][0] < clock) or not self._clock_is_read:
                self._reach(clock)
            memory.clock = clock
            memory.step += 1
            if can_loop:
                self._begin(clock, number)
            plain = False
            for change in changes:
                if not isinstance(change, Fact):
                    memory.retract(change)
                    plain = True
                elif change.end is None:
                    memory.admit(change)
                    plain = True
                elif alphas := selectors[change.type](change):
                    receive(change, alphas)
            if self.update_views:
                self._take_views(self.update_views, clock, number)
            elif plain:
                self._withdraw(number)
            if queue:
                self._take_rounds(clock, number, changes)
            elif due or agenda.interrupted:
                self._take_turns(clock, number)
                if queue:
                    self._take_queued(clock, number)

    def take_tables(self, clock: int, tables: Sequence["Inserts"]) -> None:
        """`take` for one step of plain facts, with no views."""
        memory = self._context.memory
        self._reach(clock)
        memory.clock = clock
        memory.step += 1
        self._begin(clock, 0)
        for rows in tables:
            memory.admit_table(rows)
        self._withdraw(0)
        self._take_rounds(clock, 0, ())

    def _read_clock(self, reading: int) -> None:
        self._clock_is_read, self.first_reading = True, reading
        self._wiring.ticks.start(reading)
        for expiry in self._wiring.expiries:
            expiry.start(reading)

    def _reach(self, clock: int) -> None:
        """Runs the timers that this clock is past."""
        if not self._clock_is_read and clock != DAWN:
            self._read_clock(clock)
        timers = self._wiring.timers
        timers.target = clock
        while timers.heap and timers.heap[0][0] < clock:
            self._run_timers()

    def _begin(self, clock: int, number: int) -> None:
        """Notes what to keep of the output, should this step reach the firing limit."""
        memory, self._context.limit.latest = self._context.memory, None
        output, self.last_step = memory.output, (clock, number)
        self.complete = (
            len(memory.rows),
            len(output.faults),
            len(output.calls),
            len(output.unknown),
        )

    def _run_timers(self) -> None:
        memory, agenda, timers = self._context.memory, self._context.agenda, self._wiring.timers
        past, clock, _, _ = timers.heap[0]
        memory.clock, timers.running = clock, past
        memory.step += 1
        if self._can_loop:
            self._begin(past, TIMER_STEP)
        is_step = timers.release(past, clock, memory.step) or past != clock
        if self._wiring.ticks.due:
            for tick in self._wiring.ticks.take(clock):
                memory.receive(tick, memory.selectors[tick.type](tick))
        if self.update_views:
            self._take_views(self.update_views, past, TIMER_STEP)
        elif self._wiring.expiries:
            self._withdraw(TIMER_STEP)
        if self.was_halted and not is_step:
            # Which wait nodes have timers depends on the plan, so one alone ends no halt.
            agenda.look()
            agenda.halted = not self._context.lapsing and not any(
                each.is_ready() for each in self._due_occurrences().values()
            )
        self._take_rounds(past, TIMER_STEP, (), 0 if past == clock else LAST_RANK)
        timers.running = None

    def _take_views(self, update: Callable[[bool], None], clock: int, number: int) -> None:
        update(number == TIMER_STEP)
        context = self._context
        memory = context.memory
        if self.trace is not None:
            first = -len(context.network.program.rules) - 1
            self.trace.catch_up(memory.output, (clock, number, first, *OWN_ROUND))
        if memory.broken or memory.lost or context.support.threats:
            self._withdraw(number)

    def _withdraw(self, number: int) -> None:
        context = self._context
        lost = context.support.settle()
        if self.trace is not None:
            clock, rules = context.memory.clock, len(context.network.program.rules)
            ranks = (held.origin.rank - rules for held in lost if held.origin)
            self.trace.changes.extend((clock, number, rank, *OWN_ROUND) for rank in ranks)

    def _take_rounds(
        self, clock: int, number: int, changes: Sequence[Fact | Retraction], highest: int = 0
    ) -> None:
        """The step's own round, and those of the events that are queued."""
        queue, types = self._context.memory.queue, self._context.network.program.types
        if queue and self.trace is not None:
            roots = {id(change): root for root, change in enumerate(changes)}
            ticks = [] if changes else sorted(name for name in types if types[name].schedule)
            for event, _ in queue:
                if id(event) not in roots and event.type not in ticks:
                    break  # An outlet has made the rest.
                root = roots[id(event)] if changes else ticks.index(event.type)
                self._derived.append((0, root, 0))
        self._take_turns(clock, number, highest)
        if queue:
            self._take_queued(clock, number)

    def _take_queued(self, clock: int, number: int) -> None:
        memory, limit = self._context.memory, self._context.limit
        while memory.queue:
            limit.carry_over(memory.step)
            memory.step += 1
            memory.enter(*memory.queue.popleft())
            if self.trace is not None:
                self._round = self._derived.popleft()
            self._take_turns(clock, number)
        self._round = OWN_ROUND

    def _take_turns(self, clock: int, number: int, highest: int = 0) -> None:
        context, agenda, trace = self._context, self._context.agenda, self.trace
        seats, ranking = agenda.seats, agenda.ranking
        while True:
            if agenda.interrupted:
                agenda.look()
            if trace is not None:
                self._catch_up(trace, clock, number, highest)
            due = agenda.due
            if due and not agenda.halted:
                agenda.turn = priority = heappop(due)
                agenda.firer = seat = seats[priority % ranking.size]
                seat.take_turn(priority)
                if trace is not None and due is agenda.main:
                    # A turn with no firing wakes no rule, so only higher ranks can follow it.
                    highest = max(highest, ranking.rank(priority))
            elif not agenda.move_on():
                break
            elif due is agenda.main:
                highest = LAST_RANK
        self.was_halted = agenda.halted
        if context.lapsing or agenda.halted:
            self._lapse()
            if trace is not None:
                self._catch_up(trace, clock, number, LAST_RANK)
        if context.lookups.watch.armed:
            context.lookups.watch.disarm()

    def _catch_up(self, trace: Trace, clock: int, number: int, rank: int) -> None:
        memory = self._context.memory
        trace.catch_up(memory.output, (clock, number, rank, *self._round))
        if fresh := len(memory.queue) - len(self._derived):
            depth, root, first = self._round
            self._derived += [(depth + 1, root, first if depth else rank)] * fresh

    def _due_occurrences(self) -> dict[int, Terminal]:
        agenda, occurrences = self._context.agenda, self._wiring.occurrences
        ranks = (priority % agenda.ranking.size for priority in agenda.main)
        return {rank: occurrences[rank] for rank in ranks if rank in occurrences}

    def _lapse(self) -> None:
        agenda, lapsing = self._context.agenda, self._context.lapsing
        if agenda.halted:
            agenda.resume()
            lapsing |= self._due_occurrences()
        for rank in sorted(lapsing):
            lapsing.pop(rank).lapse()

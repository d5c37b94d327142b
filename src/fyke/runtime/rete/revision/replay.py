"""Takes the steps of one lane again. Changes of plain facts are played back, each at its turn."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from heapq import heappop, heappush
from operator import attrgetter

from fyke.runtime.rete.revision.journal import Arrival
from fyke.runtime.rete.revision.numbering import (
    ORDER_GAP,
    base_order,
    instant_of,
    is_timer,
    timer_step,
)
from fyke.runtime.rete.revision.past import PlainChange
from fyke.runtime.rete.revision.wiring import RevisableWiring


class Replay:
    def __init__(self, wiring: RevisableWiring, finish: Callable[[], None]) -> None:
        """`finish` fires all that is due, in this round and in those that follow."""
        self._context, self._parts, self._finish = wiring.context, wiring.parts, finish
        self._memory, self._timers, self._past = wiring.memory, wiring.timers, wiring.memory.past

    @contextmanager
    def aside(self, component: int, step: int) -> Iterator[None]:
        """Meanwhile plain facts are as of that step, timers are the lane's, and output is lost."""
        memory, timers, part = self._memory, self._timers, self._parts[component]
        for terminal in part.terminals:
            terminal.forget_step()
        self._context.limit.forget()
        made = self._context.match_limit.made
        clock, rows, heap, counted = memory.clock, memory.rows, timers.heap, made.copy()
        output, timers.heap = memory.take_output(), []
        made.clear()
        try:
            with self._past.visit(base_order(step), part.has_goals):
                yield
        finally:
            for timer in timers.heap:
                heappush(heap, timer)
            timers.heap, timers.running = heap, None
            memory.clock, memory.output, memory.rows = clock, output, rows
            made.clear()
            made.update(counted)

    def take(self, arrivals: Sequence[Arrival]) -> None:
        """With the timers that fall among them, or after them and before the present clock."""
        waiting, heap, now = deque(arrivals), self._timers.heap, self._memory.clock
        while True:
            steps = [waiting[0].step] if waiting else []
            if heap and heap[0][0] < now:
                steps.append(timer_step(*heap[0][:2]))
            if not steps:
                return
            step, own = min(steps), []
            while waiting and waiting[0].step == step:
                own.append(waiting.popleft())
            self._begin(step)
            self._take_changes(own, self._past.changes_of(step))
            self._finish()

    def _begin(self, step: int) -> None:
        memory, timers = self._memory, self._timers
        memory.step, memory.clock = step, instant_of(step)
        memory.follow(base_order(step))
        self._past.advance(base_order(step))
        timers.running = memory.clock if is_timer(step) else None
        if is_timer(step):
            timers.release(memory.clock, memory.clock, step)

    def _take_changes(self, arrivals: list[Arrival], plain: list[PlainChange]) -> None:
        changes: list[Arrival | PlainChange] = [*arrivals]
        if plain:
            changes = sorted([*changes, *plain], key=attrgetter("place"))
        turn = None
        for change in changes:
            if isinstance(change, Arrival):
                # Other lanes' events of its packet keep their orders, and it must stay among them.
                self._memory.follow(change.place // ORDER_GAP * ORDER_GAP)
                self._memory.receive(change.event, change.alphas)
                continue
            if change.turn and change.turn != turn:
                turn = change.turn
                self._fire_before(turn[0])
            self._past.play(change)
            self._memory.follow(change.place)

    def _fire_before(self, priority: float) -> None:
        agenda = self._context.agenda
        while agenda.main and agenda.main[0] < priority:
            best = heappop(agenda.main)
            agenda.seats[best % agenda.ranking.size].take_turn(best)

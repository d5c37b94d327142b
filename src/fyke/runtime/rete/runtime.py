"""Takes steps: due timers, then the changes, their withdrawals, and the rules' turns.

Between two steps no rule is due.
"""

import gc
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from heapq import heappop
from typing import TYPE_CHECKING

from fyke.model.changes import Output
from fyke.model.errors import RunError
from fyke.model.steps import Fact, Step
from fyke.network.nodes import Component, Network
from fyke.runtime.protocol import FIRING_LIMIT, Pending
from fyke.runtime.rete.entries import Entry
from fyke.runtime.rete.trace import TIMER_STEP, Trace
from fyke.runtime.rete.wait import released
from fyke.runtime.rete.wiring import Wiring

if TYPE_CHECKING:
    from fyke.columns.batches import Batch


class ReteRuntime:
    """A `Runtime` for any network, or for only some of its components."""

    def __init__(
        self,
        network: Network,
        firing_limit: int = FIRING_LIMIT,
        components: Sequence[Component] | None = None,
    ) -> None:
        chosen = network.components if components is None else components
        self._wiring = Wiring(network, chosen, firing_limit)
        self._context = self._wiring.context

    def apply(self, steps: "Sequence[Step] | Batch") -> Output:
        return self._apply(steps, None)

    def apply_traced(self, steps: "Sequence[Step] | Batch") -> tuple[Output, Trace]:
        """As `apply`, and says where each piece of the output belongs."""
        trace = Trace([], [], [])
        return self._apply(steps, trace), trace

    def pending(self) -> Pending:
        """Releases the waiting events on trial, and judges what follows without firing it."""
        wiring = self._wiring
        due: dict[int, list[tuple[int, Entry]]] = defaultdict(list)
        for id, wait in wiring.waits.items():
            for deadline, entry in wait.foreseen():
                due[deadline].append((id, entry))

        matches, last = 0, None
        with ExitStack() as trials:
            for indexes in wiring.indexes_after.values():
                for index in indexes:
                    trials.enter_context(index.trial())
            for step, now in enumerate(sorted(due), self._context.memory.step + 1):
                arrivals = [(id, released(entry, now, step)) for id, entry in due[now]]
                for id, entry in arrivals:
                    for index in wiring.indexes_after.get(id, ()):
                        index.add(entry)
                found = sum(
                    terminal.judge(token, now, step, False) is not None
                    for id, entry in arrivals
                    for terminal, route in wiring.routes_after[id]
                    for token in route.tokens(entry, now, step)
                )
                if found:
                    matches, last = matches + found, now
        self._context.lookups.watch.disarm()
        return Pending(matches, last)

    def close(self) -> None:
        """There are no threads to end."""

    def _apply(self, steps: "Sequence[Step] | Batch", trace: Trace | None) -> Output:
        # Steps leave no cyclic garbage, yet searching what they make for it doubles their time.
        collecting = gc.isenabled()
        gc.disable()
        try:
            self._take(steps if isinstance(steps, Sequence) else steps.steps(), trace)
        except RunError:
            self._context.memory.abandon()
            raise
        finally:
            if collecting:
                gc.enable()
        return self._context.memory.take_output()

    def _take(self, steps: Iterable[Step], trace: Trace | None) -> None:
        memory, timers, due = (
            self._context.memory,
            self._wiring.timers.heap,
            self._context.agenda.due,
        )
        selectors, enter = memory.selectors, memory.enter
        for number, (clock, changes) in enumerate(steps):
            while timers and timers[0][0] < clock:
                self._run_timers(timers[0][0], trace)
            memory.clock = clock
            memory.step += 1
            plain = False
            for change in changes:
                if not isinstance(change, Fact):
                    memory.retract(change)
                    plain = True
                elif change.end is None:
                    memory.admit(change)
                    plain = True
                elif alphas := selectors[change.type](change):
                    enter(change, alphas)
            if plain:
                self._withdraw(number, trace)
            if due:
                self._take_turns(number, trace)

    def _run_timers(self, instant: int, trace: Trace | None) -> None:
        memory, timers = self._context.memory, self._wiring.timers
        memory.clock = timers.running = instant
        memory.step += 1
        timers.release(instant, memory.step)
        self._take_turns(TIMER_STEP, trace)
        timers.running = None

    def _withdraw(self, number: int, trace: Trace | None) -> None:
        context = self._context
        lost = context.support.settle()
        if trace is not None:
            clock, rules = context.memory.clock, len(context.network.program.rules)
            trace.changes.extend((clock, number, h.origin.rank - rules) for h in lost if h.origin)

    def _take_turns(self, number: int, trace: Trace | None) -> None:
        context = self._context
        due, turns, highest = context.agenda.due, context.agenda.turns, 0
        while due:
            rank = heappop(due)
            turns[rank]()
            if trace is not None:
                # A turn with no firing wakes no rule, so only higher ranks can follow it.
                highest = max(highest, rank)
                trace.catch_up(context.memory.output, (context.memory.clock, number, highest))
        if context.lookups.watch.armed:
            context.lookups.watch.disarm()

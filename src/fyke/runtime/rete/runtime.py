"""Takes steps: due timers, then the changes, their withdrawals, and the rules' turns.

Between two steps no rule is due, unless its group lacks the focus or a rule has halted.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from heapq import heappop
from typing import TYPE_CHECKING

from fyke.model.changes import Output
from fyke.model.errors import UsageError, suggestion
from fyke.model.garbage import CollectorPause
from fyke.model.steps import Fact, Step
from fyke.model.types import Value
from fyke.network.nodes import Component, Network
from fyke.runtime.protocol import FIRING_LIMIT, Answers, FiringLimitError, Pending
from fyke.runtime.rete.entries import Entry
from fyke.runtime.rete.facts import WorkingMemory
from fyke.runtime.rete.productions import Productions
from fyke.runtime.rete.terminal import Terminal
from fyke.runtime.rete.trace import LAST_RANK, TIMER_STEP, Trace
from fyke.runtime.rete.wait import released
from fyke.runtime.rete.wiring import Wiring

if TYPE_CHECKING:
    from fyke.columns.batches import Batch
    from fyke.runtime.queries.rows import RowQueries


class ReteRuntime:
    """A `Runtime` for any network, or for only some of its components."""

    def __init__(
        self,
        network: Network,
        firing_limit: int = FIRING_LIMIT,
        components: Sequence[Component] | None = None,
        now: int = 0,
    ) -> None:
        """`now` is the time that productions read until a step has set the clock."""
        chosen = network.components if components is None else components
        self._wiring = Wiring(network, chosen, firing_limit)
        self._context = self._wiring.context
        self._firing_limit = firing_limit
        self._productions = None
        if any(each.productions or each.queries for each in chosen):
            self._productions = Productions(self._wiring, chosen, now)
        self._can_loop = bool(self._context.looping or self._productions)
        self._was_halted = False
        self._complete = (0, 0, 0, 0)
        self.last_step = (0, 0)
        """After a FiringLimitError, the clock and index that a `Place` has for the failed step."""

    @property
    def memory(self) -> WorkingMemory:
        return self._context.memory

    @cached_property
    def queries(self) -> "RowQueries":
        from fyke.runtime.queries.rows import RowQueries

        return RowQueries(self._context.network.program, self.memory, self._firing_limit)

    def apply(self, steps: "Sequence[Step] | Batch") -> Output:
        return self._apply(steps, None)

    def apply_traced(
        self, steps: "Sequence[Step] | Batch", trace: Trace | None = None
    ) -> tuple[Output, Trace]:
        """As `apply`, and says where each piece of the output belongs."""
        trace = trace or Trace([], [], [])
        return self._apply(steps, trace), trace

    def query(self, name: str, arguments: Sequence[Mapping[str, Value]]) -> list[Answers]:
        known = [each.name for each in self._context.network.program.production_queries]
        if self._productions is None or name not in known:
            raise UsageError(f"no query is named {name!r}; {suggestion(name, known)}")
        return self._productions.query(name, arguments)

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
        own = Pending(matches, last)
        return Pending.of([own, self._productions.pending()]) if self._productions else own

    def close(self) -> None:
        """There are no threads to end."""

    def _apply(self, steps: "Sequence[Step] | Batch", trace: Trace | None) -> Output:
        # Steps leave no cyclic garbage, yet searching what they make for it doubles their time.
        memory = self._context.memory
        with CollectorPause():
            try:
                self._take(steps if isinstance(steps, Sequence) else steps.steps(), trace)
            except FiringLimitError as error:
                output, (rows, faults, calls, unknown) = memory.output, self._complete
                del memory.rows[rows:], output.faults[faults:], output.calls[calls:]
                del output.unknown[unknown:]
                error.output = output
                memory.abandon()
                raise
        return memory.take_output()

    def _take(self, steps: Iterable[Step], trace: Trace | None) -> None:
        memory, agenda, timers = self._context.memory, self._context.agenda, self._wiring.timers
        heap, due, can_loop = timers.heap, agenda.main, self._can_loop
        selectors, enter = memory.selectors, memory.enter
        for number, (clock, changes) in enumerate(steps):
            while heap and heap[0][0] < clock:
                timers.target = clock
                self._run_timers(trace)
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
                    enter(change, alphas)
            if plain:
                self._withdraw(number, trace)
            if due or agenda.interrupted:
                self._take_turns(trace, clock, number)

    def _begin(self, clock: int, number: int) -> None:
        """Notes what to keep of the output, should this step reach the firing limit."""
        memory, self._context.limit.latest = self._context.memory, None
        output, self.last_step = memory.output, (clock, number)
        self._complete = (
            len(memory.rows),
            len(output.faults),
            len(output.calls),
            len(output.unknown),
        )

    def _run_timers(self, trace: Trace | None) -> None:
        memory, agenda, timers = self._context.memory, self._context.agenda, self._wiring.timers
        past, clock, _, _ = timers.heap[0]
        memory.clock, timers.running = clock, past
        memory.step += 1
        if self._can_loop:
            self._begin(past, TIMER_STEP)
        is_step = timers.release(past, clock, memory.step) or past != clock
        if self._was_halted and not is_step:
            # Which wait nodes have timers depends on the plan, so one alone ends no halt.
            agenda.look()
            agenda.halted = not self._context.lapsing and not any(
                each.is_ready() for each in self._due_occurrences().values()
            )
        self._take_turns(trace, past, TIMER_STEP, 0 if past == clock else LAST_RANK)
        timers.running = None

    def _withdraw(self, number: int, trace: Trace | None) -> None:
        context = self._context
        lost = context.support.settle()
        if trace is not None:
            clock, rules = context.memory.clock, len(context.network.program.rules)
            trace.changes.extend((clock, number, h.origin.rank - rules) for h in lost if h.origin)

    def _take_turns(self, trace: Trace | None, clock: int, number: int, highest: int = 0) -> None:
        context, agenda = self._context, self._context.agenda
        seats, ranking = agenda.seats, agenda.ranking
        while True:
            if agenda.interrupted:
                agenda.look()
            if trace is not None:
                trace.catch_up(context.memory.output, (clock, number, highest))
            due = agenda.due
            if due and not agenda.halted:
                priority = heappop(due)
                agenda.firer = seat = seats[priority % ranking.size]
                seat.take_turn(priority)
                if trace is not None and due is agenda.main:
                    # A turn with no firing wakes no rule, so only higher ranks can follow it.
                    highest = max(highest, ranking.rank(priority))
            elif not agenda.move_on():
                break
            elif due is agenda.main:
                highest = LAST_RANK
        self._was_halted = agenda.halted
        if context.lapsing or agenda.halted:
            self._lapse()
            if trace is not None:
                trace.catch_up(context.memory.output, (clock, number, LAST_RANK))
        if context.lookups.watch.armed:
            context.lookups.watch.disarm()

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

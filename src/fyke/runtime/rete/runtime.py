"""The RETE runtime as a session, or the batch runtime, sees it."""

import gc
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from fyke.model.changes import Output
from fyke.model.errors import UsageError, suggestion
from fyke.model.garbage import CollectorPause
from fyke.model.packets import PacketRun
from fyke.model.steps import Fact, Step
from fyke.model.types import Value
from fyke.model.views import GRAPH, PACKET
from fyke.network.nodes import Component, Network
from fyke.network.readers import readers_of
from fyke.runtime.protocol import FIRING_LIMIT, MATCH_LIMIT, Answers, FiringLimitError, Pending
from fyke.runtime.rete.entries import Entry
from fyke.runtime.rete.facts import WorkingMemory
from fyke.runtime.rete.idling import write_waking
from fyke.runtime.rete.productions import Productions
from fyke.runtime.rete.productions.inputs import tables_in
from fyke.runtime.rete.revision import RevisableWiring, Reviser
from fyke.runtime.rete.sizes import count_productions, count_rules, count_views
from fyke.runtime.rete.source import Source
from fyke.runtime.rete.steps import Stepper
from fyke.runtime.rete.trace import Trace
from fyke.runtime.rete.wait import released
from fyke.runtime.rete.wiring import Wiring
from fyke.runtime.sizes import Sizes

if TYPE_CHECKING:
    from fyke.columns.batches import Batch
    from fyke.runtime.meter import Meter
    from fyke.runtime.queries.rows import RowQueries
    from fyke.runtime.rete.listening import Listener, Tap
    from fyke.runtime.rete.views import Knowledge
    from fyke.runtime.rete.views.steps import ViewStepper
    from fyke.runtime.snapshots.carrying import Change
    from fyke.runtime.snapshots.contents import Snapshot

_LISTED = (list, Sequence)
"""Asking an abstract class is slow, and the answer is mostly known by then."""


class ReteRuntime:
    """A `Runtime` for any network, or for only some of its components."""

    def __init__(
        self,
        network: Network,
        firing_limit: int = FIRING_LIMIT,
        components: Sequence[Component] | None = None,
        now: int | None = None,
        match_limit: int = MATCH_LIMIT,
    ) -> None:
        """`now` is what productions read until a step sets the clock, and its first reading."""
        chosen = network.components if components is None else components
        kind = Wiring if network.revise_within is None else RevisableWiring
        self._productions = None
        with CollectorPause():
            self._wiring = kind(network, chosen, firing_limit, match_limit)
            if any(each.productions or each.queries for each in chosen):
                self._productions = Productions(self._wiring, chosen, now or 0)
        self._context = self._wiring.context
        self._limits, self._now = (firing_limit, match_limit), now or 0
        self.knowledge = self._knowledge(chosen) if any(each.views for each in chosen) else None
        self._stepper = self._stepper_for(network, now)
        self._stepper.update_views = self.knowledge.take_step if self.knowledge else None
        self.steps_of: Callable[[Sequence[Step] | Batch], Iterable[Step]] | None = None
        """If set, what `apply` is given goes through it. If it raises, the runtime is of no use."""

    @property
    def last_step(self) -> tuple[int, int]:
        """After a FiringLimitError, the clock and index that a `Place` has for the failed step."""
        return self._stepper.last_step

    @property
    def view_stepper(self) -> "ViewStepper | None":
        """Of a network that has only views."""
        if not self.knowledge:
            return None
        from fyke.runtime.rete.views.steps import ViewStepper

        return self._stepper if isinstance(self._stepper, ViewStepper) else None

    @property
    def memory(self) -> WorkingMemory:
        return self._context.memory

    @property
    def queries(self) -> "RowQueries":
        return self._context.queries()

    def apply(self, steps: "Sequence[Step] | Batch") -> Output:
        return self._apply(steps, None)

    @property
    def takes_events(self) -> bool:
        """Whether `write_waking` and `take_event` can stand for `apply`."""
        return type(self._stepper) is Stepper and not self.knowledge

    def write_waking(self, source: Source, type_name: str, values: str, end: str) -> str:
        """The source of whether a point event needs its step. If not, the step is only to set the
        memory's clock, and that can wait until the runtime is next used."""
        wakes = write_waking(source, self._wiring, type_name, values, end)
        return f"{wakes} or {source.bind(self._stepper)}.first_reading is None"

    def take_event(self, event: Fact) -> Output | None:
        """As `apply` for a step of only this, but it gives None for no output."""
        context, was_collecting = self._context, gc.isenabled()
        memory, step = context.memory, (event.end, (event,))
        context.match_limit.made.clear()
        try:
            if was_collecting:  # A `CollectorPause` would add a fifth to most such steps.
                gc.disable()
            self._stepper.take(((0, step),))  # type: ignore[arg-type]
        except FiringLimitError as error:
            self._abandon(error)
            raise
        finally:
            if was_collecting:
                gc.enable()
        output = memory.output
        return memory.take_output() if memory.rows or output.faults or output.calls else None

    def apply_traced(
        self, steps: "Sequence[Step] | Batch", trace: Trace | None = None
    ) -> tuple[Output, Trace]:
        """As `apply`, and says where each piece of the output belongs."""
        trace = trace or Trace([], [], [])
        return self._apply(steps, trace), trace

    def listen(self, listener: "Listener") -> "Tap":
        from fyke.runtime.rete.listening import Tap

        return Tap(self._wiring, listener)

    def measure(self, meter: "Meter", only: Collection[str] | None = None) -> None:
        """Before any step. As a part of another runtime it counts the facts of `only` some types,
        and leaves it to that one to sample the state."""
        from fyke.runtime.rete import metering

        watch, network = meter.new_stopwatch(), self._context.network
        metering.measure_rules(self._wiring, watch, network.program.types if only is None else only)
        if self._productions:
            metering.measure_productions(self._productions, watch)
        if self.knowledge and network.program.views:
            metering.measure_views(self.knowledge, network.program.views, watch)
        if only is None:
            nodes = len(network.nodes) + len(network.program.productions)
            metering.sample_steps(self._stepper, nodes, lambda: meter.sample(self.sizes()))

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
            for deadline, entry in wait.foreseen(self.memory.clock):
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
                    terminal.foresee(route, entry, now, step)
                    for id, entry in arrivals
                    for terminal, route in wiring.routes_after[id]
                )
                if found:
                    matches, last = matches + found, now
        self._context.lookups.watch.disarm()
        parts = [Pending(matches, last), wiring.ticks.pending()]
        parts += [self.knowledge.pending()] if self.knowledge else []
        return Pending.of([*parts, self._productions.pending()] if self._productions else parts)

    def next_timer(self) -> int | None:
        heap = self._wiring.timers.heap
        return heap[0][0] if heap else None

    def sizes(self, matches: bool = False) -> Sizes:
        return self.count(Sizes(), matches).share_out(readers_of(self._context.network))

    def count(self, sizes: Sizes, matches: bool) -> Sizes:
        """Adds what it holds to the sizes, but does not share that out."""
        count_rules(sizes, self._wiring)
        if self._productions:
            count_productions(sizes, self._productions, matches)
        if self.knowledge:
            count_views(sizes, self.knowledge)
        return sizes

    def export(self, carry: bool = False) -> "Snapshot":
        from fyke.runtime.rete.exporting import Exporter

        exporter = Exporter(self._wiring, self.knowledge.TYPES if self.knowledge else ())
        productions = self._productions
        with CollectorPause():
            if productions:
                snapshot = exporter.export(productions.kept(), productions.events())
                snapshot.objects = productions.export(carry)
            else:
                snapshot = exporter.export()
        self._context.lookups.watch.disarm()
        snapshot.first_reading = self._stepper.first_reading
        snapshot.halted = self._stepper.was_halted
        snapshot.knowledge = self.knowledge.export(carry) if self.knowledge else None
        return snapshot

    def restore(self, snapshot: "Snapshot", types: Collection[str] | None = None) -> None:
        """If `types` are given, it takes the plain facts of only those declared types."""
        from fyke.runtime.snapshots.carrying import NO_CHANGE

        self._restore(snapshot, NO_CHANGE, types)

    def take_over(self, snapshot: "Snapshot", change: "Change") -> Output:
        """Restores a snapshot of other rules, `carried` to these. The change is a step of its own:
        what has lost its support is withdrawn, and the standing matches of fresh rules fire."""
        self._restore(snapshot, change, None)
        for expiry in self._wiring.expiries:
            expiry.catch_up()
        self._context.support.settle()
        return self.apply([Step(snapshot.clock, change.facts)])

    def _restore(
        self, snapshot: "Snapshot", change: "Change", types: Collection[str] | None
    ) -> None:
        from fyke.runtime.rete.restoring import Restorer

        with CollectorPause():
            restorer = Restorer(self._wiring, snapshot, change, types)
            restorer.restore()
            if self._productions:
                events = restorer.events() if change.fresh or change.productions else ()
                self._productions.restore(snapshot.objects, change.fresh, events)
            elif snapshot.objects and types is None:
                from fyke.runtime.rete.productions import withdraw_logical

                withdraw_logical(snapshot.objects, self.memory, self._context.network.program.types)
            if self.knowledge or (snapshot.knowledge and types is None):
                (self.knowledge or self._knowledge(())).restore(snapshot.knowledge)
        self._context.lookups.watch.disarm()
        self._context.agenda.restack(snapshot.focus)
        self._context.agenda.interrupted |= snapshot.halted
        self._stepper.was_halted = snapshot.halted

    def _stepper_for(self, network: Network, now: int | None) -> Stepper:
        wiring, knowledge, program = self._wiring, self.knowledge, network.program
        can_loop = bool(self._context.looping or self._productions or knowledge)
        if isinstance(wiring, RevisableWiring):
            return Reviser(wiring, now, can_loop)
        has_rules = program.rules or self._productions
        if knowledge and program.types.keys() == {PACKET.name, GRAPH.name} and not has_rules:
            from fyke.runtime.rete.views.steps import ViewStepper

            return ViewStepper(wiring, now, knowledge)
        return Stepper(wiring, now, can_loop)

    def _knowledge(self, components: Sequence[Component]) -> "Knowledge":
        from fyke.runtime.rete.views import Knowledge

        return Knowledge(self._wiring, components, *self._limits, self._now)

    def close(self) -> None:
        """There are no threads to end."""

    def _apply(self, steps: "Sequence[Step] | Batch", trace: Trace | None) -> Output:
        # Steps leave no cyclic garbage, yet searching what they make for it doubles their time.
        memory, stepper = self._context.memory, self._stepper
        stepper.trace = trace
        self._context.match_limit.made.clear()
        with CollectorPause():
            try:
                if self.steps_of:
                    stepper.take(enumerate(self.steps_of(steps)))
                elif not isinstance(steps, _LISTED):
                    self._take_columns(steps)
                elif type(steps) is not PacketRun or not stepper.sleep_through(steps):
                    stepper.take(enumerate(steps))
            except FiringLimitError as error:
                self._abandon(error)
                raise
        return memory.take_output()

    def _take_columns(self, batch: "Batch") -> None:
        stepper = self._stepper
        is_plain = type(stepper) is Stepper and stepper.trace is None and not self.knowledge
        if is_plain and self._productions and (tables := tables_in(batch)):
            stepper.take_tables(int(batch.clock[0]), tables)
        else:
            stepper.take(enumerate(batch.steps()))

    def _abandon(self, error: FiringLimitError) -> None:
        """Gives the error the output of the steps that were complete."""
        memory = self._context.memory
        output, (rows, faults, calls, unknown) = memory.output, self._stepper.complete
        del memory.rows[rows:], output.faults[faults:], output.calls[calls:]
        del output.unknown[unknown:]
        error.output = output
        memory.abandon()

"""The views as a part of the RETE runtime: they hear of a step's changes before any rule fires."""

from collections.abc import Sequence
from heapq import heappop
from itertools import groupby
from operator import attrgetter

from fyke.model.packets import Arrival
from fyke.model.steps import Fact, Retraction
from fyke.model.times import DAWN
from fyke.model.views import GRAPH, PACKET, Views
from fyke.network.nodes import Component
from fyke.runtime.protocol import Pending
from fyke.runtime.rete.entries import FACT, Entry
from fyke.runtime.rete.views.answers import Answer, Difference
from fyke.runtime.rete.views.assembly import Setting, assemble
from fyke.runtime.rete.views.circuit import Circuit, Stock
from fyke.runtime.rete.views.nodes import Limits
from fyke.runtime.rete.views.outputs import Outputs
from fyke.runtime.rete.views.packets import Packet, Packets, distinct_triples
from fyke.runtime.rete.wiring import Wiring
from fyke.runtime.snapshots.knowledge import HeldKnowledge

_NO_VIEWS = Views((), ())


class Knowledge:
    def __init__(
        self,
        wiring: Wiring,
        components: Sequence[Component],
        firing_limit: int,
        match_limit: int,
        now: int,
    ) -> None:
        """`now` stands for the clock until that is set."""
        network = wiring.context.network
        program, self._optimises = network.program, network.optimised
        self._views = program.views or _NO_VIEWS
        self._memory, self._timers = wiring.context.memory, wiring.timers
        self._limits, self._now = Limits(firing_limit, match_limit), now
        self._outputs = Outputs(self._views.outlets, self._memory, program.types)
        self._packets = Packets(self._views.transient)
        self.circuit: Circuit | None = None
        self._steps_to_skip = int(bool(program.facts))
        """The facts of the rule files come in a step before that of the background."""
        self._background_has_changed = False
        self._causes: list[str] = []
        for alpha in (wiring.alphas[id] for each in components for id in each.views):
            if alpha.type.name == PACKET.name:
                alpha.arrivals.append(lambda entry: self.admit(entry[FACT]))
            elif alpha.type.name == GRAPH.name:
                alpha.arrivals.append(self._note_background)
                alpha.departures.append(self._note_background)
        self._memory.removers.append(self._remove)

    def admit(self, packet: Fact) -> None:
        if self.circuit is None:
            self._build(HeldKnowledge(), is_first=True)
        id, (stream, terms) = packet.id, packet.values
        if self._packets.has(id, clock := self._memory.clock):
            # It came with no time, so that ingress could not tell.
            self._memory.output.redelivered += 1
            return
        self._packets.admit((Packet(id, clock, stream, distinct_triples(terms)),))
        self._causes.append(id)

    def sleep_through(self, arrivals: Sequence[Arrival]) -> bool:
        """None has a waker. False, with nothing done, if one might be a redelivery."""
        assert self.circuit
        ids, times, streams, terms = zip(*arrivals, strict=True)
        if not self._packets.are_new(ids):
            return False
        first = 0
        if streams.count(streams[0]) == len(streams):
            first = self._packets.first_needed(streams[0], times, terms)
        triples = map(distinct_triples, terms[first:])
        packets = map(Packet, ids[first:], times[first:], streams[first:], triples)
        for _, run in groupby(packets, attrgetter("stream")):
            self._packets.admit(list(run))
        self._memory.clock = clock = times[-1]
        heap = self._timers.heap
        while heap and heap[0][0] < clock:
            heappop(heap)[3](clock - 1, 0)
        for inlet in self.circuit.inlets.values():
            if inlet.pending:
                inlet.take_turn_unheard()
        self.circuit.due.clear()
        return True

    def take_step(self, by_timers: bool = False) -> None:
        """Other rules' timers are no steps here, since which there are depends on the plan."""
        if (circuit := self.circuit) is None:
            if self._steps_to_skip:
                self._steps_to_skip -= 1
                return
            circuit = self._build(HeldKnowledge(), is_first=True)
        if circuit.clocks and (circuit.due or not by_timers):
            circuit.set_clock(self._clock())
        circuit.settle()
        if self._outputs.reports:
            self._write()
        if self._background_has_changed:
            self._build(self.export(), is_first=True)
            self._write()
        elif circuit.intrusions.are_many and not by_timers:
            # In a step of timers, a window may be past an instant that the clock is only at.
            circuit.intrusions.heed()
            self._build(self.export(carry=True), is_first=False)
        self._causes.clear()

    def pending(self) -> Pending:
        windows = self.circuit.windows.values() if self.circuit else ()
        instants = {at for each in windows for at in each.timers() if at >= self._memory.clock}
        return Pending(len(instants), max(instants, default=None))

    def export(self, carry: bool = False) -> HeldKnowledge:
        if self.circuit is None:
            return HeldKnowledge()
        stock = self.circuit.stock() if carry else None
        answers = self._outputs.export(self.circuit.answers)
        return HeldKnowledge(*self._packets.export(), answers, stock)

    def restore(self, held: HeldKnowledge | None) -> None:
        """If the outlets are not those of the snapshot, the output has the difference."""
        held = held or HeldKnowledge()
        self._outputs.withdraw_retired(held.answers)
        self._build(held, is_first=False)
        self._write()

    def _clock(self) -> int:
        return self._now if self._memory.clock == DAWN else self._memory.clock

    def _build(self, held: HeldKnowledge, is_first: bool) -> Circuit:
        """Unless it `is_first`, what the answers gain by this is no event."""
        if self.circuit:  # Its timers may still ring.
            for window in self.circuit.windows.values():
                window.retire()
        self._packets = packets = Packets(self._views.transient)
        packets.restore(held.packets, held.streams)
        restored, table = [*packets.live], self._memory.tables.get(GRAPH.name)
        background = [each.entry[FACT] for each in table.by_id.values()] if table else []
        timers, limits, clock = self._timers, self._limits, self._clock()
        setting = Setting(background, packets, timers, clock, limits, self._optimises, self._report)
        stock = held.stock if isinstance(held.stock, Stock) else None
        self.circuit = circuit = assemble(self._views, setting, stock)
        packets.release(restored)
        self._background_has_changed = False
        for name, answer in circuit.answers.items():
            answer.is_muted = not is_first
            answer.recount(self._outputs.carry_on(name, held.answers.get(name)))
        circuit.settle()
        for answer in circuit.answers.values():
            answer.is_muted = False
        return circuit

    def _remove(self, retraction: Retraction) -> bool:
        return retraction.type in (None, PACKET.name) and self._packets.remove(retraction.id)

    def _note_background(self, entry: Entry) -> None:
        self._background_has_changed = self.circuit is not None

    def _report(self, answer: Answer, difference: Difference) -> None:
        self._outputs.reports.append((answer, difference))
        if answer.outlet.stream is not None and difference.added:
            triples = [values for values, _ in difference.added]
            self._packets.admit((Packet(None, self._clock(), answer.outlet.stream, triples),))

    def _write(self) -> None:
        self._outputs.write(self._clock(), self._causes)

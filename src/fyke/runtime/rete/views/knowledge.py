"""The views as a part of the RETE runtime: they hear of a step's changes before any rule fires."""

from collections.abc import Callable, Sequence
from heapq import heappop
from typing import Protocol

from fyke.model.changes import ChangeRow
from fyke.model.packets import PacketRun
from fyke.model.steps import Fact, Retraction
from fyke.model.times import DAWN
from fyke.model.views import GRAPH, PACKET, Outlet, Views
from fyke.network.nodes import Component
from fyke.runtime.protocol import Pending
from fyke.runtime.rete.entries import FACT, Entry
from fyke.runtime.rete.views.answers import Report
from fyke.runtime.rete.views.assembly import Setting, assemble
from fyke.runtime.rete.views.circuit import Circuit, Stock
from fyke.runtime.rete.views.nodes import Limits
from fyke.runtime.rete.views.outputs import Outputs
from fyke.runtime.rete.views.packets import Packets, distinct_triples
from fyke.runtime.rete.views.queues import Packet
from fyke.runtime.rete.wiring import Wiring
from fyke.runtime.snapshots.knowledge import HeldKnowledge

_NO_VIEWS = Views((), ())


class Observer(Protocol):
    """Follows the views step by step, for an explanation."""

    def arrives(self, packet: Fact) -> None: ...

    def removes(self, id: str) -> None:
        """There may be no such packet."""

    def settled(self, rows: Sequence[ChangeRow]) -> None:
        """Once in each step, with the runtime's list of output so far, which all rules add to."""


class Knowledge:
    """Owns the circuit and the packets. It builds both anew if the background or plan changes."""

    TYPES = (GRAPH.name,)
    """Those whose plain facts it exports and restores."""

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
        self.outputs = Outputs(self._views.outlets, self._memory, program.types)
        self.packets = Packets(self._views.transient)
        self.circuit: Circuit | None = None
        self.observer: Observer | None = None
        """While there is one, the views must not sleep."""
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
        self.admit_terms(packet.id, *packet.values)
        if self.observer:
            self.observer.arrives(packet)

    def admit_terms(self, id: str, stream: str | None, terms: Sequence[str]) -> None:
        """`admit`, once there is a circuit, and while there is no observer."""
        packets, clock = self.packets, self._memory.clock
        if clock == packets.latest and packets.has(id, clock):
            # It came with no time, so that ingress could not tell.
            self._memory.output.redelivered += 1
        else:
            packets.admit(id, clock, stream, distinct_triples(terms))
            self._causes.append(id)

    def sleep_through(self, run: PacketRun) -> bool:
        """Takes packets that have no waker. False, with nothing done, if one is a redelivery."""
        assert self.circuit
        inlets, heap = self.circuit.inlets.values(), self._timers.heap
        for inlet in inlets:
            inlet.is_heard = False
        if is_taken := self.packets.admit_all(run):
            self._memory.clock = clock = run.times[-1]
            while heap and heap[0][0] < clock:
                heappop(heap)[3](clock - 1, 0)
        for inlet in inlets:
            inlet.is_heard = True
        return is_taken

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
        if self.outputs.reports:
            self._write()
        if self._background_has_changed:
            self._build(self.export(), is_first=True)
            self._write()
        elif circuit.intrusions.are_many and not by_timers:
            # In a step of timers, a window may be past an instant that the clock is only at.
            circuit.intrusions.heed()
            self._build(self.export(carry=True), is_first=False)
        self._causes.clear()
        if self.observer:
            self.observer.settled(self._memory.rows)

    def pending(self) -> Pending:
        windows = self.circuit.windows.values() if self.circuit else ()
        instants = {at for each in windows for at in each.timers() if at >= self._memory.clock}
        return Pending(len(instants), max(instants, default=None))

    def export(self, carry: bool = False) -> HeldKnowledge:
        if self.circuit is None:
            return HeldKnowledge(background=self._background())
        stock = self.circuit.stock() if carry else None
        answers = self.outputs.export(self.circuit.answers)
        return HeldKnowledge(*self.packets.export(), answers, self._background(), stock)

    def restore(self, held: HeldKnowledge | None) -> None:
        """If the outlets are not those of the snapshot, the output has the difference."""
        held = held or HeldKnowledge()
        for graph in held.background if GRAPH.name in self._memory.tables else ():
            self._memory.admit(graph)
        self.outputs.withdraw_retired(held.answers)
        self._build(held, is_first=False)
        self._write()

    def _clock(self) -> int:
        return self._now if self._memory.clock == DAWN else self._memory.clock

    def _background(self) -> list[Fact]:
        table = self._memory.tables.get(GRAPH.name)
        return [each.entry[FACT] for each in table.by_id.values()] if table else []

    def _build(self, held: HeldKnowledge, is_first: bool) -> Circuit:
        """Unless it `is_first`, what the answers gain by this is no event."""
        if self.circuit:  # Its timers may still ring.
            for window in self.circuit.windows.values():
                window.retire()
        self.packets = packets = Packets(self._views.transient)
        live = [Packet(*each, serial) for serial, each in enumerate(held.packets, 1)]
        timers, limits, clock = self._timers, self._limits, self._clock()
        setting = Setting(
            self._background(),
            packets,
            timers,
            clock,
            limits,
            self._optimises,
            self._reporter,
            live,
            held.streams,
        )
        stock = held.stock if isinstance(held.stock, Stock) else None
        self.circuit = circuit = assemble(self._views, setting, stock)
        packets.resume(live, held.streams)
        self._background_has_changed = False
        for name, answer in circuit.answers.items():
            answer.is_muted = not is_first
            answer.recount(self.outputs.carry_on(name, held.answers.get(name)))
        circuit.settle()
        for answer in circuit.answers.values():
            answer.is_muted = False
        return circuit

    def _remove(self, retraction: Retraction) -> bool:
        if retraction.type not in (None, PACKET.name):
            return False
        if self.observer:
            self.observer.removes(retraction.id)
        return self.packets.remove(retraction.id)

    def _note_background(self, entry: Entry) -> None:
        self._background_has_changed = self.circuit is not None

    def _reporter(self, outlet: Outlet) -> Callable[[Report], None]:
        def report_and_stream(report: Report) -> None:
            self.outputs.reports.append(report)
            if triples := [values for values, _ in report[2]]:
                self.packets.admit(None, self._clock(), outlet.stream, triples)

        return self.outputs.reports.append if outlet.stream is None else report_and_stream

    def _write(self) -> None:
        self.outputs.write(self._clock, self._causes)

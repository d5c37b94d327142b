"""Wires a network so that each lane can be undone and taken again by itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from fyke.model.changes import Fault
from fyke.model.dependencies import reads
from fyke.model.queries import queried_types
from fyke.model.steps import Fact
from fyke.network.nodes import AlphaNode, Component, Network, TerminalNode, WaitNode
from fyke.runtime.rete.alpha import Alpha, Selector
from fyke.runtime.rete.entries import FACT, Entry, Token
from fyke.runtime.rete.firing import Judge, Verdict
from fyke.runtime.rete.memory import EventIndex, Index
from fyke.runtime.rete.revision.journal import LaneName, Outcome
from fyke.runtime.rete.revision.lanes import alpha_of, lane_function, lane_keys
from fyke.runtime.rete.revision.memory import RevisableMemory
from fyke.runtime.rete.revision.wait import RevisableWait
from fyke.runtime.rete.route import bound_variables
from fyke.runtime.rete.terminal import Terminal
from fyke.runtime.rete.wait import Wait
from fyke.runtime.rete.wiring import Wiring


@dataclass(slots=True)
class Part:
    """What the lanes of one component have in common."""

    terminals: list[Terminal] = field(default_factory=list)
    """Those of its rules that match events."""
    has_goals: bool = False


class RevisableWiring(Wiring):
    memory: RevisableMemory

    def __init__(
        self, network: Network, components: Sequence[Component], firing_limit: int, match_limit: int
    ) -> None:
        self.parts: list[Part] = []
        self._is_for_occurrence = False
        super().__init__(network, components, firing_limit, match_limit)
        self.memory.agenda = self.context.agenda

    def _working_memory(self, selectors: dict[str, Selector]) -> RevisableMemory:
        network = self._network
        self.memory = RevisableMemory(network.program.types, selectors, network.revise_within or 0)
        self.memory.past.indexes = {alpha: [] for own in self.by_type.values() for alpha in own}
        return self.memory

    def _alpha(self, node: AlphaNode) -> Alpha:
        """Components share no alpha node of events, so an event can enter one of them alone."""
        is_event = self._network.program.types[node.type].is_event
        return self._new_alpha(node) if is_event else super()._alpha(node)

    def _add_component(self, component: Component) -> None:
        keys = lane_keys(self._network, component)
        for id in component.nodes:
            if (alpha := self.alphas.get(id)) and alpha.type.is_event:
                self.memory.lane_of[alpha] = lane_function(
                    len(self.parts), alpha.type, keys.get(id)
                )
        self.parts.append(Part())
        super()._add_component(component)

    def _add_rule(self, node: TerminalNode) -> None:
        self._is_for_occurrence = not node.standing
        super()._add_rule(node)
        if not node.standing:
            part, terminal = self.parts[-1], self.occurrences[node.rank]
            terminal.recorded = self._recorder(node)
            part.terminals.append(terminal)
            part.has_goals |= bool(node.rule.goals)
            asked = queried_types(self._network.program, [each.query for each in node.rule.goals])
            self.memory.past.queried |= asked
            self.memory.read |= asked | reads(node.rule)

    def _wait(self, node: WaitNode) -> Wait:
        wait = RevisableWait(node, self.timers, self.memory, self.alphas[node.alpha])
        self.alphas[node.alpha].arrivals.append(wait.hold)
        return wait

    def _feed(self, source: int, index: Index) -> None:
        super()._feed(source, index)
        if isinstance(index, EventIndex):
            feeder = self.waits.get(source) or self.alphas[source]
            feeder.arrivals.append(partial(self._note_addition, index))
        elif self._is_for_occurrence:  # Here it shares no memory with a standing rule.
            self.memory.past.serve(self.alphas[source], index)

    def _note_addition(self, index: EventIndex, entry: Entry) -> None:
        assert self.memory.undo
        self.memory.undo(index.take_back, entry)

    def _recorder(self, node: TerminalNode) -> Callable[[Judge], Judge] | None:
        if not node.paths:
            return None
        path = node.paths[0]
        lane_of = self.memory.lane_of[self.alphas[alpha_of(self._network, path.start)]]
        slot = bound_variables(node).index(path.variables[0])
        return partial(_recorded, self.memory, node, lane_of, slot)


def _recorded(
    memory: RevisableMemory,
    node: TerminalNode,
    lane_of: Callable[[Fact], LaneName],
    slot: int,
    judge: Judge,
) -> Judge:
    """A judge that opens the lane of its token, and notes there what comes of it."""
    rule, lanes = node.rule, memory.journal.lanes

    def recording(token: Token, now: int, step: int, fire: bool) -> Verdict:
        memory.lane = lane = lane_of(token[slot][FACT])
        rows, calls = memory.rows, memory.output.calls
        had_rows, had_calls = len(rows), len(calls)
        verdict = judge(token, now, step, fire)
        if fire and verdict:
            outcomes: list[Outcome] = [*rows[had_rows:], *calls[had_calls:]]
            if isinstance(verdict, str):
                ids = tuple(entry[FACT].id for entry in token[: len(rule.patterns)])
                outcomes.append(Fault(rule.name, verdict, ids))
            lanes[lane].outcomes += [(step, each) for each in outcomes]
        return verdict

    return recording

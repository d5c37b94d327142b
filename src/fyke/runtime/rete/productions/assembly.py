"""Gives the productions and queries of some components their nodes, and answers for them all."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence

from fyke.model.errors import FykeError, RunError, UsageError, suggestion
from fyke.model.garbage import CollectorPause
from fyke.model.productions import ProductionQuery
from fyke.model.steps import Fact
from fyke.model.times import DAWN
from fyke.model.types import Value
from fyke.network.nodes import Component
from fyke.runtime.protocol import Answers, Pending
from fyke.runtime.rete.entries import ARRIVAL, Entry
from fyke.runtime.rete.productions.chain import Chain
from fyke.runtime.rete.productions.firing import Firing
from fyke.runtime.rete.productions.handles import message_of
from fyke.runtime.rete.productions.rule import Rule
from fyke.runtime.rete.productions.solver import Plans, Solver, glance
from fyke.runtime.rete.productions.state.exporting import Exporter
from fyke.runtime.rete.productions.state.restoring import Restorer
from fyke.runtime.rete.productions.store import Store
from fyke.runtime.rete.wiring import Wiring


class Productions:
    def __init__(self, wiring: Wiring, components: Sequence[Component], now: int) -> None:
        program = wiring.context.network.program
        self.store = store = Store(wiring.context, wiring.timers, now)
        for inlet in {id for component in components for id in component.inlets}:
            wiring.alphas[inlet].arrivals.append(store.arrive)
            wiring.alphas[inlet].departures.append(store.depart)
            store.open_inlet(wiring.alphas[inlet].type.name)
        self.plans, self._firing = Plans(store, program.production_queries), Firing(store)
        self.rules: dict[int, Rule] = {}
        """By their places among the productions of the program."""
        for node in (each for component in components for each in component.productions):
            rule = Rule(store, self._firing, node.production, len(program.rules) + node.index)
            Chain(rule, node, self.plans)
            rule.wake()
            self.rules[node.index] = rule

    def pending(self) -> Pending:
        return Pending.of(
            [rule.schedule.pending() for rule in self.rules.values() if rule.schedule]
        )

    def export(self, carry: bool = False) -> Mapping[str, bytes]:
        """With `carry`, for this process only: the user's own objects go along as they are."""
        with CollectorPause():
            exporter = Exporter(self.store, carry)
            return exporter.export([*self.rules.values()], self.plans, self._firing.inserted)

    def restore(
        self, parts: Mapping[str, bytes], fresh: Collection[str], events: Sequence[Fact] = ()
    ) -> None:
        """Call it before any step, once the working memory has its clock and plain facts back.

        `fresh` names the new and changed rules, and `events` are those that flat rules held.
        """
        with CollectorPause():
            restorer = Restorer(self.store, parts)
            self._firing.inserted.update(restorer.saved["inserted"])
            restorer.restore([*self.rules.values()], self.plans, fresh, events)

    def kept(self) -> Iterator[Entry]:
        """The live plain facts that are not in the working memory's tables.

        Their clocks were not noted, so each has that of the fact before it there.
        """
        live = self.store.context.memory.live
        orders = sorted(live)
        clocks = [DAWN, *(live[order].entry[ARRIVAL] for order in orders)]
        kept = (each for keeper in self.store.keepers.values() for each in keeper.by_id.values())
        for handle in filter(None, kept):
            (order,), fact = handle.order, handle.fact
            yield order, 0, clocks[bisect_left(orders, order)], fact.values, fact

    def events(self) -> Iterator[Entry]:
        """The events that are held just as they came."""
        own = (h for h in self.store.handles.values() if h.kind.is_event and not h.held)
        return ((h.order[0], 0, h.end, h.fact.values, h.fact) for h in own)

    def query(self, name: str, arguments: Sequence[Mapping[str, Value]]) -> list[Answers]:
        """The calls share their tables."""
        query, solver = self.plans.queries[name], Solver(self.plans, glance)
        try:
            return [self._answers(query, solver, each) for each in arguments]
        except FykeError:
            raise
        except Exception as error:
            raise RunError(f"{query.span}: query {name}: {message_of(error)}") from error

    def _answers(
        self, query: ProductionQuery, solver: Solver, given: Mapping[str, Value]
    ) -> Answers:
        names, model = query.parameters, self.store.model
        for name in sorted(given.keys() - set(names)):
            hint = suggestion(name, names)
            raise UsageError(f"query {query.name} has no parameter {name!r}; {hint}")
        receive = query.receive or (lambda number, value: value)
        arguments = tuple(
            receive(number, given[name]) if name in given else None
            for number, name in enumerate(names)
        )
        answers = [
            branch.value.function(row)
            for branch in self.plans.body(query.name, tuple(name in given for name in names))
            for row in solver.rows(branch.elements, (arguments,))
        ]
        if query.name in self.plans.recursive:
            answers = list({tuple(map(model.key, each)): each for each in answers}.values())
        return [tuple(map(model.export, each)) for each in answers]

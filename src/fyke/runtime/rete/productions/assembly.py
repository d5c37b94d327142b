"""Gives the productions and queries of some components their nodes, and answers for them all."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence

from fyke.model import productions as p
from fyke.model.errors import FykeError, RunError, UsageError, suggestion
from fyke.model.garbage import CollectorPause
from fyke.model.productions import Element, Production, ProductionQuery
from fyke.model.steps import Fact
from fyke.model.times import DAWN
from fyke.model.types import Value
from fyke.network.nodes import Component, ProductionNode
from fyke.runtime.protocol import Answers, Pending
from fyke.runtime.rete.entries import ARRIVAL, Entry
from fyke.runtime.rete.productions.ask import Asking
from fyke.runtime.rete.productions.computed import Checking, Iterating
from fyke.runtime.rete.productions.firing import Firing
from fyke.runtime.rete.productions.groups import Accumulating, Group, Outlet, Quantifying
from fyke.runtime.rete.productions.handles import message_of
from fyke.runtime.rete.productions.join import Join, LazyJoin, NestedJoin
from fyke.runtime.rete.productions.probe import Probe
from fyke.runtime.rete.productions.quantifier import Counted, Witnessed
from fyke.runtime.rete.productions.rule import Rule, is_watched
from fyke.runtime.rete.productions.solver import Plans, Solver, glance
from fyke.runtime.rete.productions.state.exporting import Exporter
from fyke.runtime.rete.productions.state.restoring import Restorer
from fyke.runtime.rete.productions.store import Store
from fyke.runtime.rete.productions.tokens import Node, Reader
from fyke.runtime.rete.wiring import Wiring


class Productions:
    def __init__(self, wiring: Wiring, components: Sequence[Component], now: int) -> None:
        program = wiring.context.network.program
        self.store = store = Store(wiring.context, wiring.timers, now)
        for inlet in {id for component in components for id in component.inlets}:
            wiring.alphas[inlet].arrivals.append(store.arrive)
            wiring.alphas[inlet].departures.append(store.depart)
            store.keep(wiring.alphas[inlet].type.name)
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
        for handle in self.store.kept():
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


class Chain:
    """Makes a production's nodes, from the last to the first."""

    def __init__(self, rule: Rule, node: ProductionNode, plans: Plans) -> None:
        production = node.production
        self._rule, self._plans = rule, plans
        self._horizons = list(node.horizons)
        self._lazy = set(_lazy_joins(production))
        rule.first = self._sequence(production.elements, rule, nested=False)
        rule.readers.reverse()
        rule.probes.reverse()

    def _sequence(self, elements: Sequence[Element], after: Node, nested: bool) -> Node:
        for position, element in reversed(list(enumerate(elements))):
            join = NestedJoin if nested else LazyJoin if position in self._lazy else Join
            after, following = self._node(element, after, join), after
            is_last_but_one = position == len(elements) - 2
            if is_last_but_one and type(after) is LazyJoin and type(following) is Join:
                self._rule.ends_with(after, following)
            if isinstance(after, Reader):
                self._rule.readers.append(after)
            if isinstance(after, Group):
                self._nest(element, after)
        return after

    def _node(self, element: Element, after: Node, join: type[Join]) -> Node:
        rule = self._rule
        match element:
            case p.Match():
                return join(rule, after, self._probe(element))
            case p.Quantified(negated, ((p.Match() as only,),)):
                probe = self._probe(only)
                return (Witnessed if probe.tests else Counted)(rule, after, probe, negated)
            case p.Quantified(negated):
                return Quantifying(rule, after, negated)
            case p.Accumulate():
                return Accumulating(rule, after, element)
            case p.Check():
                return Checking(rule, after, element)
            case p.Each():
                return Iterating(rule, after, element)
            case p.Ask():
                return Asking(rule, after, element, self._plans)

    def _nest(self, element: Element, group: Group) -> None:
        for number, elements in reversed(list(enumerate(p.alternatives(element)))):
            value = element.branches[number].value if isinstance(element, p.Accumulate) else None
            outlet = Outlet(self._rule, group, value)
            group.branches.insert(0, self._sequence(elements, outlet, nested=True))

    def _probe(self, match: p.Match) -> Probe:
        rule = self._rule
        rule.probes.append(Probe(rule.store, match, self._horizons.pop(), rule.name))
        return rule.probes[-1]


def _lazy_joins(production: Production) -> Iterator[int]:
    """The positions of the patterns whose joins can wait, since the salience is known by then."""
    asks = (each for each in p.walk(production.elements) if isinstance(each, p.Ask))
    if is_watched(production) or production.effects.unannounced or not all(a.follows for a in asks):
        return
    salience, width = production.salience, 0
    needed = max(salience.width, 1) if isinstance(salience, p.Salience) else 1
    for position, element in enumerate(production.elements):
        # A last join by key mostly makes one match, which is cheaper than the waiting.
        is_last = position == len(production.elements) - 1
        if isinstance(element, p.Match) and width >= needed and not (is_last and element.key):
            yield position
        width += element.width

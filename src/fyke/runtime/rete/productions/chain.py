"""Makes the nodes of one production, and chooses which of its joins can be put off."""

from collections.abc import Iterator, Sequence

from fyke.model import productions as p
from fyke.model.productions import Element, Production
from fyke.network.nodes import ProductionNode
from fyke.runtime.rete.productions.ask import Asking
from fyke.runtime.rete.productions.computed import Checking, Iterating
from fyke.runtime.rete.productions.groups import Accumulating, Group, Outlet, Quantifying
from fyke.runtime.rete.productions.join import Join, LazyJoin, NestedJoin
from fyke.runtime.rete.productions.probe import Probe
from fyke.runtime.rete.productions.quantifier import Counted, Witnessed
from fyke.runtime.rete.productions.rule import Rule, is_watched
from fyke.runtime.rete.productions.solver import Plans
from fyke.runtime.rete.productions.tokens import Node, Reader


class Chain:
    """It works from the last node to the first, since each must know the one after it."""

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

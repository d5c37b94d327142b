"""Finds the rules whose nodes are alike but for their filters and constants, to run them as one.

Such rules have their nodes in the same *places*. A place is *shared* if all have the very same node
there. Whatever passes a place that is not shared belongs to one member.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from fyke.model.dependencies import derived_types, emits, reads
from fyke.model.expressions import Apply, Const, Expr
from fyke.model.rules import Emit
from fyke.model.values import value_key
from fyke.network.fanning import fanned
from fyke.network.merging import JoinFamily, Member, merged
from fyke.network.nodes import (
    AlphaNode,
    Component,
    FilterNode,
    JoinNode,
    Lifetime,
    Lookup,
    Memory,
    Network,
    QuantifierNode,
    TerminalNode,
    WaitNode,
    WindowNode,
)
from fyke.network.pairs import joins_two
from fyke.network.templates import blank_consequences, blanks, magnitude

FAMILY_FROM = 8
"""Fewer rules cost less apart than the longer keys of a family do."""
_COPIES = 16
"""So many members may have one filter in a place that is not shared. Each gets its facts anew."""


def join_families(
    network: Network, components: Sequence[Component], lasting: bool
) -> Iterator[JoinFamily]:
    """Of rules in these components that neither feed others nor are fed.

    If `lasting`, a snapshot needs the plain facts that a rule emits, so that one stays apart.
    """
    terminals = [(each, own) for own in components for each in own.terminals]
    if len(terminals) < FAMILY_FROM or network.revise_within is not None or not network.merges:
        return
    types, derived = network.program.types, derived_types(network.program)
    read = {name for each, _ in terminals for name in reads(each.rule)}
    alike: dict[Hashable, list[Member]] = defaultdict(list)
    for terminal, component in terminals:
        rule = terminal.rule
        made = (each.type for each in rule.consequences if isinstance(each, Emit))
        keeps = lasting and any(kind.declared and not kind.is_event for kind in made)
        is_fed = any(name in derived or types[name].partial for name in reads(rule))
        stays_apart = terminal.standing or rule.goals or keeps or is_fed or emits(rule) & read
        if terminal.paths and not stays_apart:
            places = _Places(network)
            shape = places.of_terminal(terminal)
            alike[shape].append(Member(terminal, tuple(places.numbers), component.partition))
    for group in alike.values():
        for members in _with_few_copies(network, group):
            if not _keeps_apart(network, members):
                continue
            if family := merged(network, members) or fanned(network, members):
                yield family


class _Places:
    """Numbers one rule's nodes as it meets them, and gives all that a family must agree in."""

    def __init__(self, network: Network) -> None:
        self._nodes = network.nodes
        self.numbers: dict[int, int] = {}
        """By id, each after the nodes that it reads."""
        self._shapes: list[Hashable] = []

    def of_terminal(self, terminal: TerminalNode) -> Hashable:
        rule = terminal.rule
        parts: list[Hashable] = [(self._number(p.node), p.variables) for p in terminal.paths]
        for stage in terminal.stages:
            match stage:
                case FilterNode(tests):
                    parts.append(blanks(tests))
                case WindowNode(lookup, count, link):
                    # Its bounds are not to become tests, which would be tried on each member.
                    bounds = lookup.span, lookup.earliest, lookup.latest
                    parts.append((self._lookup(lookup), bounds, count, link))
                case QuantifierNode(lookup, negated):
                    parts.append((self._lookup(lookup), negated))
        parts += ((each.negated, each.deadline) for each in rule.quantifiers)
        parts += (*rule.all_patterns(), rule.throttle, blank_consequences(rule))
        return *parts, rule.selection and (rule.selection, joins_two(rule)), *self._shapes

    def _number(self, id: int) -> int:
        if id not in self.numbers:
            shape = self._shape(id)
            self._shapes.append(shape)
            self.numbers[id] = len(self.numbers)
        return self.numbers[id]

    def _shape(self, id: int) -> Hashable:
        match node := self._nodes[id]:
            case Memory(source=source, lifetime=kept):
                # A snapshot cuts each member's events to its own span, and goes only by their ends.
                is_plain = isinstance(self._nodes[source], AlphaNode) and not kept.newest
                return self._number(source), _blank_span(
                    kept
                ) if is_plain and not kept.link else kept
            case JoinNode():
                return self._number(node.left), self._lookup(node.lookup)
            case WaitNode(partner=partner):
                ending = partner and (
                    replace(partner, alpha=self._number(partner.alpha), tests=()),
                    blanks(partner.tests),
                )
                return self._number(node.alpha), node.delay, node.grid, node.position, ending
        assert isinstance(node, AlphaNode)
        return node.type

    def _lookup(self, lookup: Lookup) -> Hashable:
        rest = replace(lookup, memory=self._number(lookup.memory), earliest=(), latest=(), tests=())
        return _blank_span(rest), blanks((*lookup.gaps(), *lookup.tests)), len(lookup.tests)


def _blank_span(part: Lifetime | Lookup) -> Hashable:
    return replace(part, span=None), magnitude(part.span)


def _with_few_copies(network: Network, members: list[Member]) -> Iterator[list[Member]]:
    """Those with a filter that many have are set apart, so that its place is shared among them."""
    if len(members) < FAMILY_FROM:
        return
    for place, id in enumerate(members[0].nodes):
        if isinstance(network.nodes[id], AlphaNode):
            counts = Counter(each.nodes[place] for each in members)
            if len(counts) > 1 and max(counts.values()) > _COPIES:
                groups: dict[int | None, list[Member]] = defaultdict(list)
                for each in members:
                    own = each.nodes[place]
                    groups[own if counts[own] > _COPIES else None].append(each)
                for group in groups.values():
                    yield from _with_few_copies(network, group)
                return
    yield members


def _keeps_apart(network: Network, members: Sequence[Member]) -> bool:
    """An event is spent, and a plain fact goes, by its moment. So two members may not have one."""
    selects = bool(members[0].terminal.rule.selection)
    alphas: dict[str, list[tuple[int, AlphaNode]]] = defaultdict(list)
    for ids in zip(*(each.nodes for each in members), strict=True):
        if isinstance(first := network.nodes[ids[0]], AlphaNode):
            is_event = network.program.types[first.type].is_event
            if (selects and is_event) or (len(set(ids)) > 1 and not is_event):
                nodes = enumerate(map(network.nodes.__getitem__, ids))
                alphas[first.type] += ((n, e) for n, e in nodes if isinstance(e, AlphaNode))
    return all(map(_are_disjoint, alphas.values()))


def _are_disjoint(alphas: Sequence[tuple[int, AlphaNode]]) -> bool:
    """Whether the values that they all ask to be equal to a constant tell each one's member."""
    asked = [dict(_equalities(node)) for _, node in alphas]
    subjects = [each for each in asked[0] if all(each in own for own in asked)]
    owners: dict[Hashable, int] = {}
    return all(
        owners.setdefault(tuple(own[each] for each in subjects), member) == member
        for (member, _), own in zip(alphas, asked, strict=True)
    )


def _equalities(node: AlphaNode) -> Iterator[tuple[Expr, Hashable]]:
    for test in node.tests:
        match test:
            case Apply("eq", (subject, Const() as value)) if subject.type is value.type:
                yield subject, value_key(value.value)

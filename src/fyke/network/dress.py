"""The DRESS network, and the transformation that makes it from a RETE network.

A DCluster is one operation on whole micro-batches, a DStream carries batches from one to the next,
and a DState accumulates a DStream across batches (Yi Chen, "A Distributed Rule-Based Expert System
for Large Event Stream Processing", chapters 3 and 4). The transformation has one rule for each kind
of node. It adds what columns need: the fields that a DState keeps, and where plain facts are held.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from fyke.model.dependencies import emits, reads
from fyke.model.expressions import Attr, Expr, rename, walk
from fyke.model.schedules import Grid
from fyke.model.types import FactType
from fyke.network.nodes import (
    MEMBER,
    SELF,
    AlphaNode,
    Component,
    FilterNode,
    JoinNode,
    Lifetime,
    Lookup,
    Memory,
    Network,
    Node,
    QuantifierNode,
    TerminalNode,
    WaitNode,
    WindowNode,
    slot,
)


@dataclass(frozen=True, slots=True)
class DStream:
    """The tokens that a node gives in one batch. It has that node's id."""

    id: int
    type: FactType
    """Of the fact in its first slot."""
    delayed: bool = False
    """Whether that fact has waited, so that it arrives after its own step."""


@dataclass(frozen=True, slots=True)
class DState:
    id: int
    input: DStream
    lifetime: Lifetime
    fields: tuple[str, ...]
    """Those that anything downstream reads."""


@dataclass(frozen=True, slots=True)
class RootDCluster:
    """Gives one type's facts in stream order: those of the input, and any that rules derive."""

    type: FactType
    derived: bool


@dataclass(frozen=True, slots=True)
class AlphaDCluster:
    input: RootDCluster
    tests: tuple[Expr, ...]
    output: DStream


@dataclass(frozen=True, slots=True)
class WaitDCluster:
    """Each waiting event, as `slot(0)`, looks for its first partner with `lookup`."""

    waiting: DState
    delay: int
    output: DStream
    partners: DState | None = None
    lookup: Lookup | None = None
    waiting_key: tuple[Expr, ...] = ()
    releases: bool = False
    grid: Grid | None = None


@dataclass(frozen=True, slots=True)
class BetaDCluster:
    left: DStream
    right: DState
    lookup: Lookup
    output: DStream


@dataclass(frozen=True, slots=True)
class TerminalDCluster:
    node: TerminalNode
    inputs: tuple[DStream, ...]
    """One for each of the node's paths."""
    states: Mapping[int, DState]
    """By the memory that a stage's lookup names."""


Element: TypeAlias = AlphaDCluster | DState | WaitDCluster | BetaDCluster | TerminalDCluster


@dataclass(frozen=True, slots=True)
class DressNetwork:
    """Of one component."""

    elements: tuple[Element, ...]
    """Each after all that it reads; an alpha DCluster after the terminals that derive its type."""
    partition: Mapping[int, Expr]
    """The key of its shards. None where rules feed each other: shards cannot order such facts."""


def whole_state(kind: FactType) -> DState:
    """For facts that are kept outside any network, with every field, until they go."""
    return DState(-1, DStream(-1, kind), Lifetime(None), tuple(f.name for f in kind.fields))


def transform(network: Network, component: Component, whole: bool = False) -> DressNetwork:
    """If `whole`, the DStates keep every field."""
    nodes = [network.nodes[id] for id in component.nodes]
    rules = _Transformation(network, component, nodes, whole)
    elements = tuple(element for node in nodes for element in rules.apply(node))
    return DressNetwork(elements, shard_key(component))


def shard_key(component: Component) -> dict[int, Expr]:
    rules = [each.rule for each in component.terminals]
    feeds_itself = set().union(*map(emits, rules)) & set().union(*map(reads, rules))
    return {} if feeds_itself else dict(component.partition)


class _Transformation:
    def __init__(
        self, network: Network, component: Component, nodes: list[Node], whole: bool
    ) -> None:
        self._types, self._whole = network.program.types, whole
        self._derived = {name for each in component.terminals for name in emits(each.rule)}
        parts = (part for node in nodes for each in _expressions(node) for part in walk(each))
        self._read = {part.name for part in parts if isinstance(part, Attr)} | {MEMBER}
        self._streams: dict[int, DStream] = {}
        self._states: dict[int, DState] = {}

    def apply(self, node: Node) -> Iterator[Element]:
        match node:
            case AlphaNode():
                yield from self._alpha(node)
            case Memory():
                yield from self._memory(node)
            case WaitNode():
                yield self._wait(node)
            case JoinNode():
                yield self._join(node)
            case TerminalNode():
                yield self._terminal(node)

    def _stream(self, id: int, kind: FactType, delayed: bool = False) -> DStream:
        return self._streams.setdefault(id, DStream(id, kind, delayed))

    def _state(self, id: int, source: int, lifetime: Lifetime) -> DState:
        stream = self._streams[source]
        fields = tuple(f.name for f in stream.type.fields if self._whole or f.name in self._read)
        return DState(id, stream, lifetime, fields)

    def _alpha(self, node: AlphaNode) -> Iterator[Element]:
        """Plain facts are always accumulated: to withdraw a result takes the fact that went."""
        kind = self._types[node.type]
        root = RootDCluster(kind, kind.name in self._derived)
        yield AlphaDCluster(root, node.tests, self._stream(node.id, kind))
        if not kind.is_event:
            self._states[node.id] = self._state(node.id, node.id, Lifetime(None))
            yield self._states[node.id]

    def _memory(self, node: Memory) -> Iterator[Element]:
        if node.source in self._states:
            self._states[node.id] = self._states[node.source]
        else:
            self._states[node.id] = self._state(node.id, node.source, node.lifetime)
            yield self._states[node.id]

    def _wait(self, node: WaitNode) -> Element:
        waiting = self._state(node.id, node.alpha, Lifetime(node.delay))
        output = self._stream(node.id, waiting.input.type, delayed=True)
        if (partner := node.partner) is None:
            return WaitDCluster(waiting, node.delay, output, grid=node.grid)
        key = tuple(rename(each, {SELF: slot(0)}) for each in partner.waiting_key)
        lookup = Lookup(
            node.id, slot(1), partner.partner_key, key, after=(slot(0),), tests=partner.tests
        )
        partners = self._state(node.id, partner.alpha, Lifetime(0))
        return WaitDCluster(
            waiting,
            node.delay,
            output,
            partners,
            lookup,
            partner.waiting_key,
            partner.releases,
            node.grid,
        )

    def _join(self, node: JoinNode) -> Element:
        left = self._streams[node.left]
        output = self._stream(node.id, left.type, left.delayed)
        return BetaDCluster(left, self._states[node.lookup.memory], node.lookup, output)

    def _terminal(self, node: TerminalNode) -> Element:
        memories = [each.memory for each in _lookups(node)]
        inputs = tuple(self._streams[path.node] for path in node.paths)
        return TerminalDCluster(node, inputs, {id: self._states[id] for id in memories})


def _lookups(node: TerminalNode) -> list[Lookup]:
    return [each.lookup for each in node.stages if isinstance(each, WindowNode | QuantifierNode)]


def _expressions(node: Node) -> Iterator[Expr]:
    """Those that may be evaluated on stored facts."""
    lookups = []
    match node:
        case WaitNode(partner=partner) if partner:
            yield from (*partner.waiting_key, *partner.partner_key, *partner.tests)
        case JoinNode():
            lookups.append(node.lookup)
        case TerminalNode():
            rule = node.rule
            yield from (value for each in rule.consequences for value in each.values)
            yield from (value for goal in rule.goals for _, value in goal.arguments)
            yield from (test for each in rule.windows if each.link for test in each.link.conditions)
            yield from rule.throttle.key if rule.throttle else ()
            yield from (
                t for each in node.stages if isinstance(each, FilterNode) for t in each.tests
            )
            lookups += _lookups(node)
    for lookup in lookups:
        yield from (*lookup.index_key, *lookup.token_key, *lookup.tests)

"""The most facts that each rule can hold, given the most events that come in some time.

It is the worst case: every event passes every filter, has the same key, and is never used up.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from fyke.analysis.checks.amounts import Amount
from fyke.analysis.checks.rates import Rate, Rates
from fyke.analysis.description.productions import horizons_of
from fyke.analysis.origins import own_rules
from fyke.analysis.phrases import key_parts, phrases
from fyke.analysis.plan import rules_in
from fyke.model import views as v
from fyke.model.dependencies import ObjectFlows, derived_types, fed_types, recursive_types
from fyke.model.expressions import Attr
from fyke.model.rules import Emit, Insert
from fyke.model.schedules import Cron, Grid, Once
from fyke.network import nodes as n
from fyke.network.readers import needed

_ONE, _MINUTE = Amount.of(1), 60_000_000
_INFERRED = Amount.of(1, "triple that it infers")
_LEAST_FREED = Amount.of(4096)
"""No runtime lets a memory grow past this before it first frees what has expired."""
_LAZY, _LAZY_SELECTION = Amount.of(2), Amount.of(8)
"""How many times what it needs a memory can hold. A selection's are freed together, and later."""


@dataclass(frozen=True, slots=True)
class Bound:
    rule: str
    needs: Amount
    """The facts that can still matter to it."""
    holds: Amount
    """With those that a runtime on one thread has yet to free."""

    def to_dict(self) -> dict[str, Any]:
        amounts = {"needs": self.needs.to_dict(), "holds": self.holds.to_dict()}
        return {"rule": self.rule, "bounded": not self.needs.grows, **amounts}


def bounds(network: n.Network, rates: Rates) -> list[Bound]:
    """In the order of definition. A memory that is shared counts for each of its readers."""
    counts, terminals = _Counts(network, rates), defaultdict[str, list[n.TerminalNode]](list)
    parts: dict[str, list[tuple[Amount, Amount]]] = defaultdict(list)
    patterns: dict[str, list[tuple[Amount, bool]]] = defaultdict(list)
    for component in network.components:
        for terminal in component.terminals:
            terminals[terminal.rule.name].append(terminal)
        for node in component.productions:
            patterns[node.production.name] += counts.of_production(node)
    # The events that are past their horizons are freed for all productions together.
    swept = Amount.total(each for own in patterns.values() for each, lazy in own if lazy)
    for name, held in patterns.items():
        parts[name] += ((e, e + swept + _LEAST_FREED if lazy else e) for e, lazy in held)
    for name, own in terminals.items():
        memories = list(counts.of_rule(own))
        if any(each.rule.selection for each in own):
            together = Amount.total(memories) * _LAZY_SELECTION + _LEAST_FREED
            parts[name] += ((each, together) for each in memories)
        else:
            parts[name] += map(_lazily, memories)
    if views := network.program.views:
        for name, _ in own_rules(views):
            parts[name] = [(_INFERRED, _INFERRED)]
        for outlet in views.outlets:
            parts[outlet.name] += ((each, each) for each in counts.of_query(outlet, views))
    columns = ((e.name, list(zip(*parts[e.name], strict=True))) for e in rules_in(network))
    return [Bound(name, *map(Amount.total, own or ((), ()))) for name, own in columns]


def _lazily(needs: Amount) -> tuple[Amount, Amount]:
    return needs, needs * _LAZY + _LEAST_FREED


def _longer(span: int | None, by: int) -> int | None:
    return None if span is None else span + by


class _Counts:
    """A span is of the clock, with both its ends. None is the whole stream."""

    def __init__(self, network: n.Network, rates: Rates) -> None:
        program = network.program
        self._network, self._rates, self._types = network, rates, program.types
        self._horizon, self._flows = network.revise_within or 0, ObjectFlows(program)
        self._derived = derived_types(program)
        self._uncounted = {*recursive_types(program), *fed_types(program)}
        """The types of which rules can make any number."""
        inserts = (each.effects.inserts for each in program.productions)
        self._uncounted.update(*map(self._flows.family, inserts))
        self._makers: dict[str, list[n.TerminalNode]] = defaultdict(list)
        for terminal in (each for own in network.components for each in own.terminals):
            for each in terminal.rule.consequences:
                if isinstance(each, Emit | Insert) and each.type.declared:
                    self._makers[each.type.name].append(terminal)
        self._known: dict[tuple[str, int | None], Amount] = {}

    def of_rule(self, stages: list[n.TerminalNode]) -> Iterator[Amount]:
        """For each of its memories."""
        nodes = [self._network.nodes[id] for id in needed(self._network, stages)]
        sources = {each.source for each in nodes if isinstance(each, n.Memory)}
        for node in nodes:
            match node:
                case n.Memory():
                    yield self._in_memory(node, self._horizon)
                case n.WaitNode():
                    yield self._arriving(node.alpha, node.delay + self._horizon)
                case n.TerminalNode() if node.rule.throttle:
                    yield self._firings(node, node.rule.throttle.duration + self._horizon)
                case n.AlphaNode() if node.id not in sources:
                    # The batch runtime keeps a standing rule's facts, and any that can be revised.
                    if self._horizon or not self._types[node.type].is_event:
                        yield self._arriving(node.id, self._horizon)

    def of_production(self, node: n.ProductionNode) -> Iterator[tuple[Amount, bool]]:
        """For each pattern, with whether only a sweep frees its events."""
        objects = self._network.program.objects
        for match, horizon in horizons_of(node):
            kind = objects.types.get(match.type) if objects else None
            if match.length is not None:
                yield Amount.of(match.length), False
            elif kind is None or not kind.is_event:
                yield Amount.of(1, f"{match.type} fact"), False
            else:
                exact = [each for each in (match.duration, kind.expires) if each is not None]
                spans = exact or ([] if horizon is None else [horizon])
                span, kinds = min(spans, default=None), self._flows.family([match.type])
                events = (self._events(each, _longer(span, self._horizon)) for each in kinds)
                yield Amount.total(events), bool(spans and not exact)

    def of_query(self, outlet: v.Outlet, views: v.Views) -> Iterator[Amount]:
        """For each stream that it sees. A packet lasts until it is past every query's window."""
        named = {each.name: each for each in views.views}
        own = v.needed_for([outlet.view, *outlet.windows], named).values()
        made = {each.stream for each in views.outlets}
        streams = dict.fromkeys(each.stream for each in own if isinstance(each, v.Windowed))
        windows = [each for each in views.views if isinstance(each, v.Windowed)]
        others = {each.stream for each in windows} - made
        graphs = (each for each in own if isinstance(each, v.Unwindowed))
        if any(not streams or others - each.without for each in graphs):
            yield Amount.of(1, "packet that is not removed")
        for stream in streams:
            extents = [each.extent for each in windows if each.stream == stream]
            if stream not in views.transient | made:
                yield Amount.of(1, "packet that is not removed")
            else:
                yield from self._in_windows(extents, f"{stream} packet" if stream in made else "")

    def _in_windows(self, extents: Iterable[v.Extent], made: str) -> Iterator[Amount]:
        spans, counts = [], []
        for each in extents:
            if each.kind in ("packets", "triples"):
                counts.append(each.size)
            else:
                spans.append(None if each.kind == "all" else each.size + (each.step or 0))
        longest = None if None in spans else max((each or 0 for each in spans), default=0)
        timed = self._rates.of(v.PACKET.name).within(longest) if spans else Amount()
        yield timed if timed.grows else Amount.of(max(timed.fixed, *counts, 0))
        yield Amount.of(bool(made and spans), f"{made} that is in its window")

    def _in_memory(self, node: n.Memory, extra: int = 0) -> Amount:
        life, kind = node.lifetime, self._types[node.type]
        recent = self._arriving(node.source, _longer(life.span, extra))
        if not kind.is_event or life.span is None:
            return recent
        if life.link and not life.newest:
            return recent + Amount.of(1, f"{kind.name} in a run that has not broken")
        key = phrases(dict.fromkeys(key_parts(life.key)))
        return recent + Amount.of(life.newest, *[f"{key} of {kind.name}"] * bool(key))

    def _arriving(self, id: int, span: int | None) -> Amount:
        """At what follows an alpha or wait node. Of plain facts, all that there are."""
        node = self._network.nodes[id]
        if isinstance(node, n.AlphaNode):
            is_event = self._types[node.type].is_event
            return self._events(node.type, span) if is_event else Amount.of(1, f"{node.type} fact")
        assert isinstance(node, n.WaitNode)
        is_even = (
            not (node.grid or (node.partner and node.partner.releases)) and node.position is None
        )
        waiting = self._arriving(node.alpha, span if is_even else _longer(span, node.delay))
        return waiting * Amount.of(node.delay // node.grid.period + 1 if node.grid else 1)

    def _events(self, name: str, span: int | None) -> Amount:
        if (name, span) not in self._known:
            self._known[name, span] = self._given(name, span) + self._made(name, span)
        return self._known[name, span]

    def _given(self, name: str, span: int | None) -> Amount:
        kind = self._types.get(name)
        if kind is None or kind.partial:
            return Amount()
        match kind.schedule:
            case Once():
                return _ONE
            case Grid(period):
                return Rate(1, period).within(span)
            case Cron():
                return Rate(1, _MINUTE).within(span)
        return self._rates.of(name, name in self._derived).within(span)

    def _made(self, name: str, span: int | None) -> Amount:
        if name in self._uncounted:
            is_partial = name in self._types and self._types[name].partial
            return Amount.of(1, f"{'partial match' if is_partial else name} that rules make")
        return Amount.total(self._firings(each, span) for each in self._makers.get(name, ()))

    def _firings(self, terminal: n.TerminalNode, span: int | None) -> Amount:
        rule, ways = terminal.rule, []
        takes_one = bool(rule.selection and rule.selection.policy != "all")
        for path in terminal.paths:
            matches = self._arriving(path.start, span)
            for lookup in (each.lookup for each in n.join_nodes(self._network, path)):
                matches *= self._found(lookup, takes_one)
            ways.append(matches)
        asked = (f"answer of {each.query}" for each in rule.goals if not each.negated)
        return Amount.total(ways) * Amount.of(1, *sorted(asked))

    def _found(self, lookup: n.Lookup, takes_one: bool) -> Amount:
        memory = self._network.nodes[lookup.memory]
        assert isinstance(memory, n.Memory)
        kind = self._types[memory.type]
        fields = {each.name for each in lookup.index_key if isinstance(each, Attr)}
        is_one = takes_one if kind.is_event else bool(kind.key) and fields.issuperset(kind.key)
        return _ONE if is_one else self._in_memory(memory)

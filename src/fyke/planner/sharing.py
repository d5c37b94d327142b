"""Makes the nodes of all rules, equal ones once, and splits them into components."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from fyke.model.dependencies import can_halt, control
from fyke.model.expressions import rename, variables
from fyke.model.graphs import connected
from fyke.model.productions import ProductionQuery
from fyke.model.queries import Goal
from fyke.model.rules import Program
from fyke.model.views import Views
from fyke.network.nodes import (
    SELF,
    AlphaNode,
    Component,
    FilterNode,
    GoalNode,
    JoinNode,
    Lookup,
    Memory,
    Network,
    Node,
    Partner,
    Path,
    ProductionNode,
    QuantifierNode,
    Stage,
    TerminalNode,
    WaitNode,
    WindowNode,
    slot,
)
from fyke.planner.objects import ObjectOutline
from fyke.planner.outline import Outline, Route, Search
from fyke.planner.partitions import partition_key
from fyke.planner.placement import flows, obstacles

_AGENDA = -1
"""What links the rules that can take the focus, or a match, from each other. Any production can."""


def build_network(
    program: Program,
    outlines: Sequence[Outline],
    others: Sequence[ObjectOutline],
    optimised: bool,
    revise_within: int | None = None,
) -> Network:
    nodes: list[Node] = []
    known: dict[Hashable, int] = {}
    revising = revise_within is not None
    rules = [
        _RuleNodes(outline, reason, nodes, known if optimised else {}, revising)
        for outline, reason in zip(outlines, obstacles(outlines, others, revising), strict=True)
    ]
    links = [flows(rule.outline) | (rule.used - set(rule.alphas.values())) for rule in rules]
    links += ({*each.flows} for each in others)
    halts = bool(can_halt(program))
    for number, own in enumerate(links):
        if halts or (control(rules[number].outline.rule) if number < len(rules) else True):
            own.add(_AGENDA)
    inlets = {}
    for name in sorted({name for each in others for name in each.reads} & program.types.keys()):
        inlets[name] = len(nodes)
        nodes.append(AlphaNode(len(nodes), name, ()))
    members: list[_RuleNodes | ObjectOutline] = [*rules, *others]
    components = (_component(group, inlets, revising) for group in connected(members, links))
    return Network(
        program, tuple(nodes), tuple(components), revise_within, optimised, merges=optimised
    )


def _component(
    members: "list[_RuleNodes | ObjectOutline]", inlets: dict[str, int], revising: bool
) -> Component:
    rules = [each for each in members if isinstance(each, _RuleNodes)]
    others = [each for each in members if isinstance(each, ObjectOutline)]
    own, viewed = (
        sorted({inlets[name] for each in some for name in each.reads if name in inlets})
        for some in (
            [each for each in others if not isinstance(each.node, Views)],
            [each for each in others if isinstance(each.node, Views)],
        )
    )
    reason = members[0].reason
    outlines, alphas = [rule.outline for rule in rules], [rule.alphas for rule in rules]
    return Component(
        tuple(rule.terminal for rule in rules),
        tuple(sorted({node for rule in rules for node in rule.used}.union(own, viewed))),
        "rete" if reason else "batch",
        reason,
        () if others else partition_key(outlines, alphas, revising),
        tuple(each.node for each in others if isinstance(each.node, ProductionNode)),
        tuple(each.node for each in others if isinstance(each.node, ProductionQuery)),
        tuple(own),
        tuple(viewed),
    )


class _RuleNodes:
    """Adds one rule's nodes to `nodes`, but for those that `known` has already."""

    def __init__(
        self,
        outline: Outline,
        reason: str,
        nodes: list[Node],
        known: dict[Hashable, int],
        revising: bool,
    ) -> None:
        self.outline, self.reason = outline, reason
        self._nodes, self._known = nodes, known
        self._realm = (reason, revising and outline.standing)
        self.used: set[int] = set()
        self.alphas = {each.var: self._alpha(each.var) for each in outline.all_patterns()}
        paths, stages = tuple(map(self._path, outline.routes)), self._stages()
        unbounded = tuple(dict.fromkeys(outline.unbounded()))
        self.terminal = TerminalNode(
            len(nodes), outline.rule, outline.rank, outline.standing, paths, stages, unbounded
        )
        nodes.append(self.terminal)
        self.used.add(self.terminal.id)

    def _node(self, key: Hashable, make: Callable[[int], Node]) -> int:
        if key not in self._known:
            self._known[key] = len(self._nodes)
            self._nodes.append(make(len(self._nodes)))
        self.used.add(self._known[key])
        return self._known[key]

    def _stateful(self, key: Hashable, make: Callable[[int], Node]) -> int:
        """State is shared only within a runtime, or one rule would drag another off the columns.

        Nor does a standing rule, which no revision concerns, share any with a rule that is revised.
        """
        return self._node((self._realm, key), make)

    def _alpha(self, var: str) -> int:
        kind, tests = self.outline.type_of(var).name, self.outline.filters.get(var, ())
        return self._node((kind, frozenset(tests)), lambda id: AlphaNode(id, kind, tests))

    def _source(self, var: str) -> int:
        alpha = self.alphas[var]
        if (wait := self.outline.waits.get(var)) is None:
            return alpha
        partner = None
        if search := wait.partner:
            lookup = search.lookup.renamed({var: slot(0), search.var: slot(1)})
            waiting_key = tuple(rename(each, {slot(0): SELF}) for each in lookup.token_key)
            partner = Partner(
                self.alphas[search.var],
                wait.ends_early,
                waiting_key,
                lookup.index_key,
                lookup.tests,
            )
        parts = (alpha, wait.delay, partner, wait.grid, wait.position)
        return self._stateful(("wait", *parts), lambda id: WaitNode(id, *parts))

    def _placed(self, search: Search) -> Lookup:
        """The lookup, in a memory that keeps facts at least as long as it needs them."""
        source, needed = self._source(search.var), search.lifetime
        owner: Hashable = self.outline.rank if self.outline.spends(search.var) else None
        if search.link:
            owner = (self.outline.rank, search.var)
        key = ("memory", source, needed.newest, needed.key, owner)
        memory = self._nodes[
            self._stateful(key, lambda id: Memory(id, source, search.pattern.type, needed))
        ]
        assert isinstance(memory, Memory)
        kept = memory.lifetime.span
        if kept is not None and (needed.span is None or needed.span > kept):
            self._nodes[memory.id] = replace(memory, lifetime=needed)
        return replace(search.lookup, memory=memory.id)

    def _join(self, left: int, lookup: Lookup) -> int:
        return self._stateful(("join", left, lookup), lambda id: JoinNode(id, left, lookup))

    def _path(self, route: Route) -> Path:
        names = (route.start, *(join.var for join in route.joins))
        slots = {var: slot(position) for position, var in enumerate(names)}
        node = start = self._source(route.start)
        for join in route.joins:
            node = self._join(node, self._placed(join).renamed(slots))
        return Path(node, names, start)

    def _stages(self) -> tuple[Stage, ...]:
        """A check follows the last window or goal that it reads; quantifiers cost most."""
        stages: list[Stage] = []
        later: list[Search | Goal] = [*self.outline.windows, *self.outline.rule.goals]
        checks = list(self.outline.checks)
        unopened = {each.var for each in later}
        for each in (None, *later):
            if isinstance(each, Search):
                stages.append(WindowNode(self._placed(each), each.count, each.link))
            elif each:
                stages.append(GoalNode(each))
            unopened -= {each.var} if each else set()
            if ready := tuple(check for check in checks if unopened.isdisjoint(variables(check))):
                stages.append(FilterNode(ready))
                checks = [check for check in checks if check not in ready]
        stages += (QuantifierNode(self._placed(q), q.negated) for q in self.outline.quantifiers)
        return tuple(stages)

"""Recognises a rule that joins two events and nothing else, and sorts its conditions."""

from collections.abc import Mapping
from dataclasses import dataclass

from fyke.model.expressions import Attr, Before, Distinct, Expr, Gap, rename, variables, walk
from fyke.model.functions import can_fail
from fyke.model.rules import Rule, Selection
from fyke.network.dress import BetaDCluster, DState, TerminalDCluster
from fyke.network.nodes import SELF, FilterNode, GoalNode, Lifetime, Lookup, QuantifierNode, slot
from fyke.network.pairs import joins_two
from fyke.runtime.batch.consumption.reach import Reach
from fyke.runtime.batch.consumption.terms import Split, Term, split_absence, split_test, untolerated
from fyke.runtime.batch.kernels.consumption_trees import NEWER, OLDER


@dataclass(frozen=True, slots=True)
class Side:
    var: str
    state: DState
    """Where its events come from, what to keep of them, and how long one can wait."""
    waits: bool
    """Whether its event can be the older of the two. The other side then seeks it."""
    key: tuple[Expr, ...]
    terms: tuple[Term, ...]
    guards: tuple[Expr, ...]
    """Its own conditions that may have raised."""


@dataclass(frozen=True, slots=True)
class Shape:
    rule: Rule
    selection: Selection
    sides: tuple[Side, ...]
    """The two, in the order of the variables."""
    tests: tuple[Expr, ...]
    """Those of the join that the terms may not decide."""
    decided: bool
    """Whether keys and terms decide all, so long as no event is unsure and `reach` is exact."""
    lost_key: bool
    """Whether the join has a key that the lists lack, because it can raise."""
    reach: Reach | None

    @property
    def near(self) -> int:
        return NEWER if self.selection.policy == "recent" else OLDER

    @property
    def is_one_type(self) -> bool:
        """Whether one event can be on both sides."""
        a, b = self.sides
        return a.state.input.type.name == b.state.input.type.name

    @property
    def is_symmetric(self) -> bool:
        """Whether one event can wait on both sides."""
        return self.is_one_type and all(side.waits for side in self.sides)

    @property
    def keeps_keys_apart(self) -> bool:
        """Whether what happens under one key cannot spend an event under another."""
        keys = {tuple(rename(k, {side.var: SELF}) for k in side.key) for side in self.sides}
        shares = self.is_symmetric or (self.is_one_type and self.selection.spends_arrival)
        return len(keys) == 1 or not shares


def shape_of(
    cluster: TerminalDCluster, joins: Mapping[int, BetaDCluster], reach: Reach | None = None
) -> Shape | None:
    node, rule = cluster.node, cluster.node.rule
    assert rule.selection
    if not joins_two(rule) or {len(path.variables) for path in node.paths} != {2}:
        return None
    routes = {path.variables[1]: joins[path.node] for path in node.paths}
    streams = [stream for join in routes.values() for stream in (join.left, join.right.input)]
    if any(each.delayed or not each.type.is_event for each in streams):
        return None
    first, second = node.paths[0].variables
    lookup = routes[second].lookup.renamed({slot(0): first, slot(1): second})
    keys = {
        first: lookup.token_key,
        second: tuple(rename(k, {SELF: second}) for k in lookup.index_key),
    }
    checks = [t for stage in node.stages if isinstance(stage, FilterNode) for t in stage.tests]
    pair, tests = frozenset(keys), _conditions(lookup, checks)
    if lost_key := any(map(can_fail, keys[first] + keys[second])):
        keys = dict.fromkeys(keys, ())  # Their equalities are among the tests.

    orders = [t for t in tests if isinstance(t, Before | Distinct) and variables(t) == pair]
    waiters = routes.keys() - {each.second for each in orders if isinstance(each, Before)}
    guards = {var: tuple(t for t in tests if variables(t) == {var}) for var in pair}
    settled = {*orders, *guards[first], *guards[second]}
    splits = [split_test(test, pair) for test in tests if test not in settled]
    splits += _stage_splits(cluster, waiters, keys, reach)
    states = {first: _passing(routes[second], rule)} | {
        var: join.right for var, join in routes.items()
    }
    sides = tuple(
        Side(
            var,
            states[var],
            var in waiters,
            keys[var],
            tuple(split.terms[var] for split in splits if split),
            guards[var],
        )
        for var in (each.var for each in rule.patterns)
    )
    left = tuple(t for t in lookup.tests if not (isinstance(t, Gap) and variables(t) == pair))
    decided = all(split and split.exact for split in splits)
    return Shape(rule, rule.selection, sides, left, decided, lost_key, reach)


def _conditions(lookup: Lookup, checks: list[Expr]) -> list[Expr]:
    """All but the keys, each once and as written."""
    var = lookup.var
    tests: list[Expr] = [*lookup.gaps(), *checks]
    tests += (Before(var, other) for other in lookup.before)
    tests += (Before(var, other, or_same=True) for other in lookup.through)
    tests += (Before(other, var) for other in lookup.after)
    tests += map(untolerated, lookup.tests)
    return list(dict.fromkeys(tests))


def _passing(join: BetaDCluster, rule: Rule) -> DState:
    """For events that only seek, and so have no memory."""
    stream = join.left
    read = {p.name for each in rule.expressions() for p in walk(each) if isinstance(p, Attr)}
    fields = tuple(each.name for each in stream.type.fields if each.name in read)
    return DState(stream.id, stream, Lifetime(0), fields)


def _stage_splits(
    cluster: TerminalDCluster,
    waiters: set[str],
    keys: Mapping[str, tuple[Expr, ...]],
    reach: Reach | None,
) -> list[Split | None]:
    """One or two for each window, goal and quantifier."""
    splits: list[Split | None] = []
    for stage in cluster.node.stages:
        if isinstance(stage, QuantifierNode) and stage.negated and len(waiters) == 1:
            (waiter,), (seeker,) = waiters, keys.keys() - waiters
            equal = dict(zip(keys[waiter], keys[seeker], strict=True))
            state = cluster.states[stage.lookup.memory].id
            splits.append(split_absence(stage.lookup, state, waiter, seeker, equal))
        elif reach and isinstance(stage, GoalNode) and stage.goal == cluster.node.rule.goals[0]:
            splits += reach.splits()
        elif not isinstance(stage, FilterNode):
            splits.append(None)
    return splits

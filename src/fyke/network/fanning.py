"""Makes a family of rules that have the very same filters, and differ by a threshold.

Their joins run once, with the loosest threshold. The tests that tell the members apart move to the
terminal, where each token is copied for the members that it may suit.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from fyke.model.expressions import Expr, rename, variables
from fyke.network.merging import Fan, JoinFamily, Member, Merger, widest
from fyke.network.nodes import MEMBER, FilterNode, JoinNode, Lookup, Network, join_nodes, slot
from fyke.network.templates import Constants
from fyke.network.thresholds import threshold_in


def fanned(network: Network, members: Sequence[Member]) -> JoinFamily | None:
    """None unless they share all their state, and the first test that differs has a threshold."""
    merger, terminals = Merger(network), [each.terminal for each in members]
    moved: dict[int, Sequence[Expr]] = {}
    for ids in zip(*(each.nodes for each in members), strict=True):
        if len(set(ids)) > 1:
            joins = [node for id in ids if isinstance(node := network.nodes[id], JoinNode)]
            if not (joins and (found := _loosest([e.lookup for e in joins], merger.constants))):
                return None
            merger.nodes[ids[0]], merger.own[ids[0]] = replace(joins[0], lookup=found[0]), ids
            moved[ids[0]] = found[1]
    tests = dict.fromkeys(
        rename(test, {slot(n): var for n, var in enumerate(path.variables)})
        for path in terminals[0].paths
        for join in join_nodes(network, path)
        for test in moved.get(join.id, ())
    )
    terminal, shared = merger.terminal(terminals, [MEMBER]), 0
    if tests:
        terminal = replace(terminal, stages=(FilterNode(tuple(tests)), *terminal.stages))
    else:
        each_stage = zip(*(each.stages for each in terminals), strict=True)
        shared = len(list(takewhile(lambda alike: len(set(alike)) == 1, each_stage)))
    threshold, constants = None, merger.constants.columns()
    if shared < len(terminal.stages):
        own = stage.tests if isinstance(stage := terminal.stages[shared], FilterNode) else ()
        if not (threshold := next(filter(None, (threshold_in(e, constants) for e in own)), None)):
            return None
    return replace(merger.family(members, terminal, MEMBER), fan=Fan(shared, threshold))


def _loosest(alike: Sequence[Lookup], constants: Constants) -> tuple[Lookup, list[Expr]] | None:
    """A lookup that finds what any of them does, and the tests that then tell whose each is."""
    lookup, gaps = widest(alike)
    kept, moved = [], []
    for test in constants.lift([each.tests for each in alike], [MEMBER]):
        if MEMBER not in variables(test):
            kept.append(test)
        elif threshold := threshold_in(test, constants.columns()):
            kept.append(threshold.loosest())
            moved.append(test)
        else:
            return None
    return replace(lookup, tests=tuple(kept)), [*moved, *constants.lift(gaps, [MEMBER])]

"""Spares a memory the events that no lookup can find, where all ask for one instant's.

Such a lookup takes only events that came before another of the input, and in its instant. DRL's
`after[0s, ...]` has one. An event that has its instant to itself is then of no use, and in most
streams that is nearly every one.
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from fyke.columns.counting import is_counting
from fyke.network.dress import BetaDCluster, DState, TerminalDCluster
from fyke.network.nodes import Lookup, QuantifierNode, WindowNode, slot
from fyke.runtime.batch.column import NO_INTS, rows_where
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.kernels.slabs import expand
from fyke.runtime.batch.moments import Moments


def of_one_instant(
    joins: Collection[BetaDCluster],
    terminals: Sequence[TerminalDCluster],
    inputs: Collection[str],
) -> set[int]:
    """The ids of such DStates. `inputs` are the types of the events that only the input has."""
    verdicts = list(_verdicts(joins, terminals, inputs))
    return {id for id, _ in verdicts} - {id for id, is_such in verdicts if not is_such}


def in_company(events: Facts, places: Moments) -> Facts:
    """At least those after which another may come in the same instant. `places` are the batch's."""
    clock = places.time
    tied = NO_INTS if is_counting(places.tie) else rows_where(clock[1:] == clock[:-1])
    if 4 * len(tied) > len(clock):
        return events
    shared = np.append(clock.take(tied), clock[-1])
    shared, own = shared[np.append(True, shared[1:] != shared[:-1])], events.moments()
    return events.take(expand(*(count_earlier(*own, shared, n, NO_INTS) for n in (0, 1)))[1])


def _verdicts(
    joins: Collection[BetaDCluster],
    terminals: Sequence[TerminalDCluster],
    inputs: Collection[str],
) -> Iterator[tuple[int, bool]]:
    """For each lookup, its DState and whether it is such a one."""

    def is_such(lookup: Lookup, state: DState, latest: Collection[str]) -> bool:
        """`latest` are other events of the input, after which it finds nothing."""
        bounds = (b.edge.var for b in lookup.earliest if b.edge.side == "end" and b.offset >= 0)
        is_input = state.input.type.name in inputs and not state.input.delayed
        return is_input and any(var in latest for var in bounds)

    for join in joins:
        is_input = join.left.type.name in inputs and not join.left.delayed
        latest = [slot(0)] if is_input and join.lookup.earlier_step else []
        yield join.right.id, is_such(join.lookup, join.right, latest)
    for cluster in terminals:
        types = {each.var: each.type for each in cluster.node.rule.patterns if each.type in inputs}
        for stage in cluster.node.stages:
            if isinstance(stage, QuantifierNode | WindowNode):
                lookup, state = stage.lookup, cluster.states[stage.lookup.memory]
                others = {var for var, name in types.items() if name != state.input.type.name}
                latest = [*(types.keys() & lookup.before), *others.intersection(lookup.through)]
                yield state.id, isinstance(stage, QuantifierNode) and is_such(lookup, state, latest)

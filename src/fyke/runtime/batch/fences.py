"""Spares a join the events that an `absent` between them and the token would rule out.

Only those from the newest such blocker on can match. It only narrows: the `absent` still judges.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fyke.model.expressions import rename, variables
from fyke.model.functions import can_fail
from fyke.network.dress import BetaDCluster, TerminalDCluster
from fyke.network.nodes import SELF, Lookup, QuantifierNode, slot
from fyke.runtime.batch.gate import chain_to
from fyke.runtime.batch.index import Ranges
from fyke.runtime.batch.kernels.slabs import find_ranges
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.search import Search
from fyke.runtime.batch.tokens import Tokens

FENCE_FROM = 1 << 12
"""Fewer pairs than this, beyond two for each token, are judged sooner than blockers are found."""


@dataclass(frozen=True, slots=True)
class _FencedDCluster(BetaDCluster):
    blockers: Lookup
    """Over the token alone. It names a DState."""


def with_fences(
    joins: Mapping[int, BetaDCluster], terminals: Sequence[TerminalDCluster]
) -> dict[int, BetaDCluster]:
    """The joins that get one, which only a join on a single path can."""
    paths = [
        (cluster, path.variables, chain_to(stream, joins))
        for cluster in terminals
        for path, stream in zip(cluster.node.paths, cluster.inputs, strict=True)
    ]
    uses = Counter(join.output.id for *_, chain in paths for join in chain)
    fenced: dict[int, BetaDCluster] = {}
    for cluster, names, chain in paths:
        for place, join in enumerate(chain, 1):
            if uses[join.output.id] == 1 and (
                found := _blockers(cluster, names[: place + 1], join)
            ):
                own = join.left, join.right, join.lookup, join.output
                fenced[join.output.id] = _FencedDCluster(*own, found)
    return fenced


def _blockers(cluster: TerminalDCluster, names: Sequence[str], join: BetaDCluster) -> Lookup | None:
    """`names` are the rule's variables, as far as the one that the join binds."""
    var, slots = names[-1], {name: slot(place) for place, name in enumerate(names)}
    for stage in cluster.node.stages:
        if not (isinstance(stage, QuantifierNode) and stage.negated and var in stage.lookup.after):
            continue
        lookup, state = stage.lookup, cluster.states[stage.lookup.memory]
        keys = (
            *lookup.index_key,
            *lookup.token_key,
            *join.lookup.index_key,
            *join.lookup.token_key,
        )
        streams = state.input, join.right.input
        if lookup.tests or any(map(can_fail, keys)):
            continue
        if any(each.delayed or not each.type.is_event for each in streams):
            continue
        back = {own: name for name, own in slots.items()}
        pairs = zip(join.lookup.index_key, join.lookup.token_key, strict=True)
        equal = {rename(own, {SELF: var}): rename(other, back) for own, other in pairs}
        lookup = replace(
            lookup,
            memory=state.id,
            token_key=tuple(equal.get(each, each) for each in lookup.token_key),
            after=tuple(each for each in lookup.after if each != var),
        )
        read = {*lookup.after, *lookup.before, *lookup.through}
        read = read.union(*map(variables, (*lookup.token_key, *lookup.gaps())))
        if read <= {*names[:-1], lookup.var}:
            return lookup.renamed(slots | {lookup.var: lookup.var})
    return None


def search_of(join: BetaDCluster, memories: Mapping[int, Memory]) -> Search:
    memory = memories[join.right.id]
    if isinstance(join, _FencedDCluster) and len(blockers := memories[join.blockers.memory]):
        return _Fenced(join.lookup, memory, blockers=Search(join.blockers, blockers))
    return Search(join.lookup, memory)


@dataclass(frozen=True, slots=True, kw_only=True)
class _Fenced(Search):
    blockers: Search

    def ranges(self, tokens: Tokens, any_pool: bool = False) -> Iterator[Ranges]:
        for each in Search(self.lookup, self.memory).ranges(tokens, any_pool):
            is_crowded = each.sizes().sum() > FENCE_FROM + 2 * len(tokens)
            yield self._cut(tokens, each) if is_crowded else each

    def _cut(self, tokens: Tokens, ranges: Ranges) -> Ranges:
        (found,) = self.blockers.ranges(tokens)
        blocked, lows = np.flatnonzero(found.sizes()), np.zeros(len(tokens), np.int64)
        if len(blocked):
            time, tie = self.blockers.memory.arrivals().take(found.rows(found.stops[blocked] - 1))
            lows[blocked] = self.memory.count_before(time, tie=tie)
        if ranges.pool is None:
            return Ranges(None, np.clip(lows, ranges.firsts, ranges.stops), ranges.stops)
        slabs, highs = (
            np.column_stack([ranges.firsts, ranges.sizes()]),
            np.full_like(lows, len(self.memory)),
        )
        return Ranges(
            ranges.pool, *find_ranges(slabs, ranges.pool, np.arange(len(lows)), lows, highs)
        )

"""Deals a program's rules out to the buckets of a cluster. Just one bucket finds each match.

A *part* is the rules that must see each other's results in one working memory. A *team* is the
parts that run side by side in the same buckets, and a *stage* is the teams between two shuffles.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fyke.model.dependencies import emits, reads
from fyke.model.expressions import Apply, Const, Expr
from fyke.model.graphs import connected
from fyke.model.rules import Program
from fyke.model.types import BOOL, INT
from fyke.network.nodes import AlphaNode, Component, Network, TerminalNode, WaitNode
from fyke.network.readers import needed
from fyke.planner import outline_all
from fyke.planner.outline import Outline
from fyke.planner.parts import Kind, Part, parts_of
from fyke.planner.placement import obstacles
from fyke.planner.sharing import build_network

HOME = 0
"""The bucket that runs whatever is on rows, and that answers for the plain facts."""


@dataclass(frozen=True, slots=True, eq=False)
class Team:
    kind: Kind
    """A team of `filters` has no state, so its one bucket can be run on any piece of its input."""
    stage: int
    parts: tuple[Part, ...]
    network: Network
    """With only this team's components. Ranks are those of the whole program."""
    keys: Mapping[int, Expr]
    """By alpha node, over SELF. What passes any other node goes to all of the team's buckets."""
    buckets: range

    @property
    def has_waits(self) -> bool:
        ids = (id for each in self.network.components for id in each.nodes)
        return any(isinstance(self.network.nodes[id], WaitNode) for id in ids)

    @property
    def alphas(self) -> list[AlphaNode]:
        ids = sorted({id for each in self.network.components for id in each.nodes})
        return [node for id in ids if isinstance(node := self.network.nodes[id], AlphaNode)]


class Layout(NamedTuple):
    teams: tuple[Team, ...]
    """The first is that of `HOME`."""
    handed_on: frozenset[str]
    """The types whose derived events go on to another team."""

    @property
    def stages(self) -> int:
        return 1 + max(each.stage for each in self.teams if each.kind != "filters")

    @property
    def size(self) -> int:
        """How many buckets there are in all."""
        return self.teams[-1].buckets.stop

    @property
    def only_filters(self) -> bool:
        return all(each.kind == "filters" or not each.network.components for each in self.teams)

    @property
    def follows_the_clock(self) -> bool:
        """Whether an event that passes no filter can still make a difference."""
        program = self.teams[HOME].network.program
        timed = any(each.schedule or each.ttl for each in program.types.values())
        on_rows = any(each.runtime == "rete" for each in self.teams[HOME].network.components)
        return timed or on_rows or any(each.has_waits for each in self.teams)

    @property
    def is_whole(self) -> bool:
        """Whether all runs in one bucket."""
        return len(self.teams) == 1

    def team_of(self, bucket: int) -> Team:
        return next(each for each in self.teams if bucket in each.buckets)


def lay_out(
    program: Program, buckets: int, revise_within: int | None = None, staged: bool = True
) -> Layout:
    """Unless `staged`, no team hands events on, and a chain that changes key is not split."""
    outlines, others = outline_all(program, True, revise_within)
    on_rows = obstacles(outlines, others, revise_within is not None)
    if revise_within is not None:
        on_rows = ["events can be revised"] * len(outlines)
    parts = parts_of([each for each in outlines if not on_rows[each.rank]], staged)
    outlines = list(_with_own_alphas(outlines, parts))
    network = build_network(program, outlines, others, True, revise_within)
    terminals = {each.rank: each for own in network.components for each in own.terminals}

    def team(kind: Kind, stage: int, own: Sequence[Part], first: int) -> Team:
        components = [
            Component(tuple(some), needed(network, some), "batch")
            for some in _sharing(network, [[terminals[r] for r in each.ranks] for each in own])
        ]
        if kind == "home":
            whole = revise_within is not None
            components += (c for c in network.components if whole or c.runtime == "rete")
        keys = dict(_keys_by_alpha(network, outlines, own))
        size = buckets if kind == "keyed" else 1
        own_network = replace(network, components=tuple(components), merges=False)
        return Team(kind, stage, tuple(own), own_network, keys, range(first, first + size))

    teams: list[Team] = []
    for (kind, stage, _), own in _dealt(parts, buckets).items():
        teams.append(team(kind, stage, own, teams[-1].buckets.stop if teams else HOME))
    cut = [outlines[each.ranks[0]].rule for each in parts if each.is_cut]
    read, made = (frozenset().union(*map(flow, cut)) for flow in (reads, emits))
    return Layout(tuple(teams), read & made)


def _dealt(parts: Sequence[Part], buckets: int) -> dict[tuple[Kind, int, int], list[Part]]:
    """By kind, stage and number. Parts that cannot be split take turns at the buckets."""
    teams: dict[tuple[Kind, int, int], list[Part]] = defaultdict(list, {("home", 0, 0): []})
    turns: dict[int, int] = defaultdict(int)
    for part in parts:
        if part.kind == "single":
            turn, turns[part.stage] = turns[part.stage] % buckets, turns[part.stage] + 1
            at_home = not (turn or part.is_cut)
            teams[("home", 0, 0) if at_home else ("single", part.stage, turn)].append(part)
        else:
            teams[part.kind, part.stage, part.depth if part.kind == "filters" else 0].append(part)
    return teams


def _sharing(network: Network, parts: list[list[TerminalNode]]) -> Iterator[list[TerminalNode]]:
    """Parts that share a memory or a join are one component again."""
    links = (
        [id for id in needed(network, own) if not isinstance(network.nodes[id], AlphaNode)]
        for own in parts
    )
    for group in connected(parts, links):
        yield sorted((each for own in group for each in own), key=lambda each: each.rank)


def _with_own_alphas(outlines: Sequence[Outline], parts: Sequence[Part]) -> Iterator[Outline]:
    """An alpha node can have only one key, so a test that always holds tells others apart."""
    keyed = {rank: keys for each in parts for rank, keys in each.keys.items()}
    known: dict[object, list[Expr | None]] = defaultdict(list)
    for outline in outlines:
        filters = dict(outline.filters)
        for var in dict.fromkeys(p.var for p in outline.all_patterns() if outline.rank in keyed):
            tests, key = filters.get(var, ()), keyed[outline.rank].get(var)
            keys = known[outline.type_of(var).name, frozenset(tests)]
            keys += [] if key in keys else [key]
            if number := keys.index(key):
                filters[var] = (*tests, Apply("eq", (Const(number, INT),) * 2, BOOL))
        yield replace(outline, filters=filters)


def _keys_by_alpha(
    network: Network, outlines: Sequence[Outline], parts: Sequence[Part]
) -> Iterator[tuple[int, Expr]]:
    wanted = [(outlines[rank], keys) for each in parts for rank, keys in each.keys.items()]
    alphas = (node for node in network.nodes if wanted and isinstance(node, AlphaNode))
    # An inlet of productions may have the same type and tests, but comes later.
    ids = {(node.type, frozenset(node.tests)): node.id for node in reversed(list(alphas))}
    for outline, keys in wanted:
        for var, key in keys.items():
            yield ids[outline.type_of(var).name, frozenset(outline.filters.get(var, ()))], key

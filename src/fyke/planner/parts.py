"""Finds, for rules that run on columns, how far their work can be split between machines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from fyke.model.dependencies import emits, reads
from fyke.model.expressions import Expr
from fyke.model.graphs import connected
from fyke.planner.outline import Outline
from fyke.planner.partitions import fragment_keys, partition_key
from fyke.planner.placement import made_by_timers

Kind: TypeAlias = Literal["home", "filters", "keyed", "single"]
"""Where rules run: in the first bucket, on any piece of input, split by key, or in one bucket."""


@dataclass(frozen=True, slots=True)
class Part:
    """Rules that must see each other's results in one working memory."""

    kind: Kind
    ranks: tuple[int, ...]
    keys: Mapping[int, Mapping[str, Expr]] = field(default_factory=dict)
    """If it is keyed: by rank and variable, over SELF. The facts of other variables are copied."""
    reason: str = ""
    """Why it has only one bucket."""
    is_cut: bool = False
    """Whether it is one rule of a chain, and the others are elsewhere."""
    stage: int = 0
    depth: int = 0
    """How many rules of its chain come before it, at most."""


def parts_of(outlines: Sequence[Outline], staged: bool) -> list[Part]:
    """Unless `staged`, no chain is cut."""
    read = {name for each in outlines for name in reads(each.rule)}
    made = {name for each in outlines for name in emits(each.rule)}

    def links(outline: Outline) -> set[str]:
        types, rule = outline.program.types, outline.rule
        return (reads(rule) & made) | {n for n in emits(rule) if n in read or types[n].distinct}

    parts: list[Part] = []
    for group in connected(outlines, map(links, outlines)):
        shared = {name for each in group for name in links(each)}
        part = _chain(group, shared & read) if shared else _alone(group[0])
        can_cut = staged and shared and part.kind == "single" and _can_be_cut(group, shared)
        pieces = list(_cut(group)) if can_cut else []
        parts += pieces if any(each.kind != "single" for each in pieces) else [part]
    return sorted(parts, key=lambda each: each.ranks)


def _alone(outline: Outline) -> Part:
    rule, ranks = outline.rule, (outline.rank,)
    if _ticks([outline]):
        return Part("home", ranks, reason="it runs on a schedule")
    if rule.selection or rule.throttle:
        return _by_one_key([outline], by_type=False)
    if _is_bare(outline):
        if outline.standing:
            return Part("single", ranks, reason="it only filters plain facts")
        return Part("filters", ranks)
    if keys := fragment_keys(outline):
        return Part("keyed", ranks, {outline.rank: keys})
    return Part("single", ranks, reason="no equality ties its facts together")


def _chain(group: Sequence[Outline], fed: set[str]) -> Part:
    """In a step of timers, buckets could not tell in which order they all derive their events."""
    ranks, types = tuple(each.rank for each in group), group[0].program.types
    if _ticks(group):
        return Part("home", ranks, reason="a rule runs on a schedule")
    if any(each.standing for each in group) or not all(types[name].is_event for name in fed):
        return Part("single", ranks, reason="the rules feed each other plain facts")
    in_rounds = any(types[name].queued for name in fed) and any(each.waits for each in group)
    if in_rounds or fed & made_by_timers(group):
        return Part("single", ranks, reason="the rules feed each other, and one has a timer")
    if len(group) == 1 and _is_bare(group[0]):
        return Part("single", ranks, reason="equal results must be dropped")
    return _by_one_key(group, by_type=True)


def _by_one_key(group: Sequence[Outline], by_type: bool) -> Part:
    """If `by_type`, each event has one bucket, in which all that follows from it is derived."""
    owners: dict[object, int] = {}
    alphas = [
        {
            p.var: owners.setdefault(p.type if by_type else p.var, len(owners))
            for p in each.all_patterns()
        }
        for each in group
    ]
    ranks = tuple(each.rank for each in group)
    if not (found := dict(partition_key(group, alphas, revising=True))):
        what = "the events of all these rules" if len(group) > 1 else "all its events"
        return Part("single", ranks, reason=f"no one key ties {what} together")
    keys = {
        rank: {var: found[id] for var, id in own.items() if id in found}
        for rank, own in zip(ranks, alphas, strict=True)
    }
    return Part("keyed", ranks, keys)


def _can_be_cut(group: Sequence[Outline], shared: set[str]) -> bool:
    kinds = (group[0].program.types[name] for name in shared)
    return all(k.is_event and not (k.queued or k.partial or k.distinct) for k in kinds)


def _cut(group: Sequence[Outline]) -> Iterator[Part]:
    """On columns, a rule comes after all that emit what it reads."""
    ready: dict[str, tuple[int, int]] = {}
    for outline in group:
        before = [ready.get(name, (0, 0)) for name in reads(outline.rule)]
        stage, depth = map(max, zip(*before, strict=True))
        part = replace(_alone(outline), is_cut=True, stage=stage, depth=depth)
        for name in emits(outline.rule):
            known = ready.get(name, (0, 0))
            ready[name] = max(known[0], stage + (part.kind != "filters")), max(known[1], depth + 1)
        yield part


def _is_bare(outline: Outline) -> bool:
    """Whether the rule judges each fact by itself, at once."""
    rule = outline.rule
    return len(rule.patterns) == 1 and not (
        rule.quantifiers or rule.windows or rule.goals or rule.selection or rule.throttle
    )


def _ticks(group: Sequence[Outline]) -> bool:
    return any(each.program.types[name].schedule for each in group for name in reads(each.rule))

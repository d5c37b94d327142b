"""Derives from a production's time bounds how long after its end an event can still matter to it.

Past its horizon an event is taken out of a pattern as if it were deleted, and that must not show.
So a joined event stays while another fact can still make, remake or release a match with it, and
one under `not`, `exists` or an accumulate stays as long as any row that it could bear on.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fyke.model.dependencies import ObjectFlows, writes
from fyke.model.productions import Ask, Element, Match, Production, alternatives, walk
from fyke.model.rules import MAIN, Program
from fyke.planner.lifetimes import NOW, Limit, lags_of


class _Site(NamedTuple):
    """A pattern in its place."""

    match: Match
    var: str
    limits: frozenset[Limit]
    """What holds of it and the patterns that it extends."""
    anchors: tuple["_Site", ...] | None
    """If it is nested, the joined patterns before it."""


class Horizons:
    def __init__(self, program: Program) -> None:
        assert program.objects
        self._kinds, self._types = program.objects.types, program.types
        self._flows = flows = ObjectFlows(program)
        self._modified: set[str] = set()
        self._removed: set[str] = set()
        self._inserted: set[str] = set()
        for effects in {each.effects for each in program.productions}:
            self._modified |= flows.family(effects.modifies)
            self._inserted |= flows.family(effects.inserts)
            self._removed |= flows.family(effects.deletes)
            self._removed |= flows.family(effects.inserts if effects.logical else ())
        self._emitted = {name for rule in program.rules for name in writes(rule)}

    def of(self, production: Production) -> tuple[int | None, ...]:
        sites = list(self._sites(production.elements, "", [], frozenset(), None))
        if _lingers(production) or not any(self._is_steady(each.match) for each in sites):
            return (None,) * len(sites)
        joined = [each for each in sites if each.anchors is None]
        shared = joined[-1].limits if joined else frozenset()
        wait = production.timer.longest or 0 if production.timer else 0
        deadlines = [
            shared | {(NOW, (f"/{slot}", "end"), delay)} for slot, delay in production.deadlines
        ]
        found: dict[str, int | None] = {}
        for site in joined:
            changes = (self._change(each, shared) for each in sites if each is not site)
            reach = _longest(site, [*changes, *deadlines]) if self._is_steady(site.match) else None
            found[site.var] = None if reach is None else reach + wait
        for site in sites:
            if site.anchors is not None:
                stays = (_stay(each, found[each.var], self._kept(each)) for each in site.anchors)
                limits = site.limits.union(*stays)
                found[site.var] = _longest(site, [limits]) if self._is_steady(site.match) else None
        return tuple(found[each.var] for each in sites)

    def _sites(
        self,
        elements: Sequence[Element],
        path: str,
        slots: list[str],
        limits: frozenset[Limit],
        anchors: tuple[_Site, ...] | None,
    ) -> Iterator[_Site]:
        """In the order of `walk`. `slots` has a name for each slot of the row so far."""
        own: list[_Site] = []
        for number, element in enumerate(elements):
            var = f"{path}/{len(slots)}"
            for branch, nested in enumerate(alternatives(element)):
                outer = tuple(own) if anchors is None else anchors
                yield from self._sites(nested, f"{path}/{number}.{branch}", slots, limits, outer)
            slots = slots + [var] * element.width
            if isinstance(element, Match):
                limits |= {
                    ((slots[b.left[0]], b.left[1]), (slots[b.right[0]], b.right[1]), b.limit)
                    for b in element.bounds
                }
                limits |= {((var, "start"), (var, "end"), 0)}
                if all(map(self._is_point, self._flows.family([element.type]))):
                    limits |= {((var, "end"), (var, "start"), 0)}
                own.append(_Site(element, var, limits, anchors))
                yield own[-1]

    def _change(self, site: _Site, shared: frozenset[Limit]) -> frozenset[Limit] | None:
        """What holds when a fact comes to the pattern, or goes with an effect. None is nothing."""
        match, names = site.match, self._flows.family([site.match.type])
        comes_back = match.length is not None and not names.isdisjoint(self._removed)
        if not self._arrives_on_time(names) or comes_back:
            return None
        lag = 0
        if site.anchors is not None:
            if match.length is not None or not names.isdisjoint(self._removed):
                return None
            expiries = (self._kinds[name].expires or 0 for name in names)
            lag = max(expiries) if match.duration is None else match.duration
        return shared | site.limits | {(NOW, (site.var, "end"), lag)}

    def _kept(self, site: _Site) -> int | None:
        """How long after its end an event is in the pattern, by what the rule file says."""
        kinds = [self._kinds.get(name) for name in self._flows.family([site.match.type])]
        expiries = [kind.expires if kind else None for kind in kinds]
        if site.match.duration is not None or None in expiries:
            return site.match.duration
        return max(filter(None, expiries), default=0)

    def _is_steady(self, match: Match) -> bool:
        """Whether it matches events that never change, and do not push each other out."""
        names = self._flows.family([match.type])
        return self._are_events(names) and names.isdisjoint(self._modified) and not match.length

    def _are_events(self, names: frozenset[str]) -> bool:
        return all(name in self._kinds and self._kinds[name].is_event for name in names)

    def _arrives_on_time(self, names: frozenset[str]) -> bool:
        if not self._are_events(names) or not names.isdisjoint(self._modified):
            return False
        return not any(self._kinds[name].interval for name in names & self._inserted)

    def _is_point(self, name: str) -> bool:
        timing = self._types[name].timing if name in self._types else None
        stamped = name in self._inserted and name in self._kinds and self._kinds[name].interval
        return bool(timing and timing.is_point) and not stamped and name not in self._emitted


def _lingers(production: Production) -> bool:
    """Whether a match can matter at any later time, whatever the events' times."""
    controls, timer = production.controls, production.timer
    return (
        production.effects.logical
        or (controls.group != MAIN and not controls.auto_focus)
        or (timer is not None and timer.longest is None)
        or any(isinstance(each, Ask) and each.follows for each in walk(production.elements))
    )


def _stay(site: _Site, *spans: int | None) -> set[Limit]:
    return {(NOW, (site.var, "end"), span) for span in spans if span is not None}


def _longest(site: _Site, situations: Sequence[frozenset[Limit] | None]) -> int | None:
    """How long before now its event can have ended, in any situation that can arise."""
    longest = 0
    for limits in situations:
        if limits is None:
            return None
        if (lags := lags_of(limits)) is not None:
            if (site.var, "end") not in lags:
                return None
            longest = max(longest, lags[site.var, "end"])
    return longest

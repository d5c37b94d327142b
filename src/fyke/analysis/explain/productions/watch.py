"""Follows one rule through a replay, and keeps the nearest miss that each *seed* was ever in.

A seed is a fact that a pattern could join. It is tried when it comes or is modified, when a fact
that is akin to it changes, and at the end. A whole match is followed until it fires or ends.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from fyke.analysis.explain.answers import Reason
from fyke.analysis.explain.places import condition_at
from fyke.analysis.explain.productions import delays
from fyke.analysis.explain.productions.blame import Blame, Blamed
from fyke.analysis.explain.productions.chronicle import Chronicle, Version, version_of
from fyke.analysis.explain.productions.delays import Delay, Held
from fyke.analysis.explain.productions.search import Search, Trial
from fyke.analysis.explain.productions.wishes import Wishes, joined_patterns
from fyke.model import productions as p
from fyke.model.objects import DEFAULT_ENTRY
from fyke.model.steps import Fact
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.tokens import Token

_AGAIN_AT_ONCE, _AGAIN_IN_ALL = 8, 30_000
"""How many seeds are tried again for one change of another fact, and the work for all changes."""
_WORDING = 20
"""About what it takes to word a miss, as work."""
_MOST_HELD = 32


class Near(NamedTuple):
    rank: tuple[int, int, float]
    met: frozenset[str]
    moment: int
    facts: tuple[int, ...]
    """The first versions of those that it joins."""
    blamed: Blamed


class Watch(Chronicle):
    def __init__(
        self,
        production: p.Production,
        wishes: Wishes,
        seeds: Collection[int],
        outsiders: Sequence[tuple[Fact, str]],
        show: Callable[[Version], Reason],
    ) -> None:
        """`seeds` are numbers of versions. `outsiders` never came, each for its own reason."""
        super().__init__()
        self.production, self._wishes, self._seeds = production, wishes, seeds
        self._outsiders, self.search = outsiders, Search(self, wishes)
        self._blame = Blame(self, self.search, show)
        self._patterns = [e for e in p.walk(production.elements) if isinstance(e, p.Match)]
        self._asks = any(isinstance(each, p.Ask) for each in p.walk(production.elements))
        self._joined = joined_patterns(production)
        self._tried: dict[Handle, None] = {}
        self._held: dict[tuple[Handle, ...], Held] = {}
        self._settled: set[tuple[Handle, ...]] = set()
        self._has_begun, self._again = False, _AGAIN_IN_ALL
        self.nearest: dict[int | None, Near] = {}
        """By the first version of a seed."""
        self.barred: list[Near] = []
        """Matches that have fired, and that a control kept from firing again."""

    @property
    def is_partial(self) -> bool:
        return self.search.is_partial or self._again <= 0

    def attach(self, runtime: ReteRuntime) -> None:
        super().attach(runtime)
        model = self.state.store.model
        for number, (fact, fate) in enumerate(self._outsiders, 1):
            kind = model.types.get(fact.type)
            with suppress(Exception):  # It would have been an error of the rule.
                if kind and kind.make:
                    item, entry = kind.make(fact), fact.entry or DEFAULT_ENTRY
                    handle = Handle(item, model.type_of(item), entry, 0, fact, None)
                    self.search.outsiders[handle] = version_of(handle, -number), fate
                    self.search.file(handle)

    def enters(self, handle: Handle) -> None:
        version = self.version_of(handle)
        self._file_all(handle)
        if self._is_read(version):
            self.search.file(handle)
            self._review()
            if version.number in self._seeds:
                self._sow(handle)
            if version.before:
                self._note_bars(handle, version)
            is_wanted = any(self.production.name in each for each in version.readers)
            is_seed_only = version.number in self._seeds and self._patterns == self._joined
            if (is_wanted or version.before or self._asks) and not is_seed_only:
                self._try_again(handle)

    def leaves(self, handle: Handle) -> None:
        super().leaves(handle)
        self._file_all(None)
        self._tried.pop(handle, None)
        if self._is_read(self.current[handle]):
            self.state.leaving = handle
            self._review()
            self._try_again(handle)
            self.state.leaving = None

    def fires(self, production: p.Production, match: Token) -> None:
        super().fires(production, match)
        if production is self.production:
            self._held.pop(picks := tuple(match.handles()), None)
            self._settled.add(picks)
        if production.controls.group == self.production.controls.group:
            for held in self._held.values():
                held.had_focus = True

    def cancelled(self, production: p.Production) -> None:
        for held in list(self._held.values()) if production is self.production else ():
            self._settle(held, delays.cancelled(production, held, self.state.agenda.firer))

    def finish(self) -> None:
        for handle in list(self.state.store.handles.values())[:1]:
            self.version_of(handle)
        self._file_all(None)
        self._review()
        for handle in [*self._tried, *islice(reversed(self.search.outsiders), _MOST_HELD)]:
            self._try(handle)
        if not self.nearest and not self._held:
            self._try(None)
        is_halted = self.state.agenda.interrupted
        rule = next(each for each in self.state.rules if each.production is self.production)
        for held in list(self._held.values()):
            self._settle(held, delays.waiting(rule, held, is_halted, self.is_partial))

    def _is_read(self, version: Version) -> bool:
        return self._asks or any(map(version.suits, self._patterns))

    def _file_all(self, but: Handle | None) -> None:
        """Takes the facts of a checkpoint, once."""
        if not self._has_begun:
            self._has_begun = True
            for handle, version in self.current.items():
                if handle is not but and self._is_read(version):
                    self.search.file(handle)
                    self._tried |= {handle: None} if version.number in self._seeds else {}

    def _sow(self, handle: Handle) -> None:
        self._tried[handle] = None
        if self._wishes.given:
            self.search.wished.append(handle)
        self._try(handle)

    def _try_again(self, changed: Handle) -> None:
        seeds: Iterable[Handle | None] = self._tried if self._joined else [None]
        if self._again <= 0:
            return
        if len(self._tried) > _AGAIN_AT_ONCE:
            akin = (self.search.akin(each.type, [changed]) for each in self._joined)
            near = (e for own in akin for e in islice(own, 4 * _AGAIN_AT_ONCE) if e in self._tried)
            seeds = islice(dict.fromkeys(near), _AGAIN_AT_ONCE)
        for seed in [each for each in seeds if each is not changed]:
            work = self.search.work
            self._try(seed)
            self._again -= _WORDING + self.search.work - work

    def _trials(self, seed: Handle | None) -> Iterator[Trial]:
        elements = self.production.elements
        if seed is None:
            yield self.search.nearest(elements, {})
            return
        for position, element in enumerate(elements):
            if isinstance(element, p.Match) and self.search.version_of(seed).suits(element):
                yield self.search.nearest(elements, {position: seed})

    def _try(self, seed: Handle | None) -> None:
        if (trial := min(self._trials(seed), key=lambda each: each.rank, default=None)) is None:
            return
        if seed and seed not in trial.picks:  # It stopped short of the seed's own pattern.
            version = self.search.version_of(seed)
            met = (self._wishes.met_by(version, e) for e in self._joined if version.suits(e))
            trial = trial._replace(met=trial.met.union(*met))
        if trial.faults:
            self._keep(trial, seed)
        elif not (trial.is_stale or trial.picks in self._settled or trial.picks in self._held):
            self._hold(trial)

    def _hold(self, trial: Trial) -> None:
        production, state = self.production, self.state
        blamed, focus = self._blame.of(production.elements, trial), delays.starts_with_focus
        held = Held(trial.picks, trial.met, blamed, self.clock, self.step, focus(production))
        self._held[trial.picks] = held
        if bar := delays.barred(production, state.agenda.firer, state.store.now):
            self._settle(held, bar)
        elif len(self._held) > _MOST_HELD:
            del self._held[next(iter(self._held))]

    def _note_bars(self, handle: Handle, version: Version) -> None:
        """Of a match that has just fired, and has now had one of its facts modified."""
        bar = delays.barred(self.production, self.state.agenda.firer, self.state.store.now)
        joined = self.firings[-1].joined if self.firings else ()
        if not (bar and bar[0] == "no-loop" and self.firings[-1:]):
            return
        changed = version.changes().keys()
        if self.firings[-1].production is self.production and any(
            each.first == version.first and (match.listens is None or changed & match.listens)
            for each, match in zip(joined, self._joined, strict=True)
        ):
            trial = min(self._trials(handle), key=lambda each: each.rank)
            if not trial.faults:
                blamed = self._worded(self._blame.of(self.production.elements, trial), bar)
                self.barred[:] = [*self.barred[-_MOST_HELD:], self._near(trial, blamed)]

    def _review(self) -> None:
        """Ends the held matches that the latest change has broken."""
        elements, firer = self.production.elements, self.state.agenda.firer
        positions = [n for n, each in enumerate(elements) if isinstance(each, p.Match)]
        for held in list(self._held.values()):
            trial = self.search.nearest(elements, dict(zip(positions, held.picks, strict=True)))
            if not trial.faults:
                continue
            is_passing = firer is None and held.step == self.step
            if not is_passing and (delay := delays.ended(self.production, held, firer, self.clock)):
                end = self._blame.of(elements, trial).miss
                end = replace(
                    end, facts=tuple(e for e in end.facts if e not in held.blamed.miss.facts)
                )
                held.blamed = Blamed(replace(held.blamed.miss, because=(end,)))
                self._settle(held, delay)
                self._settled.remove(held.picks)
            else:
                del self._held[held.picks]
                self._keep(trial, None)

    def _settle(self, held: Held, delay: Delay) -> None:
        del self._held[held.picks]
        self._settled.add(held.picks)
        near = self._near(Trial((), held.picks, met=held.met), self._worded(held.blamed, delay))
        for seed in near.facts or [None]:
            if seed not in self.nearest or near.rank <= self.nearest[seed].rank:
                self.nearest[seed] = near

    def _keep(self, trial: Trial, seed: Handle | None) -> None:
        """Of equally near misses the later stays."""
        own = [] if trial.is_over and seed else list(trial.picks)
        firsts = [self.search.version_of(each).first for each in (*own, *filter(None, [seed]))]
        keys: Sequence[int | None] = firsts or [None]
        known = self.nearest
        if better := [each for each in keys if each not in known or trial.rank <= known[each].rank]:
            found = self._near(trial, self._blame.of(self.production.elements, trial))
            self.nearest |= dict.fromkeys(better, found)

    def _near(self, trial: Trial, blamed: Blamed) -> Near:
        facts = tuple(self.search.version_of(each).first for each in trial.picks)
        return Near(trial.rank, trial.met, len(self.versions), facts, blamed)

    def _worded(self, blamed: Blamed, delay: Delay) -> Blamed:
        place = condition_at(self.production.span, f"rule {self.production.name}", {})
        return Blamed(replace(blamed.miss, kind=delay[0], text=delay[1], condition=place))

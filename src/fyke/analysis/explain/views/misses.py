"""Why a query or a rule over triples gave nothing: looks at some steps, and keeps the nearest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fyke.analysis.explain.answers import Miss, Reason, WhyNot
from fyke.analysis.explain.replay import Replay, replayed
from fyke.analysis.explain.shortlist import SHOWN, shortlist
from fyke.analysis.explain.views.annals import Annals
from fyke.analysis.explain.views.blame import Blame
from fyke.analysis.explain.views.matching import Binding, filled, unified
from fyke.analysis.explain.views.phrases import name_of
from fyke.analysis.explain.views.search import Search, Trial
from fyke.analysis.explain.views.spelling import readings
from fyke.analysis.explain.views.support import Setting, Support
from fyke.analysis.explain.where import Where
from fyke.model import views as v
from fyke.model.changes import ChangeRow
from fyke.model.views import GRAPH, PACKET, Derivation, Row, Term, Variable

_STEPS = 40
"""Of the newest, and as many of those in which a term of the question came."""
_BUDGET, _WORDED = 400, 6
"""In each step: how many partial matches are tried, and how many misses are put in words."""
_PARTIAL = "only the newest steps and triples were tried; narrow the question to see others"


class Target(NamedTuple):
    name: str
    derivations: Sequence[Derivation]
    fields: Sequence[str]
    """The names of the first columns of their heads."""
    records: Sequence[tuple[Row, Callable[[], Reason]]] | None
    """What it has output, oldest first. None for a rule, which outputs nothing."""


class _Near(NamedTuple):
    rank: tuple[int, int, float]
    step: int
    miss: Miss


class Misses:
    def __init__(
        self, replay: Replay, setting: Setting, first: Annals, target: Target, where: Where
    ) -> None:
        """`first` is of the first replay. Raises UsageError for a variable that it has nowhere."""
        self._replay, self._setting, self._first, self._target = replay, setting, first, target
        self._given = where.given
        where = replace(
            where, given={name.lstrip("?$"): each for name, each in where.given.items()}
        )
        parts = (part for each in target.derivations for part in each.body)
        variables = (name_of(each) for part in parts for each in v.mentioned_by(part))
        where.check(target.name, filter(None, [*target.fields, *variables]))
        self._terms = {name: self._term(each) for name, each in where.given.items()}
        self._wanted = tuple(self._terms.get(name, Variable(name)) for name in target.fields)
        self._steps, self._is_partial = self._chosen_steps()
        self._nearest: dict[tuple[Term, ...], _Near] = {}
        self._matched: dict[Row, Reason] = {}
        """The heads of the whole matches that were seen."""
        is_told = target.records is not None and self._terms.keys() <= {*target.fields}
        self._output = {row for row, _ in target.records or ()} if is_told else None
        """What it gave, if that shows whether it is what the question is about."""

    def answer(self) -> WhyNot:
        late = [fact for fact, _ in self._replay.late if fact.type == PACKET.name]
        annals, last = Annals(self._look, late), max(self._steps, default=0)
        with replayed(self._replay, annals.attach, lambda: annals.step > last):
            results = self._results()
        ranked = sorted(self._nearest.items(), key=lambda e: (e[1].rank, -e[1].step))
        kept: list[tuple[tuple[Term, ...], _Near]] = []
        for head, near in ranked:
            is_vaguer = any(unified(head, other, {}) is not None for other, _ in kept)
            if not (is_vaguer or self._was_given(head)):
                kept.append((head, near))
        chosen = shortlist((near for _, near in kept), lambda each: each.miss)
        misses = tuple(replace(near.miss, similar=similar) for near, similar in chosen)
        newest = tuple(show() for show in reversed(results[-SHOWN:]))
        note = _PARTIAL if self._is_partial else None
        return WhyNot(self._target.name, self._given, len(results), misses, newest, note)

    def _results(self) -> list[Callable[[], Reason]]:
        if (records := self._target.records) is None:
            return [lambda each=each: each for each in self._matched.values()]  # type: ignore[misc]
        if self._output is None:
            return [show for row, show in records if row in self._matched]
        return [show for row, show in records if unified(self._wanted, row, {}) is not None]

    def _was_given(self, head: Sequence[Term]) -> bool:
        rows = self._matched if self._output is None else self._output
        if not any(isinstance(each, Variable) for each in head):
            return head in rows
        return any(unified(head, row, {}) is not None for row in rows)

    def _term(self, given: object) -> v.Cell:
        """Of the terms that it can mean, the first that the data or the output has."""
        if given is None or (isinstance(given, bool) and self._target.fields == ["ask"]):
            return given
        own = list(readings(given, self._setting.phrases.wording.namespaces))
        changes = (c for era in self._replay.eras for s in era.each_step() for c in s.changes)
        facts = [e for e in changes if e.type in (PACKET.name, GRAPH.name) and hasattr(e, "values")]
        known = {term for each in facts for term in each.values[1]}
        known.update(cell for row, _ in self._target.records or () for cell in row)
        if found := next((each for each in own if each in known), None):
            return found
        # A bare name, or an IRI that has been fed to a rule as a text, is found by its end.
        ends = tuple(f"{mark}{given}>" for mark in "/#:")
        named = [each for each in known if isinstance(each, str) and each.endswith(ends)]
        return named[0] if len(named) == 1 else own[0]

    def _chosen_steps(self) -> tuple[set[int], bool]:
        first, terms = self._first, set(self._terms.values())
        own = (e.step or 0 for e in first.arrivals if not terms.isdisjoint(e.fact.values[1]))
        near = [step + after for step in list(own)[-_STEPS:] for after in (0, 1)]
        steps = {*near, *range(max(0, first.step - _STEPS), first.step)}
        return steps, not steps.issuperset(range(first.step))

    def _look(self, annals: Annals, output: Sequence[ChangeRow]) -> None:
        if annals.step not in self._steps:
            return
        support = Support(self._setting, annals)
        search = Search(self._setting.shapes, support.matcher, annals, _BUDGET)
        best: dict[tuple[Term, ...], Trial] = {}
        for trial in sorted(self._trials(search), key=lambda each: each.rank):
            head = filled(trial.derivation.head, trial.binding)[: len(self._target.fields) or None]
            if trial.faults:
                best.setdefault(head, trial)
            elif head not in self._matched:
                row = tuple(None if isinstance(each, Variable) else each for each in head)
                self._matched[row] = Reason("inferred", self._setting.phrases.terms(row))
        blame, worded = Blame(self._setting, annals, support, search), 0
        for head, trial in best.items():
            old = self._nearest.get(head)
            if (
                worded < _WORDED
                and not (old and old.rank < trial.rank)
                and not self._was_given(head)
            ):
                miss, worded = blame.of(trial), worded + 1
                if not old or trial.rank < old.rank or _is_better(miss, old.miss):
                    self._nearest[head] = _Near(trial.rank, annals.step, miss)
        self._is_partial |= search.is_partial

    def _trials(self, search: Search) -> Iterator[Trial]:
        for derivation in self._target.derivations:
            named: Binding = {
                each: self._terms[name_of(each)]
                for part in derivation.body
                for each in v.mentioned_by(part)
                if name_of(each) in self._terms.keys() - {*self._target.fields}
            }
            if (binding := unified(derivation.head, self._wanted, named)) is not None:
                yield from filter(self._is_asked, search.trials(derivation, binding))

    def _is_asked(self, trial: Trial) -> bool:
        """That an OPTIONAL has a match is no miss, unless the question is for an unbound one."""
        atoms = (each.part for each in trial.faults if isinstance(each.part, v.Atom))
        return None in self._terms.values() or not any(map(self._setting.shapes.is_optional, atoms))


def _is_better(new: Miss, old: Miss) -> bool:
    """Of two that are equally near: the first stays, unless the later has more to say."""
    return old.kind == "waiting" or _weight(new) > _weight(old)


def _weight(miss: Miss) -> tuple[int, int]:
    below = [_weight(each) for each in miss.because]
    depth = max((each[0] for each in below), default=int(miss.kind != "missing"))
    return depth, len(miss.facts) + sum(each[1] for each in below)

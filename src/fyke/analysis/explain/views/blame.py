"""Puts what failed in a trial of `search` into words, while the views are still as they were.

A missing triple is followed into the rules and subqueries that could have given it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from fyke.analysis.explain.answers import Miss
from fyke.analysis.explain.views.annals import Annals, Arrival
from fyke.analysis.explain.views.matching import filled, unified
from fyke.analysis.explain.views.search import Fault, Search, Trial
from fyke.analysis.explain.views.support import Setting, Support, Way, anything, trees
from fyke.analysis.explain.words import at_text, id_text, time_text, values_text
from fyke.analysis.origins import is_users
from fyke.model import views as v
from fyke.model.terms import OWL, RDF, RDFS
from fyke.model.times import format_duration
from fyke.model.views import Atom, Derivation, Term, value_of

_DEEPEST = 3
"""How far a missing triple is followed through the rules that would have inferred it."""
_RULES_SHOWN = 2
_SCHEMA = f"<{RDFS}", f"<{OWL}", f"<{RDF}first", f"<{RDF}rest"


class Blame:
    def __init__(self, setting: Setting, annals: Annals, support: Support, search: Search) -> None:
        self._shapes, self._phrases = setting.shapes, setting.phrases
        self._annals, self._support, self._search = annals, support, search
        self._following: list[tuple[str, object]] = []

    def of(self, trial: Trial) -> Miss:
        """It has a fault."""
        faults = sorted(
            trial.faults, key=lambda each: each.kind == "filter" and not self._is_own(each, trial)
        )
        first, *others = (self._fault(each, trial) for each in faults)
        facts = [each for view, row in trial.found for each in self._way(view, row).because]
        facts += (fact for each in (first, *others) for fact in each.facts)
        also = (*first.also, *(replace(each, facts=()) for each in others))
        return replace(first, facts=trees({each.text: each for each in facts}.values()), also=also)

    def _is_own(self, fault: Fault, trial: Trial) -> bool:
        return self._phrases.is_written(fault.part, trial.derivation)

    def _way(self, view: str, terms: Sequence[Term]) -> Way:
        return next(self._support.ways(view, terms), Way())

    def _fault(self, fault: Fault, trial: Trial) -> Miss:
        part, phrases, binding = fault.part, self._phrases, trial.binding
        condition = phrases.condition(part, trial.derivation, binding)
        if not isinstance(part, Atom):
            values = f": {values_text(condition.values)}" * bool(condition.values)
            value = value_of(part.formula, binding)
            if isinstance(part, v.Let) and not self._is_own(fault, trial):
                sides = values_text(phrases.values(v.variables_in(part.formula), binding))
                text = f"an = in a filter is false: {sides}, and the other side differs"
            elif not self._is_own(fault, trial):
                text = f"these terms do not fit here{values}"
            elif isinstance(part, v.Let):
                text = f"{condition.text} gives {phrases.term(value)}, not what is asked{values}"
            else:
                text = f"{condition.text} is {'false' if value is False else 'an error'}{values}"
            return Miss("filter", text, condition=condition)
        terms = filled(part.terms, binding)
        if fault.ghost:
            row, arrival = fault.ghost
            fact = self._support.triple(row, arrival.fact, arrival.fact.id, arrival.time)
            return Miss(*self._absence(part.view, arrival), (fact,), condition)
        if part.negated:
            blockers = self._way(part.view, terms).because
            named = next((e.text for e in blockers if e.kind != "absent"), None)
            text = f"blocked by {named or phrases.pattern(part.view, terms)}"
            return Miss("blocked", text, blockers, condition)
        miss = Miss(
            "missing", f"nothing matched {phrases.pattern(part.view, terms)}", (), condition
        )
        if self._shapes.is_helper(part.view):
            return self._within(part.view, terms, miss)
        return replace(miss, because=tuple(self._uninferred(part.view, terms)))

    def _absence(self, view: str, arrival: Arrival) -> tuple[str, str]:
        """Why a packet's triple is not in a view."""
        name, window = f"packet {id_text(arrival.fact.id)}", self._shapes.window_of(view)
        wording, clock = self._phrases.wording, self._annals.state.clock
        stream = f"stream {wording.term(arrival.stream)}" if arrival.stream else "no stream"
        if arrival.step is None:
            return "late", f"{name} was rejected as late"
        if window and arrival.stream != window.stream:
            return "stream", f"{name} came on {stream}, not on {wording.term(window.stream)}"
        if arrival.removed is not None:
            return "gone", f"{name} had been removed{at_text(arrival.removed)}"
        if not window:
            return "stream", f"{name} came on {stream}, which the query sees only in its windows"
        extent, shown = window.extent, wording.window(window)
        if extent.step and (closes := -(-arrival.time // extent.step) * extent.step) >= clock:
            return "waiting", f"still waiting until {time_text(closes)}, when {shown} closes"
        if extent.kind != "time" or extent.step:
            return "window", f"{name} was not in {shown} any more{at_text(clock)}"
        age = format_duration(clock - arrival.time)
        return "window", f"{name} had left {shown}: it was {age} old{at_text(clock)}"

    def _within(self, name: str, terms: Sequence[Term], miss: Miss) -> Miss:
        """For a part of a query that has no such row."""
        view, matcher = self._shapes.views[name], self._support.matcher
        if isinstance(view, v.Derived):
            trials = self._nearest(view.derivations, terms)
            return self.of(trials[0]) if trials else miss
        assert isinstance(view, v.Grouped | v.Sliced)
        if isinstance(view, v.Sliced):
            if next(matcher.rows_like(view.source, terms), None) is None:
                return self._within(view.source, terms, miss)
            limits = f"LIMIT {view.limit} " * (view.limit is not None)
            limits += f"OFFSET {view.offset} " * bool(view.offset)
            text, facts = (
                f"it is a solution, but {limits}left it out",
                self._way(view.source, terms),
            )
            return Miss("limit", text, facts.because, miss.condition)
        keys = terms[: len(view.keys)]
        if group := self._way(name, (*keys, *anything(len(view.summaries)))).because:
            return Miss("filter", "the group has other aggregates than that", group, miss.condition)
        wanted: list[Term] = [*anything(v.width_of(view.source, self._shapes.views))]
        for column, term in zip(view.keys, keys, strict=True):
            wanted[column] = term
        return self._within(view.source, wanted, miss)

    def _uninferred(self, name: str, terms: Sequence[Term]) -> list[Miss]:
        goal = (name, tuple(e if isinstance(e, str) else None for e in terms))
        if len(self._following) == _DEEPEST or goal in self._following:
            return []
        rules, place = self._shapes.rules_behind(name), self._phrases.place
        asks_regime = not (self._following and self._shapes.is_graph(name))
        self._following.append(goal)
        own = self._nearest(filter(is_users, rules), terms)[:_RULES_SHOWN]
        found = [replace(self.of(each), rule=place(each.derivation).name) for each in own]
        if asks_regime and not found:
            found += islice(self._of_regime(rules, terms), _RULES_SHOWN)
        self._following.pop()
        return found

    def _of_regime(self, rules: Sequence[Derivation], terms: Sequence[Term]) -> Iterator[Miss]:
        """Its rules fit almost any triple, so one counts only if all that lacks is one of data."""
        for trial in self._nearest(rules, terms):
            atom, is_near = (
                trial.faults[0].part,
                len(trial.found) + 1 == len(trial.derivation.atoms),
            )
            if not (is_near and isinstance(atom, Atom)):
                continue
            if is_triple := self._shapes.is_graph(atom.view):
                predicate = filled(atom.terms, trial.binding)[1]
                if not (trial.found and isinstance(predicate, str)) or predicate.startswith(
                    _SCHEMA
                ):
                    continue
            miss = replace(self.of(trial), rule=self._phrases.place(trial.derivation).name)
            yield from [replace(miss, condition=None)] if is_triple else miss.because

    def _nearest(self, derivations: Iterable[Derivation], terms: Sequence[Term]) -> list[Trial]:
        """The nearest miss of each that could give such a row, the nearest first."""
        found = []
        for derivation in derivations:
            if (binding := unified(derivation.head, terms, {})) is not None:
                trials = (each for each in self._search.trials(derivation, binding) if each.faults)
                found += sorted(trials, key=lambda each: each.rank)[:1]
        return sorted(found, key=lambda each: each.rank)

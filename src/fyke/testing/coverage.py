"""What some tests, taken together, never made happen. Rules are told apart by name and place."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from fyke.analysis.explain import rules as flat
from fyke.analysis.explain.answers import Condition, Miss, RulePlace, WhyNot
from fyke.analysis.explain.places import condition_at, rule_at
from fyke.analysis.explain.productions.chronicle import Chronicle
from fyke.analysis.explain.productions.wishes import joined_patterns
from fyke.analysis.explain.recording import Recording
from fyke.analysis.explain.replay import Replay, replayed
from fyke.analysis.explain.revisions import until
from fyke.analysis.explain.silence import silenced
from fyke.analysis.explain.where import Where
from fyke.analysis.origins import is_users
from fyke.io.writers.terminal import printable
from fyke.model.prose import counted
from fyke.model.rules import Emit, Rule
from fyke.model.views import Derived
from fyke.session.engine import Engine
from fyke.testing.conditions import has_held, parts_of

_MOST_ASKED = 10
"""A rule that never fired is asked for its nearest miss in so many tests."""
_STEPS_SEEN = 30
"""A question about triples looks at no fewer of the newest steps than this."""


@dataclass(slots=True)
class _Rule:
    firings: int = 0
    is_partial: bool = False
    """Whether a firing could have been overlooked."""
    conditions: dict[tuple[str, int, str], bool | None] = field(default_factory=dict)
    """By file, line and text, whether it has held. None if that is not known."""
    pasts: deque[Recording] = field(default_factory=lambda: deque(maxlen=_MOST_ASKED))

    def is_settled(self, condition: Condition) -> bool:
        return self.conditions.get((condition.file, condition.line, condition.text)) is True

    def note(self, condition: Condition, held: bool | None) -> None:
        key = condition.file, condition.line, condition.text
        both = held, self.conditions.get(key, False)
        self.conditions[key] = True if True in both else None if None in both else False


class Coverage:
    """Gathers from each `Scenario` that is given it. `str` gives the text, `to_dict` the JSON."""

    def __init__(self) -> None:
        self._rules: dict[RulePlace, _Rule] = defaultdict(_Rule)

    @property
    def complete(self) -> bool:
        """Whether there were tests, in which every rule fired and no condition failed to hold."""
        own = self._rules.values()
        return bool(own) and all(e.firings and False not in e.conditions.values() for e in own)

    def to_dict(self) -> dict[str, Any]:
        """As `--format json` gives it."""
        rules = []
        for place, rule in self._rules.items():
            entry = place.to_dict() | {"firings": rule.firings}
            for name, state in (("never_held", False), ("undecided", None)):
                own = (key for key, held in rule.conditions.items() if held is state)
                entry[name] = [dict(zip(("file", "line", "text"), e, strict=True)) for e in own]
            miss = self._nearest_miss(place)
            rules.append(entry | ({"nearest_miss": miss.to_dict()} if miss else {}))
        return {"complete": self.complete, "rules": rules}

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        if not self._rules:
            return "no rule was run"
        fired = sum(each.firings > 0 for each in self._rules.values())
        lines = [f"{fired:,} of {counted(len(self._rules), 'rule')} fired"]
        for place, rule in self._rules.items():
            failed = [key for key, held in rule.conditions.items() if held is False]
            if not rule.firings:
                lines.append(f"  never fired  {place.file}:{place.line}  {place.name}")
                lines += ["      only the last steps of long tests were seen"] * rule.is_partial
                if miss := self._nearest_miss(place):
                    at = miss.condition and f" ({miss.condition.file}:{miss.condition.line})"
                    lines.append(f"      nearest miss: {miss.text}{at or ''}")
            lines += (
                f"  never held   {f}:{line}  {place.name}: {text}" for f, line, text in failed
            )
        states = Counter(held for e in self._rules.values() for held in e.conditions.values())
        if states[None]:
            lines.append(f"  {counted(states[None], 'condition')} could not be tried in full")
        return "\n".join(map(printable, lines))

    def _add(self, engine: Engine) -> None:
        recording, firings = engine.recording(), engine.sizes().firings
        with silenced():
            replay = Replay(recording)
            counts = Counter[RulePlace]()
            for each in (self._of_rules, self._of_productions, self._of_views):
                for place, count in each(replay):
                    self._rules.setdefault(place, _Rule())
                    counts[place] += count
        for place, count in counts.items():
            rule = self._rules[place]
            rule.firings += max(count, firings.get(place.name, 0))  # A replay lacks revised ones.
            rule.pasts.append(recording)
            if rule.firings:
                rule.pasts.clear()

    def _of_rules(self, replay: Replay) -> Iterator[tuple[RulePlace, int]]:
        program, turns = replay.program, replay.journal.turns
        explainer = flat.Explainer(replay)
        fired = Counter(id(e.rule) for own in turns.values() for e in own if e.verdict is True)
        makers = Counter(_made_by(each) for each in program.rules)
        for rule in program.rules:
            reading = explainer.reading(rule, program)
            own = self._rules[place := reading.wording.place]
            for part in parts_of(reading):
                if not own.is_settled(part.condition):
                    own.note(part.condition, has_held(reading, part))
            if makers[_made_by(rule)] > 1:
                wording, first = reading.wording, reading.variables[0]
                labels = (wording.quoted(var) or wording.label(var) for var in reading.variables)
                branch = wording.statement(first, f"the branch {', '.join(labels)}", {})
                own.note(branch, fired[id(rule)] > 0)
            yield place, fired[id(rule)] * rule.is_final

    def _of_productions(self, replay: Replay) -> Iterator[tuple[RulePlace, int]]:
        productions, chronicle = replay.program.productions, Chronicle()
        if not productions:
            return
        with replayed(replay, chronicle.attach):
            fired = Counter(each.production for each in chronicle.firings)
        branches = Counter(each.name for each in productions)
        for each in productions:
            place, patterns = rule_at(each.span, each.name), joined_patterns(each)
            if branches[each.name] > 1:
                text = f"the branch {', '.join(match.text or match.type for match in patterns)}"
                self._rules[place].note(condition_at(each.span, text, {}), fired[each] > 0)
            yield place, fired[each]

    def _of_views(self, replay: Replay) -> Iterator[tuple[RulePlace, int]]:
        """A rule over triples outputs nothing, so it is asked whether it matched."""
        if not (views := replay.program.views):
            return
        yield from ((rule_at(e.span, e.name), 0) for e in views.outlets if e.text)
        derived = (each for each in views.views if isinstance(each, Derived))
        rules = (rule for each in derived for rule in each.derivations if is_users(rule))
        places = dict.fromkeys(rule_at(each.span, each.rule) for each in rules)
        steps = sum(1 for _ in replay.recording.eras[-1].each_step())
        ends = range(steps, 0, -_STEPS_SEEN)
        for end in ends[:_MOST_ASKED]:
            if places := {each: None for each in places if not self._rules[each].firings}:
                past = replay if end == steps else Replay(until(replay.recording, end))
                for place in list(places):
                    yield place, (fired := sum(each.firings for each in _asked(past, place.name)))
                    if fired:
                        del places[place]
        for place in places:
            self._rules[place].is_partial |= len(ends) > _MOST_ASKED

    def _nearest_miss(self, place: RulePlace) -> Miss | None:
        with silenced():
            answers = [a for e in self._rules[place].pasts for a in _asked(Replay(e), place.name)]
        misses = (miss for each in answers for miss in each.misses)
        return min(misses, key=lambda each: (not each.facts, len(each.also)), default=None)


def _asked(replay: Replay, name: str) -> list[WhyNot]:
    return [each.why_not(name, Where({})) for each in replay.explainers if name in each.names()]


def _made_by(rule: Rule) -> Hashable:
    """Equal for the branches of one `or`."""
    partial = (c.type for c in rule.consequences if isinstance(c, Emit) and c.type.partial)
    return rule.name, rule.span.file, rule.span.line, *(each.name for each in partial)

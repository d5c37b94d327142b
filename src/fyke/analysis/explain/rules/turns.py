"""A rule's *turns*: the matches that fired, failed or were throttled in the replay.

They explain what conditions cannot: a cooldown, an event that was used up, or the agenda.
"""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice

from fyke.analysis.description.productions import controls_phrases
from fyke.analysis.explain.journal import Firing, Known
from fyke.analysis.explain.rules.flaws import Flaw, name_of
from fyke.analysis.explain.rules.lookups import order_of
from fyke.analysis.explain.rules.reading import Reading
from fyke.analysis.explain.rules.scenes import Scene, reader
from fyke.analysis.explain.words import at_text, time_text
from fyke.model.dependencies import can_halt, control
from fyke.model.errors import EvaluationError
from fyke.model.prose import listed
from fyke.model.times import format_duration
from fyke.model.values import value_key
from fyke.model.wording import THROTTLE

_FARTHEST_BACK = 10_000


class Turns:
    def __init__(self, reading: Reading) -> None:
        self._reading, rule = reading, reading.rule
        self._repeats = any(each.deadline and each.deadline.grid for each in rule.quantifiers)
        self._all = [each for each in reading.journal.turns.get(rule.name, ()) if each.rule == rule]
        self.fired = [each for each in self._all if each.verdict is True]
        self.used = {known.order for each in self.fired for known in each.joined}
        """The facts that took part in a firing."""
        turns = sorted(self._all, key=lambda each: each.verdict is True)
        self._by_facts = {self._name(each.joined, each.clock): each for each in turns}
        self._by_ids = {_ids(each.joined) for each in self._all}
        self._spent: dict[float, Firing] = {}
        self._served: dict[float, Firing] = {}
        if not (selection := rule.selection):
            return
        for turn in reversed(self._all):
            *partners, arrival = _events(turn.joined)
            spent = [*partners, arrival] if selection.spends_arrival else partners
            self._spent |= {each.order: turn for each in spent}
            self._served |= {} if selection.policy == "all" else {arrival.order: turn}

    def of(self, scene: Scene) -> Firing | None:
        return self._by_facts.get(self._name(self._joined(scene), scene.clock))

    def refusal(self, turn: Firing, scene: Scene) -> Flaw:
        """Of a turn that did not fire."""
        throttle, wording = self._reading.rule.throttle, self._reading.wording
        if isinstance(turn.verdict, str) or not throttle:
            text = f"the rule raised an error: {turn.verdict}"
            return Flaw("error", turn.verdict, scene, text, wording.whole(self._reading.rule.name))
        keys = list(map(reader, throttle.key))

        def key_of(other: Firing) -> Hashable:
            try:
                return tuple(value_key(each(self._reading.scene_of(other))) for each in keys)
            except EvaluationError:
                return None

        text, key = f"dropped by the {format_duration(throttle.duration)} ", key_of(turn)
        text += "of quiet that it needs" if throttle.extends else "cooldown"
        turns = self._all if throttle.extends else self.fired
        stop = bisect_right(turns, turn.moment, key=lambda each: each.moment)
        earlier = (turns[at] for at in reversed(range(stop)) if turns[at] is not turn)
        for other in islice(earlier, _FARTHEST_BACK):
            self._reading.shelves.work += 1
            if key_of(other) == key:
                until = time_text(other.clock + throttle.duration)
                text += f": it {'matched' if throttle.extends else 'fired'}{at_text(other.clock)}"
                text += f", and is silent until {until}"
                break
        return Flaw("throttled", THROTTLE, scene, text, wording.statement(THROTTLE, "once", {}))

    def spent(self, scene: Scene) -> Iterator[Flaw]:
        """What the rule's selection has against facts that meet all conditions."""
        if not (selection := self._reading.rule.selection):
            return
        events = _events(self._joined(scene))
        policy = "" if selection.policy == "all" else f" under the policy {selection.policy}"
        condition = self._reading.wording.whole(f"select {selection.policy}")
        marks = [(each, self._spent.get(each.order), "was already used up by") for each in events]
        marks.append((events[-1], self._served.get(events[-1].order), "was paired with"))
        for known, turn, deed in marks:
            if turn and turn.moment <= scene.moment:
                others = [each for each in _events(turn.joined) if each is not known]
                partners = listed(map(name_of, others or [known]))
                text = f"{name_of(known)} {deed} {partners}{at_text(turn.clock)}{policy}"
                shown = tuple(("instead", each) for each in others)
                yield Flaw("consumed", deed, scene, text, condition, shown=shown)
                return

    def passed_over(self, scene: Scene) -> list[Flaw]:
        """For facts that meet all conditions. There is no flaw if other versions of them fired."""
        reading, joined = self._reading, self._joined(scene)
        if _ids(joined) in self._by_ids and not control(reading.rule):
            return []
        if why := control(reading.rule):
            if own := controls_phrases(reading.rule.controls):
                why = f"has {listed(own)}"
            text = f"all conditions hold, but it never had its turn: the rule {why}"
        elif halting := can_halt(reading.program):
            text = f"all conditions hold, but it never had its turn: {listed(halting)} can halt"
        elif max(each.order for each in joined) < reading.journal.began(reading.rule):
            text = "all conditions hold, but these facts came before the rule or the past began"
        else:
            text = "all conditions hold, but another firing changed its facts before its turn"
        condition = reading.wording.whole(reading.rule.name)
        return [Flaw("agenda", "", scene, text, condition)]

    def _joined(self, scene: Scene) -> list[Known]:
        return [scene.bound[var] for var in self._reading.variables]

    def _name(self, joined: Iterable[Known], clock: int) -> Hashable:
        return *map(order_of, joined), clock if self._repeats else None


def _events(facts: Iterable[Known]) -> list[Known]:
    return sorted((each for each in facts if each.kind.is_event), key=order_of)


def _ids(facts: Iterable[Known]) -> Hashable:
    return tuple(each.order if each.kind.is_event else each.fact.id for each in facts)

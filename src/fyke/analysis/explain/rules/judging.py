"""Why one fact for each joined variable did not make a rule fire.

Conditions are read at the moment at which the match would have had its turn. What they cannot
show, such as a throttle, comes from the turns in the journal.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from fyke.analysis.explain.journal import Known
from fyke.analysis.explain.rules.causes import goal_condition, sought
from fyke.analysis.explain.rules.flaws import Flaw, cost_of, failed, name_of
from fyke.analysis.explain.rules.lookups import Lookup, order_of
from fyke.analysis.explain.rules.reading import Reading
from fyke.analysis.explain.rules.scenes import Scene, Test
from fyke.analysis.explain.rules.turns import Turns
from fyke.analysis.explain.words import at_text, time_text, values_text
from fyke.analysis.phrases import with_end
from fyke.model.errors import EvaluationError
from fyke.model.rules import Deadline, Quantifier
from fyke.model.times import DAWN

_NEIGHBOURS = 10
_MOST_DEADLINES = 24
_MOST_ANSWERS = 200


class Judge:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._journal, self.turns = reading, reading.journal, Turns(reading)
        asked = {each.var for each in reading.rule.goals}
        own = [each for each in reading.tests if not each.variables <= set(reading.variables)]
        self._answered = [each for each in own if each.variables & asked]
        self._windowed = [each for each in own if not each.variables & asked]

    def verdicts(
        self, bound: Mapping[str, Known], known: Sequence[Flaw]
    ) -> Iterator[tuple[Scene, list[Flaw]]]:
        """For each occurrence that did not fire. `known` are the flaws among the facts alone."""
        for scene in self._scenes(bound):
            turn = self.turns.of(scene)
            if turn and turn.verdict is not True:
                errors = [each for each in known if each.kind == "error"]
                yield scene, errors or [self.turns.refusal(turn, scene)]
            elif turn:  # What a standing match made may since have been withdrawn.
                own = self.flaws(scene) if self._reading.is_standing else None
                if own and all(each.kind != "gone" for each in own):
                    yield scene, own
            elif (own := self.flaws(scene)) is not None:
                flaws = [*known, *own]
                if any(each.kind != "error" for each in flaws):  # A false one guards the others.
                    flaws = [each for each in flaws if each.kind != "error"]
                if all(each.kind == "waiting" for each in flaws):
                    flaws = [*self.turns.spent(scene)] or flaws
                if flaws := flaws or self._otherwise(scene):
                    yield scene, flaws

    def flaws(self, scene: Scene) -> list[Flaw] | None:
        """Those that depend on the moment. None if a later event stands for the same window."""
        closers = (
            found for q, found in self._reading.quantifiers if self._reading.closes_window(q)
        )
        if any(any(each.found(scene)) for each in closers):
            return None
        flaws = self._conditions(scene)
        shelves = self._reading.shelves
        if flaws and (shelves.late or shelves.retracted):
            wider = self._reading.scene(scene.bound, scene.moment, scene.clock, has_outsiders=True)
            if len(self._conditions(wider)) < len(flaws):
                missed = [self.outsider(*each, scene) for each in self._outsiders(wider)][:3]
                if missed:
                    flaws = [*missed, *(each._replace(distance=-1.0) for each in flaws)]
        gone = (flaw for each in scene.bound.items() for flaw in self._absentee(*each, scene))
        return [*gone, *flaws, *self._waiting(scene, flaws)]

    def outsider(self, var: str, known: Known, scene: Scene) -> Flaw:
        reading, shown = self._reading, ((var, known),) * (var not in scene.bound)
        who = name_of(known)
        if shown or len(reading.variables) > 1:
            who = f"the {'member' if var in reading.windows else 'partner'} {who}"
        if turned := reading.shelves.late.get(known.fact):
            text = f"{who} was rejected as late: {turned.reject.message}"
            return Flaw("late", var, scene, text, shown=shown)
        text = f"{who} was retracted{at_text(reading.shelves.retracted[known.fact])}"
        return Flaw("retracted", var, scene, text, shown=shown)

    def _scenes(self, bound: Mapping[str, Known]) -> Iterator[Scene]:
        reading, journal = self._reading, self._journal
        if reading.is_standing:
            yield reading.scene(bound, journal.moment, journal.clock)
            return
        last = max((each for each in bound.values() if each.kind.is_event), key=order_of)
        is_outside = any(each.step is None for each in bound.values())
        deadlines: Sequence[int] = ()
        for quantifier, lookup in reading.quantifiers:
            if deadline := quantifier.deadline:
                own = _instants(deadline, bound[deadline.anchor])
                if deadline.grid and not own:
                    return
                if not quantifier.negated:
                    later = reading.scene(bound, journal.moment, journal.clock)
                    if witness := next(lookup.found(later), None):
                        last, own = max(last, witness, key=order_of), ()
                deadlines = max(deadlines, own, key=list)
        for instant in deadlines or [DAWN]:
            if instant < last.entered:
                yield reading.scene(bound, journal.end_of_step(last), last.entered, is_outside)
            else:
                yield reading.scene(bound, journal.moment_at(instant), instant, is_outside)

    def _otherwise(self, scene: Scene) -> list[Flaw]:
        """All holds at the end of the step, so look at its start, and then at the agenda."""
        if events := [each for each in scene.bound.values() if each.kind.is_event]:
            last = max(events, key=order_of)
            first = int(last.order) + 1
            if last.entered != scene.clock:
                first = self._journal.moment_at(scene.clock - 1)
            for moment in islice(range(first, scene.moment), _NEIGHBOURS):
                earlier = self._reading.scene(scene.bound, moment, scene.clock)
                if flaws := self._conditions(earlier):
                    return flaws
        return self.turns.passed_over(scene)

    def _absentee(self, var: str, known: Known, scene: Scene) -> Iterator[Flaw]:
        journal = self._journal
        if known.step is None or journal.is_there(known, scene.moment):
            return
        if known.order >= scene.moment:
            text = f"{name_of(known)} came only after the rule had looked for it"
        else:
            how = "was replaced" if journal.is_replaced(known) else "was gone"
            text = f"{name_of(known)} {how}{at_text(journal.clocks[journal.gone[known.order]])}"
            text += "" if self._reading.is_standing else ", before the match was complete"
        condition = self._reading.wording.statement(var, known.fact.type, {})
        yield Flaw("gone", var, scene, text, condition)

    def _conditions(self, scene: Scene) -> list[Flaw]:
        """With goals, those of the answers that come nearest."""
        options = islice(self._answers(scene, 0), _MOST_ANSWERS)
        return [*failed(self._windowed, scene), *min(options, key=cost_of)]

    def _answers(self, scene: Scene, asked: int) -> Iterator[list[Flaw]]:
        reading = self._reading
        if asked == len(reading.rule.goals):
            quantified = (self._quantified(*each, scene) for each in reading.quantifiers)
            yield [*failed(self._answered, scene), *filter(None, quantified)]
            return
        goal = reading.rule.goals[asked]
        try:
            rows = reading.goals.answers(goal, scene)
        except EvaluationError as error:
            condition = goal_condition(reading, goal, scene)
            yield [Flaw("error", goal.var, scene, f"{condition.text} raised: {error}", condition)]
            return
        if bool(rows) == goal.negated:
            condition = goal_condition(reading, goal, scene)
            text = f"{condition.text} {'is false' if goal.negated else 'has no answer'}"
            text += f": {values_text(condition.values)}" if condition.values else ""
            yield [Flaw("goal", goal.var, scene, text, condition, distance=0.5)]
        elif goal.negated:
            yield from self._answers(scene, asked + 1)
        for row in () if goal.negated else rows:
            answer = reading.goals.as_fact(goal.query, row)
            yield from self._answers(scene.plus(goal.var, answer), asked + 1)

    def _quantified(self, quantifier: Quantifier, lookup: Lookup, scene: Scene) -> Flaw | None:
        reading, var = self._reading, lookup.var
        witness = next(lookup.found(scene), None)
        if (witness is None) == quantifier.negated or reading.closes_window(quantifier):
            return None
        if witness:
            condition = sought(reading, quantifier, lookup, scene.plus(var, witness))
            text = f"blocked by {name_of(witness)}"
            return Flaw("blocked", var, scene, text, condition, shown=((var, witness),))
        condition = sought(reading, quantifier, lookup, scene)
        if quantifier.deadline and (until := lookup.latest(scene) or 0) >= self._journal.clock:
            text = f"still waiting until {time_text(until)} for {condition.text}"
            return Flaw("waiting", var, scene, text, condition)
        opening = f"there was no {condition.text}"
        if near := min(self._near(lookup, scene), key=cost_of, default=None):
            flaw, known = near[0], near[0].scene.bound[var]
            rest = f"the nearest is {name_of(known)}: " if flaw.test else flaw.text
            return flaw._replace(text=f"{opening}; {rest}", shown=((var, known),))
        values = f": {values_text(condition.values)}" if condition.values else ""
        return Flaw("missing", var, scene, opening + values, condition)

    def _near(self, lookup: Lookup, scene: Scene) -> Iterator[list[Flaw]]:
        bucket = lookup.bucket(scene)
        at = bisect_left(bucket, scene.moment, key=order_of)
        for known in bucket[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]:
            if known.step is not None and not any(known is each for each in scene.bound.values()):
                inner = scene.plus(lookup.var, known)
                flaws = [*failed(lookup.tests, inner)] or [
                    *self._absentee(lookup.var, known, inner)
                ]
                if flaws and all(each.kind != "error" for each in flaws):
                    yield flaws

    def _outsiders(self, scene: Scene) -> Iterator[tuple[str, Known]]:
        found = [(var, scene.members(var).facts) for var in self._reading.windows]
        for quantifier, lookup in self._reading.quantifiers:
            if not quantifier.negated and _can_read(lookup.tests, lookup.var, scene):
                found.append((lookup.var, list(islice(lookup.found(scene), 1))))
        return ((var, each) for var, facts in found for each in facts if each.step is None)

    def _waiting(self, scene: Scene, flaws: Sequence[Flaw]) -> Iterator[Flaw]:
        if any(each.kind in ("blocked", "waiting") for each in flaws):
            return
        reading, clock = self._reading, self._journal.clock
        for quantifier, lookup in reading.quantifiers:
            if quantifier.negated and (deadline := quantifier.deadline):
                anchor = scene.bound[deadline.anchor]
                until = scene.clock if deadline.grid else _instants(deadline, anchor)[0]
                if until == scene.clock >= clock:
                    shown = time_text(with_end(until))
                    text = f"still waiting until {shown}; the clock is{at_text(clock)}"
                    condition = sought(reading, quantifier, lookup, scene)
                    yield Flaw("waiting", lookup.var, scene, text, condition)
                    return


def _instants(deadline: Deadline, anchor: Known) -> Sequence[int]:
    first = anchor.fact.end or 0
    last = first + (anchor.data[deadline.field] if deadline.field else deadline.within)
    return deadline.grid.between(first, last + 1, _MOST_DEADLINES) if deadline.grid else [last]


def _can_read(tests: Iterable[Test], var: str, scene: Scene) -> bool:
    return all(each.variables <= {var, *scene.bound, *scene.windows} for each in tests)

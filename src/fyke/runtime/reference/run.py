"""Steps, firings and withdrawals. Between two steps no match may fire, unless a rule has halted."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import count
from math import prod
from typing import TypeAlias

from fyke.model.changes import ChangeRow, Fault, Output, PendingCall
from fyke.model.dependencies import firing_order, looping_rules, recursive_types
from fyke.model.errors import EvaluationError, RunError
from fyke.model.rules import (
    MAIN,
    UNCONTROLLED,
    Call,
    Controls,
    Emit,
    Focus,
    Halt,
    Insert,
    Program,
    Retract,
    Rule,
    Update,
)
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.types import FactType
from fyke.model.values import value_key
from fyke.runtime.protocol import LAPSED, Pending
from fyke.runtime.reference.agenda import Agenda
from fyke.runtime.reference.firing import Firing, prepare
from fyke.runtime.reference.goals import with_answers
from fyke.runtime.reference.matches import Match, combinations, waits
from fyke.runtime.reference.memory import Entry, Memory
from fyke.runtime.reference.ration import Ration
from fyke.runtime.reference.results import Result, unfounded
from fyke.runtime.reference.selection import Selections, Throttles
from fyke.runtime.reference.timers import Timers

_Outcome: TypeAlias = Firing | EvaluationError


class Run:
    """One history, taken from its start. It knows nothing of revision."""

    def __init__(
        self, program: Program, firing_limit: int, first_reading: int | None, ration: Ration | None
    ) -> None:
        self.memory = Memory(program.types, ration)
        self.timers = Timers(program, self.memory, first_reading)
        self._rules = firing_order(program)
        self._recursive = recursive_types(program)
        self._looping = looping_rules(program)
        self._firing_limit = firing_limit
        self._agenda = Agenda(program.rules)
        self._queries = program.queries
        self._selections = Selections()
        self._throttles = Throttles()
        self._queue: deque[tuple[Fact, tuple[Entry, ...]]] = deque()  # with the causes it carries
        self._distinct: set[Hashable] = set()
        self._occurred: set[Match] = set()  # have had their turn in this round
        self._noticed: set[Match] = set()  # have been ready in this round
        self._standing: dict[Match, bool] = {}  # True if it fired, False if it failed
        self._results: list[Result] = []
        self._serial = count()
        self._rows: list[ChangeRow] = []
        self._output = Output(self._rows)

    def take(self, steps: Iterable[Step]) -> Output:
        self._rows = []
        self._output = Output(self._rows)
        for step in steps:
            self.timers.read_clock(step.clock)
            while (instant := self.timers.first()) is not None and instant < step.clock:
                self._take(Step(instant, self.timers.ticks(instant)), timer=True)
            self._take(step, timer=False)
        return self._output

    def pending(self) -> Pending:
        timed = [(rank, rule) for rank, rule in enumerate(self._rules) if waits(rule)]
        deadlines = self.timers.single_ticks() + [
            deadline
            for facts in combinations(timed, self.memory)
            for deadline in facts.deadlines(self.memory) or ()
            if deadline >= self.memory.clock and not self._selections.has_used(facts)
            for match in with_answers(facts, self._queries, self.memory.at(deadline))
            if match.holds(self.memory.at(deadline)) is not False
        ]
        return Pending(len(deadlines), max(deadlines, default=None))

    def _take(self, step: Step, *, timer: bool) -> None:
        self.memory.begin_step(step.clock, timer=timer)
        for expired in self.timers.expiring(step.clock) if timer else ():
            self._remove(expired)
        lost = [lost for change in step.changes for lost in self._change(change)]
        looped: Counter[str] = Counter()
        self._round(lost, looped, timer=timer)
        while self._queue:
            self.memory.begin_round()
            fact, carried = self._queue.popleft()
            self._enter(fact, carried=carried)
            self._round([], looped, timer=False)

    def _round(self, lost: list[Result], looped: Counter[str], *, timer: bool) -> None:
        agenda = self._agenda
        self._occurred, self._noticed = set(), set()
        self._selections.begin_round()
        self._withdraw(lost)
        stays_halted = (
            timer and agenda.halted and all(m.is_standing for m, _ in self._ready(lambda _: True))
        )
        agenda.halted = stays_halted
        self._look(None)
        while not agenda.halted:
            if best := next(self._ready(lambda controls: controls.group == agenda.group), None):
                self._take_turn(*best, looped)
            elif not agenda.pop():
                break
        self._output.faults += (
            Fault(match.rule.name, LAPSED, match.ids)
            for match, _ in self._ready(lambda controls: agenda.halted or controls.group != MAIN)
            if not match.is_standing
        )

    def _take_turn(self, match: Match, outcome: _Outcome, looped: Counter[str]) -> None:
        self._pass([(match, outcome)])
        if match.holds(self.memory) is True:
            self._selections.spend(match)
            try:
                if self._throttles.drops(match, self.memory):
                    return
            except EvaluationError as error:
                outcome = error
        if isinstance(outcome, EvaluationError):
            self._output.faults.append(Fault(match.rule.name, str(outcome), match.ids))
            return
        looped.update({match.rule.name} & self._looping)
        if looped.total() > self._firing_limit:
            raise RunError(
                f"the rules {', '.join(sorted(looped))} fired more than "
                f"{self._firing_limit:,} times in one step; add a condition that ends their "
                "loop, or raise --firing-limit (firing_limit=)"
            )
        if (group := match.rule.controls.activation_group) is not None:
            self._pass(list(self._ready(lambda controls: controls.activation_group == group)))
            self._occurred |= {
                m for m in self._noticed if m.rule.controls.activation_group == group
            }
        self._fire(outcome)
        self._withdraw([])
        self._look(match.rule)

    def _pass(self, turns: list[tuple[Match, _Outcome]]) -> None:
        """Notes that these matches have had their turn."""
        self._agenda.forget(match for match, _ in turns)
        for match, outcome in turns:
            if match.is_standing:
                self._standing[match] = isinstance(outcome, Firing)
            else:
                self._occurred.add(match)

    def _look(self, firer: Rule | None) -> None:
        """Finds the new matches. Only for a rule with controls does it matter that one is new."""
        ready = dict(self._ready(lambda controls: controls != UNCONTROLLED))
        blocked = self._agenda.look(list(ready), self._noticed, firer)
        self._pass([(match, ready[match]) for match in blocked])
        self._noticed.update(match for match in ready if not match.is_standing)

    def _change(self, change: Fact | Retraction) -> list[Result]:
        """Applies one change from input, and gives the results that it took away."""
        if isinstance(change, Fact):
            if change.end is None and self.memory.with_id(change.type, change.id):
                self._output.redelivered += 1
                return []
            if self.memory.types[change.type].queued:
                self._queue.append((change, ()))
                return []
            return self._enter(change)[1]
        emitted = {each.entry for each in self._results if each.emitted}
        found = [
            entry
            for name, kind in self.memory.types.items()
            if not kind.is_event and change.type in (None, name)
            for entry in self.memory.with_id(name, change.id)
            if entry not in emitted
        ]
        if not found:
            self._output.unknown.append(change)
        return [lost for entry in found for lost in self._remove(entry)]

    def _ready(self, wanted: Callable[[Controls], bool]) -> Iterator[tuple[Match, _Outcome]]:
        """The matches of some rules that wait for their turn to fire or be reported, best first."""
        rules = [(rank, rule) for rank, rule in enumerate(self._rules) if wanted(rule.controls)]
        sizes = ([len(self.memory[each.type]) for each in rule.patterns] for _, rule in rules)
        self.memory.ration.spend(sum(map(prod, sizes)) + 10 * len(self._standing) * bool(rules))
        for facts in combinations(rules, self.memory):
            if facts.is_standing or (
                facts.completes_now(self.memory) and not self._selections.drops(facts)
            ):
                for match in with_answers(facts, self._queries, self.memory):
                    is_due = match not in self._standing and match not in self._occurred
                    if is_due and (outcome := prepare(match, self.memory, self._recursive)):
                        yield match, outcome

    def _fire(self, firing: Firing) -> None:
        match = firing.match
        bound = match.scope(self.memory).bound
        for number, consequence in enumerate(match.rule.consequences):
            values = firing.values[number]
            match consequence:
                case Emit(kind) | Insert(kind):
                    interval = (firing.start, firing.end) if kind.is_event else (None, None)
                    fact = Fact(kind.name, firing.ids[number], values, *interval)
                    carried = firing.carried(consequence, self.memory) if kind.partial else ()
                    self._make(firing, number, kind, fact, carried=carried)
                case Update(var, fields) if (old := bound[var]) in self.memory:
                    given = dict(zip(fields, values, strict=True))
                    merged = tuple(given.get(f.name, old[f.name]) for f in old.type.fields)
                    fact = replace(old.fact, values=merged, version=old.fact.version + 1)
                    self._rows += [lost.withdrawal for lost in self._remove(old)]
                    self._make(firing, number, old.type, fact, succeeds=old)
                    new = self.memory[fact.type][-1]
                    self._standing = {
                        (m.succeeded(old, new) if fired and m.ignores(old, fields) else m): fired
                        for m, fired in self._standing.items()
                    }
                case Focus(group):
                    self._agenda.focus(group)
                case Halt():
                    self._agenda.halted = True
                case Retract(var) if (old := bound[var]) in self.memory:
                    self._rows += [lost.withdrawal for lost in self._remove(old)]
                case Call(function):
                    call = PendingCall(match.rule.name, function, values, match.ids)
                    self._output.calls.append(call)

    def _make(
        self,
        firing: Firing,
        number: int,
        kind: FactType,
        fact: Fact,
        succeeds: Entry | None = None,
        carried: tuple[Entry, ...] = (),
    ) -> None:
        """Outputs a fact that a rule made, unless it is a set's member that is already there."""
        match = firing.match
        emitted = isinstance(match.rule.consequences[number], Emit)
        supports = {match} if emitted and match.is_standing else None
        if emitted and kind.distinct:
            value = (kind.name, fact.start, fact.end, *map(value_key, fact.values))
            if value in self._distinct:
                return
            self._distinct.add(value)
        if emitted and kind.name in self._recursive:
            for known in self._results:
                if known.emitted and known.row.id == fact.id:
                    lasting = supports is None or known.supports is None
                    known.supports = None if lasting else {match, *(known.supports or ())}
                    return
        entry = None
        if kind.declared and kind.queued:
            self._queue.append((fact, carried))
        elif kind.declared:
            entry, replaced = self._enter(fact, succeeds, carried)
            self._rows += [lost.withdrawal for lost in replaced]
        interval, causes = (firing.start, firing.end), tuple(c.fact.id for c in firing.causes)
        row = ChangeRow("+", kind, fact.id, match.rule.name, *interval, causes, fact.values)
        if not kind.partial:
            self._rows.append(row)
        turn = (match.turn, number, next(self._serial))
        self._results.append(Result(row, entry, turn, emitted, supports))

    def _enter(
        self, fact: Fact, succeeds: Entry | None = None, carried: tuple[Entry, ...] = ()
    ) -> tuple[Entry, list[Result]]:
        """Makes the fact live. Also gives the result that its key replaced, if there was one."""
        replaced = self.memory.with_key_of(fact)
        lost = self._remove(replaced) if replaced else []
        entry = self.memory.add(fact, succeeds, carried)
        # An occurrence fires once, so what has had its turn has had it with the successor too.
        olds = [*filter(None, (replaced, succeeds))]
        for known in (self._occurred, self._noticed):
            known |= {match.succeeded(old, entry) for old in olds for match in known}
        return entry, lost

    def _remove(self, entry: Entry) -> list[Result]:
        """Takes the fact away, and gives its result if it was output."""
        self.memory.remove(entry)
        lost = [each for each in self._results if each.entry is entry]
        self._results = [each for each in self._results if each.entry is not entry]
        return lost

    def _withdraw(self, lost: list[Result]) -> None:
        """Outputs these withdrawals, with all that the memory as it now stands calls for."""
        while True:
            for match, fired in list(self._standing.items()):
                outcome = prepare(match, self.memory, self._recursive)
                if outcome is None or isinstance(outcome, Firing) != fired:
                    del self._standing[match]
                    for result in self._results:
                        if result.supports:
                            result.supports.discard(match)
            if not (fallen := unfounded(self._results, self.memory)):
                break
            for result in fallen:
                self._results.remove(result)
                if result.entry:
                    self.memory.remove(result.entry)
            lost = [*lost, *fallen]
        self._rows += [each.withdrawal for each in sorted(lost, key=lambda each: each.turn)]

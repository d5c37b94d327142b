"""Steps, firings and withdrawals. Between two steps no match may fire, unless a rule has halted."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, TypeAlias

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
from fyke.model.types import FactType, Value
from fyke.runtime.protocol import FIRING_LIMIT, LAPSED, Pending
from fyke.runtime.reference.agenda import Agenda
from fyke.runtime.reference.firing import Firing, prepare
from fyke.runtime.reference.matches import Match, combinations
from fyke.runtime.reference.memory import Entry, Memory
from fyke.runtime.reference.queries import Row, answers
from fyke.runtime.reference.results import Result, unfounded

if TYPE_CHECKING:
    from fyke.columns.batches import Batch

_Outcome: TypeAlias = Firing | EvaluationError


class ReferenceRuntime:
    """Runs a program's rules and queries, but no production. Redelivered events never reach it."""

    def __init__(self, program: Program, firing_limit: int = FIRING_LIMIT) -> None:
        self._rules = firing_order(program)
        self._recursive = recursive_types(program)
        self._looping = looping_rules(program)
        self._firing_limit = firing_limit
        self._memory = Memory(program.types)
        self._agenda = Agenda(program.rules)
        self._queries = program.queries
        self._timers: set[int] = set()
        self._occurred: set[Match] = set()  # have had their turn in this step
        self._noticed: set[Match] = set()  # have been ready in this step
        self._standing: dict[Match, bool] = {}  # True if it fired, False if it failed
        self._results: list[Result] = []
        self._serial = count()
        self._rows: list[ChangeRow] = []
        self._output = Output(self._rows)

    def apply(self, steps: "Sequence[Step] | Batch") -> Output:
        self._rows = []
        self._output = Output(self._rows)
        for step in steps if isinstance(steps, Sequence) else steps.steps():
            while self._timers and (instant := min(self._timers)) < step.clock:
                self._take(Step(instant), timer=True)
                self._timers.remove(instant)
            self._take(step, timer=False)
        return self._output

    def pending(self) -> Pending:
        deadlines = [
            deadline
            for match in combinations(enumerate(self._rules), self._memory)
            if (deadline := match.deadline(self._memory)) is not None
            and deadline >= self._memory.clock
            and match.holds(self._memory) is not False
        ]
        return Pending(len(deadlines), max(deadlines, default=None))

    def answers(self, name: str, given: Mapping[str, Value]) -> list[Row]:
        """Of one of `Program.queries`, with these columns bound."""
        return answers(self._queries, self._memory, name, given)

    def close(self) -> None:
        """There are no threads to end."""

    def _take(self, step: Step, *, timer: bool) -> None:
        agenda = self._agenda
        self._memory.begin_step(step.clock, timer=timer)
        self._occurred, self._noticed = set(), set()
        if timer and agenda.halted and all(m.is_standing for m, _ in self._ready(lambda _: True)):
            return  # An instant that completes no occurrence does not end a halt.
        agenda.halted = False
        self._withdraw([lost for change in step.changes for lost in self._change(change)])
        self._look(None)
        looped: Counter[str] = Counter()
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
        if isinstance(outcome, EvaluationError):
            self._output.faults.append(Fault(match.rule.name, str(outcome), match.ids))
            return
        looped.update({match.rule.name} & self._looping)
        if looped.total() > self._firing_limit:
            raise RunError(
                f"the rules {', '.join(sorted(looped))} fired more than "
                f"{self._firing_limit:,} times in one step; add a condition that ends their "
                "loop, or raise the firing limit"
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
            if change.end is None and self._memory.with_id(change.type, change.id):
                self._output.redelivered += 1
                return []
            return self._enter(change)[1]
        emitted = {each.entry for each in self._results if each.emitted}
        found = [
            entry
            for name, kind in self._memory.types.items()
            if not kind.is_event and change.type in (None, name)
            for entry in self._memory.with_id(name, change.id)
            if entry not in emitted
        ]
        if not found:
            self._output.unknown.append(change)
        return [lost for entry in found for lost in self._remove(entry)]

    def _ready(self, wanted: Callable[[Controls], bool]) -> Iterator[tuple[Match, _Outcome]]:
        """The matches of some rules that wait for their turn to fire or be reported, best first."""
        rules = [(rank, rule) for rank, rule in enumerate(self._rules) if wanted(rule.controls)]
        for match in combinations(rules, self._memory):
            if match.is_standing:
                waits = match not in self._standing
            else:
                waits = match not in self._occurred and match.completes_now(self._memory)
            if waits and (outcome := prepare(match, self._memory, self._recursive)):
                yield match, outcome

    def _fire(self, firing: Firing) -> None:
        match = firing.match
        bound = match.scope(self._memory).bound
        for number, consequence in enumerate(match.rule.consequences):
            values = firing.values[number]
            match consequence:
                case Emit(kind) | Insert(kind):
                    interval = (firing.start, firing.end) if kind.is_event else (None, None)
                    fact = Fact(kind.name, firing.ids[number], values, *interval)
                    self._make(firing, number, kind, fact)
                case Update(var, fields) if (old := bound[var]) in self._memory:
                    given = dict(zip(fields, values, strict=True))
                    merged = tuple(given.get(f.name, old[f.name]) for f in old.type.fields)
                    fact = replace(old.fact, values=merged, version=old.fact.version + 1)
                    self._rows += [lost.withdrawal for lost in self._remove(old)]
                    self._make(firing, number, old.type, fact, succeeds=old)
                    new = self._memory[fact.type][-1]
                    self._standing = {
                        (m.succeeded(old, new) if fired and m.ignores(old, fields) else m): fired
                        for m, fired in self._standing.items()
                    }
                case Focus(group):
                    self._agenda.focus(group)
                case Halt():
                    self._agenda.halted = True
                case Retract(var) if (old := bound[var]) in self._memory:
                    self._rows += [lost.withdrawal for lost in self._remove(old)]
                case Call(function):
                    call = PendingCall(match.rule.name, function, values, match.ids)
                    self._output.calls.append(call)

    def _make(
        self, firing: Firing, number: int, kind: FactType, fact: Fact, succeeds: Entry | None = None
    ) -> None:
        """Outputs a fact that a rule made, unless it is a set's member that is already there."""
        match = firing.match
        emitted = isinstance(match.rule.consequences[number], Emit)
        supports = {match} if emitted and match.is_standing else None
        if emitted and kind.name in self._recursive:
            for known in self._results:
                if known.emitted and known.row.id == fact.id:
                    lasting = supports is None or known.supports is None
                    known.supports = None if lasting else {match, *(known.supports or ())}
                    return
        entry = None
        if kind.declared:
            entry, replaced = self._enter(fact, succeeds)
            self._rows += [lost.withdrawal for lost in replaced]
        interval = (firing.start, firing.end)
        row = ChangeRow("+", kind, fact.id, match.rule.name, *interval, firing.causes, fact.values)
        self._rows.append(row)
        turn = (match.turn, number, next(self._serial))
        self._results.append(Result(row, entry, turn, emitted, supports))

    def _enter(self, fact: Fact, succeeds: Entry | None = None) -> tuple[Entry, list[Result]]:
        """Makes the fact live. Also gives the result that its key replaced, if there was one."""
        replaced = self._memory.with_key_of(fact)
        lost = self._remove(replaced) if replaced else []
        entry = self._memory.add(fact, succeeds)
        # An occurrence fires once, so what has had its turn has had it with the successor too.
        olds = [*filter(None, (replaced, succeeds))]
        for known in (self._occurred, self._noticed):
            known |= {match.succeeded(old, entry) for old in olds for match in known}
        self._timers |= {
            entry.edge("end") + each.deadline.within
            for rule in self._rules
            for each in rule.quantifiers
            if each.negated and each.deadline and rule.type_of(each.deadline.anchor) == fact.type
        }
        return entry, lost

    def _remove(self, entry: Entry) -> list[Result]:
        """Takes the fact away, and gives its result if it was output."""
        self._memory.remove(entry)
        lost = [each for each in self._results if each.entry is entry]
        self._results = [each for each in self._results if each.entry is not entry]
        return lost

    def _withdraw(self, lost: list[Result]) -> None:
        """Outputs these withdrawals, with all that the memory as it now stands calls for."""
        while True:
            for match, fired in list(self._standing.items()):
                outcome = prepare(match, self._memory, self._recursive)
                if outcome is None or isinstance(outcome, Firing) != fired:
                    del self._standing[match]
                    for result in self._results:
                        if result.supports:
                            result.supports.discard(match)
            if not (fallen := unfounded(self._results, self._memory)):
                break
            for result in fallen:
                self._results.remove(result)
                if result.entry:
                    self._memory.remove(result.entry)
            lost = [*lost, *fallen]
        self._rows += [each.withdrawal for each in sorted(lost, key=lambda each: each.turn)]

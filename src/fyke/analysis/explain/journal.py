"""All that happened in a replay. Nothing is forgotten, so any moment can be looked at again.

A *moment* counts the comings and goings of facts. A fact is there at a moment if it came before
it, and had not gone before it.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fyke.model.changes import ChangeRow
from fyke.model.rules import Program, Rule
from fyke.model.steps import Fact
from fyke.model.times import DAWN
from fyke.model.types import FactType, Value
from fyke.runtime.rete.entries import FACT, ORDER, Entry, Token
from fyke.runtime.rete.firing import Verdict


class Known(NamedTuple):
    """A fact, and when it entered."""

    order: float
    """The moment of its coming. An event that never entered has a fraction, and no `step`."""
    step: int | None
    entered: int
    values: tuple[Value, ...]
    fact: Fact
    kind: FactType

    @property
    def data(self) -> dict[str, Value]:
        return {
            each.name: value for each, value in zip(self.kind.fields, self.values, strict=False)
        }


@dataclass(slots=True, eq=False)
class Firing:
    """The turn of one match of a `Rule`."""

    program: Program
    rule: Rule
    joined: Sequence[Known]
    answers: Sequence[tuple[Value, ...]]
    moment: int
    clock: int
    verdict: Verdict = True
    results: list["Result"] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Result:
    """An addition that was output."""

    row: ChangeRow
    firing: Firing | None
    """None if another kind of rule made it, or it is older than the past."""
    withdrawn: int | None = None
    """The moment."""


class Journal:
    """A `Listener` of each era's runtime in turn."""

    def __init__(self) -> None:
        self.facts: dict[str, list[Known]] = defaultdict(list)
        """By type, in stream order."""
        self.gone: dict[float, int] = {}
        """By the order of a plain fact, the moment of its going."""
        self.makers: dict[Fact, Firing] = {}
        self.turns: dict[str, list[Firing]] = defaultdict(list)
        """By rule: those that fired, failed or were throttled."""
        self.results: dict[str, list[Result]] = {}
        """By id. An update, or a match that holds anew, repeats one."""
        self.changes: list[Known] = []
        """By moment: the fact that came or went."""
        self.clocks: list[int] = []
        self._steps: list[int] = []
        self.clock = DAWN
        self._turn: Firing | None = None
        self._first_step = 0
        self._began: dict[tuple[str, int], tuple[Rule, int]] = {}

    @property
    def moment(self) -> int:
        return len(self.changes)

    def is_there(self, known: Known, moment: int) -> bool:
        return known.order < moment <= self.gone.get(known.order, moment)

    def is_replaced(self, known: Known) -> bool:
        """Whether a fact that is gone made way for one with its id or its key."""
        at, key = self.gone[known.order], known.kind.key
        return any(
            each.kind is known.kind
            and each.order > at
            and (each.fact.id == known.fact.id or (key and _key(each) == _key(known)))
            for each in self.changes[at + 1 : at + 2]
        )

    def began(self, rule: Rule) -> int:
        """The moment from which the replay has had this rule as it is."""
        return self._began[rule.name, rule.branch][1]

    def end_of_step(self, known: Known) -> int:
        if known.step is None:
            return self.moment_at(known.entered)
        return bisect_right(self._steps, known.step)

    def moment_at(self, clock: int) -> int:
        """The last at which the clock was no further on."""
        return bisect_right(self.clocks, clock)

    def begin_era(self, program: Program) -> None:
        self._program, self._rules = program, {(r.name, r.branch): r for r in program.rules}
        self._entries: dict[int, Known] = {}
        self.restored: dict[Hashable, Known] = {}
        """By `identity`, the facts that the runtime starts with."""
        self._first_step = self._steps[-1] + 2 if self._steps else 1

    def begin_steps(self) -> None:
        """Once the era has the facts that it starts with."""
        known = {name: own for name, own in self._began.items() if self._rules.get(name) == own[0]}
        self._began = {name: (rule, self.moment) for name, rule in self._rules.items()} | known

    def add(self, fact: Fact, kind: FactType, step: int, clock: int) -> Known:
        step += self._first_step
        known = tuple.__new__(Known, (len(self.changes), step, clock, fact.values, fact, kind))
        self.facts[fact.type].append(known)
        self._note(known, step, clock)
        return known

    def remove(self, known: Known, step: int, clock: int) -> None:
        self.gone[known.order] = len(self.changes)
        self._note(known, step + self._first_step, clock)

    def entered(self, entry: Entry) -> None:
        order, step, clock, _, fact = entry
        self._entries[order] = self.add(fact, self._program.types[fact.type], step, clock)
        if self._turn:
            self.makers[fact] = self._turn

    def left(self, entry: Entry, step: int, clock: int) -> None:
        self.remove(self._known(entry), step, clock)

    def queued(self, event: Fact) -> None:
        assert self._turn
        self.makers[event] = self._turn

    def output(self, row: ChangeRow) -> None:
        if row.op == "+":
            self.results.setdefault(row.id, []).append(result := Result(row, self._turn))
            if self._turn:
                self._turn.results.append(result)
        elif found := [each for each in self.results.get(row.id, ()) if each.withdrawn is None]:
            found[0].withdrawn = self.moment

    def judging(
        self, rule: Rule, token: Token, answers: Sequence[tuple[Value, ...]], clock: int
    ) -> None:
        written, joined = self._rules[rule.name, rule.branch], token[: len(rule.patterns)]
        facts = tuple(map(self._known, joined))
        self._turn = Firing(self._program, written, facts, answers, len(self.changes), clock)

    def judged(self, verdict: Verdict) -> None:
        turn, self._turn = self._turn, None
        if turn and verdict is not None:
            turn.verdict = verdict
            self.turns[turn.rule.name].append(turn)

    def _known(self, entry: Entry) -> Known:
        return self._entries.get(entry[ORDER]) or self.restored[identity(entry[FACT])]

    def _note(self, known: Known, step: int, clock: int) -> None:
        self.changes.append(known)
        self._steps.append(step)
        self.clocks.append(clock)


def _key(known: Known) -> list[Value]:
    return [known.data[name] for name in known.kind.key]


def identity(fact: Fact) -> Hashable:
    """What a fact has in common with its copy in a snapshot."""
    return fact.type, fact.id, fact.end, fact.version

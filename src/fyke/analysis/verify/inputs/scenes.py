"""Searches for times and values that make some conditions hold on some made-up facts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from fyke.analysis.verify.binding import Binding, binding
from fyke.analysis.verify.inputs.drafts import Draft, Drafter
from fyke.analysis.verify.inputs.times import not_after, settle
from fyke.analysis.verify.inputs.values import near, numbered, ordinary
from fyke.model import expressions as e
from fyke.model.errors import EvaluationError
from fyke.model.expressions import Apply, Attr, Edge, Expr, Gap
from fyke.model.rules import Rule, Window
from fyke.model.types import ANY, BOOL, Field, Value
from fyke.runtime.reference.memory import Entry

_TRIES = 40
"""For each condition that does not hold."""
_MOST_TRIES = 240
_FAR = (-1, 0.5, 50, 10_000, "7", "A")
"""For a test whose constants cannot be seen, such as one in the user's own function."""
_ON_NULLS = ("is_null", "coalesce")

_Cell = tuple[str, str]


class Scene:
    def __init__(self, drafter: Drafter) -> None:
        self.drafter, self._rng = drafter, drafter.rng
        self.drafts: dict[str, Draft] = {}
        self.windows: dict[Window, list[str]] = {}
        """With the variables of their members."""
        self.parts: dict[str, list[str]] = {}
        """The variables of the facts that rules are to derive, each with those of its causes."""
        self.apart: list[tuple[list[str], str]] = []
        """Variables that are each to have a value of their own in a field."""
        self._gaps: list[Gap] = []
        self._wishes: list[Gap] = []
        self._tests: list[Expr] = []
        self._entries: dict[str, Entry] = {}
        self._equal: dict[_Cell, list[_Cell]] = {}

    def require(self, condition: Expr, may_slip: bool = True) -> None:
        """One that slips is to be false instead."""
        if not e.variables(condition) <= {*self.drafts, *(w.pattern.var for w in self.windows)}:
            return
        slips = may_slip and self.drafter.slip()
        match condition:
            case Apply("and", parts):
                for each in parts:
                    self.require(each, may_slip)
            case Apply("or", parts):
                self.require(self._rng.choice(parts), may_slip)
            case e.Before(first, second):
                first, second = (second, first) if slips else (first, second)
                may_tie = self.drafts[first].tie < self.drafts[second].tie
                self._gaps.append(not_after(Edge(first, "end"), Edge(second, "end"), 1 - may_tie))
            case Gap(left, right, limit):
                self.drafter.note(limit)
                if slips or (may_slip and self._rng.random() < 0.3):
                    self._wishes.append(not_after(right, left, limit + slips))
                self._gaps += [] if slips else [condition]
            case Apply("eq", (Attr() as a, Attr() as b)) if not slips:
                both = [*dict.fromkeys((*self._cells(a.var, a.name), *self._cells(b.var, b.name)))]
                self._equal |= dict.fromkeys(both, both)
            case _:
                self._tests.append(Apply("not", (condition,), BOOL) if slips else condition)

    def solve(self) -> list[Draft]:
        """Gives the drafts that are for input."""
        constants = (p.value for t in self._tests for p in e.walk(t) if isinstance(p, e.Const))
        for value in constants:
            self.drafter.aim_at(value)
        self._place()
        for (var, name), cells in self._equal.items():
            if (var, name) == cells[0]:
                self._set(var, name, self.drafts[var].values.get(name) or self._any(var, name))
        for owners, name in self.apart:
            first = self._any(owners[0], name) if owners else None
            for number, var in enumerate(owners):
                self._set(var, name, numbered(first, number))
        self._search()
        return [draft for var, draft in self.drafts.items() if var not in self.parts]

    def _place(self) -> None:
        for draft in self.drafts.values():
            draft.start = draft.end = self.drafter.instant()
        for var, draft in self.drafts.items():
            if not draft.kind.timing or draft.kind.timing.is_point or var in self.parts:
                continue
            if self._rng.random() < 0.7:
                self._wishes.append(not_after(Edge(var, "end"), Edge(var, "start")))
            else:
                draft.end += self.drafter.bound() // 8
        settle(self.drafts, self._gaps)
        for wish in (*self._spans(), *self._wishes):
            if settle(self.drafts, [*self._gaps, wish]):
                self._gaps.append(wish)
        settle(self.drafts, [])

    def _spans(self) -> Iterator[Gap]:
        """A derived event starts with its first cause, and ends with its last."""
        for var, causes in self.parts.items():
            if causes:
                first = min(causes, key=lambda each: self.drafts[each].start)
                last = max(causes, key=lambda each: self.drafts[each].end)
                yield not_after(Edge(first, "start"), Edge(var, "start"))
                yield not_after(Edge(var, "end"), Edge(last, "end"))

    def _search(self) -> None:
        """Changes one value at a time, and keeps the change unless fewer conditions then hold."""
        failing = self._failing(match := self._match(self.drafts))
        for _ in range(min(_TRIES * len(failing), _MOST_TRIES)):
            if not failing:
                return
            before = {var: dict(each.values) for var, each in self.drafts.items()}
            self._change(self._rng.choice(failing), match)
            changed = [var for var, each in self.drafts.items() if each.values != before[var]]
            if changed and len(now := self._failing(other := self._match(changed))) <= len(failing):
                failing, match = now, other
            else:
                for var in changed:
                    self.drafts[var].values, self._entries[var] = before[var], match.bound[var]

    def _change(self, test: Expr, match: Binding) -> None:
        rng, parts = self._rng, list(e.walk(test))
        if not (fields := [each for each in parts if isinstance(each, Attr)]):
            return
        chosen = rng.choice(fields)
        members = next((m for w, m in self.windows.items() if w.pattern.var == chosen.var), None)
        owners = rng.sample(members, rng.randint(1, len(members))) if members else [chosen.var]
        if owners[0] not in self.drafts:
            return
        value = self._any(owners[0], chosen.name)
        others = [each for each in parts[1:] if each != chosen and each.type is not BOOL]
        if others and rng.random() < 0.75:
            value = near(_value(match, rng.choice(others)), rng)
        elif any(isinstance(each, Apply) and each.function in _ON_NULLS for each in parts):
            value = rng.choice([value, None])
        elif rng.random() < 0.5:
            value = rng.choice(_FAR)
        for var in owners:
            self._set(var, chosen.name, value)

    def _any(self, var: str, name: str) -> Value:
        kind = self.drafts[var].kind
        own = next((each for each in kind.fields if each.name == name), None)
        return ordinary(own.type, self._rng) if own else self.drafter.value(kind, _loose(name))

    def _cells(self, var: str, name: str) -> list[_Cell]:
        return self._equal.get((var, name), [(var, name)])

    def _set(self, var: str, name: str, value: Value) -> None:
        for owner, field in self._cells(var, name):
            if owner in self.drafts:
                self.drafts[owner].set(field, value, self._rng)

    def _match(self, changed: Iterable[str]) -> Binding:
        self._entries |= {var: _entry(self.drafts[var]) for var in changed}
        bound = dict(self._entries)
        match = binding(bound, Rule("", (), (), (), windows=tuple(self.windows)))
        for window, members in self.windows.items():
            entries = sorted((bound[each] for each in members), key=lambda each: each.order)
            match = match.opened(window.pattern.var, [(each, True) for each in entries], None)
        return match

    def _failing(self, match: Binding) -> list[Expr]:
        return [each for each in self._tests if _value(match, each) is not True]


def _loose(name: str) -> Field:
    """Of an open type."""
    return Field(name, ANY)


def _entry(draft: Draft) -> Entry:
    fact, kind = draft.fact(), draft.kind
    if kind.open:
        kind = replace(kind, fields=tuple(map(_loose, draft.values)))
        fact = replace(fact, values=tuple(draft.values.values()))
    order = draft.end * 1_000 + draft.tie
    return Entry(fact, kind, order, 0, order)


def _value(match: Binding, expr: Expr) -> Value:
    """None also for a field that a draft lacks, or a window's member outside its aggregate."""
    with suppress(EvaluationError, KeyError, ValueError):
        return match.value(expr)
    return None

"""The answer of `fyke diff`. `str` gives the text, and `to_dict` the JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from fyke.analysis.diff.outcomes import Result
from fyke.analysis.explain.views.spelling import bare
from fyke.analysis.explain.words import fact_text, id_text, interval_text, value_text
from fyke.analysis.triples import shortened
from fyke.io.writers.terminal import printable
from fyke.model.prose import counted
from fyke.model.types import Value
from fyke.model.values import value_key

_SIGNS = {"added": "+", "removed": "-", "changed": "~"}
_MOST_CAUSES = 4


@dataclass(slots=True)
class RuleDiff:
    """Each pair is of the old rules, then of the new."""

    rule: str
    status: str
    """Of the rule itself: `new`, `gone`, `edited` or `same`."""
    firings: tuple[int, int]
    errors: tuple[int, int]
    error: str | None
    added: int = 0
    removed: int = 0
    changed: int = 0
    unchanged: int = 0
    handed_on: int = 0
    """How many of its old results another rule now gives."""
    _examples: dict[str, list[Sequence[Result]]] = field(
        default_factory=lambda: {kind: [] for kind in _SIGNS}, repr=False
    )

    def note(self, kind: str, example: Sequence[Result], most: int) -> None:
        setattr(self, kind, getattr(self, kind) + 1)
        if len(self._examples[kind]) < most:
            self._examples[kind].append(example)

    @property
    def differs(self) -> bool:
        has_errors = self.errors[0] != self.errors[1]
        return bool(self.added or self.removed or self.changed or has_errors or self._acts_unseen)

    @property
    def _acts_unseen(self) -> bool:
        """A rule of DRL may do nothing but print, or call its host."""
        has_results = self.added or self.removed or self.changed or self.unchanged or self.handed_on
        return not has_results and self.firings[0] != self.firings[1]

    def to_dict(self) -> dict[str, Any]:
        examples = {
            kind: [_changed(*each) if each[1:] else each[0].record() for each in own]
            for kind, own in self._examples.items()
        }
        return {
            "rule": self.rule,
            "status": self.status,
            **{kind: getattr(self, kind) for kind in (*_SIGNS, "unchanged")},
            "firings": _both(self.firings),
            "errors": _both(self.errors) | ({"first": self.error} if self.error else {}),
            "examples": examples,
        }

    def lines(self) -> Iterator[str]:
        status = "" if self.status == "same" else f" ({self.status})"
        empty = "other rules give its results" if self.handed_on else "no result, before or after"
        counts = _counts(self) or empty
        if self._acts_unseen:
            before, after = self.firings
            counts = f"no result; fired {counted(before, 'time')}, and now {after:,}"
        yield f"{self.rule}{status}: {counts}"
        for kind, own in self._examples.items():
            for each in own:
                moves = f": {', '.join(_moves(*each))}" if each[1:] else ""
                yield f"  {_SIGNS[kind]} {_text(each[-1], brief=bool(moves))}{moves}"
            if own and (more := getattr(self, kind) - len(own)):
                yield f"  {_SIGNS[kind]} and {more:,} more"
        if self.errors[0] != self.errors[1]:
            before, after = self.errors
            yield f"  ! raised {counted(before, 'time')}, and now {after:,}: {self.error}"


@dataclass(frozen=True, slots=True, repr=False)
class Diff:
    """What new rules add to the output of old ones, remove from it, and change in it.

    It is true if there is any difference.
    """

    _rules: tuple[RuleDiff, ...]
    """All the rules of both, those of the new ones first."""
    read: int
    rejected: tuple[int, int]
    """How many records the old rules turned away, and the new."""
    notes: tuple[str, ...]

    @property
    def added(self) -> int:
        return sum(each.added for each in self._rules)

    @property
    def removed(self) -> int:
        return sum(each.removed for each in self._rules)

    @property
    def changed(self) -> int:
        return sum(each.changed for each in self._rules)

    @property
    def unchanged(self) -> int:
        return sum(each.unchanged for each in self._rules)

    @property
    def errors(self) -> tuple[int, int]:
        """How often the old rules raised, and the new."""
        old, new = (sum(each.errors[side] for each in self._rules) for side in (0, 1))
        return old, new

    def __bool__(self) -> bool:
        return any(each.differs for each in self._rules)

    def __str__(self) -> str:
        shown = [each for each in self._rules if each.differs or each.status != "same"]
        lines = [line for each in shown for line in (*each.lines(), "")]
        counts = _counts(self) or "no result"
        total = counts if self else f"no difference: {counts}"
        lines.append(f"{total}, on {counted(self.read, 'record')}")
        return "\n".join(map(printable, [*lines, *(f"note: {each}" for each in self.notes)]))

    __repr__ = __str__

    def to_dict(self) -> dict[str, Any]:
        """As `--format json` gives it."""
        return {
            **{kind: getattr(self, kind) for kind in (*_SIGNS, "unchanged", "read")},
            "rejected": _both(self.rejected),
            "rules": [each.to_dict() for each in self._rules],
            "notes": list(self.notes),
        }


def _counts(owner: Diff | RuleDiff) -> str:
    counts = {kind: getattr(owner, kind) for kind in (*_SIGNS, "unchanged")}
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)


def _both(pair: tuple[int, int]) -> dict[str, Any]:
    return {"old": pair[0], "new": pair[1]}


def _changed(before: Result, after: Result) -> dict[str, Any]:
    old, new = before.record(), after.record()
    envelope = [key for key in ("@start", "@end", "@withdrawn") if old.get(key) != new.get(key)]
    return {"before": old, "after": new, "fields": [*_fields(before, after), *envelope]}


def _fields(before: Result, after: Result) -> list[str]:
    old, new = before.data, after.data
    both = old.keys() & new.keys()
    return [n for n in new | old if n not in both or value_key(old[n]) != value_key(new[n])]


def _moves(before: Result, after: Result) -> Iterator[str]:
    old, new = _readable(before), after.data
    for name in _fields(before, after):
        if name not in old:
            yield f"{name} is new"
        else:
            yield f"{name} {'was' if name in new else 'is gone, and was'} {value_text(old[name])}"
    if _when(before) != _when(after):
        yield f"it was{_when(before) or ' timeless'}"
    if before.is_withdrawn != after.is_withdrawn:
        yield "it is now withdrawn later" if after.is_withdrawn else "it is no longer withdrawn"


def _readable(result: Result) -> dict[str, Value]:
    """Terms are shown as Turtle has them, and not as Python's strings."""
    return {
        name: shortened(value, bare(value) or value)
        if result.is_solution and isinstance(value, str) and value.startswith(('"', "<", "_:"))
        else value
        for name, value in result.data.items()
    }


def _when(result: Result) -> str:
    start, end = result.row.start, result.row.end
    return "" if start is None or end is None else f" {interval_text(start, end)}"


def _text(result: Result, brief: bool) -> str:
    row = result.row
    text = fact_text(row.type.name, _readable(result)) + _when(result)
    causes = [*map(id_text, row.causes[:_MOST_CAUSES]), *["..."] * bool(row.causes[_MOST_CAUSES:])]
    if causes and not brief:
        text += f", of {', '.join(causes)}"
    return f"{text}, withdrawn later" if result.is_withdrawn and not brief else text

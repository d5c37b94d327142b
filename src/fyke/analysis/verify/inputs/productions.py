"""A rule that is roughly like a production, to make scenes from.

A production's tests are compiled code. What is read here is the text of its patterns, and of that
only the comparisons of a field with a literal, a binding or another pattern's field. It may
guess, since a wrong guess only wastes a scene; `checks.sketches` must never claim too much.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from fyke.model import productions as p
from fyke.model.expressions import Apply, Attr, Const, Edge, Expr, Gap
from fyke.model.rules import Pattern, Program, Quantifier, Rule
from fyke.model.types import ANY, BOOL

_NAME = r"[$\w]+"
_BINDING = re.compile(rf"({_NAME})\s*:=?\s*(\w+)")
_COMPARISON = re.compile(
    rf"""(\w+)\s*(==|!=|<=|>=|<|>|in\s*\(|matches|contains)\s*
    (?:"([^"]*)"|'([^']*)'|(-?\d{{1,18}}(?:\.\d+)?)|({_NAME})(?:\.(\w+))?)""",
    re.VERBOSE,
)
_FUNCTIONS = {"!=": "ne", "<=": "le", ">=": "ge", "<": "lt", ">": "gt"}
_WORDS = {"true": True, "false": False}


def rule_like(production: p.Production, program: Program) -> Rule:
    reader = _Reader(program)
    reader.read(production.elements, {}, 0, negated=False)
    patterns, conditions = tuple(reader.patterns), tuple(reader.conditions)
    return Rule(production.name, patterns, conditions, (), tuple(reader.absent))


def entry_of(var: str) -> str | None:
    """A variable of such a rule carries its pattern's entry point."""
    return var.partition("@entry ")[2] or None


def time_bounds(production: p.Production) -> Iterator[int]:
    """Those that are no conditions."""
    yield from (duration for _, duration in production.deadlines)
    yield (production.timer and production.timer.longest) or 0
    yield from (e.duration or 0 for e in p.walk(production.elements) if isinstance(e, p.Match))


class _Reader:
    def __init__(self, program: Program) -> None:
        self._program, self._numbers = program, count()
        self._bindings: dict[str, Attr] = {}
        self._facts: dict[str, str] = {}
        self.patterns: list[Pattern] = []
        self.conditions: list[Expr] = []
        self.absent: list[Quantifier] = []

    def read(
        self, elements: Sequence[p.Element], slots: dict[int, str], at: int, negated: bool
    ) -> None:
        for element in elements:
            if isinstance(element, p.Match) and (kind := self._given_type(element.type)):
                slots = {**slots, at: f"{next(self._numbers)}@entry {element.entry}"}
                pattern = Pattern(slots[at], kind)
                conditions = (*self._compared(element, pattern), *_gaps(element, slots))
                if negated:
                    self.absent.append(Quantifier(True, pattern, conditions))
                else:
                    self.patterns.append(pattern)
                    self.conditions += conditions
            flips = isinstance(element, p.Quantified) and element.negated
            for nested in p.alternatives(element) * (3 if isinstance(element, p.Accumulate) else 1):
                self.read(nested, slots, at, negated != flips)
            at += element.width

    def _given_type(self, name: str) -> str | None:
        """That type or a subtype, if input can have it."""
        types, objects = self._program.types, self._program.objects
        below = (
            e.name for e in (objects.types.values() if objects else ()) if name in e.supertypes
        )
        return next((each for each in (name, *below) if each in types), None)

    def _compared(self, match: p.Match, pattern: Pattern) -> Iterator[Expr]:
        kind, text = self._program.types[pattern.type], match.text.partition("(")[2]
        fields = {each.name for each in kind.fields}
        self._facts[match.variable] = pattern.var
        for field in re.findall(r"(\w+)\s*==\s*null\b", text):
            yield Apply("is_null", (Attr(pattern.var, field, ANY),), BOOL)
        for name, field in _BINDING.findall(text):
            if kind.open or field in fields:
                self._bindings.setdefault(name, Attr(pattern.var, field, ANY))
                yield Apply(
                    "not", (Apply("is_null", (Attr(pattern.var, field, ANY),), BOOL),), BOOL
                )
        for found in _COMPARISON.finditer(text):
            if (kind.open or found[1] in fields) and (other := self._operand(*found.groups()[2:])):
                own = Attr(pattern.var, found[1], ANY)
                function = found[2] if found[2].isalpha() else _FUNCTIONS.get(found[2], "eq")
                yield Apply(function.replace("matches", "contains"), (own, other), BOOL)

    def _operand(self, *parts: str | None) -> Expr | None:
        double, single, number, name, member = parts
        if number:
            return Const(float(number) if "." in number else int(number), ANY)
        if name is None:
            return Const(double or single or "", ANY)
        if name in _WORDS:
            return Const(_WORDS[name], ANY)
        if member and name in self._facts:
            field = re.sub("^get(.)", lambda first: first[1].lower(), member)
            return Attr(self._facts[name], field, ANY)
        return Const(member, ANY) if member and member.isupper() else self._bindings.get(name)


def _gaps(match: p.Match, slots: dict[int, str]) -> Iterator[Gap]:
    for each in match.bounds:
        (left, left_side), (right, right_side) = each.left, each.right
        if left in slots and right in slots:
            yield Gap(Edge(slots[left], left_side), Edge(slots[right], right_side), each.limit)

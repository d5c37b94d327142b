"""Makes each production look like a `Rule`, so that one set of checks serves both.

A sketch is read from the text of the production, and is never run. A plain comparison or assignment
becomes an expression. Any other text becomes an `Opaque` of its words and of what it mentions, in
which a `FactId` stands for all the fields of a fact.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fyke.analysis.checks.production_text import ELSEWHERE, Scope, Words, inside, split, words_of
from fyke.languages.drl.java.values.names import accessor
from fyke.model import productions as p
from fyke.model.dependencies import listened_fields
from fyke.model.expressions import Expr, FactId, variables
from fyke.model.rules import Call, Consequence, Insert, Pattern, Program, Quantifier, Rule, Update
from fyke.model.types import FactType

_BRANCHING = {"if", "?", "switch", "for", "while", "return", "throw", "setFocus"}


class Sketch(NamedTuple):
    rule: Rule
    listens: Mapping[str, frozenset[str] | None]
    """For each joined variable, the fields whose update makes a match anew. None is all."""
    production: p.Production | None = None


def sketches_of(program: Program) -> list[Sketch]:
    sketches = []
    for rule in program.rules:
        fields = listened_fields(rule) or [None] * len(rule.patterns)
        listens = {each.var: own for each, own in zip(rule.patterns, fields, strict=True)}
        sketches.append(Sketch(rule, listens))
    return sketches + [_Sketcher(each, program.types).sketch() for each in program.productions]


class _Sketcher:
    def __init__(self, production: p.Production, types: Mapping[str, FactType]) -> None:
        self._production, self._types, self._scope = production, types, Scope()
        self._patterns: list[Pattern] = []
        self._conditions: list[Expr] = []
        self._quantifiers: list[Quantifier] = []
        self._listens: dict[str, frozenset[str] | None] = {}

    def sketch(self) -> Sketch:
        production = self._production
        for element in production.elements:
            match element:
                case p.Match():
                    pattern, conditions = self._pattern(element)
                    self._patterns.append(pattern)
                    self._conditions += conditions
                    self._listens[pattern.var] = element.listens
                case p.Quantified(negated, ((p.Match() as only,),)):
                    self._quantifiers.append(Quantifier(negated, *self._pattern(only)))
                case p.Check(test):
                    words = words_of(test.text)
                    words = inside(words, 1) if words[:1] == ["eval"] else words
                    self._conditions += self._scope.tests(words, ELSEWHERE)
                case _:
                    self._conditions.append(self._nested(element))
        rule = Rule(
            production.name,
            tuple(self._patterns),
            tuple(self._conditions),
            tuple(self._consequences()),
            tuple(self._quantifiers),
            salience=production.salience if isinstance(production.salience, int) else 0,
            span=production.span,
            controls=production.controls,
        )
        return Sketch(rule, self._listens, production)

    def _pattern(self, match: p.Match) -> tuple[Pattern, tuple[Expr, ...]]:
        scope, words = self._scope, words_of(match.text)
        name = words[0] if words[1:2] in ([":"], [":="]) else None
        var = scope.fact(name, self._types.get(match.type))
        body = inside(words, words.index("(")) if "(" in words else []
        tests = [test for part in split(body, ",") for test in scope.constraint(part, var)]
        if (match.key or match.tests or match.bounds) and all(variables(t) <= {var} for t in tests):
            tests.append(scope.opaque([], *(FactId(each.var) for each in self._patterns), of=var))
        if match.entry or match.duration or match.length:
            tests.append(scope.opaque([f"{match.entry} {match.duration} {match.length}"], of=var))
        return Pattern(var, match.type), tuple(tests)

    def _nested(self, element: p.Element) -> Expr:
        """Keeps the place of each pattern within it as a quantifier with no conditions to read."""
        parts: list[Expr] = []
        match element:
            case p.Match():
                pattern, tests = self._pattern(element)
                parts += (FactId(pattern.var), *tests)
                self._quantifiers.append(Quantifier(False, pattern))
            case p.Check(code) | p.Each(code) | p.Ask(arguments=code) | p.Accumulate(start=code):
                parts.append(self._scope.opaque(words_of(code.text), of=ELSEWHERE))
        for elements in p.alternatives(element):
            parts.append(self._scope.opaque([], *map(self._nested, elements)))
        negated = isinstance(element, p.Quantified) and element.negated
        return self._scope.opaque([type(element).__name__, str(negated)], *parts)

    def _consequences(self) -> Iterator[Consequence]:
        production, scope = self._production, self._scope
        words, salience = words_of(production.text), production.salience
        attributes = [
            *(words_of(salience.value.text) if isinstance(salience, p.Salience) else ()),
            str((production.timer and production.timer.text, production.effective)),
            str(production.expires),
        ]
        yield Call(bool, (scope.opaque([*attributes, *words]),))
        calls = [at for at, word in enumerate(words) if word in ("modify", "update")]
        if len(calls) == 1 and _BRANCHING.isdisjoint(words):
            target = inside(words, calls[0] + 1)
            var = scope.variable_of(target)
            if var in self._listens and (values := self._assigned(words, calls[0], target, var)):
                yield Update(var, tuple(values), tuple(values.values()))

        if _BRANCHING.isdisjoint(words):
            yield from self._inserted(words)

    def _inserted(self, words: Words) -> Iterator[Insert]:
        """A field has a known value only if a constructor sets them all."""
        scope, names = self._scope, self._production.effects.inserts or frozenset()
        for made in (inside(words, at + 1) for at, word in enumerate(words) if word == "insert"):
            is_new = made[:1] == ["new"] and made[2:3] == ["("]
            name = made[1] if is_new else min(names) if len(names) == 1 else ""
            if kind := self._types.get(name):
                given = split(inside(made, 2), ",") if is_new else []
                values = [scope.value(each, ELSEWHERE) for each in given]
                if len(values) != len(kind.fields):
                    values = [scope.opaque([each.name], of=ELSEWHERE) for each in kind.fields]
                yield Insert(kind, tuple(values))

    def _assigned(self, words: Words, call: int, target: Words, var: str) -> dict[str, Expr] | None:
        """None if something else is done to the fact too."""
        changes: list[Sequence[str]] = []
        if words[call] == "modify":
            changes += split(inside(words, call + len(target) + 3), ",", ";")
        changes += (each[2:] for each in split(words, ";") if each[:2] == [*target, "."])
        values = {}
        for name, sign, *rest in (each for each in changes if len(each) > 2):
            written = accessor(name, 1) if sign == "(" else name if sign == "=" else None
            if written and (field := self._scope.field(var, written)):
                values[field] = self._scope.value(rest[:-1] if sign == "(" else rest, var)
        return values if len(values) == len(changes) else None

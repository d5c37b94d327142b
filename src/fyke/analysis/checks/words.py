"""Reads the simplest expressions out of a production's text, for its sketch."""

import re
from collections.abc import Iterator
from functools import reduce
from itertools import count
from typing import TypeAlias

from fyke.languages.drl.java.values.names import accessor
from fyke.languages.drl.syntax.grammar.tokens import tokens_of
from fyke.model.expressions import Apply, Attr, Const, Expr, FactId, Opaque
from fyke.model.signatures import COMPARISONS
from fyke.model.types import ANY, BOOL, STRING

Words: TypeAlias = list[str]

ELSEWHERE = "?"
"""The variable of all that `from`, an accumulate or a query binds."""

_COMPARED = {sign: name for name, sign in COMPARISONS.items()}
_COMPUTED = {"+": "add", "-": "sub", "*": "mul"}
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?")
_NAME = re.compile(r"[$\w]+")


def words_of(text: str) -> Words:
    return list(filter(None, tokens_of(text).texts))


def _depths(words: Words) -> Iterator[tuple[str, int]]:
    """Each word, with how many brackets are open after it."""
    depth = 0
    for word in words:
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        yield word, depth


def inside(words: Words, opening: int) -> Words:
    """What is between that bracket and its mate."""
    size = next((n for n, (_, depth) in enumerate(_depths(words[opening:])) if not depth), 0)
    return words[opening + 1 : opening + size]


def split(words: Words, *separators: str) -> list[Words]:
    parts: list[Words] = [[]]
    for word, depth in _depths(words):
        if word in separators and not depth:
            parts.append([])
        else:
            parts[-1].append(word)
    return list(filter(None, parts))


class Scope:
    """The variables of one production so far. A bare name is a field of the pattern's own fact."""

    def __init__(self) -> None:
        self._bound: dict[str, Expr] = {}
        self._numbers = count(1)

    def fact(self, name: str | None) -> str:
        """Gives the variable of a new pattern."""
        var = name if name and name not in self._bound else f"#{next(self._numbers)}"
        self._bound[name or var] = FactId(var)
        return var

    def variable_of(self, words: Words) -> str | None:
        found = self._bound.get(words[0]) if len(words) == 1 else None
        return found.var if isinstance(found, FactId) else None

    def constraint(self, words: Words, var: str) -> list[Expr]:
        if words[1:2] != [":"]:
            return self.tests(words, var)
        name, rest = words[0], words[2:]
        is_test = len(rest) > 1 and (rest[1] in _COMPARED or rest[1].isalpha())
        self._bound[name] = self.value(rest[:1] if is_test else rest, var)
        return self.tests(rest, var) if is_test or not _COMPARED.keys().isdisjoint(rest) else []

    def tests(self, words: Words, var: str) -> list[Expr]:
        if len(split(words, "||", "?", ";")) > 1 or ";" in words:
            return [self.opaque(words, of=var)]
        tests, left = list[Expr](), list[str]()
        for part in split(words, "&&"):
            if listing := self._listing(part, var):
                tests.append(listing)
                continue
            part = left + part if part[0] in _COMPARED else part  # As in `age > 1 && < 5`.
            at = next((n for n, word in enumerate(part) if word in _COMPARED), 0)
            left, name = part[:at], _COMPARED.get(part[at], "")
            first, second = self._operand(left, var), self._operand(part[at + 1 :], var)
            # A string can stand for a date, whose order is another.
            is_text = any(
                isinstance(e, Const) and isinstance(e.value, str) for e in (first, second)
            )
            if first and second and (name in ("eq", "ne") or not is_text):
                tests.append(Apply(name, (first, second), BOOL))
            else:
                tests.append(self.opaque(part, of=var))
        return tests

    def value(self, words: Words, var: str) -> Expr:
        if found := self._operand(words, var):
            return found
        if len(words) > 2 and words[-2] in _COMPUTED:
            first, second = self._operand(words[:-2], var), self._operand(words[-1:], var)
            if first and second:
                return Apply(_COMPUTED[words[-2]], (first, second), ANY)
        return self.opaque(words, of=var)

    def opaque(self, words: Words, *more: Expr, of: str | None = None) -> Expr:
        """It reads all `of` that variable. Its text is the same whatever the variables' names."""
        pairs = list(zip(["", *words], words, strict=False))
        own = [word for before, word in pairs if before != "."]
        mentioned = [self._bound[word] for word in own if word in self._bound]
        if any(word.startswith("$") and word not in self._bound for word in own):
            mentioned.append(FactId(ELSEWHERE))
        masked = ("$" if word in self._bound and before != "." else word for before, word in pairs)
        whole = [FactId(of)] if of else []
        return Opaque(bool, (Const(" ".join(masked), STRING), *mentioned, *more, *whole), BOOL)

    def _listing(self, words: Words, var: str) -> Expr | None:
        """`n in (1, 2)`, as the equalities of which one must hold."""
        if words[1:3] != ["in", "("] or len(items := inside(words, 2)) != len(words) - 4:
            return None
        left, tests = self._operand(words[:1], var), list[Expr]()
        for right in (self._operand(each, var) for each in split(items, ",")):
            if not (left and isinstance(right, Const)):
                return None
            tests.append(Apply("eq", (left, right), BOOL))
        return reduce(lambda a, b: Apply("or", (a, b), BOOL), tests) if tests else None

    def _operand(self, words: Words, var: str) -> Expr | None:
        if number := _NUMBER.fullmatch(text := "".join(words)):
            return Const(float(text) if number[2] else int(text), ANY)
        match words:
            case ["true" | "false"]:
                return Const(text == "true", ANY)
            case [word] if word[0] == '"' and "\\" not in word:
                return Const(word[1:-1], ANY)
            case [word] if word in self._bound:
                return self._bound[word]
            case [word] if word.isidentifier() and word not in ("this", "null"):
                return Attr(var, word, ANY) if var != ELSEWHERE else None
            case [name, "(", ")"] if var != ELSEWHERE and (field := accessor(name, 0)):
                return Attr(var, field, ANY)
            case [owner, ".", *rest] if (other := self.variable_of([owner])) and rest:
                is_field = len(rest) == 1 and _NAME.fullmatch(rest[0])
                return Attr(other, rest[0], ANY) if is_field else self._getter(rest, other)
        return None

    def _getter(self, words: Words, var: str) -> Expr | None:
        return self._operand(words, var) if words[1:] == ["(", ")"] else None

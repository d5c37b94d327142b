"""The syntax of Jena's rules. Prefixes are resolved, and nothing is known of builtins."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fyke.languages.sources import Source
from fyke.languages.sparql.reasoning.tokens import Token, tokens_of, unquoted
from fyke.model.errors import RuleError, Span
from fyke.model.terms import ABSOLUTE_IRI, WELL_KNOWN_PREFIXES, XSD, iri, literal
from fyke.model.views import Term, Variable

_SCHEMES = ("http", "https", "urn", "file", "ftp", "mailto")
"""An IRI in one of these needs no angle brackets."""
_FROM_TURTLE = {"a": "rdf:type"} | {e: f"'{e}'^^xsd:boolean" for e in ("true", "false")}
_INTEGER = re.compile(r"[+-]?[0-9]+")
_DOUBLE = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_LANGUAGE = re.compile(r"@[a-zA-Z]+(-[a-zA-Z0-9]+)*")


class Clause(NamedTuple):
    """A call; or with no name, a triple pattern."""

    name: str
    terms: tuple[Term, ...]
    span: Span
    spans: tuple[Span, ...]


class Written(NamedTuple):
    """A rule as its file has it, before anything is checked."""

    name: str
    heads: list[Clause]
    body: list[Clause]
    span: Span


class Include(NamedTuple):
    target: str
    span: Span


class Parser:
    def __init__(self, source: Source) -> None:
        self._tokens = tokens_of(source)
        self._next = next(self._tokens)
        self._prefixes = dict(WELL_KNOWN_PREFIXES)
        self._rule: str | None = None

    def statements(self) -> Iterator[Written | Include]:
        while self._next.kind != "end":
            self._rule = None
            if self._skip("."):
                continue
            if not self._next.text.startswith("@"):
                yield self._written()
            elif (word := self._take()).text == "@prefix":
                name = self._expect("word", "a prefix, such as ex:").text.removesuffix(":")
                self._prefixes[name] = self._address()
            elif word.text == "@include":
                span = self._next.span
                yield Include(self._address(), span)
            else:
                raise self._error(f"{word} is unknown; there are @prefix and @include", word)

    def _address(self) -> str:
        if self._next.kind == "word" and ":" in self._next.text:
            return self._take().text.removesuffix(".")
        return self._expect("iri", "an IRI in angle brackets").text[1:-1]

    def _written(self) -> Written:
        span, closer = self._next.span, "]" if self._skip("[") else "."
        if self._next.kind == "word" and self._next.text.endswith(":"):
            self._rule = self._take().text[:-1]
        left = self._clauses()
        if not (is_backward := self._skip("<-")):
            self._expect("->", "a pattern, a builtin, '->' or '<-'")
        right = self._clauses()
        self._expect(closer, f"a pattern, a builtin or the rule's closing {closer!r}")
        heads, body = (left, right) if is_backward else (right, left)
        return Written(self._rule or f"at line {span.line}", heads, body, span)

    def _clauses(self) -> list[Clause]:
        clauses = []
        while self._next.kind in ("(", "word", "["):
            clauses.append(self._clause())
        return clauses

    def _clause(self) -> Clause:
        first = self._take()
        if first.kind == "[":
            raise self._error(
                "nested rules are not supported; write one rule with both bodies, or if this is "
                "the next rule, close the one before it",
                first,
            )
        name = first.text if first.kind == "word" else ""
        if name and not self._skip("("):
            raise self._error(f"expected a pattern or a builtin, but found {first}", first)
        terms, spans = [], []
        while not self._skip(")"):
            spans.append(self._next.span)
            terms.append(self._node())
        if not name and len(terms) != 3:
            raise self._error(f"a pattern has three nodes, but this has {len(terms)}", first)
        return Clause(name, tuple(terms), first.span, tuple(spans))

    def _node(self) -> Term:
        token = self._take()
        if token.kind == "text":
            return self._literal(unquoted(token.text))
        if token.kind not in ("word", "iri"):
            raise self._error(f"expected a node or ')', but found {token}", token)
        if token.text.startswith("?") and len(token.text) > 1:
            return Variable(token.text)
        if token.kind == "word" and self._next.kind == "(":
            raise self._error(
                f"functors such as {token.text}(...) are not supported; use a node from "
                "makeSkolem, with a triple for each argument",
                token,
            )
        if _DOUBLE.fullmatch(token.text):
            kind = "integer" if _INTEGER.fullmatch(token.text) else "double"
            return literal(token.text, XSD + kind)
        return iri(self._iri(token))

    def _literal(self, text: str) -> str:
        if self._skip("^^"):
            return literal(text, self._iri(self._take()))
        if _LANGUAGE.fullmatch(self._next.text):
            return literal(text, language=self._take().text[1:])
        return literal(text)

    def _iri(self, token: Token) -> str:
        prefix, colon, local = token.text.partition(":")
        if token.kind == "iri":
            text = token.text[1:-1]
        elif token.kind != "word" or not colon:
            forms = "?variable, <iri>, prefix:name, 'text', 'text'^^type or a number"
            fix = _FROM_TURTLE.get(token.text, forms)
            raise self._error(f"{token} is not a node; write {fix}", token)
        elif prefix == "_":
            raise self._error("a rule has no blank nodes; use a variable, or makeSkolem", token)
        elif prefix in self._prefixes:
            text = self._prefixes[prefix] + local
        elif prefix in _SCHEMES:
            text = token.text
        else:
            message = f"the prefix {prefix}: is not declared; add @prefix {prefix}: <...> ."
            raise self._error(message, token)
        if not ABSOLUTE_IRI.fullmatch(text):
            raise self._error(f"<{text}> is not an absolute IRI, so no triple can have it", token)
        return text

    def _take(self) -> Token:
        token = self._next
        self._next = next(self._tokens, token)
        return token

    def _skip(self, kind: str) -> bool:
        if is_there := self._next.kind == kind:
            self._take()
        return is_there

    def _expect(self, kind: str, wanted: str) -> Token:
        if self._next.kind != kind:
            raise self._error(f"expected {wanted}, but found {self._next}", self._next)
        return self._take()

    def _error(self, message: str, token: Token) -> RuleError:
        return RuleError(message, token.span, self._rule)

"""Has rdflib parse a query in which each term is replaced by its number among the tokens.

So rdflib never respells a literal or supplies a prefix, and each term keeps its place.
"""

import re
import sys
import threading
from bisect import bisect_right
from itertools import accumulate
from typing import Any, NoReturn, Self, SupportsIndex

import rdflib
from pyparsing import ParseBaseException, StringEnd
from rdflib.plugins.sparql.parser import Query
from rdflib.plugins.sparql.parserutils import CompValue

from fyke.languages.sparql.algebra import Node
from fyke.languages.sparql.syntax.tokens import Token
from fyke.model.terms import RDF, XSD, iri, literal
from fyke.model.views import Variable

DEEPEST = 64
_FRAMES_PER_BRACKET, _FRAMES_PER_DOT = 120, 16
"""rdflib's grammar recurses for each triple, as well as for each bracket."""
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_MASKS = {"iri": "<{}>", "literal": '"{}"', "variable": "?{}", "blank": "_:{}", "number": "{}"}
_WHOLE = Query + StringEnd()
_LOCK = threading.Lock()
"""pyparsing changes a grammar as it uses it, and the recursion limit is the whole process's."""
_PAIRS = {"GROUP": "BY", "ORDER": "BY"}


class _Watched(str):
    """pyparsing reports where the outermost rule failed. The mistake is where it looked last.

    It finds keywords by indexing. Its regular expressions see none, or would read past one that
    is out of place, in the hope that it is a prefix.
    """

    text, furthest = "", 0

    def __new__(cls, text: str) -> Self:
        watched = super().__new__(cls, re.sub("[A-Za-z]", "~", text))
        watched.text = text
        return watched

    def __getitem__(self, at: SupportsIndex | slice) -> str:
        if isinstance(at, int) and at > self.furthest:
            self.furthest = min(at, len(self))
        return self.text[at]


class Tree:
    """`query` is rdflib's parse tree. The methods lead from its nodes back to tokens and terms."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self._inverses: set[int] = set()
        self._blanks: dict[str, Variable] = {}
        depth, masks = self._depth(), self._masks()
        text = "".join(masks)
        with _LOCK:
            limit = sys.getrecursionlimit()
            sys.setrecursionlimit(
                limit + depth * _FRAMES_PER_BRACKET + text.count(".") * _FRAMES_PER_DOT
            )
            try:
                self.query: Any = _WHOLE.parse_string(text)[1]
            except ParseBaseException:
                _WHOLE.can_parse_next(watched := _Watched(text), 0)
                ends = list(accumulate(map(len, masks)))
                self._refuse(min(bisect_right(ends, watched.furthest - 1), len(tokens) - 1))
            finally:
                sys.setrecursionlimit(limit)

    def position(self, node: Any) -> int | None:
        """That of the first token in it that is a term."""
        if isinstance(node, rdflib.term.Identifier):
            digits = str(node).lstrip("+-")
            return int(digits) if digits.isdigit() and len(digits) < 10 else None
        if isinstance(node, str) or node is None:
            return None
        found = map(self.position, node.values() if isinstance(node, CompValue) else node)
        return next((each for each in found if each is not None), None)

    def token(self, node: Any) -> Token:
        return self.tokens[self.position(node) or 0]

    def is_inverse(self, node: Any) -> bool:
        """For a member of a negated set, whose IRI rdflib would lose if it saw the `^`."""
        return self.position(node) in self._inverses

    def node(self, node: Any) -> Node:
        """A blank node is a variable that cannot be selected."""
        token = None if (at := self.position(node)) is None else self.tokens[at]
        if isinstance(node, rdflib.BNode):
            label = token.text if token else str(node)
            return self._blanks.setdefault(label, Variable(f"#b{len(self._blanks)}"))
        if token is None:
            is_boolean = isinstance(node, rdflib.Literal)
            return literal(str(node), f"{XSD}boolean") if is_boolean else iri(str(node))
        if token.kind == "variable":
            return Variable(token.text[1:])
        if token.kind == "number":
            return numeral(token.text)
        return iri(f"{RDF}type") if token.kind == "word" else token.text

    def _masks(self) -> list[str]:
        """Each begins with the space before it. A path's modifier must have none."""
        masks = []
        for at, token in enumerate(self.tokens):
            if (key := token.key) == "^" and _is_link(self.tokens[at + 1]) and self._is_negated(at):
                self._inverses.add(at + 1)
                masks.append("")
            elif at in self._inverses:
                masks.append(f" <{at}>")
            elif token.kind in _MASKS:
                sign = token.text[0] if token.text[0] in "+-" else ""
                masks.append(f" {sign}{_MASKS[token.kind].format(at)}")
            elif key in ("?", "*", "+"):
                masks.append(key)
            else:
                masks.append(" a" if token.text == "a" else f" {key or token.text}")
        return masks

    def _is_negated(self, at: int) -> bool:
        """Whether a member of a negated set starts here."""
        before = [each.key for each in self.tokens[max(at - 2, 0) : at]]
        if before[-1:] == ["|"]:
            while _is_link(self.tokens[at - 1]) or self.tokens[at - 1].key in ("^", "|"):
                at -= 1
            return [each.key for each in self.tokens[max(at - 2, 0) : at]] == ["!", "("]
        return before[-1:] == ["!"] or before == ["!", "("]

    def _depth(self) -> int:
        opened, deepest = list[Token](), 0
        for token in self.tokens:
            if token.key in _CLOSING:
                opened.append(token)
                if (deepest := max(deepest, len(opened))) > DEEPEST:
                    token.refuse(f"brackets are nested more than {DEEPEST} deep; use fewer")
            elif token.key in _CLOSING.values() and opened:
                opened.pop()
        self._unclosed = opened
        return deepest

    def _refuse(self, at: int) -> NoReturn:
        token, before = self.tokens[at], self.tokens[max(at - 1, 0)]
        if token.kind == "end" and self._unclosed:
            last = self._unclosed[-1]
            last.refuse(f"syntax error: this {last.key} is not closed; add {_CLOSING[last.key]}")
        if not at:
            token.refuse(
                f"syntax error: expected SELECT, CONSTRUCT or ASK, but found {token.shown}"
            )
        fix = "look for a missing term, dot or bracket here or just before"
        if token.kind == "word" and self.tokens[at + 1].key == "(":
            if not _is_keyword(token.key):
                token.refuse(f"the function {token.text} is unknown; use those of SPARQL 1.1")
            fix = f"an expression is written ({token.text}(...) AS ?name), or in FILTER or BIND"
        elif token.kind == "word" and not _is_keyword(token.key):
            fix = "a variable starts with ?, a name has a prefix, and a string has quotes"
        elif before.key in _PAIRS:
            fix = f"write {before.key} {_PAIRS[before.key]}"
        token.refuse(f"syntax error: {token.shown} cannot follow {before.shown}; {fix}")


def numeral(text: str) -> str:
    kind = "double" if "e" in text.lower() else "decimal" if "." in text else "integer"
    return literal(text, f"{XSD}{kind}")


def _is_link(token: Token) -> bool:
    return token.kind == "iri" or token.text == "a"


def _is_keyword(word: str) -> bool:
    seen, unseen = set[int](), [_WHOLE]
    while unseen:
        if id(rule := unseen.pop()) not in seen:
            if str(getattr(rule, "match", "")).upper() == word:
                return True
            seen.add(id(rule))
            unseen += rule.recurse()
    return False

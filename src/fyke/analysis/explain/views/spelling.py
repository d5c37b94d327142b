"""Finds what the user wrote at a place in a query or a rule, and reads the terms that they give."""

import linecache
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate
from typing import Any

from fyke.languages.sources import Source
from fyke.languages.sparql.syntax.tokens import tokens_of
from fyke.model import terms
from fyke.model.errors import Span
from fyke.model.times import format_instant, to_micros

_CALL = re.compile(r"""\w+\s*\((?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|<[^\s<>]*>|[^)])*\)""")
_AGGREGATE = re.compile(r"(?<![\w:?$])(COUNT|SUM|MIN|MAX|AVG|SAMPLE|GROUP_CONCAT) ?\(", re.I)
_CLAUSES = frozenset({"FILTER", "HAVING", "SELECT", "DISTINCT", "REDUCED", "BY", "ASC", "DESC"})
_NUMERALS = {
    "integer": re.compile(r"[+-]?[0-9]+"),
    "decimal": re.compile(r"[+-]?[0-9]*\.[0-9]+"),
    "double": re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)[eE][+-]?[0-9]+"),
    "boolean": re.compile("true|false"),
}
_LITERAL = re.compile(r'(".*")(?:@([A-Za-z0-9-]+)|\^\^(\S+))?', re.DOTALL)


def call_at(span: Span) -> str:
    """The builtin that a rule calls there."""
    text = " ".join(linecache.getline(span.file, span.line + n).rstrip("\n") for n in range(8))
    found = _CALL.match(text, span.column - 1)
    return " ".join(found[0].split()) if found else ""


def expression_at(query: str, span: Span) -> str:
    """The operand of a filter's `&&`, or else the whole expression, that has this place in it."""
    starts, extents = _extents(query)
    if not 0 < span.line <= len(starts):
        return ""
    at = starts[span.line - 1] + span.column - 1
    around = [each for each in extents if each[0] <= at < each[1]]
    start, stop = max(around, key=lambda each: (each[0], -each[1]), default=(0, 0))
    return " ".join(query[start:stop].split())


@lru_cache(64)
def _extents(query: str) -> tuple[list[int], list[tuple[int, int]]]:
    starts = [0, *accumulate(len(line) + 1 for line in query.split("\n"))]
    found: list[tuple[int, int]] = []
    depths, beginnings, before = [0], list[tuple[int, bool]](), ("", "", 0)
    for token in tokens_of(Source("", query)):
        at, key = starts[token.span.line - 1] + token.span.column - 1, token.key
        if key == "{":
            depths.append(0)
        elif key == "}":
            depths.pop()
        elif key == "(":
            depths[-1] += 1
            if depths[-1] == 1:
                is_call = before[0] in ("word", "iri", "prefixed") and before[1] not in _CLAUSES
                beginnings.append((before[2] if is_call else at + 1, is_call))
        elif depths[-1] == 1 and key == "&&" and not beginnings[-1][1]:
            found.append((beginnings.pop()[0], at))
            beginnings.append((at + 2, False))
        elif key == ")":
            depths[-1] -= 1
            if not depths[-1]:
                start, is_call = beginnings.pop()
                found.append((start, at + is_call))
        before = token.kind, key, at
    return starts, found


def aggregates_in(expression: str) -> list[str]:
    found = []
    for call in _AGGREGATE.finditer(expression):
        rest = expression[call.end() :]
        depths = accumulate((each == "(") - (each == ")") for each in rest)
        size = next((at + 1 for at, depth in enumerate(depths) if depth < 0), len(rest))
        found.append(call[0] + rest[:size])
    return found


def bare(term: str) -> str | None:
    """A number or a truth, if Turtle can write it with no quotes."""
    if not terms.is_literal(term):
        return None
    text, datatype, _ = terms.literal_parts(term)
    numeral = _NUMERALS.get(datatype.removeprefix(terms.XSD))
    return text if numeral and numeral.fullmatch(text) else None


def readings(given: Any, namespaces: Mapping[str, str]) -> Iterator[str]:
    """The terms that a value could stand for, the likeliest first."""
    if hasattr(given, "n3"):
        given = _of_rdflib(given)
    elif isinstance(given, datetime):
        given = terms.literal(format_instant(to_micros(given)), f"{terms.XSD}dateTime")
    text = str(given).lower() if isinstance(given, bool) else str(given)
    if isinstance(given, float | Decimal):
        yield from (terms.literal(text, terms.XSD + each) for each in ("decimal", "double"))
    if found := _LITERAL.fullmatch(text):
        datatype = found[3] and next(readings(found[3], namespaces))[1:-1]
        yield terms.literal(terms.literal_parts(found[1]).text, datatype, found[2])
        return
    if (text[:1], text[-1:]) == ("<", ">") or text.startswith("_:"):
        yield text
        return
    prefix, colon, local = text.partition(":")
    if colon and prefix in namespaces:
        yield terms.iri(namespaces[prefix] + local)
    if terms.ABSOLUTE_IRI.fullmatch(text):
        yield terms.iri(text)
    kinds = (kind for kind, numeral in _NUMERALS.items() if numeral.fullmatch(text))
    yield from (terms.literal(text, terms.XSD + kind) for kind in kinds)
    yield terms.literal(text)


def _of_rdflib(node: Any) -> str:
    if hasattr(node, "datatype"):
        return terms.literal(str(node), node.datatype and str(node.datatype), node.language)
    return str(node.n3())

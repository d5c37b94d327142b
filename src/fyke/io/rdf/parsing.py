"""RDF text to terms, three for each triple. Literals keep their spelling."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from fyke.io.sources import STDIN
from fyke.io.text import in_utf8
from fyke.model.errors import UsageError
from fyke.model.terms import in_threes, literal

SYNTAXES = {
    ".ttl": "Turtle",
    ".turtle": "Turtle",
    ".n3": "Turtle",
    ".nt": "N-Triples",
    ".trig": "TriG",
    ".nq": "N-Quads",
    ".nquads": "N-Quads",
    ".rdf": "RDF/XML",
    ".rdfs": "RDF/XML",
    ".owl": "RDF/XML",
}
"""By the ending of a file's name."""
_FORMATS = {"Turtle": "ttl", "N-Triples": "nt", "TriG": "trig", "N-Quads": "nq", "RDF/XML": "rdf"}
_DEEPEST = 100
_PLACE = re.compile(r"^Parser error (?:at|between) line [^:]*: ")


class BadRdf(Exception):
    """Lines and columns count from 1, and are 0 if they are not known."""

    def __init__(self, problem: str, line: int = 0, column: int = 0) -> None:
        super().__init__(problem)
        self.problem, self.line, self.column = problem, line, column

    def __str__(self) -> str:
        column = f", column {self.column}" if self.column else ""
        return f"line {self.line}{column}: {self.problem}" if self.line else self.problem

    @staticmethod
    def of(error: SyntaxError, syntax: str) -> "BadRdf":
        problem = _PLACE.sub("", error.msg)[:200]
        problem = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in problem)
        fix = "write it in full, or give a @base" if "No scheme found" in problem else "mend it"
        message = f"this is not {syntax} ({problem}); {fix}"
        return BadRdf(message, error.lineno or 0, error.offset or 0)


class Parsed(dict[str, object]):
    """The record of a packet whose triples have been read already."""

    terms: list[str]


def ending_of(path: str) -> str:
    return os.path.splitext(path.lower().removesuffix(".gz"))[1]


def base_of(path: str) -> str | None:
    """What the relative IRIs of a file start from."""
    return None if path == STDIN else Path(os.path.abspath(path)).as_uri()


def whole_text(chunks: Iterator[bytes]) -> bytes:
    """In UTF-8, if it is in any encoding that says which it is."""
    return b"".join(in_utf8(chunks)).removeprefix(b"\xef\xbb\xbf")


def quads_in(text: bytes, syntax: str, base: str | None = None) -> Any:
    """pyoxigraph's parser. It raises SyntaxError, and then carries on at the next statement."""
    parse, format = _parser(syntax)
    if syntax != "RDF/XML" and text.count(b"<<") > _DEEPEST:
        # Triples nested without measure would overflow its stack. In a literal this means the same.
        text = text.replace(b"<<", rb"<\u003C")
    return parse(text, format, base_iri=base)


def terms_in(text: bytes, syntax: str = "Turtle", base: str | None = None) -> list[str]:
    """Of a document with one graph. Raises BadRdf."""
    terms: list[str] = []
    try:
        for quad in quads_in(text, syntax, base):
            terms += terms_of(quad)
    except SyntaxError as error:
        raise BadRdf.of(error, syntax) from None
    return terms


def terms_of(quad: Any, is_named: bool = False) -> list[str]:
    """Its subject, predicate and object. Raises BadRdf."""
    terms = str(quad.triple if is_named else quad).split(" ", 2)
    last = terms[2]
    if last[0] == '"':
        if "\\" in last:  # pyoxigraph escapes more characters.
            value = quad.object
            terms[2] = literal(value.value, value.datatype.value, value.language)
        if last.endswith(("--ltr", "--rtl")):
            raise BadRdf("a literal with a direction is RDF 1.2; leave out its --ltr or --rtl")
    elif last[1] == "<":
        raise BadRdf("a triple inside a triple is RDF 1.2; describe it as an rdf:Statement")
    return terms


def graph_name_of(quad: Any) -> str | None:
    """None for the default graph."""
    name = str(quad.graph_name)
    return name if name[0] in "<_" else None


def localised(
    terms: list[str], prefix: str, order: Callable[[Iterable[str]], Iterable[str]] = iter
) -> list[str]:
    """With the blank nodes numbered as they first appear, since a parser names some at random."""
    blanks = dict.fromkeys(each for each in terms if each[0] == "_")
    labels = {each: f"_:{prefix}{n}" for n, each in enumerate(order(blanks), 1)}
    return list(map(labels.get, terms, terms)) if labels else terms


def as_text(terms: list[str]) -> str:
    """In N-Triples."""
    return "".join(f"{s} {p} {o} .\n" for s, p, o in in_threes(terms))


@cache
def _parser(syntax: str) -> tuple[Any, Any]:
    try:
        import pyoxigraph
    except ImportError:
        raise UsageError("reading RDF needs pyoxigraph; pip install 'fyke[rdf]'") from None
    return pyoxigraph.parse, pyoxigraph.RdfFormat.from_extension(_FORMATS[syntax])

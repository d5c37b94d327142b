"""Reads TriG and N-Quads a stretch at a time, so that a fault costs only the graph that has it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from fyke.io.rdf.parsing import BadRdf, graph_name_of, quads_in, terms_of

_TO_BRACE = re.compile(
    rb"""(?>[^{}<"'\#\\]+|<[^\s<>"{}]*>|\#[^\r\n]*|\\.
    |"{3}(?>[^"\\]+|\\.|"(?!""))*+"{3}|'{3}(?>[^'\\]+|\\.|'(?!''))*+'{3}
    |"(?>[^"\\\n]+|\\.)*+"|'(?>[^'\\\n]+|\\.)*+'|[<"'\\])*+""",
    re.VERBOSE | re.DOTALL,
)
_MARK = "<fyke:first>"
_OPENING = f"{_MARK} {_MARK} {_MARK} .".encode()
"""Put first in each graph, so that the parser names it even if it is empty or broken."""


@dataclass(slots=True)
class Stretch:
    """One graph with the statements before it, or one line of N-Quads."""

    line: int
    """Where its text starts."""
    text: bytes
    loose: list[str] = field(default_factory=list)
    """The terms of its triples in the default graph."""
    name: str | None = None
    opens: int = 0
    """The line on which its graph does."""
    terms: list[str] = field(default_factory=list)
    fault: BadRdf | None = None
    """In its graph."""
    outer_fault: BadRdf | None = None
    """Anywhere else."""


def in_nquads(text: bytes) -> Iterator[Stretch]:
    for line, own in enumerate(text.splitlines(), 1):
        stretch = Stretch(line, own, opens=line)
        try:
            for quad in quads_in(own, "N-Quads"):
                stretch.name = name = graph_name_of(quad)
                (stretch.terms if name else stretch.loose).extend(terms_of(quad, name is not None))
        except SyntaxError as error:
            bad = BadRdf.of(error, "N-Quads")
            stretch = Stretch(line, own, outer_fault=BadRdf(bad.problem, line, bad.column))
        except BadRdf as error:
            stretch = Stretch(line, own, outer_fault=BadRdf(error.problem, line))
        if stretch.name or stretch.loose or stretch.outer_fault:
            yield stretch


def in_trig(text: bytes, base: str | None) -> Iterator[Stretch]:
    prefixes: dict[str, str] = {}
    line, indent = 1, 0
    for outer, inner in _split(text):
        own = outer + inner
        blank = own[: len(own) - len(own.lstrip())]
        stretch = Stretch(line + blank.count(b"\n"), own, opens=line + outer.count(b"\n"))
        used = (f"PREFIX {p}: <{iri}>" for p, iri in prefixes.items() if f"{p}:".encode() in own)
        head = f"{' '.join(used)}\n".encode()
        parser = quads_in(head + outer + (inner and _OPENING + inner), "TriG", base)
        is_inside = False
        while True:
            try:
                for quad in parser:
                    name = graph_name_of(quad)
                    terms = terms_of(quad, name is not None)
                    if terms[0] == _MARK and not is_inside:
                        stretch.name, is_inside = name, True
                    else:
                        (stretch.terms if name else stretch.loose).extend(terms)
                break
            except SyntaxError as error:
                bad = _placed(BadRdf.of(error, "TriG"), line, indent, outer, is_inside)
            except BadRdf as error:
                bad = BadRdf(error.problem, stretch.opens if is_inside else stretch.line)
            if stretch.name:
                stretch.fault = bad
                break
            stretch.outer_fault = stretch.outer_fault or bad
        prefixes |= parser.prefixes
        base = parser.base_iri or base
        line += own.count(b"\n")
        indent = _last_width(own, indent)
        yield stretch


def _split(text: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Up to and with each opening brace, and from there to the closing one."""

    def past(brace: bytes, at: int) -> int:
        while at < len(text):
            found = _TO_BRACE.match(text, at)
            at = (found.end() if found else at) + 1
            if text[at - 1 : at] == brace:
                break
        return at

    start = 0
    while start < len(text):
        opened = past(b"{", start)
        closed = past(b"}", opened)
        yield text[start:opened], text[opened:closed]
        start = closed


def _last_width(text: bytes, indent: int) -> int:
    """The characters on its last line, if so many are before it on its first."""
    _, broken, last = text.rpartition(b"\n")
    return len(last.decode(errors="replace")) + (0 if broken else indent)


def _placed(bad: BadRdf, line: int, indent: int, outer: bytes, is_inside: bool) -> BadRdf:
    """At its place in the file, rather than in what the parser was given."""
    down, column = max(bad.line - 2, 0), bad.column
    if is_inside and down == outer.count(b"\n"):
        column -= len(_OPENING)
    return BadRdf(bad.problem, line + down, max(column, 1) + (0 if down else indent))

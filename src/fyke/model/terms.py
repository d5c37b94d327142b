"""RDF terms as text, in N-Triples syntax. Two terms are the same exactly if their texts are.

There is no `xsd:string`, language tags are in lower case, and only the backslash, the double quote,
the line feed and the carriage return are escaped.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
XSD_STRING, LANG_STRING = f"{XSD}string", f"{RDF}langString"
WELL_KNOWN_PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD}

NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
ABSOLUTE_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\\ud800-\udfff]*')

# Python 3.12 alone would never free an interned string.
interned = str if sys.version_info[:2] == (3, 12) else sys.intern
"""Gives the one copy of a term, so that rows compare by address."""

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
_ESCAPED = re.compile(r"\\(.)")
_MEANINGS = {"\\": "\\", '"': '"', "n": "\n", "r": "\r"}


class LiteralParts(NamedTuple):
    text: str
    datatype: str
    """With no angle brackets."""
    language: str = ""


def iri(text: str) -> str:
    return f"<{text}>"


def blank(label: str) -> str:
    return f"_:{label}"


def literal(text: str, datatype: str | None = None, language: str | None = None) -> str:
    quoted = f'"{text.translate(_ESCAPES)}"'
    if language:
        return f"{quoted}@{language.lower()}"
    return quoted if datatype in (None, XSD_STRING) else f"{quoted}^^<{datatype}>"


def is_iri(term: object) -> bool:
    return isinstance(term, str) and term[0] == "<"


def is_blank(term: object) -> bool:
    return isinstance(term, str) and term[0] == "_"


def is_literal(term: object) -> bool:
    return isinstance(term, str) and term[0] == '"'


def literal_parts(term: str) -> LiteralParts:
    text, _, rest = term[1:].rpartition('"')
    if "\\" in text:
        text = _ESCAPED.sub(lambda found: _MEANINGS[found[1]], text)
    if rest.startswith("@"):
        return LiteralParts(text, LANG_STRING, rest[1:])
    return LiteralParts(text, rest[3:-1] or XSD_STRING)


def in_threes(terms: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """The triples of a packet or a graph, which are kept as one flat list of terms."""
    each = iter(terms)
    return zip(each, each, each, strict=True)

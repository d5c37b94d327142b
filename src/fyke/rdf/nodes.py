"""rdflib's terms to and from text. Both ways keep a literal's spelling."""

import re
from collections.abc import Callable, Iterable
from hashlib import blake2b
from typing import Any

from rdflib import BNode, Literal, URIRef

from fyke.ingress.rejects import shown
from fyke.model.errors import UsageError
from fyke.model.terms import NOT_IN_IRI, XSD_STRING, blank, iri, literal, literal_parts
from fyke.model.views import Cell

_KEPT, _LONGEST = 65_536, 256
"""How many terms each cache has at most, and how many characters each of those."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_plain = str.__str__
_LABEL = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]*")


class _Recent(dict[Any, Any]):
    """A cache whose hits run no Python."""

    def __init__(self, make: Callable[[Any], Any]) -> None:
        self._make = make

    def __missing__(self, key: Any) -> Any:
        value = self._make(key)
        if isinstance(key, str) and len(key) <= _LONGEST:
            if len(self) >= _KEPT:
                self.clear()
            self[key] = value
        return value


def terms_of(triples: Iterable[Any]) -> list[str]:
    """Three for each triple. Raises UsageError."""
    terms: list[str] = []
    for triple in triples:
        try:
            s, p, o = triple
            terms += (
                (_subjects.get(id(s)) or _subjects.learn(s))[0],
                (_predicates.get(id(p)) or _predicates.learn(p))[0],
                (_objects.get(id(o)) or _objects.learn(o))[0],
            )
        except (TypeError, ValueError, UsageError) as error:
            raise _refusal(triple, error) from None
    return terms


def _refusal(triple: object, error: Exception) -> UsageError:
    if isinstance(error, UsageError) and not isinstance(triple, str):
        return error
    fix = "give a Graph, or a list of (subject, predicate, object) in rdflib's terms"
    if isinstance(triple, tuple) and len(triple) == 3:
        fix = "a subject is a URIRef or a BNode, a predicate a URIRef, and an object any term"
    return UsageError(f"{shown(triple)} is not a triple; {fix}")


def text_of(node: object) -> str:
    if not isinstance(node, URIRef | Literal | BNode):
        raise UsageError(f"{shown(node)} is not an RDF term; give a URIRef, a Literal or a BNode")
    text = _plain(node)
    if not text.isascii() and _SURROGATE.search(text):
        raise UsageError(f"{shown(text)} has half of a surrogate pair; decode it as it was encoded")
    if isinstance(node, Literal):
        datatype = node.datatype and text_of(URIRef(node.datatype))[1:-1]
        return literal(text, datatype, node.language)
    if isinstance(node, BNode):
        is_plain = _LABEL.fullmatch(text)
        return blank(text if is_plain else blake2b(text.encode(), digest_size=16).hexdigest())
    if found := NOT_IN_IRI.search(text):
        raise UsageError(f"{shown(text)} is not an IRI; percent-encode its {found[0]!r}")
    return iri(text)


def _node_of(term: Cell) -> Any:
    if not isinstance(term, str):
        return term
    if term[0] == "<":
        return URIRef(term[1:-1])
    if term[0] == "_":
        return BNode(term[2:])
    text, datatype, language = literal_parts(term)
    if language:
        return Literal(text, lang=language)
    return Literal(text, datatype=None if datatype == XSD_STRING else datatype, normalize=False)


class _Known(dict[int, tuple[str, object]]):
    """The terms of nodes by their addresses, since rdflib compares nodes in Python. Each entry
    keeps its node alive, so that no other can get its address."""

    def __init__(self, marks: str) -> None:
        self._marks = marks
        """The characters that a term may begin with here."""

    def learn(self, node: Any) -> tuple[str, object]:
        entry = (_iris[_plain(node)] if type(node) is URIRef else text_of(node)), node
        if entry[0][0] not in self._marks:
            raise ValueError
        if len(node) <= _LONGEST:
            if len(self) >= _KEPT // 4:
                self.clear()
            self[id(node)] = entry
        return entry


_iris = _Recent(lambda text: text_of(str.__new__(URIRef, text)))
_subjects, _predicates, _objects = map(_Known, ("<_", "<", '<_"'))
node_of: Callable[[Cell], Any] = _Recent(_node_of).__getitem__

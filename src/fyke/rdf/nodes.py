"""rdflib's terms to and from text. Both ways keep a literal's spelling."""

import re
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any

from rdflib import BNode, Literal, URIRef

from fyke.ingress.rejects import shown
from fyke.model.caches import LONGEST_KEY, Recent
from fyke.model.errors import UsageError
from fyke.model.terms import NOT_IN_IRI, XSD_STRING, blank, interned, iri, literal, literal_parts
from fyke.model.views import Cell

_KEPT = 65_536
"""How many terms a cache has at most."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_plain = str.__str__
_LABEL = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]*")


class Terms:
    """Remembers the terms of nodes. It is quickest for the very objects that it saw first, since
    rdflib compares nodes in Python; so one that has read a background should read no packets."""

    __slots__ = ("_literals", "iris")

    def __init__(self) -> None:
        self.iris: dict[object, str] = {}
        """Its keys are all of the class `URIRef`."""
        self._literals: dict[int, tuple[str, object]] = {}
        """By address. Each entry keeps its node alive, so that no other can get that."""

    def of(self, triples: Iterable[Any]) -> list[str]:
        """Three for each triple. Raises UsageError."""
        terms: list[str] = []
        known = self.iris.get
        for triple in triples:
            try:
                s, p, o = triple
                terms += (
                    known(s) or self._learn(s, "<_"),
                    known(p) or self._learn(p, "<"),
                    (type(o) is URIRef and known(o)) or self._object(o),
                )
            except (TypeError, ValueError, UsageError) as error:
                raise _refusal(triple, error) from None
        return terms

    def _object(self, node: Any) -> str:
        if entry := self._literals.get(id(node)):
            return entry[0]
        if (term := self._learn(node, '<_"'))[0] == '"' and len(node) <= LONGEST_KEY:
            if len(self._literals) >= _KEPT // 4:
                self._literals.clear()
            self._literals[id(node)] = term, node
        return term

    def _learn(self, node: Any, marks: str) -> str:
        """`marks` are the characters that a term may begin with at its place in the triple."""
        if (term := interned(text_of(node)))[0] not in marks:
            raise ValueError
        if type(node) is URIRef and len(node) <= LONGEST_KEY:
            if len(self.iris) >= _KEPT:
                self.iris.clear()
            self.iris[node] = term
        return term


def _refusal(triple: object, error: Exception) -> UsageError:
    if isinstance(error, UsageError) and not isinstance(triple, str):
        return error
    fix = "give a Graph, or a list of (subject, predicate, object) in rdflib's terms"
    if isinstance(triple, tuple) and len(triple) == 3:
        fix = "a subject is a URIRef or a BNode, a predicate a URIRef, and an object any term"
    return UsageError(f"{shown(triple)} is not a triple; {fix}")


def check_unicode(text: str) -> None:
    """What UTF-8 cannot hold would fail only later, in an id or a checkpoint."""
    if _SURROGATE.search(text):
        raise UsageError(f"{shown(text)} has half of a surrogate pair; decode it as it was encoded")


def text_of(node: object) -> str:
    if not isinstance(node, URIRef | Literal | BNode):
        raise UsageError(f"{shown(node)} is not an RDF term; give a URIRef, a Literal or a BNode")
    text = _plain(node)
    if not text.isascii():
        check_unicode(text)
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


NODES: Mapping[Cell, Any] = Recent(_node_of, _KEPT)
"""Has the node of any term."""

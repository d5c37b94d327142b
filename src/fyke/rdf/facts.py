"""The `facts` of a session as sources: files as they are, and rdflib's graphs as terms."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from rdflib import ConjunctiveGraph, Graph
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

from fyke.ingress import Source
from fyke.ingress.triples import LIKE_A_PACKETS_BLANK
from fyke.io.rdf.background import Background, Graphs, blanks_in
from fyke.model.errors import UsageError
from fyke.model.garbage import CollectorPause
from fyke.rdf.nodes import Terms, text_of


def sources_of(facts: object) -> list[Source]:
    if facts is None:
        return []
    if isinstance(facts, str | os.PathLike | Graph):
        facts = [facts]
    if not isinstance(facts, Iterable):
        raise UsageError(f"facts is a {type(facts).__name__}; give a Graph, paths or triples")
    sources: list[Source] = []

    def triples() -> Iterator[Any]:
        for each in facts:
            if isinstance(each, tuple):
                yield each
            elif isinstance(each, Graph):
                sources.append(_source_of(_graphs_of(each)))
            elif isinstance(each, os.PathLike) or type(each) is str:
                sources.append(Source(each))
            else:
                yield each

    with CollectorPause():
        loose = Terms().of(triples())
    return [*sources, _source_of({None: loose})] if loose else sources


def _source_of(graphs: Graphs) -> Source:
    """A blank node that some session's packet gave must not be that of a packet to come."""
    clashing = filter(LIKE_A_PACKETS_BLANK.fullmatch, blanks_in(graphs))
    if other := {each: f"_:p{each[2:]}" for each in clashing}:
        graphs = {
            name and other.get(name, name): list(map(other.get, terms, terms))
            for name, terms in graphs.items()
        }
    return Source(Background(graphs))


def _graphs_of(given: Graph) -> Graphs:
    if not isinstance(given, ConjunctiveGraph):
        return {None: Terms().of(given)}
    default = getattr(given, "default_graph", None)
    default = given.default_context if default is None else default
    graphs: Graphs = {None: []}
    terms_of = Terms().of
    for each in sorted(given.store.contexts(), key=lambda graph: str(graph.identifier)):
        is_default = each.identifier in (default.identifier, DATASET_DEFAULT_GRAPH_ID)
        terms = terms_of(Graph(given.store, each.identifier))
        graphs.setdefault(None if is_default else text_of(each.identifier), []).extend(terms)
        if given.default_union and not is_default:
            graphs[None] += terms
    return graphs

"""Reads the RDF files among the reference facts. Any fault in one is an error."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from fyke.io.rdf.parsing import (
    SYNTAXES,
    BadRdf,
    base_of,
    ending_of,
    graph_name_of,
    localised,
    quads_in,
    terms_in,
    terms_of,
    whole_text,
)
from fyke.io.sources import Source, expanded
from fyke.io.streams import Stream, check_native, peeked
from fyke.model.errors import UsageError
from fyke.model.garbage import CollectorPause
from fyke.model.steps import Fact
from fyke.model.terms import in_threes
from fyke.model.views import GRAPH, Row

Graphs: TypeAlias = dict[str | None, list[str]]
"""The terms of each, by its name. The default graph has none."""

_PART = 3 * 100_000
"""The most terms in one fact, which a store keeps as one value."""
_PACKED = (".bz2", ".xz", ".zst")


@dataclass(frozen=True, slots=True, eq=False)
class Background:
    """The data of a `Source` whose graphs are in memory."""

    graphs: Graphs


def is_background(source: Source) -> bool:
    if (path := source.path) is None or source.type is not None:
        return isinstance(source.data, Background)
    ending = ending_of(path)
    if ending == ".xml" and not (stream := Stream(path)).live:
        from fyke.io.rdf.xml import has_rdf_root

        return has_rdf_root(next(stream.chunks(), b""))
    return (ending_of(path[: -len(ending)]) if ending in _PACKED else ending) in SYNTAXES


def graphs_in(source: Source, number: int, taken: Collection[str] = ()) -> Graphs:
    """Of a source that `is_background`. Its number among the facts marks a file's blank nodes,
    none of which is one of those that are `taken`."""
    if isinstance(source.data, Background):
        return source.data.graphs
    stream = Stream(source.path or "")
    head, chunks = peeked(stream.chunks(), 16)
    check_native(stream.name, head)
    try:
        with CollectorPause():
            graphs = parsed_graphs(stream.path, chunks)
    except BadRdf as error:
        place = "".join(f":{each}" for each in (error.line, error.column) if each)
        raise UsageError(f"{stream.name}{place}: {error.problem}") from None
    prefix = f"f{number + 1}b"
    while any(each.startswith(prefix, 2) for each in taken):
        prefix = f"f{prefix}"
    return _with_own_blanks(graphs, prefix)


def blanks_in(graphs: Graphs) -> set[str]:
    terms = {*filter(None, graphs)}.union(*graphs.values())
    return {each for each in terms if each[0] == "_"}


def parsed_graphs(path: str, chunks: Iterator[bytes]) -> Graphs:
    """Raises BadRdf."""
    syntax, base = SYNTAXES.get(ending_of(path), "RDF/XML"), base_of(path)
    if syntax == "RDF/XML":
        from fyke.io.rdf.xml import is_xml, terms_in_xml

        if is_xml(data := b"".join(chunks)):
            return {None: terms_in_xml(data, base)}
        syntax, chunks = "Turtle", iter([data])  # Many a file named .owl is.
    text = whole_text(chunks)
    if syntax in ("Turtle", "N-Triples"):
        return {None: terms_in(text, syntax, base)}
    graphs: Graphs = {}
    try:
        for quad in quads_in(text, syntax, base):
            name = graph_name_of(quad)
            graphs.setdefault(name, []).extend(terms_of(quad, name is not None))
    except SyntaxError as error:
        raise BadRdf.of(error, syntax) from None
    return graphs


def facts_of(graphs: Graphs, number: int) -> list[Fact]:
    parts = (
        (name, _shared(terms[at : at + _PART]))
        for name, terms in graphs.items()
        for at in range(0, len(terms) or 1, _PART)
    )
    return [Fact(GRAPH.name, f"@{number + 1}.{n}", each) for n, each in enumerate(parts, 1)]


def loaded(facts: Sequence[Source]) -> list[Source]:
    """With the RDF files among them read, so that they need not be again."""
    sources = list(expanded(facts))
    given = [each.data.graphs for each in sources if isinstance(each.data, Background)]
    taken = set[str]().union(*map(blanks_in, given if len(given) < len(sources) else ()))
    return [
        Source(Background(graphs_in(each, number, taken))) if is_background(each) else each
        for number, each in enumerate(sources)
    ]


def default_triples(facts: Sequence[Source]) -> Iterator[Row]:
    for each in loaded(facts):
        if isinstance(each.data, Background):
            yield from in_threes(each.data.graphs.get(None, ()))


def _shared(terms: list[str]) -> list[str]:
    """With one copy of each text, which for most graphs saves two thirds of the memory."""
    copies: dict[str, str] = {}
    return list(map(copies.setdefault, terms, terms))


def _with_own_blanks(graphs: Graphs, prefix: str) -> Graphs:
    """The graphs of one file share its blank nodes, and one can be the name of a graph."""
    names = [name for name in graphs if name]
    if not names:
        return {None: localised(graphs.get(None, []), prefix)}
    terms = localised([*names, *(term for own in graphs.values() for term in own)], prefix)
    renamed: dict[str | None, str] = dict(zip(names, terms, strict=False))
    start, found = len(names), {}
    for name, own in graphs.items():
        found[renamed.get(name)] = terms[start : (start := start + len(own))]
    return found

"""Reads an RDF file as packets: each of its named graphs, or else all of it as one.

The file is read whole, since a graph's triples, its time and its stream can be anywhere in it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from fyke.io.rdf.background import parsed_graphs
from fyke.io.rdf.parsing import (
    SYNTAXES,
    BadRdf,
    Parsed,
    as_text,
    base_of,
    ending_of,
    localised,
    whole_text,
)
from fyke.io.rdf.statements import Stretch, in_nquads, in_trig
from fyke.io.records import Piece, Reader, Row, Unreadable, Wanted, too_long
from fyke.io.streams import Stream
from fyke.model.garbage import CollectorPause
from fyke.model.terms import in_threes, is_iri, is_literal, literal_parts
from fyke.model.views import PACKET

_KEYS = {
    "<http://www.w3.org/ns/prov#generatedAtTime>": "@time",
    "<http://purl.org/dc/terms/isPartOf>": "stream",
}
_STRAY = (
    "a triple in the default graph belongs to no packet, unless it gives a named graph's "
    "prov:generatedAtTime or dcterms:isPartOf; put it in a named graph, or give it with --facts"
)
_PIECE = 4_096


class PacketReader(Reader):
    unit = "bytes"

    def __init__(self, stream: Stream, chunks: Iterator[bytes], wanted: Wanted) -> None:
        self._stream, self._chunks, self._longest = stream, chunks, wanted.longest
        self.total = stream.size

    def pieces(self, columnar: bool) -> Iterator[Piece]:
        rows = self._rows
        for at in range(0, len(rows), _PIECE):
            self.done = self._stream.done * min(at + _PIECE, len(rows)) // len(rows)
            yield Piece(rows[at : at + _PIECE])

    def preview(self) -> Iterator[Row]:
        return iter(self._rows)

    @cached_property
    def _rows(self) -> list[Row]:
        path = self._stream.path
        syntax = SYNTAXES.get(ending_of(path))
        with CollectorPause():
            if syntax == "TriG":
                found = _records(in_trig(whole_text(self._chunks), base_of(path)), self._longest)
            elif syntax == "N-Quads":
                found = _records(in_nquads(whole_text(self._chunks)), self._longest, by_lines=True)
            else:
                return [self._whole_file()]
        rows: list[Row] = []
        for line, record in sorted(found, key=lambda row: row[0]):
            # One line can have several graphs, and a position makes an id.
            rows.append((max(line, rows[-1][0] + 1 if rows else 1), record))
        return rows

    def _whole_file(self) -> Row:
        try:
            terms = parsed_graphs(self._stream.path, self._chunks)[None]
        except BadRdf as error:
            return error.line or 1, Unreadable(str(error), None)
        return 1, _packet({}, terms, self._longest)


@dataclass(slots=True)
class _Graph:
    line: int
    terms: list[str] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)
    """Its time and its stream, by their keys in a record."""
    fault: tuple[str, bytes] | None = None
    """What is wrong with it, and the text that is."""


def _records(parts: Iterable[Stretch], longest: int | None, by_lines: bool = False) -> list[Row]:
    stretches, graphs = list(parts), dict[str, _Graph]()
    for each in stretches:
        if each.name:
            graph = graphs.setdefault(each.name, _Graph(each.opens))
            graph.terms += each.terms
            if each.fault and not graph.fault:
                graph.fault = str(each.fault), each.text
    rows: list[Row] = []
    for each in stretches:
        if each.loose and (stray := _note(each.loose, graphs)):
            rows.append((each.line, Unreadable(_STRAY, as_text(localised(stray, "b")))))
    for at, each in enumerate(stretches):
        if bad := each.outer_fault:
            suspects = _suspects(stretches, at, graphs, by_lines)
            for graph in suspects:
                graph.fault = graph.fault or (str(bad), each.text)
            if not any(graph.fault == (str(bad), each.text) for graph in suspects):
                rows.append((bad.line, Unreadable(str(bad), _decoded(each.text))))
    for name, graph in graphs.items():
        if graph.fault:
            shown = f"the graph {name}" if is_iri(name) else "a graph"
            problem, text = graph.fault
            rows.append((graph.line, Unreadable(f"{shown} is left out: {problem}", _decoded(text))))
        else:
            id = {"@id": name[1:-1]} if is_iri(name) else {}
            rows.append((graph.line, _packet(id | graph.notes, graph.terms, longest)))
    return rows


def _note(terms: list[str], graphs: dict[str, _Graph]) -> list[str]:
    """Gives those of these triples that are not a graph's time or stream."""
    stray: list[str] = []
    for subject, predicate, term in in_threes(terms):
        if subject not in graphs or predicate not in _KEYS:
            stray += subject, predicate, term
            continue
        graph, key = graphs[subject], _KEYS[predicate]
        value = literal_parts(term).text if is_literal(term) else term.strip("<>")
        if graph.notes.setdefault(key, value) != value:
            problem = f"it has two values of {predicate}; give each packet a name of its own"
            graph.fault = graph.fault or (problem, f"{subject} {predicate} {term} .".encode())
    return stray


def _suspects(
    stretches: list[Stretch], at: int, graphs: dict[str, _Graph], by_lines: bool
) -> list[_Graph]:
    """The graphs of which an unreadable statement may have been a part, the time or the stream."""
    if not by_lines:
        near = (graphs[e.name] for e in stretches[max(at - 1, 0) : at + 1] if e.name)
        return [each for each in near if len(each.notes) < len(_KEYS)]
    words = [each.rstrip(".") for each in _decoded(stretches[at].text).split() if each != "."]
    if words and words[-1] in graphs and len(words) > 3:
        return [graphs[words[-1]]]
    if len(words) > 1 and words[0] in graphs and words[1] in _KEYS:
        return [graphs[words[0]]]
    names = (e.name or next(iter(e.loose), "") for e in stretches[max(at - 1, 0) : at + 2])
    return [graphs[name] for name in names if name in graphs]


def _packet(fields: dict[str, str], terms: list[str], longest: int | None) -> object:
    text = as_text(terms := localised(terms, "b"))
    if longest is not None and len(text) > longest:
        return Unreadable(too_long("packet", longest), None)
    record = Parsed({"@type": PACKET.name, **fields, "turtle": text})
    record.terms = terms
    return record


def _decoded(text: bytes) -> str:
    return text.decode(errors="replace").strip()

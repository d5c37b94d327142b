"""The packets, answers and background of a snapshot, in the stored format (docs/checkpoints.md)."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from fyke.model.steps import Fact
from fyke.model.terms import in_threes
from fyke.model.types import FactType
from fyke.model.views import GRAPH
from fyke.runtime.snapshots.contents import Table
from fyke.runtime.snapshots.knowledge import HeldAnswer, HeldKnowledge, HeldPacket
from fyke.runtime.snapshots.rows import table_of, values_in

_TEXT, _INT = pa.large_string(), pa.int64()
_PACKETS = pa.schema(
    {"id": _TEXT, "time": _INT, "stream": _TEXT, "terms": pa.large_list(_TEXT)}
    | {"number": _INT, "size": _INT}
)
_COPIES = "@copies"


def knowledge_json(
    held: HeldKnowledge, stored: Callable[[Table], str], type_json: Callable[[FactType], object]
) -> dict[str, object]:
    """`stored` keeps a table, and gives the name of its part."""
    packets = [
        (id, time, stream, [cell for each in triples for cell in each], number, size)
        for id, time, stream, triples, number, size in held.packets
    ]
    columns = [list(each) for each in zip(*packets, strict=True)] or [[]] * len(_PACKETS)
    answers = []
    for each in held.answers.values():
        rows = table_of({}, each.type.fields, list(each.copies))
        copies = {_COPIES: pa.array(each.copies.values(), _INT)}
        table = pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | copies)
        own = {"stands": each.stands, "fed": each.fed, "last": each.last}
        answers.append({"type": type_json(each.type), "rows": stored(table), **own})
    return {
        "background": [{"id": each.id, "graph": each.values[0]} for each in held.background],
        "packets": stored(pa.table(columns, schema=_PACKETS)),
        "streams": [[name, *counts] for name, counts in held.streams.items()],
        "answers": answers,
    }


def knowledge_from(
    index: Mapping[str, Any], table: Callable[[str], Table], type_from: Callable[[Any], FactType]
) -> HeldKnowledge:
    columns = table(index["packets"]).to_pydict()
    columns["terms"] = [tuple(in_threes(own)) for own in columns["terms"]]
    packets = list(map(HeldPacket, *(columns[name] for name in _PACKETS.names)))
    answers = {}
    for each in index["answers"]:
        kind, rows = type_from(each["type"]), table(each["rows"])
        copies = dict(zip(values_in(rows, kind.fields), rows[_COPIES].to_pylist(), strict=True))
        last = each["last"][0], each["last"][1]
        answers[kind.name] = HeldAnswer(kind, copies, each["stands"], each["fed"], last)
    streams = {name: (number, size) for name, number, size in index["streams"]}
    background = [
        Fact(GRAPH.name, each["id"], (each["graph"], _terms_in(table(part_of(each["id"])))))
        for each in index["background"]
    ]
    return HeldKnowledge(packets, streams, answers, background)


def part_of(graph_id: str) -> str:
    return f"memory/background/{graph_id}"


def table_of_terms(terms: Sequence[str]) -> Table:
    return pa.table({"term": pa.array(terms, _TEXT).dictionary_encode()})


def _terms_in(table: Table) -> list[str]:
    """With one copy of each text."""
    terms: list[str] = []
    for chunk in table["term"].chunks:
        terms += map(chunk.dictionary.to_pylist().__getitem__, chunk.indices.to_pylist())
    return terms

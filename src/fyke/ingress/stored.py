"""Steps and remembered events as Arrow IPC. docs/checkpoints.md describes the tables.

Steps are read back for the types of the program that runs now, which may have changed.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints, arrow_type, to_array
from fyke.columns.batches import NO_RETRACTIONS, Batch, Ids, Inserts, Retractions
from fyke.columns.buffers import single
from fyke.ingress.catalogue import Catalogue
from fyke.ingress.revisions import Entry
from fyke.model.errors import EvaluationError, UsageError
from fyke.model.ids import decode, pack
from fyke.model.steps import Fact
from fyke.model.times import DAWN
from fyke.model.types import FactType, Field

_TEXT = pa.large_string()
_RETRACTION = ("place", "id", "type", "source", "position", "end")


def steps_as_parts(folder: str, batch: Batch, arrival: Ints | None = None) -> dict[str, bytes]:
    places = {"clock": batch.clock, "continues": batch.continues, "arrival": arrival}
    parts = {f"{folder}/places.arrow": written(places)}
    if gone := batch.retractions:
        parts[f"{folder}/retractions.arrow"] = written({n: getattr(gone, n) for n in _RETRACTION})
    for number, each in enumerate(batch.inserts):
        columns = {"@place": each.place, **id_columns(each.ids), **each.columns}
        if each.type.is_event:
            columns |= {"@start": each.start, "@end": each.ends(batch.clock)}
        if each.whole is not None:
            columns["@whole"] = pa.array(
                [fact and _whole(fact, each.type) for fact in each.whole], pa.large_binary()
            )
        parts[f"{folder}/facts-{number}.arrow"] = written(columns, type=each.type.name)
    return parts


def steps_in(parts: Mapping[str, bytes], folder: str, catalogue: Catalogue) -> tuple[Batch, Any]:
    """The steps and their arrivals. A fact that no rule reads any more only moves the clock."""
    places, _ = read(parts[f"{folder}/places.arrow"])
    clock, inserts, gone = numbers(places["clock"]), [], NO_RETRACTIONS
    for name, part in parts.items():
        if name.startswith(f"{folder}/facts-"):
            columns, notes = read(part)
            if notes["type"] in catalogue.read:
                inserts.append(_inserts(catalogue.types[notes["type"]], columns, clock))
    if retractions := parts.get(f"{folder}/retractions.arrow"):
        found, _ = read(retractions)
        gone = Retractions(**{n: a if a.type == _TEXT else numbers(a) for n, a in found.items()})
        kinds = zip(gone.type.to_pylist(), gone.end.tolist(), strict=True)
        gone = gone.take(np.flatnonzero([end == DAWN or n in catalogue.read for n, end in kinds]))
    batch = Batch(clock, inserts, gone, numbers(places.get("continues")))
    return batch, numbers(places.get("arrival"))


def id_columns(ids: Ids) -> dict[str, Any]:
    if ids.given is not None and not ids.given.null_count:
        return {"@id": ids.given}
    index = np.zeros(len(ids.position), np.int8) if ids.source is None else ids.source
    label = pa.DictionaryArray.from_arrays(index, pa.array(ids.labels, _TEXT))
    return {"@id": ids.given, "@label": label, "@position": ids.position}


def ids_in(columns: Mapping[str, Array]) -> Ids:
    if (label := columns.get("@label")) is None:
        return Ids(("",), None, np.arange(len(columns["@id"])), columns["@id"])
    labels = label.dictionary.to_pylist()
    source = numbers(label.indices).astype(np.int64) if len(labels) > 1 else None
    return Ids(labels, source, numbers(columns["@position"]), columns.get("@id"))


def event_columns(
    ids: Ids, names: Sequence[str], kind: Ints, end: Ints, at: Ints
) -> dict[str, Any]:
    """`kind` indexes `names`, and `at` has the arrivals."""
    named = pa.DictionaryArray.from_arrays(kind.astype(np.int32), pa.array(names, _TEXT))
    return {**id_columns(ids), "type": named, "end": end, "arrival": at}


def entry_columns(entries: Sequence[Entry]) -> dict[str, Any]:
    ids, names, ends, arrivals = zip(*entries, strict=True)
    return {
        "@id": pa.array(ids, _TEXT),
        "type": pa.array(names, _TEXT).dictionary_encode(),
        "end": np.array(ends, np.int64),
        "arrival": np.array(arrivals, np.int64),
    }


def entries_in(columns: Mapping[str, Array]) -> list[Entry]:
    own = ids_in(columns).strings(), columns["type"].cast(_TEXT), columns["end"], columns["arrival"]
    return list(zip(*(each.to_pylist() for each in own), strict=True))


def written(columns: Mapping[str, Any], **notes: str) -> bytes:
    """Columns that are None are left out."""
    table = pa.table({n: each for n, each in columns.items() if each is not None}, metadata=notes)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def read(part: bytes) -> tuple[dict[str, Array], dict[str, str]]:
    table = pa.ipc.open_stream(part).read_all()
    notes = {name.decode(): note.decode() for name, note in (table.schema.metadata or {}).items()}
    return {name: single(table[name]) for name in table.column_names}, notes


def numbers(array: Array) -> Any:
    return None if array is None else array.to_numpy(zero_copy_only=False)


def _inserts(kind: FactType, columns: Mapping[str, Array], clock: Ints) -> Inserts:
    if kind.is_event != ("@end" in columns):
        raise _misfit(kind, f"are {'not ' if kind.is_event else ''}events")
    place, start, end = (numbers(columns.get(name)) for name in ("@place", "@start", "@end"))
    own = {each.name: _column(kind, each, columns, len(place)) for each in kind.fields}
    end = None if end is None or (end == clock[place]).all() else end
    inserts = Inserts(kind, place, ids_in(columns), own, start, end=end)
    if "@whole" not in columns:
        return inserts
    pairs = zip(inserts.facts(clock), columns["@whole"].to_pylist(), strict=True)
    return replace(inserts, whole=np.array([w and _made_whole(f, w) for f, w in pairs], object))


def _column(kind: FactType, field: Field, columns: Mapping[str, Array], count: int) -> Array:
    array = columns.get(field.name)
    if array is None and field.optional:
        return to_array([field.default] * count, field.type)
    if array is None or array.type != arrow_type(field.type):
        raise _misfit(kind, f"have no {field.name} of the type {field.type}")
    return array


def _misfit(kind: FactType, problem: str) -> UsageError:
    return UsageError(
        f"records of {kind.name} are held for ordering or revision, and {problem}; give a new "
        "field a default, or make this change when none is held"
    )


def _whole(fact: Fact, kind: FactType) -> bytes:
    """What its columns lack. A user's object is not kept: rules make another from the fields."""
    fields = fact.subject if type(fact.subject) is dict else None
    try:
        if fields is not None or not kind.open:
            # Packing drops a decimal's trailing zeros, which productions can see.
            places = {k: str(v) for k, v in (fields or {}).items() if type(v) is Decimal}
            return pack({"entry": fact.entry, "fields": fields, "decimals": json.dumps(places)})
    except (EvaluationError, KeyError, TypeError):
        pass
    raise UsageError(
        f"{fact.id} is held for ordering or revision, and a checkpoint cannot store its object; "
        "insert a dict of plain values, or advance the clock past it first"
    )


def _made_whole(fact: Fact, packed: bytes) -> Fact:
    whole: Any = decode(packed)
    fact.entry, fact.subject = whole["entry"], whole["fields"]
    for key, text in json.loads(whole["decimals"]).items():
        whole["fields"][key] = Decimal(text)
    return fact

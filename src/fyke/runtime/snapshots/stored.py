"""A snapshot as named parts of a checkpoint: one of JSON, and its tables as Arrow IPC streams.

This is format 1, which docs/checkpoints.md describes. Every later release must read it.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from fyke.model import types as t
from fyke.runtime.snapshots.contents import Facts, Maker, RuleState, Snapshot, Table
from fyke.runtime.snapshots.stored_knowledge import (
    knowledge_from,
    knowledge_json,
    part_of,
    table_of_terms,
)

_INDEX = "memory/index.json"
_FACTS = ("plain", "events", "distinct")
_OF_RULES = ("spent", "served", "throttled", "waiting")
_SECTIONS = ("objects", "history")


def parts_of(snapshot: Snapshot, lasting: dict[str, bytes] | None = None) -> dict[str, bytes]:
    """`lasting` keeps the parts that never change, for the later snapshots of one memory."""
    parts: dict[str, bytes] = {}
    lasting = {} if lasting is None else lasting

    def stored(table: Table) -> str:
        parts[name := f"memory/{len(parts)}.arrows"] = to_ipc(table)
        return name

    def listed(tables: Sequence[Facts]) -> list[object]:
        return [
            {"type": type_json(kind), "rows": stored(rows), "maker": maker and maker._asdict()}
            for kind, rows, maker in tables
        ]

    rules = [
        {"name": name, "branch": branch, "held": state.held}
        | {key: stored(table) for key in _OF_RULES if (table := getattr(state, key)) is not None}
        for (name, branch), state in snapshot.rules.items()
    ]
    index: dict[str, object] = {
        "clock": snapshot.clock,
        "first_reading": snapshot.first_reading,
        **{key: listed(getattr(snapshot, key)) for key in _FACTS},
        "rules": rules,
        "members": list(snapshot.members),
        "focus": list(snapshot.focus),
        "halted": snapshot.halted,
    }
    if snapshot.knowledge:
        index["knowledge"] = knowledge_json(snapshot.knowledge, stored, type_json)
        for graph in snapshot.knowledge.background:
            if (name := part_of(graph.id)) not in lasting:
                lasting[name] = to_ipc(table_of_terms(graph.values[1]))
            parts[name] = lasting[name]
    for key in _SECTIONS:
        parts |= {f"memory/{key}/{name}": part for name, part in getattr(snapshot, key).items()}
    return {_INDEX: json.dumps(index).encode(), **parts}


def snapshot_in(parts: Mapping[str, bytes]) -> Snapshot:
    """Its types have only what `type_json` keeps, until it is `carried` to some rules."""
    index = json.loads(parts[_INDEX])

    def facts(key: str) -> list[Facts]:
        return [
            Facts(
                type_from(e["type"]), from_ipc(parts[e["rows"]]), e["maker"] and Maker(**e["maker"])
            )
            for e in index[key]
        ]

    def state(rule: Mapping[str, Any]) -> RuleState:
        held = {int(place): tables for place, tables in rule["held"].items()}
        return RuleState(held, **{k: from_ipc(parts[rule[k]]) for k in _OF_RULES if k in rule})

    def section(key: str) -> dict[str, bytes]:
        head = f"memory/{key}/"
        return {name[len(head) :]: part for name, part in parts.items() if name.startswith(head)}

    held = index.get("knowledge")
    return Snapshot(
        clock=index["clock"],
        first_reading=index["first_reading"],
        plain=facts("plain"),
        events=facts("events"),
        rules={(each["name"], each["branch"]): state(each) for each in index["rules"]},
        distinct=facts("distinct"),
        members=index["members"],
        focus=index["focus"],
        halted=index["halted"],
        objects=section("objects"),
        history=section("history"),
        knowledge=held and knowledge_from(held, lambda name: from_ipc(parts[name]), type_from),
    )


def to_ipc(table: Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write(table)
    return bytes(sink.getvalue().to_pybytes())


def from_ipc(part: bytes) -> Table:
    return pa.ipc.open_stream(part).read_all()


def type_json(kind: t.FactType) -> dict[str, object]:
    """What is needed to read its facts, and to output them, once no rule knows the type."""
    flags = {"event": kind.is_event, "declared": kind.declared, "partial": kind.partial}
    return {"name": kind.name, "fields": _fields_json(kind.fields), **flags}


def type_from(stored: Mapping[str, Any]) -> t.FactType:
    return t.FactType(
        stored["name"],
        _fields_from(stored["fields"]),
        t.Timing() if stored["event"] else None,
        declared=stored["declared"],
        partial=stored["partial"],
    )


def _fields_json(fields: Sequence[t.Field]) -> dict[str, object]:
    return {each.name: _value_type_json(each.type) for each in fields}


def _value_type_json(kind: t.Type) -> object:
    if isinstance(kind, t.ListOf):
        return [_value_type_json(kind.item)]
    return _fields_json(kind.fields) if isinstance(kind, t.Record) else kind.value


def _fields_from(stored: Mapping[str, object]) -> tuple[t.Field, ...]:
    return tuple(t.Field(name, _value_type_from(kind)) for name, kind in stored.items())


def _value_type_from(stored: object) -> t.Type:
    if isinstance(stored, list):
        return t.ListOf(_value_type_from(stored[0]))
    return t.Record(_fields_from(stored)) if isinstance(stored, dict) else t.Scalar(stored)

"""Turns CloudEvents 1.0 into records: `type` and `id` are the envelope, and `data` the fields."""

import binascii
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from fyke.ingress.catalogue import columns_for
from fyke.io.jsonl import json_decoder, parse_line
from fyke.io.records import Piece, Unreadable, Wanted, plain_name
from fyke.model import types as t
from fyke.model.times import to_micros
from fyke.model.types import FactType


def unwrapped(piece: Piece, wanted: Wanted, types: Mapping[str, FactType], all_are: bool) -> Piece:
    def own(row: object) -> object:
        is_one = isinstance(row, dict) and (all_are or ("specversion" in row and "type" in row))
        return record_of(row, wanted, types) if is_one and isinstance(row, dict) else row

    return replace(piece, rows=[(position, own(row)) for position, row in piece.rows])


def record_of(event: Mapping[str, Any], wanted: Wanted, types: Mapping[str, FactType]) -> object:
    """A mapping, or an `Unreadable`. A type that the sender names in the URL wins."""
    for name in ("type", "id"):
        if not isinstance(event.get(name), str | int) or event[name] == "":
            return Unreadable(f"the CloudEvent has no {name}; give it one", _shown(event))
    fields = _data(event, wanted)
    if not isinstance(fields, dict):
        why = fields.message if isinstance(fields, Unreadable) else "send an object of fields"
        return Unreadable(f"the CloudEvent's data is no record: {why}", _shown(event))
    name = wanted.type or _type_name(str(event["type"]), types)
    record = {"@type": name, "@id": event["id"], **fields}
    kind, time = types.get(name), event.get("time")
    if time is None or (kind and not kind.timing and not kind.open):
        return record
    if not (kind and kind.timing and kind.timing.time):
        return record if "@start" in record or "@end" in record else {"@time": time, **record}
    field = kind.fields[kind.position(kind.timing.time)]
    if not columns_for(kind, field, fields):
        record[field.name] = _spelled(time, field.type, kind.timing)
    return record


def _data(event: Mapping[str, Any], wanted: Wanted) -> object:
    data = event.get("data")
    if data is None and "data_base64" in event:
        try:
            data = b64decode(event["data_base64"], validate=True)
        except (binascii.Error, ValueError, TypeError):
            return Unreadable("data_base64 is not in Base64", None)
    data = data.encode(errors="replace") if isinstance(data, str) else data
    if not isinstance(data, bytes):
        return {} if data is None else data
    if data.lstrip().startswith(b"<"):
        from fyke.io.xml import parse_message

        return parse_message(data, wanted)
    return parse_line(data.decode(errors="surrogateescape"), json_decoder(wanted)) or {}


def _type_name(given: str, types: Mapping[str, FactType]) -> str:
    """`com.example.payment` is `Payment`, and `com.example.order.placed` is `OrderPlaced`."""
    if given in types:
        return given
    known, words = {plain_name(each): each for each in types}, given.split(".")[-8:]
    endings = (plain_name("".join(words[at:])) for at in range(len(words)))
    return next((known[each] for each in endings if each in known), given)


def _spelled(time: Any, kind: t.Type, timing: t.Timing) -> object:
    try:
        instant = datetime.fromisoformat(time)
    except (TypeError, ValueError):
        return time
    if kind in t.NUMBERS:
        micros = to_micros(instant)
        return micros // timing.unit if kind is t.INT else micros / timing.unit
    if kind is t.TIMESTAMP:
        return instant
    return instant.strftime(timing.format) if timing.format else time


def _shown(event: Mapping[str, Any]) -> dict[str, object]:
    return {k: v.decode(errors="replace") if isinstance(v, bytes) else v for k, v in event.items()}

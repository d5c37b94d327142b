"""Rejects in the forms that sinks take."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fyke.io.writers.loose_json import loose_json
from fyke.model.changes import ChangeRow
from fyke.model.rejects import REJECT

_TEXTS = ("reason", "message", "source")
_START = 1_000
AS_RESULT = replace(REJECT, timing=None, declared=False)


def reject_lines(rejects: Sequence[Mapping[str, object]], most: int | None = None) -> list[bytes]:
    """A reject of more than `most` bytes has only the start of its message and its record."""
    lines = [_utf8(loose_json(each)) for each in rejects]
    for at, each in enumerate(rejects):
        if most is not None and len(lines[at]) > most:
            message = f"{str(each['message'])[:_START]} (the record is cut short)"
            start = loose_json(each["record"])[:_START]
            lines[at] = _utf8(loose_json({**each, "message": message, "record": start}))
    return lines


def reject_rows(rejects: Sequence[Mapping[str, object]]) -> list[ChangeRow]:
    """For a format with fixed columns. The record is JSON text."""
    rows = []
    for each in rejects:
        *texts, record = (
            _utf8(text).decode()
            for text in (*(str(each[name]) for name in _TEXTS), loose_json(each["record"]))
        )
        values = (*texts, each["position"], record)
        id = f"{texts[2]}:{each['position']}"
        rows.append(ChangeRow("+", AS_RESULT, id, "", None, None, (), values))
    return rows


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")

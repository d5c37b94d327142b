"""Whatever arrived, as strict JSON: the record of a reject can hold any Python object."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal

from fyke.io.writers.row_text import json_text, quoted

_DEEPEST = 100


def loose_json(value: object, depth: int = 0) -> str:
    """Names keep their order and numbers their digits. What JSON has no form for becomes text."""
    if depth > _DEEPEST:
        return '"..."'
    if isinstance(value, Mapping):
        pairs = (f"{quoted(str(k))}: {loose_json(v, depth + 1)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(loose_json(each, depth + 1) for each in value)}]"
    if isinstance(value, Decimal) and value.is_finite():
        return str(value)
    if value is None or type(value) in (bool, int, float, bytes):
        return json_text(value)
    return quoted(value.isoformat() if isinstance(value, datetime) else str(value))

"""The output of a session that no poll has taken yet, as parts of a checkpoint."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fyke.columns.blocks import Block, Blocks, Origins
from fyke.ingress import Reject
from fyke.io.writers import Changes
from fyke.model.rejects import as_mapping
from fyke.runtime.snapshots.stored import from_ipc, to_ipc, type_from, type_json
from fyke.session.results import in_columns
from fyke.store.checkpoints import Parts

_INDEX = "unpolled/index.json"
_NUMBERS = ("position", "withdrawn", "origin")
_ARRAYS = ("id", "start", "end", "causes")


def as_parts(changes: Sequence[Changes], rejects: Iterable[Reject]) -> dict[str, bytes]:
    parts: dict[str, bytes] = {}

    def stored(block: Block) -> object:
        used, origin = np.unique(block.origin, return_inverse=True)
        own = {f"@{name}": getattr(block, name) for name in _NUMBERS + _ARRAYS}
        table = pa.table({**own, "@origin": origin, **block.columns})
        parts[name := f"unpolled/{len(parts)}.arrows"] = to_ipc(table)
        pairs = (block.origins.pairs[number] for number in used.tolist())
        return {"rows": name, "origins": [[rule, type_json(kind)] for rule, kind in pairs]}

    index = {
        "changes": [list(map(stored, each.blocks)) for each in in_columns(changes)],
        "rejects": [as_mapping(each) | {"record": _as_json(each.record)} for each in rejects],
    }
    return {_INDEX: json.dumps(index).encode(), **parts}


def in_parts(parts: Parts) -> tuple[list[Blocks], list[Reject]]:
    def block(stored: Any) -> Block:
        table = from_ipc(parts[stored["rows"]])
        columns = {name: table[name].combine_chunks() for name in table.column_names}
        own = {name: columns.pop(f"@{name}") for name in _NUMBERS + _ARRAYS}
        own |= {name: own[name].to_numpy(zero_copy_only=False) for name in _NUMBERS}
        origins = Origins([(rule, type_from(kind)) for rule, kind in stored["origins"]])
        return Block(origins=origins, columns=columns, **own)

    if _INDEX not in parts:
        return [], []
    index = json.loads(parts[_INDEX])
    changes = [Blocks(list(map(block, each))) for each in index["changes"]]
    return changes, [Reject(**each) for each in index["rejects"]]


def _as_json(record: object) -> object:
    """A rejected record can be any object. What JSON has no form for is kept as text."""
    try:
        return json.loads(json.dumps(record, default=str))
    except (TypeError, ValueError, RecursionError):
        return str(record)

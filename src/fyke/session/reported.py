"""The records that were output within the horizon, so that no other is ever withdrawn.

After a change of rules, a replay of the horizon gives records that nobody was told of.
"""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import to_array
from fyke.columns.blocks import blocks_of
from fyke.columns.buffers import arrow_of
from fyke.model.changes import ChangeColumns, ChangeRow
from fyke.model.times import DAWN
from fyke.model.types import INT, STRING
from fyke.runtime.snapshots.stored import from_ipc, to_ipc

_Changes: TypeAlias = list[ChangeRow] | ChangeColumns


class Reported:
    def __init__(self) -> None:
        self._tables: list[Any] = []
        self._rows: list[ChangeRow] = []
        self._untold: Counter[str] = Counter()
        """The ids of the records that a replay gave, and that were never output."""
        self._replayed_until = DAWN

    def note(self, changes: _Changes) -> _Changes:
        """Gives them back, less the withdrawals of what was never output."""
        if self._untold and _withdraws(changes):
            rows = changes if isinstance(changes, list) else changes.rows()
            changes = [each for each in rows if each.op == "+" or self._was_told(each.id)]
        if isinstance(changes, list):
            self._rows += changes
        else:
            blocks = blocks_of(changes).blocks
            self._tables += (_table(each.id, each.end, each.withdrawn) for each in blocks)
        return changes

    def forget(self, oldest: int) -> None:
        """Keeps the events that end then or later."""
        whole = self._whole()
        self._tables = [whole.filter(pc.greater_equal(whole["end"], oldest)).combine_chunks()]
        if oldest > self._replayed_until:
            self._untold.clear()

    def export(self) -> bytes:
        return to_ipc(self._whole())

    def restore(self, exported: bytes, replayed: "Reported", clock: int) -> None:
        self._tables, self._replayed_until = [told := from_ipc(exported)], clock
        given = replayed._whole().drop_null()
        ids = pa.concat_tables([given, told])["id"].combine_chunks().dictionary_encode()
        signs = [given["sign"].to_numpy(), -told["sign"].to_numpy()]
        counts = np.bincount(ids.indices.to_numpy(), np.concatenate(signs)).astype(np.int64)
        more = np.flatnonzero(counts > 0)
        untold = zip(ids.dictionary.take(more).to_pylist(), counts[more].tolist(), strict=True)
        self._untold = Counter(dict(untold))

    def _was_told(self, id: str) -> bool:
        if not self._untold[id]:
            return True
        self._untold[id] -= 1
        return False

    def _whole(self) -> Any:
        rows, self._rows = self._rows, []
        ids, ends = to_array([r.id for r in rows], STRING), to_array([r.end for r in rows], INT)
        self._tables.append(_table(ids, ends, np.array([r.op == "-" for r in rows], np.bool_)))
        return pa.concat_tables(self._tables)


def _table(ids: Any, ends: Any, withdrawn: Any) -> Any:
    return pa.table({"id": ids, "end": ends, "sign": arrow_of(np.where(withdrawn, -1, 1))})


def _withdraws(changes: _Changes) -> bool:
    return isinstance(changes, list) or any(e.withdrawn.any() for e in blocks_of(changes).blocks)

"""Writes a format that needs its columns first, for results whose fields only they themselves tell.

The rows wait in a temporary file until the run is over.
"""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import replace
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from fyke.model import types as t
from fyke.model.changes import ChangeColumns, ChangeRow
from fyke.model.types import FactType
from fyke.model.values import type_of

if TYPE_CHECKING:
    from fyke.io.writers.sinks import Writer


class DeferredWriter:
    def __init__(
        self, start: "Callable[[Sequence[FactType]], Writer]", types: Sequence[FactType]
    ) -> None:
        self._start = start
        self._types = {kind: kind for kind in types if not kind.open}
        self._spool = TemporaryFile()  # noqa: SIM115
        self._parts = 0

    def write(self, changes: list[ChangeRow] | ChangeColumns) -> None:
        rows = changes if isinstance(changes, list) else changes.rows()
        pickle.dump([row if row.type.declared else self._typed(row) for row in rows], self._spool)
        self._parts += 1

    def finish(self) -> None:
        writer = self._start(list(self._types))
        with self._spool:
            self._spool.seek(0)
            for _ in range(self._parts):
                writer.write(pickle.load(self._spool))
        writer.finish()

    def _typed(self, row: ChangeRow) -> ChangeRow:
        """Each field takes the type of its value. A null has none, and is left out."""
        given = [
            pair for pair in zip(row.type.fields, row.values, strict=True) if pair[1] is not None
        ]
        fields = (replace(f, type=type_of(value)) if f.type is t.ANY else f for f, value in given)
        kind = replace(row.type, fields=tuple(fields))
        values = tuple(value for _, value in given)
        return row._replace(type=self._types.setdefault(kind, kind), values=values)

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
    from fyke.io.writers.formats import Writer


class DeferredWriter:
    def __init__(
        self, start: "Callable[[Sequence[FactType]], Writer]", types: Sequence[FactType]
    ) -> None:
        self._start = start
        self._numbers = {kind: n for n, kind in enumerate(each for each in types if not each.open)}
        self._spool = TemporaryFile()  # noqa: SIM115
        self._parts = 0

    def write(self, changes: list[ChangeRow] | ChangeColumns) -> None:
        rows = map(_typed, changes if isinstance(changes, list) else changes.rows())
        numbers = self._numbers
        numbered = [(row.op, numbers.setdefault(row.type, len(numbers)), *row[2:]) for row in rows]
        pickle.dump(numbered, self._spool)
        self._parts += 1

    def finish(self) -> None:
        types = list(self._numbers)
        writer = self._start(types)
        with self._spool:
            self._spool.seek(0)
            for _ in range(self._parts):
                rows = pickle.load(self._spool)
                writer.write([ChangeRow(op, types[number], *rest) for op, number, *rest in rows])
        writer.finish()


def _typed(row: ChangeRow) -> ChangeRow:
    """Each undeclared field takes the type of its value. A null has none, and is left out."""
    if row.type.declared:
        return row
    given = [pair for pair in zip(row.type.fields, row.values, strict=True) if pair[1] is not None]
    fields = (replace(f, type=type_of(value)) if f.type is t.ANY else f for f, value in given)
    values = tuple(value for _, value in given)
    return row._replace(type=replace(row.type, fields=tuple(fields)), values=values)

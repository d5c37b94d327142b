"""Some rows of a piece's columns, and how they fall into groups by operation and by type."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.buffers import mask_of, offsets_of
from fyke.ingress.casts import TEXT, plain
from fyke.ingress.catalogue import columns_named
from fyke.io.records import Columns


class Rows:
    """A column is gathered only if it is asked for."""

    def __init__(self, columns: Columns, chosen: Ints | None = None) -> None:
        self._columns = columns
        self._chosen = chosen
        self.keys = tuple(columns.arrays)
        self.is_json = columns.lines is not None
        self.position = columns.position if chosen is None else columns.position[chosen]

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, name: str | None) -> Array:
        if name is None or name not in self._columns.arrays:
            return pa.nulls(len(self))
        return self._gathered(plain(self._columns.arrays[name]))

    def spelling(self, pattern: str) -> Mask:
        """The rows in whose JSON the pattern is found."""
        return mask_of(pc.match_substring_regex(self._gathered(self._columns.lines), pattern))

    def among_all(self, rows: Ints | None = None) -> Ints:
        """Where these rows, or else all of them, stand in the columns."""
        rows = np.arange(len(self)) if rows is None else rows
        return rows if self._chosen is None else self._chosen[rows]

    def where(self, chosen: Mask) -> "Rows":
        return self if chosen.all() else Rows(self._columns, self.among_all(np.flatnonzero(chosen)))

    def by_type(self, default: str | None) -> Iterator[tuple[str | None, "Rows"]]:
        """No type means a closer look."""
        default = self._columns.type or default
        fallbacks = columns_named(["type"], self.keys) if default is None else []
        named = [self[each] for each in ("@type", *fallbacks[:1]) if each in self.keys]
        if len(fallbacks) > 1 or any(each.type not in (TEXT, pa.null()) for each in named):
            yield None, self
        elif not named:
            yield default, self
        elif len(self):
            names = pc.coalesce(*(each.cast(TEXT) for each in named), pa.scalar(default, TEXT))
            coded = names.dictionary_encode(null_encoding="encode")
            codes = coded.indices.to_numpy().astype(np.min_scalar_type(len(coded.dictionary)))
            groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
            for name, rows in zip(coded.dictionary.to_pylist(), groups, strict=True):
                whole = len(rows) == len(self)
                yield name or None, self if whole else Rows(self._columns, self.among_all(rows))

    def _gathered(self, array: Array) -> Array:
        return array if self._chosen is None else array.take(self._chosen)


def operations(ops: Array) -> tuple[Mask, Mask, Mask]:
    """From a column `@op`: the rows that insert, those that retract, and those that amend."""
    absent = mask_of(ops.is_null())
    if (ops := plain(ops)).type != TEXT or absent.all():
        return absent, np.zeros(len(ops), np.bool_), np.zeros(len(ops), np.bool_)
    edges = offsets_of(ops)
    data = np.frombuffer(ops.buffers()[2] or b"\0", np.uint8)
    sign = data.take(edges[:-1], mode="clip") * ((np.diff(edges) == 1) & ~absent)
    return absent | (sign == ord("+")), sign == ord("-"), sign == ord("~")

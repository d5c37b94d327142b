"""Reads rows that are Python objects already."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from fyke.io.records import PIECE_ROWS, Piece, Reader, Row


class ObjectReader(Reader):
    objects = True

    def __init__(self, rows: Iterable[Any]) -> None:
        self._rows = rows
        if isinstance(rows, list | tuple):
            self.total = len(rows)
            if rows and all(type(row) is dict for row in rows):
                self.header = sorted(map(str, set().union(*rows)))

    def pieces(self, columnar: bool) -> Iterator[Piece]:
        numbered = enumerate(self._rows, 1)
        # A generator may change one dict and yield it again.
        fixed = ((at, dict(row) if type(row) is dict else row) for at, row in numbered)
        while rows := list(islice(fixed if self.total is None else numbered, PIECE_ROWS)):
            self.done += len(rows)
            yield Piece(rows)

    def preview(self) -> Iterator[Row]:
        return enumerate(() if self.total is None else self._rows, 1)

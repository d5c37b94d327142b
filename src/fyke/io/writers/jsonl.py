"""JSON Lines, and JSON arrays. Rows and columns give the same bytes, and rows need no Arrow."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, BinaryIO

from fyke.io.writers.row_text import json_text, quoted
from fyke.model.changes import ChangeColumns, ChangeRow
from fyke.model.times import format_instant

if TYPE_CHECKING:
    from fyke.columns.blocks import Block


class JsonLinesWriter:
    def __init__(self, file: BinaryIO, ordered: bool) -> None:
        self._file = file
        self._ordered = ordered

    def write(self, changes: list[ChangeRow] | ChangeColumns) -> None:
        for text in _texts(changes, self._ordered):
            self._file.write(text)

    def finish(self) -> None:
        """The format has no trailer."""


class JsonArrayWriter:
    def __init__(self, file: BinaryIO, ordered: bool) -> None:
        self._file = file
        self._ordered = ordered
        self._before = b"\n"
        file.write(b"[")

    def carry_on(self) -> None:
        """The file has records already."""
        self._before = b",\n"

    def write(self, changes: list[ChangeRow] | ChangeColumns) -> None:
        for text in _texts(changes, self._ordered):
            self._file.write(self._before + bytes(text)[:-1].replace(b"\n", b",\n"))
            self._before = b",\n"

    def finish(self) -> None:
        self._file.write(b"\n]\n")


def _texts(changes: list[ChangeRow] | ChangeColumns, ordered: bool) -> Iterable[Any]:
    """Buffers of one or more whole lines."""
    if isinstance(changes, list):
        return ["".join(map(_line, changes)).encode()] if changes else []
    from fyke.columns.blocks import blocks_of
    from fyke.columns.texts import bytes_of
    from fyke.io.writers.block_columns import rendered

    return map(bytes_of, rendered(blocks_of(changes), lines_of, ordered))


def _line(row: ChangeRow) -> str:
    interval = ""
    if row.start is not None and row.end is not None:
        interval = f', "@start": "{format_instant(row.start)}", "@end": "{format_instant(row.end)}"'
    fields = [
        f", {quoted(field.name)}: {json_text(value, field.type)}"
        for field, value in zip(row.type.fields, row.values, strict=True)
    ]
    return (
        f'{{"@type": {quoted(row.type.name)}, "@op": "{row.op}", "@id": {quoted(row.id)}, '
        f'"@rule": {quoted(row.rule)}{interval}, '
        f'"@causes": [{", ".join(map(quoted, row.causes))}]{"".join(fields)}}}\n'
    )


def lines_of(block: "Block") -> Any:
    from fyke.io.writers.block_columns import columns_of
    from fyke.io.writers.column_text import concat, json_column, json_or_null

    alike = {} if block.withdrawn.any() else {"@op": "+"}
    if len(block.origins.pairs) == 1:
        [(rule, made)] = block.origins.pairs
        alike |= {"@type": made.name, "@rule": rule}
    parts: list[Any] = []
    for name, (array, kind) in columns_of(block).items():
        label = f"{', ' if parts else '{'}{quoted(name)}: "
        if name in alike:
            parts += [label, quoted(alike[name])]
        elif name in ("@start", "@end") and array.null_count:
            parts.append(concat(label, json_column(array, kind)).fill_null(""))
        else:
            parts += [label, *json_or_null(array, kind)]
    return concat(*parts, "}\n")

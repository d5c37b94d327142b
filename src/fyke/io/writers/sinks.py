"""Chooses a writer by the name of its file. However a run ends, it leaves a valid file."""

import gzip
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol, TypeAlias, cast

from fyke.io.writers.jsonl import JsonArrayWriter, JsonLinesWriter
from fyke.model.changes import ChangeColumns, ChangeRow
from fyke.model.errors import UsageError
from fyke.model.types import FactType

Changes: TypeAlias = list[ChangeRow] | ChangeColumns

_FORMATS = {
    "": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".xml": "xml",
    ".parquet": "parquet",
}


class Writer(Protocol):
    def write(self, changes: Changes) -> None:
        """Adds whole records to the file."""

    def finish(self) -> None:
        """Writes whatever ends the format. The file stays open."""


def check_sink(path: Path) -> str:
    """The format that the name asks for. Raises UsageError if the file could not be written."""
    check_writable(path)
    name = path.name.lower()
    form = _FORMATS.get(Path(name.removesuffix(".gz")).suffix)
    if form is None or (form == "parquet" and name.endswith(".gz")):
        raise UsageError(
            f"{path}: the name must end in .jsonl, .json, .csv or .xml (.gz may follow), or in "
            ".parquet"
        )
    return form


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name a file in it, such as {path / 'out.jsonl'}")
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UsageError(f"cannot write {path}: permission denied")


def open_file(path: Path) -> BinaryIO:
    """Empties the file. It is compressed if its name ends in .gz."""
    if path.suffix.lower() == ".gz":
        # With no time in the header, equal runs give equal files.
        return cast(BinaryIO, gzip.GzipFile(path, "wb", compresslevel=3, mtime=0))
    return path.open("wb")


@contextmanager
def open_writer(
    file: BinaryIO, form: str, types: Sequence[FactType], ordered: bool = True
) -> Iterator[Writer]:
    """`form` is one that `check_sink` gives, or "terminal"."""
    if form in ("csv", "parquet") and any(each.open for each in types):
        from fyke.io.writers.deferred import DeferredWriter

        writer: Writer = DeferredWriter(lambda known: _writer(file, form, known, ordered), types)
    else:
        writer = _writer(file, form, types, ordered)
    try:
        yield writer
    finally:
        writer.finish()


def _writer(file: BinaryIO, form: str, types: Sequence[FactType], ordered: bool) -> Writer:
    if form == "csv":
        from fyke.io.writers.csv import CsvWriter

        return CsvWriter(file, types, ordered)
    if form == "parquet":
        from fyke.io.writers.parquet import ParquetWriter

        return ParquetWriter(file, types, ordered)
    if form == "xml":
        from fyke.io.writers.xml import XmlWriter

        return XmlWriter(file)
    if form == "terminal":
        from fyke.io.writers.terminal import TerminalWriter

        return TerminalWriter(file, types)
    return (JsonArrayWriter if form == "json" else JsonLinesWriter)(file, ordered)

"""Files and standard output. A file is emptied only once there is something to put in it, or the
run is over, so a run that cannot start leaves the last run's files as they were.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, cast

from fyke.io.sinks.protocol import Resumption
from fyke.io.sinks.rejects import reject_lines, reject_rows
from fyke.io.sinks.resumable import ResumableFile, set_aside
from fyke.io.writers import Changes, Writer, open_file, open_writer
from fyke.io.writers.jsonl import JsonArrayWriter
from fyke.io.writers.layout import field_types
from fyke.model.errors import UsageError
from fyke.model.types import FactType

STANDARD_OUTPUT = ("-", "/dev/stdout")


class StreamSink:
    """Writes to a stream that is open already. After a crash, it may repeat records."""

    def __init__(
        self, stream: BinaryIO | None, form: str, types: Sequence[FactType], ordered: bool
    ) -> None:
        self._file, self._form, self._types, self._ordered = stream, form, types, ordered
        self._writer: Writer | None = None
        self._closing = ExitStack()
        self.is_terminal = stream is not None and stream.isatty()

    def write(self, changes: Changes) -> None:
        self._started().write(changes)

    def write_rejects(self, rejects: Sequence[Mapping[str, object]]) -> None:
        if self._form == "jsonl":
            self._opened().write(b"".join(line + b"\n" for line in reject_lines(rejects)))
        else:
            self.write(reject_rows(rejects))

    def flush(self) -> None:
        if self._file is not None:
            self._file.flush()

    def prepare(self) -> bytes:
        self.flush()
        return b""

    def commit(self) -> None:
        """What was written is out already."""

    def check_types(self, types: Sequence[FactType]) -> None:
        if self._form in ("csv", "parquet") and field_types(types) != field_types(self._types):
            raise UsageError(
                f"the results would have other fields, and the columns of a {self._form} file "
                "cannot change; write to a .jsonl file"
            )
        if self._form == "terminal":  # It starts a new table, which old withdrawals fit too.
            self._types, self._writer = [*self._types, *types], None

    def complete(self) -> None:
        self._started()

    def close(self) -> None:
        self._closing.close()
        if self._file is not None and not self._file.closed:
            self._file.flush()

    def _opened(self) -> BinaryIO:
        assert self._file is not None
        return self._file

    def _started(self) -> Writer:
        if self._writer is None:
            opened = open_writer(self._opened(), self._form, self._types, self._ordered)
            self._writer = self._closing.enter_context(opened)
        return self._writer


class FileSink(StreamSink):
    def __init__(
        self,
        path: Path,
        form: str,
        types: Sequence[FactType],
        ordered: bool,
        resumption: Resumption | None = None,
    ) -> None:
        super().__init__(None, form, types, ordered)
        self._path = path
        self._resumable: ResumableFile | None = None
        if resumption is None or (path.exists() and not path.is_file()):
            return
        if form == "parquet" or (form == "csv" and any(each.open for each in types)):
            raise UsageError(
                f"{path} could be written only at the end, so a crash would lose it; with --state, "
                "write to a .jsonl file"
            )
        if resumption.is_restart and not resumption.mark:
            set_aside(path)
        self._resumable = ResumableFile(path, resumption.mark)
        self._file = cast(BinaryIO, self._closing.enter_context(self._resumable))
        with self._resumable.heading():
            writer = self._started()
        if self._resumable.has_records and isinstance(writer, JsonArrayWriter):
            writer.carry_on()

    def prepare(self) -> bytes:
        return self._resumable.mark() if self._resumable else super().prepare()

    def _opened(self) -> BinaryIO:
        if self._file is None:
            self._file = self._closing.enter_context(open_file(self._path))
        return self._file

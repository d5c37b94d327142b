"""Where the command writes each micro-batch. One that is run again replaces what it had written.

A sink is given a DataFrame of `text`: whole JSON lines, many in a row.
"""

import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol

from fyke.cluster.streaming.kafka import sink_at
from fyke.io.sinks import STANDARD_OUTPUT
from fyke.io.sinks.resumable import ResumableFile, set_aside
from fyke.io.transports.urls import WEBHOOKS, scheme_of, shown
from fyke.io.writers import check_writable
from fyke.model.errors import RunError, UsageError
from fyke.store.urls import is_database

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_LINES = (".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")
_RECORD = """', "record": '"""
_HEAD = f"concat(substring_index(value, {_RECORD}, 1), '}}')"
_CUT = f"""to_json(named_struct(
    'reason', get_json_object({_HEAD}, '$.reason'),
    'message', left(get_json_object({_HEAD}, '$.message'), 10000) || ' (the record is cut short)',
    'source', get_json_object({_HEAD}, '$.source'),
    'position', bigint(get_json_object({_HEAD}, '$.position')),
    'record', substring(value, instr(value, {_RECORD}) + length({_RECORD}), 100000)))"""
"""A reject is longer than its record. One that Kafka refused would end the query at each start."""


class Sink(Protocol):
    is_marked: bool
    """Whether it needs a mark to be rewound."""

    def rewind(self, spark: "SparkSession", batch: str, mark: bytes | None) -> None:
        """Before the first micro-batch of a process. `mark` is None unless the run resumes."""

    def write(self, lines: "DataFrame", batch: str) -> None: ...

    def mark(self) -> bytes: ...


def sink_for(target: str, of_rejects: bool, stdout: BinaryIO, stack: ExitStack) -> Sink:
    scheme = scheme_of(target)
    if scheme == "kafka":
        return _Topic(sink_at(target), of_rejects)
    if target in STANDARD_OUTPUT:
        return _Stream(stdout)
    if scheme is None and target.lower().endswith(_LINES) and not os.path.isdir(target):
        check_writable(Path(target))
        return _File(Path(target), stack)
    is_folder = target.endswith("/") or os.path.isdir(target) or not Path(target).suffix
    if scheme in (*WEBHOOKS, "mqtt", "mqtts") or is_database(target) or not is_folder:
        raise UsageError(
            f"a stream on Spark cannot write to {shown(target) if scheme else target}; name a "
            "kafka:// URL, a folder/ or a .jsonl file"
        )
    if scheme is None:
        os.makedirs(target, exist_ok=True)
    return _Folder(place_of(target))


def place_of(folder: str) -> str:
    """As Spark names it. To Spark, a bare path is on the cluster's default file system."""
    return folder.rstrip("/") if scheme_of(folder) else f"file://{os.path.abspath(folder)}"


class _Unmarked:
    is_marked = False

    def rewind(self, spark: "SparkSession", batch: str, mark: bytes | None) -> None:
        """What is out cannot be taken back, and comes again with the same ids."""

    def mark(self) -> bytes:
        return b""


class _Topic(_Unmarked):
    def __init__(self, options: dict[str, str], of_rejects: bool) -> None:
        self._options, self._of_rejects = options, of_rejects

    def write(self, lines: "DataFrame", batch: str) -> None:
        messages = lines.selectExpr("explode(split(text, '\\n')) AS value")
        if self._of_rejects:
            messages = messages.selectExpr(f"if(octet_length(value) > 900000, {_CUT}, value) value")
        keyed = messages.selectExpr("get_json_object(value, \"$['@id']\") AS key", "value")
        keyed.write.format("kafka").options(**self._options).save()


class _Stream(_Unmarked):
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, lines: "DataFrame", batch: str) -> None:
        _copy(lines, self._stream.write)
        self._stream.flush()


class _File:
    """On the driver."""

    is_marked = True

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._stack = path, stack

    def rewind(self, spark: "SparkSession", batch: str, mark: bytes | None) -> None:
        if mark == b"":
            set_aside(self._path)
        self._file = self._stack.enter_context(ResumableFile(self._path, mark))
        with self._file.heading():
            pass

    def write(self, lines: "DataFrame", batch: str) -> None:
        _copy(lines, self._file.write)

    def mark(self) -> bytes:
        return self._file.mark()


class _Folder(_Unmarked):
    """Executors write aside, and the driver renames. Spark's own file sink leaves the files of
    failed tasks in the folder, where every reader but Spark would count them."""

    def __init__(self, place: str) -> None:
        self._place = place

    def rewind(self, spark: "SparkSession", batch: str, mark: bytes | None) -> None:
        session: Any = spark
        self._path = session._jvm.org.apache.hadoop.fs.Path
        files = self._path(self._place).getFileSystem(session._jsc.hadoopConfiguration())
        self._files = files.getRawFileSystem() if self._place.startswith("file:") else files
        self._files.mkdirs(self._path(self._place))
        self._files.delete(self._path(self._place, f"_{batch}"), True)
        for each in self._listed(self._place, f"{batch}-"):
            self._files.delete(each, False)

    def write(self, lines: "DataFrame", batch: str) -> None:
        aside = f"{self._place}/_{batch}"
        lines.write.mode("overwrite").text(aside)
        for number, each in enumerate(self._listed(aside, "part-")):
            name = self._path(self._place, f"{batch}-{number:04}.jsonl")
            if self._files.getFileStatus(each).getLen() and not self._files.rename(each, name):
                raise RunError(f"cannot rename a file in {self._place}; check the permissions")
        self._files.delete(self._path(aside), True)

    def _listed(self, folder: str, start: str) -> list[Any]:
        pattern = "".join(f"\\{c}" if c in "*?[]{}\\" else c for c in folder) + f"/{start}*"
        return [each.getPath() for each in self._files.globStatus(self._path(pattern)) or ()]


def _copy(lines: "DataFrame", write: Callable[[bytes], object]) -> None:
    for row in lines.toLocalIterator():
        write(f"{row.text}\n".encode())

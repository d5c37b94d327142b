"""`fyke run --runtime spark` on a cluster's storage, which the executors read and write."""

from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

from fyke.cli.notices import REJECTS_SHOWN, Notices
from fyke.cli.paths import source_of
from fyke.cli.report import report
from fyke.cli.rules import rules_of, settings_in
from fyke.cli.spark_start import quiet_spark
from fyke.ingress import Reject, Source
from fyke.io.sinks import STANDARD_OUTPUT
from fyke.io.transports.urls import scheme_of, shown
from fyke.model.errors import UsageError
from fyke.session.ruleset import plan_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_SCHEMES = ("file", "hdfs", "viewfs", "webhdfs", "ofs", "s3", "s3a", "gs", "abfs", "abfss")
_READERS: dict[str, dict[str, Any]] = {
    "csv": {"format": "csv", "header": True, "escape": '"', "multiLine": True, "mode": "FAILFAST"},
    "jsonl": {"format": "json", "mode": "FAILFAST"},
    "ndjson": {"format": "json", "mode": "FAILFAST"},
    "orc": {"format": "orc"},
}
"""By suffix; all else is Parquet. Spark's other modes would drop or blank a broken line."""
_ABOUT = "to_json(struct(reason, message, source, position))"
_REJECT = f"""concat(regexp_replace({_ABOUT}, '.$', ',"record":'), record, '}}')"""


def names_storage(given: Namespace) -> bool:
    words = (*given.inputs, *given.facts, *given.outputs, *given.rejects)
    return any(_is_storage(each) for word in words for each in (word, word.partition("=")[2]))


def run_on_storage(given: Namespace, stdout: BinaryIO) -> int:
    import fyke.spark

    rules, notices = rules_of(given), Notices(lambda: None)
    types = plan_of(rules).program.types
    inputs, facts = (
        _by_type([source_of(w, types) for w in own]) for own in (given.inputs, given.facts)
    )
    if not (inputs or facts):
        raise UsageError("there is no input; name it with -i, as in -i Payment=hdfs:///payments")
    folders = [each for each in given.outputs if each not in STANDARD_OUTPUT] + given.rejects
    for folder in folders:
        if not _is_storage(folder):
            raise UsageError(
                f"executors cannot write to {shown(folder) if scheme_of(folder) else folder}; "
                "name a new folder by its URL, such as hdfs:///alerts or file:///tmp/alerts"
            )
    with notices.of_the_log(), quiet_spark(given.master) as spark:
        _check_new(spark, folders)
        with fyke.spark.run(
            rules,
            {name: _read(spark, places) for name, places in inputs.items()},
            facts={name: _read(spark, places) for name, places in facts.items()},
            buckets=given.buckets,
            ordered=not given.unordered,
            drain=given.drain,
            **settings_in(given),
        ) as results:
            lines = results.changes.select("@record")
            for target in given.outputs or ["-"]:
                if target in STANDARD_OUTPUT:
                    stdout.writelines(f"{row[0]}\n".encode() for row in lines.toLocalIterator())
                else:
                    lines.write.text(target)
            for target in given.rejects:
                results.rejects.selectExpr(_REJECT).write.text(target)
            if results.summary.rejected and not given.rejects:
                for row in results.rejects.take(REJECTS_SHOWN + 1):
                    notices.reject(Reject(*row))
    notices.tell(report(results.summary))
    return 3 if results.summary.rejected else 0


def _is_storage(word: str) -> bool:
    return scheme_of(word) in _SCHEMES


def _by_type(sources: Sequence[Source]) -> dict[str, list[str]]:
    places: dict[str, list[str]] = {}
    for source in sources:
        place = str(source.data)
        if source.type is None:
            raise UsageError("on a cluster's storage each input needs its type, as in -i TYPE=URL")
        own = places.setdefault(source.type, [])
        if own and _reader(own[0]) != _reader(place):
            raise UsageError(f"the inputs of {source.type} must have one format, and one storage")
        own.append(place)
    return places


def _reader(place: str) -> dict[str, Any] | None:
    """None for a file of the driver's, which fyke reads itself."""
    suffix = place.lower().rstrip("/").removesuffix(".gz").rpartition(".")[2]
    return _READERS.get(suffix, {"format": "parquet"}) if _is_storage(place) else None


def _read(spark: "SparkSession", places: list[str]) -> "DataFrame | list[str]":
    return spark.read.load(places, **reader) if (reader := _reader(places[0])) else places


def _check_new(spark: Any, folders: Sequence[str]) -> None:
    """Before the run, which would otherwise be lost."""
    for number, folder in enumerate(folders):
        path = spark._jvm.org.apache.hadoop.fs.Path(folder)
        files = path.getFileSystem(spark._jsc.hadoopConfiguration())
        if folder in folders[:number] or files.exists(path):
            raise UsageError(f"{folder} is in use; name a folder that does not exist yet")

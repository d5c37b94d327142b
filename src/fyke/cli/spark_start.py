"""Starts Spark for one command. What the JVM says goes to a log, which is kept only on failure."""

import logging
import os
import re
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING

from fyke.cluster.sessions import LOCAL, is_submitted, spark_session
from fyke.model.errors import RunError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_BRIEF = {"spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
"""A short run ends before the JVM's second compiler has repaid its cost."""
_CAUSE = re.compile(r"^.*\w(?:Error|Exception): .*$", re.MULTILINE)
_CHATTER = re.compile(
    rb"^$|^(Starting )?Streaming TransformWithState|^WARNING: Using incubator|^Using Spark's "
    rb"|^Setting default log level|^To adjust logging level|WARN NativeCodeLoader"
    rb"|PySpark does not yet fully support pandas|^ +require_minimum_pandas_version"
)


@contextmanager
def quiet_spark(
    master: str | None, is_brief: bool = False, conf: Mapping[str, str] | None = None
) -> Iterator["SparkSession"]:
    """Uses the session that is running, if any. A failure of Spark's becomes a RunError."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    spark, is_own = SparkSession.getActiveSession(), False
    for name in ("py4j", "DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        logging.getLogger(name).disabled = True
    warnings.filterwarnings("ignore", category=FutureWarning, module="pyspark")
    descriptor, path = tempfile.mkstemp(prefix="fyke-spark-", suffix=".log")
    keeps_log = False
    with open(descriptor, "ab") as log:
        try:
            if spark is None:
                settings = {"spark.driver.maxResultSize": "0"}
                if (master or LOCAL).startswith("local") and not is_submitted():
                    settings |= _BRIEF if is_brief else {"spark.driver.memory": "2g"}
                with _inherited(log):
                    spark, is_own = spark_session(master, {**settings, **(conf or {})}), True
            yield spark
        except (Py4JError, PySparkException) as error:
            keeps_log = bool(os.path.getsize(path))
            raise failure_of(error, f"\nits log is {path}" if keeps_log else "") from None
        finally:
            if spark and is_own:
                with suppress(Py4JError, OSError):
                    spark.stop()
            if not keeps_log:
                os.remove(path)


def failure_of(error: Exception, more: str = "") -> RunError:
    """The last cause in an error of Spark's, less its stack traces."""
    causes = _CAUSE.findall(str(error)) or str(error).splitlines()[:1] or [repr(error)]
    return RunError(f"Spark failed: {causes[-1].strip(': ')[:400]}{more}")


@contextmanager
def without_chatter() -> Iterator[None]:
    """All that a JVM started meanwhile says goes to standard error, but for Spark's small talk.

    That is for a run with no end, where what rules print should be seen as it comes.
    """
    source, sink = os.pipe()
    threading.Thread(target=_relay, args=(source, os.dup(2)), daemon=True).start()
    with open(sink, "wb") as pipe, _inherited(pipe):
        yield


def _relay(source: int, sink: int) -> None:
    with open(source, "rb") as lines, open(sink, "wb", buffering=0) as stderr:
        for line in lines:
            if not _CHATTER.search(line):
                with suppress(OSError):  # Or the JVM would block on a full pipe.
                    stderr.write(line)


@contextmanager
def _inherited(log: IO[bytes]) -> Iterator[None]:
    """A process that is started meanwhile writes to the log for good."""
    sys.stderr.flush()
    before = {number: os.dup(number) for number in (1, 2)}
    try:
        for number in before:
            os.dup2(log.fileno(), number)
        yield
    finally:
        sys.stderr.flush()
        for number, saved in before.items():
            os.dup2(saved, number)
            os.close(saved)

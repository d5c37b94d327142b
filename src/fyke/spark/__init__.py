"""Runs a rule set on Spark: DataFrames in, DataFrames out. docs/spark.md is the manual."""

from fyke.cluster.sessions import check_installed

check_installed()

from fyke.spark.results import Results  # noqa: E402
from fyke.spark.running import run  # noqa: E402

__all__ = ["Results", "run"]


def __dir__() -> list[str]:
    return [*__all__]

"""The output of a run on Spark, bounded or streaming. It stays on the executors."""

import warnings
from abc import ABC, abstractmethod
from typing import Self

from pyspark.sql import DataFrame

from fyke.session.outputs import OutputCatalogue
from fyke.session.stats import Stats


class Results(ABC):
    """Of bounded input, its DataFrames can be read any number of times, and the rules are not run
    again. Of streams, they are streams, and each query on one runs the rules by itself."""

    _catalogue: OutputCatalogue

    def table(self, type: str | type) -> DataFrame:
        """The results of one type: the fields, then `@id`, `@rule`, `@start`, `@end`, `@causes`.

        Of bounded input, it has those that were added and not withdrawn. A stream has `@op` too,
        which is `-` for a withdrawal.
        """
        name = self._catalogue.name_of(type)
        if complaint := self._catalogue.complaint(name):
            warnings.warn(complaint, stacklevel=2)
        return self._table(name)

    @property
    @abstractmethod
    def changes(self) -> DataFrame:
        """All additions and withdrawals: their envelope, and in `@record` their line of JSON."""

    @property
    @abstractmethod
    def rejects(self) -> DataFrame:
        """The records that were turned away, and the matches on which a rule raised."""

    @property
    @abstractmethod
    def messages(self) -> DataFrame:
        """Only of streams. Changes and rejects for one query: `key`, `value` and `rejected`."""

    @abstractmethod
    def stats(self) -> Stats:
        """Only of bounded input. The counts of the whole run."""

    @abstractmethod
    def close(self) -> None:
        """Frees the executors' memory and disk. To read a DataFrame after that is to run again."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _table(self, name: str) -> DataFrame: ...

"""A run's or a poll's output. It stays as the runtime gave it until it is asked for."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import TYPE_CHECKING

from fyke.ingress import Reject
from fyke.io.writers import Changes
from fyke.model.errors import UsageError
from fyke.session.changes import Change, change_of, rows_of
from fyke.session.outputs import OutputCatalogue
from fyke.session.stats import Stats, Tally

if TYPE_CHECKING:
    import pyarrow

    from fyke.analysis.profile import Profile
    from fyke.columns.blocks import Blocks


class Results:
    """Changes in firing order. Iterate for each `Change`, or ask for the `table` of one type."""

    __slots__ = ("_blocks", "_catalogue", "_parts", "_profile", "_stats", "rejects")

    def __init__(
        self,
        catalogue: OutputCatalogue,
        parts: Sequence[Changes],
        rejects: Sequence[Reject],
        stats: Stats | None = None,
        profile: "Profile | None" = None,
    ) -> None:
        self._catalogue = catalogue
        self._parts = parts
        self._blocks: list[Blocks] | None = None
        self._stats, self._profile = stats, profile
        self.rejects = rejects
        """The records that were turned away, and the matches on which a rule raised."""

    def __iter__(self) -> Iterator[Change]:
        return map(change_of, chain.from_iterable(map(rows_of, self._parts)))

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def __repr__(self) -> str:
        return f"<fyke.Results: {len(self):,} changes, {len(self.rejects):,} rejects>"

    def _repr_html_(self) -> str:
        from fyke.session.notebooks import html_of

        tally = Tally()
        for part in self._parts:
            tally.count(part)
        return html_of(list(tally.added), map(self.table, tally.added), self.rejects)

    def stats(self) -> Stats:
        """The counts of the whole run."""
        if self._stats is None:
            raise UsageError("a poll has no stats; ask the session for its `stats()`")
        return self._stats

    @property
    def profile(self) -> "Profile":
        """The time, rows and state of each rule and node."""
        if self._profile is None:
            raise UsageError("no profile was made; ask for one with run(..., profile=True)")
        return self._profile

    def table(self, type: str | type) -> "pyarrow.Table":
        """The results of one type that were added and not withdrawn, in firing order.

        The columns are the fields, then `@id`, `@rule`, `@start`, `@end` and `@causes`.
        """
        from fyke.io.writers.tables import net_table

        name = self._catalogue.name_of(type)
        if complaint := self._catalogue.complaint(name):
            warnings.warn(complaint, stacklevel=2)
        if self._blocks is None:
            self._blocks = list(in_columns(self._parts))
        return net_table(self._blocks, name, self._catalogue.types.get(name, ()))


def in_columns(parts: Sequence[Changes]) -> "Iterator[Blocks]":
    """Rows come a step at a time, and are joined so that they make few chunks."""
    from fyke.columns.blocks import blocks_of

    for in_rows, run in groupby(parts, lambda part: isinstance(part, list)):
        if in_rows:
            yield blocks_of([row for part in run for row in rows_of(part)])
        else:
            yield from map(blocks_of, run)

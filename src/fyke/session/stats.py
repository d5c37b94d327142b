"""What a run or a session has done, in numbers."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from fyke.io.writers import Changes


@dataclass(frozen=True, slots=True)
class Stats:
    """The counts of a run, or of a session so far."""

    read: int
    """Records, whatever became of them."""
    added: Mapping[str, int]
    withdrawn: Mapping[str, int]
    """Results by type."""
    rejected: Mapping[str, int]
    """By reason."""
    skipped: Mapping[str, int]
    """Records that no rule reads, by type."""
    skipped_lines: int
    """Lines of text that were no record."""
    redelivered: int
    """Copies of records that had come before, which were dropped."""
    held: int
    """Records that wait for `max_delay` to pass."""
    pending: int
    """Matches that wait only for the clock."""
    runtime: str
    """The one in use at the end: `rete`, `batch` or `spark`."""
    seconds: float


class Tally:
    """Counts changes by type."""

    def __init__(self) -> None:
        self.added: Counter[str] = Counter()
        self.withdrawn: Counter[str] = Counter()

    def count(self, changes: Changes) -> None:
        if isinstance(changes, list):
            for row in changes:
                (self.added if row.op == "+" else self.withdrawn)[row.type.name] += 1
            return
        import numpy as np

        from fyke.columns.blocks import blocks_of

        for block in blocks_of(changes).blocks:
            if len(names := block.origins.type_names) == 1:
                withdrawn = int(np.count_nonzero(block.withdrawn))
                counts = [(0, len(block) - withdrawn), (1, withdrawn)]
            else:
                found = np.bincount(2 * block.type_numbers() + block.withdrawn)
                counts = [(index, int(found[index])) for index in found.nonzero()[0].tolist()]
            for index, count in counts:
                if count:
                    (self.withdrawn if index % 2 else self.added)[names[index // 2]] += count

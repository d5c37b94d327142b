"""Pairs expected records with results. It makes as many pairs as can be made.

An expected record may leave keys out, so it can fit several results, and the first that fits may
be the only one for another.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain

from fyke.testing.records import Record
from fyke.testing.values import SCALARS, Values, key_of


def wrong_keys(values: Values, wanted: Record, found: Record) -> list[str]:
    """A key that the result lacks fits nothing, so that a misspelt one cannot pass."""
    pairs = {"@op": "+", **wanted}.items()
    return [key for key, each in pairs if not (key in found and values.fits(each, found[key]))]


class Pairing:
    def __init__(self, values: Values, wanted: Sequence[Record], found: Sequence[Record]) -> None:
        self._values, self._wanted, self._found = values, wanted, found
        self._indexes: dict[str, dict[type, dict[Hashable, list[int]]]] = {}
        self.owners: dict[int, int] = {}
        """For each result that has one, its expected record. Both are positions."""
        waiting = []
        for number, each in enumerate(wanted):
            if number < len(found) and not wrong_keys(values, each, found[number]):
                self.owners[number] = number
            else:
                waiting.append(number)
        self.missing = [number for number in waiting if not self._place(number)]
        self.unexpected = [at for at in range(len(found)) if at not in self.owners]

    def _place(self, first: int) -> bool:
        """Looks for a chain of records that can each move on, and ends at a free result."""
        came_from: dict[int, tuple[int, int | None]] = {}
        queue: list[tuple[int, int | None]] = [(first, None)]
        for number, held in queue:  # It grows meanwhile.
            for at in self._fitting(self._wanted[number], came_from):
                came_from[at] = number, held
                if at in self.owners:
                    queue.append((self.owners[at], at))
                    continue
                free: int | None = at
                while free is not None:
                    self.owners[free], free = came_from[free]
                return True
        return False

    def _fitting(self, wanted: Record, seen: Iterable[int]) -> Iterator[int]:
        """The free ones first."""
        scalars = ((key, each) for key, each in wanted.items() if isinstance(each, SCALARS))
        lists = min((self._having(*each) for each in scalars), key=lambda own: sum(map(len, own)))
        for is_taken in (False, True):
            for at in chain.from_iterable(lists):
                is_due = (at in self.owners) == is_taken and at not in seen
                if is_due and not wrong_keys(self._values, wanted, self._found[at]):
                    yield at

    def _having(self, key: str, wanted: object) -> list[list[int]]:
        """All results in which this key could fit."""
        if key not in self._indexes:
            index = self._indexes[key] = defaultdict(lambda: defaultdict(list))
            for at, each in enumerate(self._found):
                if key in each:
                    is_scalar = isinstance(value := each[key], SCALARS)
                    index[type(value)][key_of(value) if is_scalar else None].append(at)
        return [
            by_key.get(each, [])
            for kind, by_key in self._indexes[key].items()
            for each in (self._values.keys(wanted, kind) if issubclass(kind, SCALARS) else [None])
        ]

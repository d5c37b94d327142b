"""Flags and a time for each of many keys, which can be forgotten by that time."""

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints
from fyke.model.types import BYTES
from fyke.runtime.batch.column import Column, arrow_of
from fyke.runtime.batch.encoding import body_of, fixed_width
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.kernels.consumption import SPENT
from fyke.runtime.batch.key_table import KeyTable, first_of_each
from fyke.runtime.batch.keys import Keys
from fyke.runtime.batch.moments import Moments
from fyke.runtime.batch.store import with_room


def keys_at(moments: Moments) -> Keys:
    """No two facts have one moment."""
    return Keys(fixed_width(np.column_stack(moments)))


class Marks:
    def __init__(self) -> None:
        self.flags: Ints = np.zeros(0, np.int64)
        self.times: Ints = np.zeros(0, np.int64)
        """Both by code, and 0 at first."""
        self._table = KeyTable()
        self._keys: list[Array] = []

    def __len__(self) -> int:
        return self._table.count

    def codes(self, keys: Keys) -> Ints:
        """Adds those that are new. -1 for a key that is not valid."""
        known = len(self)
        codes = self._table.codes(keys, add=True)
        if len(self) > known:
            firsts = first_of_each(codes, known)
            self._keys.append(keys.packed.to_arrow(pa.large_binary()).take(arrow_of(firsts)))
            self.flags, self.times = (
                with_room(each, len(self)) for each in (self.flags, self.times)
            )
        return codes

    def flags_of(self, keys: Keys) -> Ints:
        codes = self._table.codes(keys)
        return np.where(codes >= 0, self.flags[codes], 0) if len(self) else np.zeros_like(codes)

    def unspent(self, events: Facts) -> Facts:
        return events.take(np.flatnonzero(self.flags_of(keys_at(events.moments())) & SPENT == 0))

    def event_codes(self, events: Moments) -> Ints:
        """`codes` of events, which are then forgotten by their own times."""
        codes = self.codes(keys_at(events))
        self.times[codes] = events.time
        return codes

    def mark(self, events: Moments, flag: int) -> None:
        codes = self.event_codes(events)  # It may replace `flags`.
        self.flags[codes] |= flag

    def current(self, time: int) -> Ints:
        """The codes of those with a flag, and with this time or a later one."""
        return np.flatnonzero((self.flags != 0) & (self.times >= time))

    def since(self, time: int) -> "Marks":
        """Only those that are `current`."""
        rows, kept = self.current(time), Marks()
        if len(rows):
            keys = pa.concat_arrays(self._keys).take(arrow_of(rows))
            kept.codes(Keys(body_of(Column(keys), BYTES)))
            kept.flags, kept.times = self.flags[rows], self.times[rows]
        return kept

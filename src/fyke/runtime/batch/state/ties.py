"""Gives each fact one moment in a snapshot, and each stored moment a step of its own.

Every level, and the components on rows, number the facts of an instant in their own way: each is a
*realm*. Within one, two workers can give the facts that they derive the same tie.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints
from fyke.columns.buffers import offsets_of
from fyke.model.types import INT, STRING
from fyke.runtime.batch.column import NO_INTS, Column, arrow_of, column_of
from fyke.runtime.batch.kernels.merging import merged_ranks
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.batch.moments import DERIVED, STEP, Moments, firsts_in, sorted_rows
from fyke.runtime.batch.state.tables import array_in, column_in, moments_in
from fyke.runtime.snapshots import contents as c

_Retie = Callable[[Moments], Ints]
_NESTED = (c.PARTS, c.MATCH, c.SUPPORTS)


def before_any_step(snapshot: c.Snapshot) -> c.Snapshot:
    """With negative ties."""
    realm = _Realm([snapshot])
    return realm.retied((np.arange(realm.size) - realm.size) * STEP)[0]


def reconciled(realms: Sequence[Sequence[c.Snapshot]]) -> list[c.Snapshot]:
    """The parts of all realms in turn, with ties that keep the order of each."""
    filled = [each for each in realms if any(part.plain or part.events for part in each)]
    if len(filled) < 2 and sum(_derives(part) for each in filled for part in each) < 2:
        return [part for each in realms for part in each]
    own = list(map(_Realm, realms))
    if len(filled) == 1:
        return [part for each in own for part in each.retied(np.arange(each.size))]
    known, names = KeyTable(), dict[str, int]()
    identities = np.concatenate([each.identities(known, names) for each in own], axis=1)
    items, count = _numbered(list(identities))
    offsets = np.cumsum([0, *(each.size for each in own)])
    ranks = np.split(merged_ranks(items, offsets, count)[items], offsets[1:-1])
    return [p for each, ties in zip(own, ranks, strict=True) for p in each.retied(ties)]


class _Realm:
    """Numbers the facts that some parts mention, in stream order."""

    def __init__(self, parts: Sequence[c.Snapshot]) -> None:
        self._parts = parts
        keys = [[NO_INTS], [NO_INTS], [NO_INTS]]
        for owner, part in enumerate(parts):
            for time, tie in _moments(part):
                for key, values in zip(keys, (time, tie, _owners(tie, owner)), strict=True):
                    key.append(values)
        self._numbers, self.size = _numbered(list(map(np.concatenate, keys)))

    def retied(self, ties: Ints) -> list[c.Snapshot]:
        """`ties` is by number."""
        left = ties[self._numbers]

        def next_ties(moments: Moments) -> Ints:
            nonlocal left
            own, left = left[: len(moments.tie)], left[len(moments.tie) :]
            return own

        return [_retied(each, next_ties) for each in self._parts]

    def identities(self, known: KeyTable, names: dict[str, int]) -> Ints:
        """By number, two keys that are the same for a fact in every realm that holds it.

        The second tells apart facts that are alike in type, id, time and version. Those that are
        mentioned without being held count as alike, and as no other realm's.
        """
        strangers = names.setdefault(f"@{len(names)}", len(names))
        codes = np.full(self.size, -1 - strangers)
        for part in self.retied(np.arange(self.size)):
            for kind, table, _ in (e for e in (*part.plain, *part.events) if e.type.declared):
                time, numbers = moments_in(table)
                name = np.full(len(table), names.setdefault(kind.name, len(names)))
                versioned = c.VERSION in table.column_names
                version = column_in(table, c.VERSION).values if versioned else np.zeros_like(time)
                key = [(Column(each), INT) for each in (name, time, version)]
                key.append((column_in(table, c.ID, STRING), STRING))
                codes[numbers] = known.codes(keys_of(key), add=True)
        order, repeats = np.argsort(codes, kind="stable"), np.empty(self.size, np.int64)
        repeats[order] = np.arange(self.size) - np.searchsorted(codes[order], codes[order])
        return np.array([codes, repeats])


def _owners(ties: Ints, owner: int) -> Ints:
    return np.where(ties & DERIVED, owner, 0)


def _derives(part: c.Snapshot) -> bool:
    return any((each.tie & DERIVED).any() for each in _moments(part))


def _numbered(keys: Sequence[Ints]) -> tuple[Ints, int]:
    """For each row, how many distinct rows sort before it; and how many there are."""
    if not len(keys[0]):
        return NO_INTS, 0
    order = sorted_rows(keys)
    numbers = np.empty_like(order)
    numbers[order] = np.cumsum(firsts_in([key[order] for key in keys])) - 1
    return numbers, int(numbers[order[-1]]) + 1


def _moments(part: c.Snapshot) -> Iterator[Moments]:
    """All that it has, in the order in which `_retied` meets them."""
    found: list[Moments] = []

    def note(moments: Moments) -> Ints:
        found.append(moments)
        return moments.tie

    _retied(part, note)
    return iter(found)


def _retied(part: c.Snapshot, retie: _Retie) -> c.Snapshot:
    def facts(each: c.Facts) -> c.Facts:
        return each._replace(rows=_in_table(each.rows, retie, each.type.declared))

    def state(own: c.RuleState) -> c.RuleState:
        spent, served, waiting = (
            None if each is None else _in_table(each, retie)
            for each in (own.spent, own.served, own.waiting)
        )
        return replace(own, spent=spent, served=served, waiting=waiting)

    plain, events = list(map(facts, part.plain)), list(map(facts, part.events))
    rules = {name: state(own) for name, own in part.rules.items()}
    return replace(part, plain=plain, events=events, rules=rules)


def _in_table(table: c.Table, retie: _Retie, has_moments: bool = True) -> c.Table:
    for at, name in enumerate(table.column_names):
        if name == c.TIE and has_moments:
            table = table.set_column(at, name, arrow_of(retie(moments_in(table))))
        elif name in _NESTED:
            table = table.set_column(at, name, _in_array(array_in(table, name), retie))
    return table


def _in_array(array: Array, retie: _Retie) -> Array:
    """Its lists and records are never null."""
    if pa.types.is_large_list(array.type):
        offsets, items = offsets_of(array), _in_array(array.flatten(), retie)
        return pa.LargeListArray.from_arrays(arrow_of(offsets - offsets[0]), items)
    if not pa.types.is_struct(array.type):
        return array
    members = zip(array.type, array.flatten(), strict=True)
    own = {each.name: _in_array(values, retie) for each, values in members}
    if "tie" in own:
        moments = Moments(*(column_of(own[name], INT).values for name in ("time", "tie")))
        own["tie"] = arrow_of(retie(moments))
    return pa.StructArray.from_arrays(list(own.values()), list(own))

"""The records of distinct types: of equal ones, only the first derivation is output.

All derivations are kept for the horizon, since a revision can uncover the second.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from fyke.columns.arrays import Ints
from fyke.columns.blocks import Block, Origins
from fyke.model.rules import Emit, Rule
from fyke.model.types import INT, FactType, Field
from fyke.runtime.batch import memory
from fyke.runtime.batch.column import NO_INTS, Column, arrow_of, column_of, mask_of
from fyke.runtime.batch.facts import CAUSES, GIVEN, START, TIME, Facts
from fyke.runtime.batch.keys import Keys, keys_of
from fyke.runtime.batch.moments import Moments, firsts_in, order_by, sorted_rows
from fyke.runtime.batch.report import Keyed, Report, taken
from fyke.runtime.batch.revision.epochs import BORN, DIED, Epochs, alive, is_old
from fyke.runtime.batch.revision.equals import Equals
from fyke.runtime.batch.revision.pages import Pages
from fyke.runtime.batch.revision.sides import distinct_rows
from fyke.runtime.batch.store import Store

_ORIGIN, _CONSEQUENCE, _PLACE = "@origin", "@consequence", "@place"


class Ledger:
    """For the distinct types that have the same fields, as those of one block do."""

    def __init__(self, origins: Origins) -> None:
        self._origins, self._fields = origins, origins.pairs[0][1].fields
        self._numbers = {(rule, kind.name): n for n, (rule, kind) in enumerate(origins.pairs)}
        self._renumbered: dict[Origins, Ints] = {origins: np.arange(len(origins.pairs))}
        self._store, self._equals = Store(), Equals(self._stored_keys)
        self._pages = Pages()
        """All of each record but what the store has: its interval, its epochs and its place."""
        self._width = self._kept = 0

    def sift(self, report: Report, sides: Report, batch: Epochs) -> None:
        """Leaves of its types, in both, only what is the first of its value in its epoch."""
        fired, revised = self._taken_from(report), self._taken_from(sides)
        store, equals, first = self._store, self._equals, self._store.size
        entered = [self._enter(p, p.keys, batch.at(Moments(*p.keys[:2]))) for p in fired]
        gains, losses = _side(revised, old=False), _side(revised, old=True)
        gained = [self._enter(p, p.keys[:-1], p.keys[-1]) for p in gains]
        if store.size > first:
            equals.add(first, store.flat(START)[first:], store.flat(TIME)[first:])
        touched = []
        for part, (rows, epochs) in zip(gains, gained, strict=True):
            codes = equals.codes(rows)
            touched.append(np.array([codes[codes >= 0], epochs[codes >= 0]]))
            sides.blocks += self._passed(part, np.flatnonzero(codes < 0))
        for part in losses:
            rows, epochs = equals.lone(*_interval(part.rows)), part.keys[-1]
            if len(others := np.flatnonzero(rows < 0)):
                touched.append(self._strike(part.rows.take(others), epochs[others]))
            lone = np.flatnonzero(rows >= 0)
            lone = lone[alive(store, rows[lone], epochs[lone])]
            store.flat(DIED)[rows[lone]] = epochs[lone] + 1
            sides.blocks += self._passed(part, lone)
        for part, (rows, epochs) in zip(fired, entered, strict=True):
            codes = equals.codes(rows)
            filed = np.flatnonzero(codes >= 0)
            if len(shared := filed[equals.counts(codes[filed]) > 1]):
                shared = shared[sorted_rows([epochs[shared], codes[shared]])]
                heads = firsts_in([epochs[shared], codes[shared]])
                firsts = self._firsts(codes[shared[heads]], epochs[shared[heads]])
                if len(repeats := shared[rows[shared] != firsts[np.cumsum(heads) - 1]]):
                    part = taken(part, np.delete(np.arange(len(rows)), repeats))
            report.blocks += [part] if len(part.rows) else []
        if touched := [each for each in touched if each.size]:
            codes, epochs = np.concatenate(touched, axis=1)
            rows = distinct_rows([epochs, codes])
            sides.blocks += self._changes(codes[rows], epochs[rows])

    def forget(self, settled: int) -> None:
        """No record that ends before `settled` can be revised, or derived again."""
        store = self._store
        if store.size >= max(memory.COMPACT_FROM, 2 * self._kept, 1):
            rows = np.flatnonzero((store.flat(TIME) >= settled) & (store.flat(DIED) == 0))
            self._equals, self._kept = Equals(self._stored_keys, store.size), len(rows)
            store.rearrange(0, rows)
            self._pages.keep(store.flat(_PLACE))
            self._equals.add(0, store.flat(START), store.flat(TIME))

    def _passed(self, part: Keyed[Block], rows: Ints) -> list[Keyed[Block]]:
        """What a revision does to a lone record is output as it is. The others get no epoch."""
        if not len(rows):
            return []
        epochs = np.zeros_like(part.keys[-1])
        epochs[rows] = part.keys[-1].take(rows)
        block = replace(part.rows, origins=self._origins, origin=self._origin(part.rows))
        return [Keyed([epochs], 0, block)]

    def _taken_from(self, report: Report) -> list[Keyed[Block]]:
        def is_own(part: Keyed[Block]) -> bool:
            return part.rows.origins.pairs[0][1].distinct and part.rows.fields == self._fields

        own = list(filter(is_own, report.blocks))
        report.blocks = [each for each in report.blocks if not is_own(each)]
        return own

    def _enter(self, part: Keyed[Block], order: Sequence[Ints], epochs: Ints) -> tuple[Ints, Ints]:
        """Gives their rows and their epochs. `order` is that of firing."""
        block, first, size = part.rows, self._store.size, len(part.rows)
        self._width = max(self._width, len(order))
        numbers = {f"@{n}": key for n, key in enumerate(order)} | {
            _ORIGIN: self._origin(block),
            _CONSEQUENCE: np.full(size, part.consequence),
        }
        arrays = {GIVEN: block.id, CAUSES: block.causes, **block.columns}
        places = self._pages.append(size, {n: Column(c) for n, c in (numbers | arrays).items()})
        own = zip((START, TIME, BORN, _PLACE), (*_interval(block), epochs, places), strict=True)
        self._store.append(size, {name: Column(values) for name, values in own})
        return np.arange(first, first + size), epochs

    def _strike(self, block: Block, epochs: Ints) -> Ints:
        """Ends the derivations that were there in those epochs. Gives their codes, and when."""
        starts, ends = column_of(block.start, INT), column_of(block.end, INT)
        values = [column_of(block.columns[each.name], each.type) for each in self._fields]
        keys = self._keys(self._origin(block), starts, ends, *values)
        codes, store = self._equals.find(keys), self._store
        for owners, rows in self._equals.pairs(codes):
            there = alive(store, rows, epochs[owners])
            owners, rows = owners[there], rows[there]
            if (np.diff(owners) == 0).any():
                ids = self._records(rows).column(GIVEN).values
                same = mask_of(pc.equal(ids, block.id.take(arrow_of(owners))))
                owners, rows = owners[same], rows[same]
            # A derivation can come and go often in a batch: each row dies at its first loss.
            deaths = epochs[owners] + 1
            store.flat(DIED)[rows] = deaths
            np.minimum.at(store.flat(DIED), rows, deaths)
        return np.array([codes, epochs + 1])

    def _firsts(self, codes: Ints, epochs: Ints) -> Ints:
        """The row of the first derivation of each value in each epoch; -1 if it has none."""
        firsts = np.full(len(codes), -1)
        names = [*(f"@{n}" for n in range(self._width)), _CONSEQUENCE]
        for owners, rows in self._equals.pairs(codes):
            there = alive(self._store, rows, epochs[owners])
            owners, rows = owners[there], rows[there]
            if (np.diff(owners) == 0).any():
                order = order_by([owners, *map(self._records(rows).ints, names)])
                rows = rows if order is None else rows[order]
            heads = np.diff(owners, prepend=-1) != 0
            firsts[owners[heads]] = rows[heads]
        return firsts

    def _changes(self, codes: Ints, epochs: Ints) -> list[Keyed[Block]]:
        both = np.array([epochs - 1, epochs])
        firsts = np.array([self._firsts(codes, each) for each in both])
        changed = (firsts[0] != firsts[1]) & (firsts >= 0)
        return [Keyed([both[changed]], 0, self._block(firsts[changed]))] if changed.any() else []

    def _records(self, rows: Ints) -> Facts:
        return self._pages.facts(self._store.flat(_PLACE)[rows])

    def _block(self, rows: Ints) -> Block:
        own = self._records(rows)
        return Block(
            NO_INTS,
            np.zeros(len(rows), np.bool_),
            self._origins,
            own.ints(_ORIGIN),
            own.column(GIVEN).values,
            arrow_of(self._store.flat(START)[rows]),
            arrow_of(self._store.flat(TIME)[rows]),
            own.column(CAUSES).values,
            {each.name: own.column(each.name).values for each in self._fields},
        )

    def _origin(self, block: Block) -> Ints:
        if block.origins not in self._renumbered:
            numbers = [self._numbers[rule, kind.name] for rule, kind in block.origins.pairs]
            self._renumbered[block.origins] = np.array(numbers)
        return self._renumbered[block.origins][block.origin]

    def _stored_keys(self, rows: Ints) -> Keys:
        own, held = self._records(rows), Facts(self._store, len(rows), rows)
        values = [column_of(own.column(each.name).values, each.type) for each in self._fields]
        return self._keys(own.ints(_ORIGIN), held.column(START), held.column(TIME), *values)

    def _keys(self, origins: Ints, *columns: Column) -> Keys:
        """The columns are the start, the end and the fields."""
        kinds = (INT, INT, INT, *(each.type for each in self._fields))
        parts = zip((Column(self._origins.type[origins]), *columns), kinds, strict=True)
        return keys_of(list(parts), nulls_equal=True)


def ledgers_for(rules: Sequence[Rule]) -> list[Ledger]:
    pairs: dict[tuple[Field, ...], dict[tuple[str, FactType], None]] = defaultdict(dict)
    for rule in rules:
        for each in rule.consequences:
            if isinstance(each, Emit) and each.type.distinct:
                pairs[each.type.fields][rule.name, each.type] = None
    return [Ledger(Origins(list(own))) for own in pairs.values()]


def _interval(block: Block) -> tuple[Ints, Ints]:
    return column_of(block.start, INT).values, column_of(block.end, INT).values


def _side(parts: Sequence[Keyed[Block]], old: bool) -> list[Keyed[Block]]:
    own = ((each, np.flatnonzero(is_old(each.keys[-1]) == old)) for each in parts)
    return [p if len(rows) == len(p.rows) else taken(p, rows) for p, rows in own if len(rows)]

"""Changes in columns: what the batch runtime gives, and what tables and files are made of."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints, Mask, to_array, to_values
from fyke.columns.buffers import arrow_of, even_offsets
from fyke.model.changes import ChangeColumns, ChangeRow
from fyke.model.types import INT, STRING, FactType, Field, ListOf

Spread: TypeAlias = Callable[..., Iterable[Array]]
"""`map`, or that of a pool of threads."""


class Origins:
    """Pairs of a rule's name and a type. Blocks share one, since there can be thousands."""

    def __init__(self, pairs: Sequence[tuple[str, FactType]]) -> None:
        self.pairs = pairs
        self.rules = to_array([rule for rule, _ in pairs], STRING)
        numbers: dict[str, int] = {}
        self.type = np.array([numbers.setdefault(kind.name, len(numbers)) for _, kind in pairs])
        """For each pair, an index into `type_names`."""
        self.type_names = list(numbers)


@dataclass(slots=True)
class Block:
    """Changes whose types have the same fields, as `ChangeRow` describes them. Never changed."""

    position: Ints
    """Where each row stands among all the changes of its `Blocks`. Ascending."""
    withdrawn: Mask
    origins: Origins
    origin: Ints
    """For each row, an index into `origins`."""
    id: Array
    start: Array
    end: Array
    """Microseconds as int64, null for the result of a standing match."""
    causes: Array
    columns: Mapping[str, Array]

    def __len__(self) -> int:
        return len(self.origin)

    @property
    def fields(self) -> tuple[Field, ...]:
        return self.origins.pairs[0][1].fields

    def at(self, position: Ints) -> "Block":
        own = self.withdrawn, self.origins, self.origin, self.id, self.start, self.end, self.causes
        return Block(position, *own, self.columns)

    def take(self, rows: Ints) -> "Block":
        """Some rows. They keep their positions, if they have any yet."""
        at = arrow_of(rows)
        return Block(
            self.position[rows] if len(self.position) else self.position,
            self.withdrawn[rows],
            self.origins,
            self.origin[rows],
            self.id.take(at),
            self.start.take(at),
            self.end.take(at),
            self.causes.take(at),
            {name: column.take(at) for name, column in self.columns.items()},
        )

    def rule_names(self) -> Array:
        rules = self.origins.rules
        if len(rules) > 1:
            return rules.take(self.origin)
        name = self.origins.pairs[0][0].encode()  # `pa.repeat` is several times slower.
        buffers = map(pa.py_buffer, (even_offsets(len(self), len(name)), name * len(self)))
        return pa.Array.from_buffers(rules.type, len(self), [None, *buffers])

    def type_numbers(self) -> Ints:
        """For each row, an index into `origins.type_names`."""
        numbers: Ints = self.origins.type[self.origin]
        return numbers

    def type_names(self) -> Array:
        return to_array(self.origins.type_names, STRING).take(self.type_numbers())

    def rows(self) -> list[ChangeRow]:
        columns = [to_values(self.columns[each.name], each.type) for each in self.fields]
        origins = [self.origins.pairs[index] for index in self.origin.tolist()]
        return list(
            map(
                ChangeRow,
                np.where(self.withdrawn, "-", "+").tolist(),
                [kind for _, kind in origins],
                self.id.to_pylist(),
                [rule for rule, _ in origins],
                self.start.to_pylist(),
                self.end.to_pylist(),
                map(tuple, self.causes.to_pylist()),
                zip(*columns, strict=True) if columns else [()] * len(self),
            )
        )


def joined(blocks: Sequence[Block]) -> Block:
    """Blocks whose origins have equal pairs, end to end, with no positions."""
    first = blocks[0]
    if len(blocks) == 1:
        return first
    own = ((each.id, each.start, each.end, each.causes, *each.columns.values()) for each in blocks)
    id, start, end, causes, *values = map(pa.concat_arrays, zip(*own, strict=True))
    withdrawn = np.concatenate([each.withdrawn for each in blocks])
    origin = np.concatenate([each.origin for each in blocks])
    columns = dict(zip(first.columns, values, strict=True))
    return Block(origin[:0], withdrawn, first.origins, origin, id, start, end, causes, columns)


@dataclass(frozen=True, slots=True)
class Blocks:
    """Changes in firing order. The blocks' positions together count from 0, with no gap."""

    blocks: Sequence[Block]

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    def order(self) -> Ints:
        """What puts the rows of all blocks, laid end to end, in firing order."""
        order = np.empty(len(self), np.int64)
        if self.blocks:
            order[np.concatenate([block.position for block in self.blocks])] = np.arange(len(self))
        return order

    def rows(self) -> list[ChangeRow]:
        rows = [row for block in self.blocks for row in block.rows()]
        return [rows[index] for index in self.order().tolist()]


def blocks_of(changes: Sequence[ChangeRow] | ChangeColumns) -> Blocks:
    """The changes of an `Output` in columns, whichever form they came in."""
    if isinstance(changes, Blocks):
        return changes
    rows = changes if isinstance(changes, Sequence) else changes.rows()
    by_object: dict[int, list[int]] = defaultdict(list)
    for position, row in enumerate(rows):
        by_object[id(row.type)].append(position)
    by_fields: dict[tuple[Field, ...], list[int]] = defaultdict(list)
    for positions in by_object.values():
        by_fields[rows[positions[0]].type.fields] += positions
    return Blocks([_block(rows, sorted(positions)) for positions in by_fields.values()])


def _block(changes: Sequence[ChangeRow], positions: list[int]) -> Block:
    rows = [changes[position] for position in positions]
    origins = {(row.rule, row.type.name): (row.rule, row.type) for row in rows}
    numbers = {names: number for number, names in enumerate(origins)}
    return Block(
        np.array(positions, np.int64),
        np.array([row.op == "-" for row in rows]),
        Origins(list(origins.values())),
        np.array([numbers[row.rule, row.type.name] for row in rows], np.int64),
        to_array([row.id for row in rows], STRING),
        to_array([row.start for row in rows], INT),
        to_array([row.end for row in rows], INT),
        to_array([row.causes for row in rows], ListOf(STRING)),
        {
            each.name: to_array([row.values[index] for row in rows], each.type)
            for index, each in enumerate(rows[0].type.fields)
        },
    )

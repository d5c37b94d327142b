"""Functions of lists and records."""

import numpy as np
import pyarrow.compute as pc

from fyke.model import types as t
from fyke.runtime.batch.column import Column, column_of, taken_or_null
from fyke.runtime.batch.encoding import offsets_of
from fyke.runtime.batch.functions.comparisons import compared
from fyke.runtime.batch.functions.protocol import Arguments, ColumnFunction
from fyke.runtime.batch.kernels.slabs import expand


def _member(given: Arguments) -> Column:
    records = given[0].values
    position = records.type.get_field_index(given.constant(1))
    return column_of(pc.struct_field(records, [position]), given.expr.type)


def _item(given: Arguments) -> Column:
    lists, index = given[0].values, given.constant(1)
    offsets = offsets_of(lists)
    inside = np.diff(offsets) > (index if index >= 0 else ~index)
    valid = given[0].not_null()
    return taken_or_null(
        column_of(lists.values, given.expr.type),
        (offsets[:-1] if index >= 0 else offsets[1:]) + index,
        inside if valid is None else inside & valid,
    )


def contains(given: Arguments) -> Column:
    lists, kind = given[0].values, given.types[1]
    offsets = offsets_of(lists)
    owners, rows = expand(offsets[:-1], offsets[1:])
    equal = compared("eq", column_of(lists.values, kind).take(rows), given[1].take(owners), kind)
    found = np.zeros(len(lists), np.bool_)
    found[owners[equal]] = True
    return Column(found if given.valid is None else found & given.valid)


ACCESSORS: dict[str, ColumnFunction] = {
    "member": _member,
    "item": _item,
    "length": lambda given: column_of(pc.list_value_length(given[0].values), t.INT),
}

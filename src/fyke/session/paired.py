"""Answers a table of arguments to a production query through its flat form, on whole columns.

That form has two columns for each of the query's: see `fyke.model.queries.null_flag`.
"""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, arrow_type
from fyke.model import types as t
from fyke.model.productions import ProductionQuery
from fyke.model.queries import STAND_INS, Query, null_flag
from fyke.runtime.queries import Queries

_TEXTS = (pa.string(), pa.large_string(), pa.string_view())


def paired_table(
    query: ProductionQuery, flat: Query, queries: Queries, given: Mapping[str, Any]
) -> Any:
    """`given` has arrays or lists. Gives None for a call that only the production query can take:
    one that leaves an input open, or has an argument to convert or refuse."""
    if not given or not flat.inputs <= {*given, *map(null_flag, given)}:
        return None
    kinds, arguments = {each.name: each.type for each in flat.columns}, {}
    for name, values in given.items():
        if (array := _as_it_is(values, kinds[name])) is None:
            return None
        arguments[null_flag(name)] = array.is_null()
        arguments[name] = array.fill_null(STAND_INS[kinds[name]])
    found = queries.columns(flat.name, tuple(arguments), list(arguments.values()))
    columns = list(map(_joined, found[::2], found[1::2]))
    return pa.table(columns, names=[*query.parameters, *query.outputs])


def _as_it_is(values: Any, kind: t.Type) -> Array | None:
    try:
        if isinstance(values, list):
            if not set(map(type, values)) <= {type(STAND_INS[kind]), type(None)}:
                return None
            return pa.array(values, arrow_type(kind))
        array = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
        fits = array.type in _TEXTS if kind is t.STRING else pa.types.is_integer(array.type)
        return array.cast(arrow_type(kind)) if fits else None
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None


def _joined(nulls: Array, values: Array) -> Array:
    """A production query's column takes its type from its values, and is text if it has none."""
    if not nulls.false_count:
        return pa.nulls(len(nulls), arrow_type(t.STRING))
    return pc.if_else(nulls, pa.scalar(None, values.type), values)

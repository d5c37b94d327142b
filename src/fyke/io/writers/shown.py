"""Gives result columns the Arrow types that users see, with `any` values unpacked."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from fyke.columns.arrays import Array, arrow_type, to_array, to_values
from fyke.columns.boxing import as_sole_type, type_by_type, types_in
from fyke.io.writers.column_text import TEXT
from fyke.io.writers.layout import common_type
from fyke.io.writers.row_text import json_text
from fyke.model import types as t
from fyke.model.types import Type, Value
from fyke.model.values import convert, type_of


def shown_array(array: Array, kind: Type) -> Array:
    """As users see it: values of type `any` are unpacked."""
    return shown_arrays([(array, kind)], {kind})[0]


def shown_arrays(given: Sequence[tuple[Array, Type]], kinds: set[Type]) -> list[Array]:
    """One or more arrays of the Arrow type that suits the values. `kinds` are those foreseen."""
    given = [as_sole_type(array) if kind is t.ANY else (array, kind) for array, kind in given]
    if common_type(kinds) is None:
        present = (pair for pair in given if pair[0].null_count < len(pair[0]))
        kinds = {each for a, kind in present for each in (types_in(a) if kind is t.ANY else {kind})}
    if (common := common_type(kinds or {t.STRING})) is not None:
        target = arrow_type(common)
        try:
            return [recast(array, kind, target) for array, kind in given] or [pa.nulls(0, target)]
        except pa.ArrowInvalid:
            pass  # An int that no float holds; the values below keep every digit.
    return [_natural_array([value for array, kind in given for value in to_values(array, kind)])]


def recast(array: Array, kind: Type, target: Any, safe: bool = True) -> Array:
    """Unless `safe`, an int that no float holds is rounded."""
    if kind is not t.ANY and array.type == target:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), target)
    if kind is t.ANY:
        return type_by_type(array, lambda some, _: some.cast(target, safe=safe), target)
    return array.cast(target, safe=safe)


def _natural_array(values: list[Value]) -> Array:
    if (natural := _natural_type(values)) is not None:
        return to_array([convert(value, natural) for value in values], natural)
    return pa.array([None if value is None else json_text(value) for value in values], TEXT)


def _natural_type(values: list[Value]) -> Type | None:
    """The type that holds all these values unchanged, if there is one."""
    present = [value for value in values if value is not None]
    classes = set(map(type, present))
    if not classes:
        return t.STRING
    if classes == {list}:
        item = _natural_type([each for value in present for each in value])
        return item and t.ListOf(item)
    if classes == {dict}:
        names = dict.fromkeys(name for value in present for name in value)
        members = {name: _natural_type([value.get(name) for value in present]) for name in names}
        fields = tuple(t.Field(name, kind) for name, kind in members.items() if kind)
        return t.Record(fields) if len(fields) == len(members) else None
    if classes == {int, float} and any(type(v) is int and float(v) != v for v in present):
        return None
    return common_type(set(map(type_of, present)))

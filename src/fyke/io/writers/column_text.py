"""Columns as text, by Arrow compute. The JSON is byte for byte that of `row_text`.

Every function gives a `large_string` array that is null where its input is. Only lists and
records within `any` values are visited in Python.
"""

from base64 import b64encode
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, to_values
from fyke.columns.boxing import type_by_type
from fyke.columns.buffers import arrow_of, bitmap, mask_of, offsets_of
from fyke.columns.texts import bytes_of
from fyke.io.writers.row_text import json_text, quoted
from fyke.model import types as t
from fyke.model.types import Scalar, Type
from fyke.model.values import DECIMAL_DIGITS, DECIMAL_PLACES

TEXT = pa.large_string()
_INSTANT = len("2026-03-01 10:00:00.000000")
_SPACES = r"[\s\v\x1c-\x1f\x85\p{Z}]*"
_NUMBER = r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?"
_LIKE_JSON = rf'^{_SPACES}(["\[{{]|(true|false|null|{_NUMBER}){_SPACES}$)'


def concat(*parts: Array | str, between: str = "") -> Array:
    """The parts of each row joined; null if any is."""
    fewer: list[Array | str] = []
    for part in parts:
        joins = fewer and isinstance(part, str) and isinstance(fewer[-1], str)
        fewer.append(fewer.pop() + between + part if joins else part)
    return pc.binary_join_element_wise(
        *(pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*fewer, between))
    )


def json_column(array: Array, kind: Type) -> Array:
    parts = _json_parts(array, kind)
    return parts[0] if len(parts) == 1 else concat(*parts)


def json_or_null(array: Array, kind: Type) -> list[Array | str]:
    """Parts for `concat`, which then copies each value once. None of them has a null."""
    if array.null_count:
        return [json_column(array, kind).fill_null("null")]
    return _json_parts(array, kind)


def _json_parts(array: Array, kind: Type) -> list[Array | str]:
    if isinstance(kind, t.ListOf):
        return _lists(array, kind)
    if isinstance(kind, t.Record):
        return _records(array, kind)
    if kind is t.ANY:
        return [type_by_type(array, _json_of_any, TEXT)]
    text = _PLAIN[kind](array)
    if kind is t.FLOAT:
        return [_change_where(pc.invert(pc.is_finite(array)), text, lambda x: concat('"', x, '"'))]
    if kind in (t.BOOL, t.INT, t.DECIMAL):
        return [text]
    return ['"', _escaped(text) if kind is t.STRING else text, '"']


def plain_column(array: Array, kind: Type) -> Array:
    """As `json_column`, except that a scalar has no quotes and no escapes."""
    if kind is t.ANY:
        return type_by_type(array, _plain_of_any, TEXT)
    return _PLAIN[kind](array) if kind in _PLAIN else json_column(array, kind)


def _json_of_any(array: Array, kind: Scalar) -> Array:
    if kind is t.ANY:
        return pa.array(map(json_text, to_values(array, kind)), TEXT)
    return json_column(pc.add(array, 0.0) if kind is t.FLOAT else array, kind)


def _plain_of_any(array: Array, kind: Scalar) -> Array:
    """Text keeps its quotes if it could be taken for JSON, so that "5" and 5 still differ."""
    if kind is t.ANY:
        return _json_of_any(array, kind)
    text = _PLAIN[kind](pc.add(array, 0.0) if kind is t.FLOAT else array)
    if kind not in (t.STRING, t.BYTES):
        return text
    like_json = pc.match_substring_regex(text, _LIKE_JSON)
    return _change_where(like_json, text, lambda some: json_column(some, t.STRING))


def _change_where(mask: Array, text: Array, change: Callable[[Array], Array]) -> Array:
    """Spends `change` on the few rows that need it."""
    if not mask.true_count:
        return text
    mask = mask.fill_null(False)
    return pc.replace_with_mask(text, mask, change(text.filter(mask)))


def _escaped(text: Array) -> Array:
    data = np.frombuffer(bytes_of(text), np.uint8)
    special = np.unique(data[(data < 0x20) | (data == ord('"')) | (data == ord("\\"))])
    # The backslash has the highest code, and must be escaped before any is added.
    for character in map(chr, special[::-1]):
        text = pc.replace_substring(text, character, quoted(character)[1:-1])
    return text


# Arrow and Python find the same shortest digits, but change to an exponent at different sizes.
_AS_PYTHON = [
    ("^nan$", "NaN"),
    ("inf$", "Infinity"),
    (r"^(-?)0\.00000(\d)(\d*)$", r"\1\2.\3e-6"),
    (r"^(-?)0\.0000(\d)(\d*)$", r"\1\2.\3e-5"),
    (r"\.e", "e"),
    (r"e-(\d)$", r"e-0\1"),
    (r"^(-?\d)\.?(\d*)e\+(1[0-5])$", r"\1\2" + "0" * 16 + r"@\3"),
    *((rf"^(-?\d{{{power + 1}}})(\d+?)0*@{power}$", r"\1.\2") for power in range(10, 16)),
]


def _floats(array: Array) -> Array:
    def respell(text: Array) -> Array:
        for pattern, replacement in _AS_PYTHON:
            text = pc.replace_substring_regex(text, pattern, replacement)
        return text

    size = pc.abs(array)
    usual = pc.and_(pc.less(size, 1e10), pc.or_(pc.greater_equal(size, 1e-4), pc.equal(size, 0.0)))
    whole = pc.and_(usual, pc.equal(pc.floor(array), array))
    text = _change_where(whole, array.cast(TEXT), lambda digits: concat(digits, ".0"))
    return _change_where(pc.invert(usual), text, respell)


def _scaled(units: Array, places: int) -> Array:
    """Whole numbers as text, divided by 10**places, with no trailing zeros."""
    digits = pc.ascii_lpad(pc.ascii_ltrim(units, "-"), places + 1, "0")
    number = pc.binary_replace_slice(digits, -places, -places, ".")
    number = pc.ascii_rtrim(pc.ascii_rtrim(number, "0"), ".")
    return _change_where(pc.starts_with(units, "-"), number, lambda size: concat("-", size))


def _decimals(array: Array) -> Array:
    return _scaled(array.view(pa.decimal128(DECIMAL_DIGITS, 0)).cast(TEXT), DECIMAL_PLACES)


def _durations(array: Array) -> Array:
    return concat(_scaled(array.view(pa.int64()).cast(TEXT), 6), "s")


def _instants(array: Array) -> Array:
    """Arrow gives each the same width, in the years 1 to 9999, so its bytes are a grid."""
    micros = array.view(pa.int64())
    micros = micros.fill_null(0) if array.null_count else micros
    given = np.frombuffer(bytes_of(micros.view(pa.timestamp("us")).cast(TEXT)), np.uint8)
    grid = np.empty((len(array), _INSTANT + 1), np.uint8)
    grid[:, :_INSTANT] = given.reshape(len(array), _INSTANT)
    grid[:, 10], grid[:, _INSTANT] = ord("T"), ord("Z")
    sizes = np.full(len(array), _INSTANT + 1)
    if len(whole := np.flatnonzero(micros.to_numpy() % 1_000_000 == 0)):
        kept = np.ones(grid.shape, np.bool_)
        kept[whole, -8:-1] = False
        grid, sizes[whole] = grid[kept], sizes[whole] - 7
    valid = bitmap(mask_of(array.is_valid())) if array.null_count else None
    buffers = map(pa.py_buffer, (np.append(0, np.cumsum(sizes)), grid))
    return pa.Array.from_buffers(TEXT, len(array), [valid, *buffers])


def _base64(array: Array) -> Array:
    """Pads each value to whole groups of three bytes, so that one call encodes them all."""
    filled = array.fill_null(b"")
    sizes = np.diff(offsets_of(filled))
    spare = -sizes % 3
    padding = pa.array([b"", b"\0", b"\0\0"], filled.type).take(spare)
    padded = pc.binary_join_element_wise(filled, padding, pa.scalar(b"", filled.type))
    data = np.frombuffer(bytearray(b64encode(bytes_of(padded))), np.uint8)
    offsets = np.concatenate([[0], np.cumsum((sizes + spare) // 3 * 4)])
    for count in (1, 2):
        data[offsets[1:][spare >= count] - count] = ord("=")
    text = pa.Array.from_buffers(TEXT, len(array), [None, *map(pa.py_buffer, (offsets, data))])
    return pc.if_else(array.is_valid(), text, None)


def _lists(array: Array, kind: t.ListOf) -> list[Array | str]:
    offsets = array.offsets.to_numpy()
    items, quote = array.values[offsets[0] : offsets[-1]], ""
    if kind.item is t.STRING and not items.null_count and (offsets[:-1] < offsets[1:]).all():
        items, quote = _escaped(items), '"'
    else:
        items = json_column(items, kind.item).fill_null("null")
    nulls = array.is_null() if array.null_count else None
    lists = pa.LargeListArray.from_arrays(arrow_of(offsets - offsets[0]), items, mask=nulls)
    return [f"[{quote}", pc.binary_join(lists, pa.scalar(f"{quote}, {quote}", TEXT)), f"{quote}]"]


def _records(array: Array, kind: t.Record) -> list[Array | str]:
    parts = [pc.if_else(array.is_valid(), pa.scalar("{", TEXT), None)]
    for index, (field, column) in enumerate(zip(kind.fields, array.flatten(), strict=True)):
        parts += [
            f"{', ' if index else ''}{quoted(field.name)}: ",
            *json_or_null(column, field.type),
        ]
    return [*parts, "}"]


_PLAIN: dict[Type, Callable[[Array], Array]] = {
    t.BOOL: lambda array: array.cast(TEXT),
    t.INT: lambda array: array.cast(TEXT),
    t.FLOAT: _floats,
    t.DECIMAL: _decimals,
    t.STRING: lambda array: array,
    t.BYTES: _base64,
    t.TIMESTAMP: _instants,
    t.DURATION: _durations,
}

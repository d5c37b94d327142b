"""Reads whole columns as their fields' types.

A cast never rejects. It marks a value as doubtful unless `values` is sure to read it the same way,
and the decoder then takes that record a row at a time.
"""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints, Mask, arrow_type
from fyke.columns.boxing import boxed
from fyke.columns.buffers import arrow_of, mask_of, offsets_of
from fyke.columns.texts import bytes_of, matching, without
from fyke.ingress.catalogue import keys_for
from fyke.ingress.instants import Context
from fyke.ingress.spelling import GAPS, NUMBERS
from fyke.ingress.time_casts import either, instants_of
from fyke.ingress.untyped import PLAIN_FLOAT, PLAIN_INT
from fyke.ingress.values import FALSE, TRUE
from fyke.io.tables import in_micros
from fyke.model import types as t
from fyke.model.types import Type

Cast: TypeAlias = tuple[Array, Mask | None]
"""A column of exactly the field's Arrow type, and the rows that are in doubt."""

TEXT = pa.large_string()
_BARE: dict[Type, str] = {
    t.INT: r"-?\d{1,18}",
    t.FLOAT: r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,4})?",
    t.DECIMAL: r"-?\d{1,18}(?:\.\d{1,18})?",
}


def plain(array: Array) -> Array:
    """Without dictionaries, and with one type for all text."""
    if pa.types.is_dictionary(array.type):
        return plain(array.dictionary).take(array.indices)
    if pa.types.is_string(array.type):
        return _widened(array)
    return array.cast(TEXT) if pa.types.is_string_view(array.type) else array


def _widened(texts: Array) -> Array:
    """Arrow's own cast of a slice pays for all the rows before it."""
    _, offsets, data = texts.buffers()
    if texts.null_count or data is None or not len(texts):
        return pa.concat_arrays([texts]).cast(TEXT)
    wide = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset).astype(np.int64)
    return pa.Array.from_buffers(TEXT, len(texts), [None, pa.py_buffer(wide), data], 0)


def cast(array: Array, kind: Type, context: Context, position: Ints) -> Cast:
    array = plain(array)
    found: Cast | None = None
    try:
        if array.null_count == len(array):
            found = pa.nulls(len(array), arrow_type(kind)), None
        elif isinstance(kind, t.ListOf):
            found = _list(array, kind, context, position)
        elif isinstance(kind, t.Record):
            found = _record(array, kind, context, position)
        elif kind is t.TIMESTAMP:
            found = _timestamp(array, context, position)
        elif kind in t.NUMBERS:
            found = _number(array, kind, context)
        elif kind is t.ANY:
            found = _packed(array, context.spelling.textual)
        else:
            found = _other(array, kind)
    except pa.ArrowInvalid:
        pass  # Some value is out of range, and the rows will tell which.
    return found or (pa.nulls(len(array), arrow_type(kind)), _present(array))


def _present(array: Array) -> Mask:
    return mask_of(array.is_valid())


def _only(array: Array, good: Mask, to: Any) -> Cast:
    if good.all():
        return array.cast(to), None
    return pc.if_else(pa.array(good), array, None).cast(to), ~good & _present(array)


def _timestamp(array: Array, context: Context, position: Ints) -> Cast:
    micros, unread = instants_of(array, context, position)
    held = arrow_of(micros, None if unread is None else ~unread, arrow_type(t.TIMESTAMP))
    return held, None if unread is None else unread & _present(array)


def _number(array: Array, kind: Type, context: Context) -> Cast | None:
    given, to = array.type, arrow_type(kind)
    if given == to:
        return array, None
    if given == TEXT:
        return _spelled_number(array, kind, context.spelling.mark(context.column))
    if pa.types.is_integer(given):
        return array.cast(pa.int64()).cast(to, safe=kind is not t.FLOAT), None
    if pa.types.is_decimal(given):
        exact = array.cast(arrow_type(t.DECIMAL))
        # Text is the only way in which Arrow rounds a decimal to the nearest float.
        return (exact.cast(TEXT) if kind is t.FLOAT else exact).cast(to), None
    if not pa.types.is_floating(given):
        return None
    array = array.cast(pa.float64())
    if kind is t.DECIMAL:
        return _spelled_number(array.cast(TEXT), kind, ".")
    if kind is t.FLOAT:
        return array, None
    numbers = array.to_numpy(zero_copy_only=False)
    return _only(array, (np.abs(numbers) < 2.0**53) & (numbers == np.rint(numbers)), to)


def _spelled_number(texts: Array, kind: Type, mark: str | None) -> Cast:
    """Arrow reads the plain ones, so a few others do not make all pass through patterns."""
    others: Mask | None
    if kind is t.DECIMAL:
        others = ~matching(texts, _BARE[kind if mark == "." else t.INT]) & _present(texts)
        numbers = without(texts, others).cast(arrow_type(kind))
    else:
        numbers, others = _plain_numbers(texts, kind, mark)
    if others is None or not others.any():
        return numbers, None
    rest, unsure = _any_number(texts.filter(arrow_of(others)), kind, mark)
    doubt = np.zeros(len(texts), np.bool_)
    doubt[others] = False if unsure is None else unsure
    if rest.null_count < len(rest):
        numbers = pc.replace_with_mask(numbers, arrow_of(others), rest)
    return numbers, doubt


def _plain_numbers(texts: Array, kind: Type, mark: str | None) -> Cast:
    """The mask is of the texts that it left out."""
    # With no letters, Arrow's hexadecimal and its names for NaN cannot come into it.
    codes = np.frombuffer(bytes_of(texts), np.uint8)
    odd = codes > ord("9")
    if mark != ".":
        odd |= codes == ord(".")
    others = None
    if odd.any():
        edges, others = offsets_of(texts), np.zeros(len(texts), np.bool_)
        others[edges.searchsorted(np.flatnonzero(odd) + edges[0], "right") - 1] = True
    try:
        return without(texts, others).cast(arrow_type(kind)), others
    except pa.ArrowInvalid:
        others = ~matching(texts, _BARE[kind if mark == "." else t.INT]) & _present(texts)
        return without(texts, others).cast(arrow_type(kind)), others


def _any_number(texts: Array, kind: Type, mark: str | None) -> Cast:
    to = arrow_type(kind)
    if mark is None:
        return _only(texts, matching(texts, r"-?\d{1,18}"), to)
    good = matching(texts, NUMBERS[mark].pattern)
    bare = pc.replace_substring_regex(texts, f"[{',' if mark == '.' else '.'}{GAPS}]", "")
    if mark == ",":
        bare = pc.replace_substring(bare, ",", ".")
    if kind is t.INT:
        bare = pc.replace_substring_regex(bare, r"\.0*$", "")
    return _only(bare, good & matching(bare, _BARE[kind]), to)


def _other(array: Array, kind: Type) -> Cast | None:
    given, to = array.type, arrow_type(kind)
    if given == to:
        return array, None
    if kind is t.BOOL and (given == TEXT or pa.types.is_integer(given)):
        words = pc.index_in(pc.ascii_lower(array.cast(TEXT)), pa.array(TRUE + FALSE, TEXT))
        return pc.less(words, len(TRUE)), _present(array) & ~_present(words)
    if kind is t.BYTES and given in (pa.binary(), pa.binary_view()):
        return array.cast(to), None
    if kind is t.DURATION and pa.types.is_duration(given):
        return in_micros(array).cast(to), None
    return None


def _packed(array: Array, textual: bool) -> Cast | None:
    given = array.type
    if given == TEXT:
        packed = boxed(array, t.STRING)
        for pattern, kind in ((PLAIN_INT, t.INT), (PLAIN_FLOAT, t.FLOAT)):
            if textual and (fits := matching(array, pattern)).any():
                packed = pc.if_else(
                    fits, boxed(_only(array, fits, arrow_type(kind))[0], kind), packed
                )
        return packed, None
    if pa.types.is_floating(given):
        numbers = array.cast(pa.float64()).fill_null(0.5).to_numpy()
        # A whole number may have been an int in JSON.
        return boxed(array.cast(pa.float64()), t.FLOAT), numbers == np.rint(numbers)
    if pa.types.is_integer(given):
        return boxed(array.cast(pa.int64()), t.INT), None
    return (boxed(array, t.BOOL), None) if pa.types.is_boolean(given) else None


def _list(array: Array, kind: t.ListOf, context: Context, position: Ints) -> Cast | None:
    if not (pa.types.is_list(array.type) or pa.types.is_large_list(array.type)):
        return None
    lengths = pc.list_value_length(array).fill_null(0).to_numpy()
    owner = np.repeat(np.arange(len(array)), lengths)
    items, doubt = cast(array.flatten(), kind.item, context.inside("[]"), position[owner])
    offsets = pa.array(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))
    held = pa.LargeListArray.from_arrays(offsets, items, mask=array.is_null())
    return held, None if doubt is None else np.bincount(owner[doubt], minlength=len(array)) > 0


def _record(array: Array, kind: t.Record, context: Context, position: Ints) -> Cast | None:
    if not pa.types.is_struct(array.type) or not kind.fields:
        return None
    given = dict(zip(array.type.names, array.flatten(), strict=True))
    members, doubts = [], None
    for field in kind.fields:
        names = keys_for(kind, field, given)
        raw = given[names[0]] if names else pa.nulls(len(array))
        member, doubt = cast(raw, field.type, context.inside(field.name), position)
        if field.default is not None or field.factory or len(names) > 1:
            doubt = either(doubt, _present(array) & ~_present(raw))
        members.append(member)
        doubts = either(doubts, doubt)
    own = [field.name for field in kind.fields]
    return pa.StructArray.from_arrays(members, own, mask=array.is_null()), doubts

"""Reads whole columns of times. What it accepts, `instants` would read as the same instant."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.buffers import mask_of
from fyke.columns.texts import matching, without
from fyke.ingress.instants import Context, declared_day_first
from fyke.ingress.layouts import MONTHS, layout_of, layouts, offset_of, year_of
from fyke.ingress.years import years_near
from fyke.io.tables import in_micros
from fyke.model.times import EARLIEST, LATEST, UNITS, to_datetime, to_micros

Instants: TypeAlias = tuple[Ints, Mask | None]
"""Microseconds, and which of them mean nothing: those of nulls, and those left to `instants`."""

_NO_OFFSET = 1 << 20
_QUARTER = 15 * UNITS["m"]
_AS_TIMES = {zone: pc.CastOptions(pa.timestamp("us", zone)) for zone in ("UTC", None)}
_DAY = r"(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31"
_WALL = rf"[12]\d{{3}}-(?:{_DAY})[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{{1,6}})?"
_ISO = (rf"{_WALL}(?:Z|[+-](?:0\d|1[0-4]):[0-5]\d)", _WALL)
"""What `_uniform` is sure to take, so that one odd time does not cost the others that short cut."""


def instants_of(array: Array, context: Context, position: Ints) -> Instants:
    kind = array.type
    if pa.types.is_large_string(kind):
        return _from_text(array, context, position)
    if pa.types.is_date(kind):
        array = array.cast(pa.timestamp("ms"))
    if pa.types.is_timestamp(array.type):
        array = in_micros(array)
        micros, unread = _scaled(array.view(pa.int64()), UNITS[array.type.unit])
        return (micros, unread) if array.type.tz else _localised(micros, unread, context)
    if pa.types.is_floating(kind):
        with np.errstate(all="ignore"):
            product = array.cast(pa.float64()).to_numpy(zero_copy_only=False) * context.unit
            # Past 2**53 a whole number that JSON gave as a float would lose digits.
            unread = ~(np.abs(product) < 2.0**53)
        if context.format is None:
            return np.rint(np.where(unread, 0, product)).astype(np.int64), unread
    elif pa.types.is_integer(kind) and kind != pa.uint64() and context.format is None:
        return _scaled(array.cast(pa.int64()), context.unit)
    elif pa.types.is_integer(kind):
        return _from_text(array.cast(pa.large_string()), context, position)
    return np.zeros(len(array), np.int64), np.ones(len(array), bool)


def either(a: Mask | None, b: Mask | None) -> Mask | None:
    return b if a is None else a if b is None else a | b


def _scaled(array: Array, unit: int) -> Instants:
    unread = mask_of(array.is_null()) if array.null_count else None
    filled = array.fill_null(0) if array.null_count else array
    numbers = np.frombuffer(filled.buffers()[1] or b"", np.int64, len(filled), 8 * filled.offset)
    low, high = -(-EARLIEST // unit), LATEST // unit
    if len(numbers) and not low <= numbers.min() <= numbers.max() <= high:
        outside = (numbers < low) | (numbers > high)
        numbers, unread = np.where(outside, 0, numbers), either(unread, outside)
    return numbers if unit == 1 else numbers * unit, unread


def _localised(wall: Ints, unread: Mask | None, context: Context) -> Instants:
    """Asks the zone about each quarter of an hour, and leaves one in which its offset changes."""
    if (zone := context.spelling.zone) is None:
        return wall, unread
    inside = np.clip(wall, EARLIEST + 2 * UNITS["d"], LATEST - 2 * UNITS["d"])
    quarters, which = np.unique(inside // _QUARTER * _QUARTER, return_inverse=True)
    first, last = (
        np.array([_offset(zone, at + shift) for at in quarters.tolist()], np.int64)[which]
        for shift in (0, _QUARTER - 1)
    )
    return wall - first, either(unread, (first != last) | (inside != wall))


def _offset(zone: ZoneInfo, wall: int) -> int:
    return wall - to_micros(to_datetime(wall).replace(tzinfo=zone))


def _from_text(texts: Array, context: Context, position: Ints) -> Instants:
    format = context.format
    is_empty = texts.null_count == len(texts)
    if format is None and not is_empty and (uniform := _uniform(texts, context, position)):
        return uniform
    micros, unread = np.zeros(len(texts), np.int64), np.ones(len(texts), bool)
    if is_empty or (format and not layout_of(format)):
        return micros, unread
    left = mask_of(texts.is_valid())
    for pattern in _ISO if format is None else ():
        fits = matching(without(texts, ~left), pattern)
        if fits.any() and (uniform := _uniform(without(texts, ~fits), context, position)):
            micros[fits], left = uniform[0][fits], left & ~fits
            unread[fits] = False if uniform[1] is None else uniform[1][fits]
    rows = np.flatnonzero(left)
    for layout in layouts(format) if len(rows) else ():
        fits = matching(texts.take(rows), layout.pattern)
        if fits.any():
            chosen = rows[fits]
            found = _from_parts(texts.take(chosen), layout, context, position[chosen])
            micros[chosen], unread[chosen] = found
            rows = rows[~fits]
    if format is None and len(rows):
        point = r"(?:\.\d+)?" if context.spelling.mark(context.column) == "." else ""
        for pattern, kind in ((r"-?\d{1,18}", pa.int64()), (rf"-?\d+{point}", pa.float64())):
            fits = matching(texts.take(rows), pattern)
            chosen, rows = rows[fits], rows[~fits]
            counted, unsure = instants_of(texts.take(chosen).cast(kind), context, chosen)
            micros[chosen], unread[chosen] = counted, False if unsure is None else unsure
    return micros, unread


def _uniform(texts: Array, context: Context, position: Ints) -> Instants | None:
    """The short cut for ISO 8601, either all with offsets or all without."""
    first = texts[int(mask_of(texts.is_valid()).argmax()) if texts.null_count else 0].as_py()
    try:
        zone = "UTC" if datetime.fromisoformat(first).tzinfo else None
        return instants_of(pc.call_function("cast", [texts], _AS_TIMES[zone]), context, position)
    except ValueError:  # Arrow's error is one too.
        return None


def _from_parts(
    texts: Array, layout: re.Pattern[str], context: Context, position: Ints
) -> tuple[Ints, Mask]:
    size = len(texts)
    groups = pc.extract_regex(texts, f"^(?:{layout.pattern})$") if layout.groups else None

    def part(name: str, read: Callable[[str], int | None], absent: int) -> Any:
        """A part has few distinct spellings, so Python reads each of them once."""
        if name not in layout.groupindex or groups is None:
            return np.full(size, absent)
        coded = groups.field(name).dictionary_encode()
        known = [read(text) if text else absent for text in coded.dictionary.to_pylist()]
        return np.array([-_NO_OFFSET if n is None else n for n in known])[coded.indices.to_numpy()]

    day = part("d", int, 1)
    named = "name" in layout.groupindex
    month = part("name", lambda name: MONTHS.get(name.lower()), 0) if named else part("m", int, 1)
    if "a" in layout.groupindex:
        first = declared_day_first(context.format)
        first = context.spelling.day_first.get(context.column) if first is None else first
        if first is None:
            return np.zeros(size, np.int64), np.ones(size, bool)
        day, month = (part(name, int, 0) for name in ("ab" if first else "ba"))
    year = part("y", year_of, -1)
    if (yearless := (year < 0) & (month >= 1) & (month <= 12)).any():
        year[yearless] = _years(month[yearless], position[yearless], context)
    hour, minute, second = (part(name, int, 0) for name in "HMS")
    half = part("p", lambda text: int(text[0] in "Pp"), -1)
    offset = part("z", offset_of, _NO_OFFSET)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    bounds = months, months + np.timedelta64(1, "M")
    days, next_days = (each.astype("datetime64[D]").view(np.int64) for each in bounds)
    good = (year > 1) & (year < 9999) & (month >= 1) & (month <= 12) & (offset != -_NO_OFFSET)
    good &= (day >= 1) & (day <= next_days - days) & (minute < 60) & (second < 60)
    good &= hour <= np.where(half < 0, 23, 12)
    hour = np.where(half < 0, hour, hour % 12 + 12 * half)
    wall = (((days + day - 1) * 24 + hour) * 60 + minute) * UNITS["m"] + second * UNITS["s"]
    if "f" in layout.groupindex and groups is not None:
        digits = pc.ascii_rpad(pc.utf8_slice_codeunits(groups.field("f"), 0, 6), 6, "0")
        wall += digits.cast(pa.int64()).to_numpy()
    wall = np.where(good, wall, 0)
    local, unsure = _localised(wall, None, context)
    if unsure is not None:
        good &= ~unsure | (offset != _NO_OFFSET)
    return np.where(offset == _NO_OFFSET, local, wall - offset * UNITS["m"]), ~good


def _years(month: Ints, position: Ints, context: Context) -> Any:
    """0 where the rows must be followed one by one."""
    years = context.spelling.years_of(context.column, context.format)
    if years.first is None or not years.marks:
        return 0
    if not years.settled:
        since, marked = years.marks[-1]
        return years.first + since if (month == marked).all() else 0
    table = np.array([[years_near(mark, each) for each in range(13)] for mark in years.marks])
    marks = np.maximum(np.searchsorted(years.positions, position, side="right") - 1, 0)
    return years.first + table[marks, month]

"""Tells whether a table in memory is in stream order already, and so need not be stored."""

from typing import Any

from fyke.ingress.decoder import Decoder


def is_in_order(decoder: Decoder) -> bool:
    """Whether one look at the source's times shows that no event of it would be late."""
    table, name = decoder.reader.resident, decoder.type
    if table is None or name is None or decoder.by_rows:
        return False
    keys = tuple(table.column_names)
    if name not in decoder.setting.catalogue.types or "@type" in keys:
        return False
    if "@op" in keys and not set(keys) - {"@op", "@id", "@time", "@token"}:
        return False  # It may hold no insertion, and then need not have the type's columns.
    import pyarrow as pa

    form = decoder.form(name, keys)
    if not form.kind.is_event or form.duration is not None:
        return not form.kind.is_event and "@op" not in keys
    if form.edges:
        column, context = form.columns[form.edges[-1]], form.contexts[form.edges[-1]]
    else:
        column = next((key for key in ("@end", "@time", "@start") if key in keys), None)
        context = form.envelope["@time"]
    if column is None:
        return False
    kind = table[column].type
    local = pa.types.is_timestamp(kind) and not kind.tz and context.spelling.zone
    counts = pa.types.is_timestamp(kind) or pa.types.is_signed_integer(kind)
    if local or context.format or not (counts or kind == pa.float64()):
        return False
    return _ascend(table.select([column, "@op"] if "@op" in keys else [column]))


def _ascend(table: Any) -> bool:
    """For a column of times, and perhaps one of operations."""
    import numpy as np
    import pyarrow as pa

    from fyke.columns.arranging import is_ascending
    from fyke.columns.buffers import mask_of
    from fyke.ingress.column_rows import operations

    last = None
    for batch in filter(len, table.to_batches(1 << 16)):
        times, *ops = batch.columns
        times = times.view(pa.int64()) if pa.types.is_timestamp(times.type) else times
        numbers = (times.fill_null(0) if times.null_count else times).to_numpy()
        if ops:
            inserts, retracts, amends = operations(ops[0])
            if not (retracts | ((inserts | amends) & mask_of(times.is_valid()))).all():
                return False
            numbers, amends = numbers[~retracts], amends[~retracts]
            if amends.any():
                newest = np.maximum.accumulate(numbers)
                numbers = np.where(
                    amends, np.maximum(newest, newest if last is None else last), numbers
                )
        elif times.null_count:
            return False
        if numbers.dtype.kind == "f" and np.isnan(numbers).any():
            return False
        if len(numbers):
            if not is_ascending(numbers) or (last is not None and numbers[0] < last):
                return False
            last = numbers[-1]
    return True

"""Changes for the writers' tests: written out, and generated."""

from datetime import UTC, timedelta
from io import BytesIO

from hypothesis import strategies as st

from fyke.columns.blocks import blocks_of
from fyke.io.writers import open_writer
from fyke.model import types as t
from fyke.model.changes import ChangeRow
from fyke.model.times import EARLIEST, LATEST
from fyke.model.values import MAX_INT, MIN_INT, convert, fit_decimal

INTS = st.integers(MIN_INT, MAX_INT)
SCALARS = {
    t.BOOL: st.booleans(),
    t.INT: INTS,
    t.FLOAT: st.floats(),
    t.DECIMAL: st.decimals(-(10**18), 10**18, places=18).map(fit_decimal),
    t.STRING: st.text(max_size=6) | st.text('"\\\n\r\t\0,;=é', max_size=4),
    t.BYTES: st.binary(max_size=7),
    t.TIMESTAMP: st.datetimes().map(lambda naive: naive.replace(tzinfo=UTC)),
    t.DURATION: INTS.map(lambda micros: timedelta(microseconds=micros)),
}
NAMES = st.text('ab"é ', min_size=1, max_size=2)


def fields_of(types, min_size=0):
    named = st.dictionaries(NAMES, types, min_size=min_size, max_size=3)
    return named.map(lambda fields: tuple(t.Field(*pair) for pair in fields.items()))


TYPES = st.recursive(
    st.sampled_from(list(t.Scalar)),
    lambda inner: inner.map(t.ListOf) | fields_of(inner, 1).map(t.Record),
    max_leaves=3,
)
ANYTHING = st.recursive(
    st.one_of(*SCALARS.values()),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)


def values_of(kind):
    if isinstance(kind, t.ListOf):
        return st.none() | st.lists(values_of(kind.item), max_size=3)
    if isinstance(kind, t.Record):
        return st.none() | st.fixed_dictionaries({f.name: values_of(f.type) for f in kind.fields})
    return st.none() | SCALARS.get(kind, ANYTHING)


@st.composite
def streams(draw):
    """Changes of up to three types, whose fields can share a name and differ in type."""
    kinds = [t.FactType(name, draw(fields_of(TYPES))) for name in ("A", 'B"', "C")]
    rows = []
    for number, kind in enumerate(draw(st.lists(st.sampled_from(kinds), max_size=6))):
        end = draw(st.none() | st.integers(EARLIEST, LATEST))
        values = tuple(convert(draw(values_of(f.type)), f.type) for f in kind.fields)
        causes = tuple(draw(st.lists(SCALARS[t.STRING], max_size=2)))
        op = draw(st.sampled_from("+-"))
        rows.append(ChangeRow(op, kind, f"r{number}", "rule\n", end, end, causes, values))
    return rows


def change(name, id="r1", op="+", end=None, **fields):
    """Each field is a pair of its type and its value."""
    kind = t.FactType(name, tuple(t.Field(field, pair[0]) for field, pair in fields.items()))
    values = tuple(value for _, value in fields.values())
    return ChangeRow(op, kind, id, "rule", end, end, ("c1", "c2"), values)


def written(rows, form, columns=False, ordered=True):
    file = BytesIO()
    with open_writer(file, form, list(dict.fromkeys(row.type for row in rows)), ordered) as writer:
        writer.write(blocks_of(rows) if columns else rows)
    return file.getvalue()

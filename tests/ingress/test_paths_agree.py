"""The row path and the columnar path give the same steps, rejects and counts, on any input."""

import json
from datetime import datetime, timedelta
from decimal import Decimal
from unittest.mock import patch

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fyke.ingress import Source
from fyke.ingress.decoder import Decoder
from fyke.model import types as t
from fyke.model.errors import UsageError
from fyke.model.types import Field, Timing
from tests.effort import examples
from tests.ingress.harness import (
    SECOND,
    both,
    fact_type,
    opened,
    optional,
    program,
    run,
    run_in_columns,
    saved,
)

seeded = settings(max_examples=examples(60), derandomize=True, deadline=None, database=None)

NUMBERS = ["1", "-7", "007", "+3", "2.5", "25.00", "1e3", ".5", "5.", "1,500", "1,500.25", "1.234"]
NUMBERS += ["1.234,5", "12,5", "1 200", "0x1f", "nan", "nan(1)", "-inf", "n/a", "", "lots", "1e400"]
NUMBERS += [
    "9223372036854775808",
    "9007199254740993",
    "0.1234567890123456789",
    "\u22124",
    "-",
    "1-",
    "(2,5)",
]
TIMES = [
    "2026-03-01T10:00:00Z",
    "2026-03-01 09:30:00",
    "2026-03-01T12:00:00.25+02:00",
    "2026-03-01",
]
TIMES += ["2026-02-30", "2026-03-29 01:30:00", "2026-10-25 01:30:00", "23/02/26", "01/03/2026 7:05"]
TIMES += ["03/23/2026 12:10 AM", "1772359200", "1772359200.5", "1772359200000", "", "soon", "-5"]
TIMES += ["Mar  1 10:00:01", "Dec 31 23:59:59", "Jan 1 00:00:00", "01/Mar/2026:10:00:00 -0330"]
TIMES += [
    "Sun, 1 March 2026 10:00:00 GMT",
    "2026-03-01T10:00:00.1234567Z",
    "0001-01-01T00:00+05:00",
]
TIMES += [
    "20260301T100000Z",
    "2026/3/1 25:00",
    "2026-03-01T10",
    "2026-03-01 10:00:00,5",
    "1.3.2026",
]
TEXTS = ["a", "b", " c ", "", "é", 'say "hi"', "x,y;z", "two\nlines", "cr\r\nlf", "\ufeffq", "'=1"]
FLAGS = ["true", "FALSE", "y", "0", "2", "", "maybe"]

PLACE = t.Record((Field("x", t.FLOAT), optional("tag", t.STRING, "none")))
FULL = fact_type(
    "Full",
    Timing("ts"),
    ts=t.TIMESTAMP,
    text=t.STRING,
    n=optional("n", t.INT, 9),
    x=t.FLOAT,
    d=optional("d", t.DECIMAL),
    ok=optional("ok", t.BOOL),
    at=optional("at", PLACE),
    tags=optional("tags", t.ListOf(t.INT), [0]),
    free=optional("free", t.ANY),
)
SPAN = fact_type("Span", Timing(), text=optional("text", t.STRING))
PLAIN = fact_type("Plain", options={"id": "text"}, text=t.STRING, x=optional("x", t.ANY))
QUIET = fact_type("Quiet", Timing("ts"), ts=t.TIMESTAMP, x=t.INT)
RULES = program(FULL, SPAN, PLAIN, unread=[QUIET])

options = st.fixed_dictionaries(
    {
        "max_delay": st.sampled_from([None, None, 0, 2 * SECOND, 3_600 * SECOND]),
        "timezone": st.sampled_from([None, "Europe/Dublin"]),
        "year": st.sampled_from([None, 2026]),
    }
)
kinds = st.sampled_from(["Full"] * 6 + ["Span", "Plain", "Quiet", "Other", None])
ops = st.sampled_from([None] * 12 + ["+", "-", "~", "clock", "?"])
ids = st.sampled_from([None, None, "p", "q", ""])


@st.composite
def tables(draw, columns):
    """Each column draws on few values, so that some are clean and take the short cuts."""
    pools = {
        name: st.sampled_from(draw(st.lists(values, min_size=1, max_size=4)))
        for name, values in columns.items()
    }
    return draw(st.lists(st.fixed_dictionaries(pools), min_size=1, max_size=12))


def agree(rules, *sources, **options):
    try:
        run(rules, *sources, **options)
    except UsageError as error:
        assert "format=" in str(error)
    else:
        both(rules, *sources, **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("paths")


numbers, times = st.sampled_from(NUMBERS), st.sampled_from(TIMES)
CELLS = {"@type": kinds, "@op": ops, "@id": ids, "@time": times, "ts": times, "N": numbers}
CELLS |= {"text": st.sampled_from(TEXTS), "x": numbers, "d": numbers, "ok": st.sampled_from(FLAGS)}
CELLS["free"] = st.sampled_from(NUMBERS + TEXTS)
ODD_LINES = [
    "",
    "  ",
    ",,,",
    ";",
    '"',
    '"open,1',
    "a,b",
    'a"b,"c" d',
    "x," * 20,
    "\r",
    '""',
    "a\rb",
]


@seeded
@given(tables(CELLS), st.sampled_from(",;\t"), st.data(), options)
def test_delimited(folder, rows, delimiter, data, options):
    quote_all, end = data.draw(st.booleans()), data.draw(st.sampled_from(["\n", "\r\n"]))

    def cell(text):
        needed = quote_all or any(each in (text or "") for each in f'{delimiter}"\n')
        return '"{}"'.format((text or "").replace('"', '""')) if needed else text or ""

    lines = [delimiter.join(map(cell, row.values())) for row in rows]
    for odd in data.draw(st.lists(st.sampled_from(ODD_LINES), max_size=2)):
        lines.insert(data.draw(st.integers(0, len(lines))), odd)
    text = end.join([delimiter.join(map(cell, rows[0])), *lines])
    agree(RULES, saved(folder, "in.csv", text), **options)


values = st.sampled_from([None, ..., 1, -2, 2.0, 2.5, 0.1, 1e30, 2**53 + 1, 2**70, True, "3", "x"])
seconds = st.sampled_from([1, 2, 2, 3, 5, 8, 2.5, 1e18, None, ..., *TIMES[:4]])
MEMBERS = {"@type": kinds, "@op": ops, "@id": ids | st.just(4), "ts": seconds, "@time": seconds}
MEMBERS |= {"@end": seconds, "text": st.sampled_from([*TEXTS, 5, "\ud800"]), "ok": values}
MEMBERS |= {
    "n": values,
    "N": st.sampled_from([..., ..., 3]),
    "x": values,
    "d": values,
    "free": values,
}
MEMBERS["at"] = st.sampled_from([..., None, {}, {"x": 1}, {"x": 1.5, "tag": None}, {"x": "a"}, 3])
MEMBERS["tags"] = st.sampled_from([..., None, [], [1, None], [2.5], [None], "[4]"])
BROKEN = ["", "17", "[1]", '{"ts": 1', '{"x": 1}{"x": 2}', '{"@type": "Plain", "x": NaN}', "\r"]
BROKEN += ['{"@type": "Full", "ts": 1, "d": 0.12345678901234567, "x": 1, "x": 2}', "\udcff{}"]


@seeded
@given(st.lists(tables(MEMBERS), min_size=1, max_size=2), st.data(), options)
def test_json_lines(folder, files, data, options):
    sources = []
    for number, rows in enumerate(files):
        lines = [json.dumps({k: v for k, v in row.items() if v is not ...}) for row in rows]
        for odd in data.draw(st.lists(st.sampled_from(BROKEN), max_size=2)):
            lines.insert(data.draw(st.integers(1, len(lines))), odd)
        content = "\n".join(lines).encode(errors="surrogateescape")
        sources.append(
            saved(folder, f"{number}.jsonl", content, data.draw(st.sampled_from([None, "Full"])))
        )
    agree(RULES, *sources, **options)


LOGGED = program(
    fact_type(
        "Use",
        Timing("ts"),
        {"line": r"^(?P<ts>.*?) \| (used|took) (?P<n>[^ (]*)(?: by (?P<who>\w+))?"},
        ts=t.TIMESTAMP,
        n=t.INT,
        who=optional("who", t.STRING, "nobody"),
    ),
    fact_type("Line", Timing("at"), {"line": r"^(?P<at>.*?) \|"}, at=t.STRING),
)


@seeded
@given(
    tables({"ts": times, "verb": st.sampled_from(["used", "took", "left"]), "n": numbers}),
    st.sampled_from(["", " by zoë", " \r", "\nnoise", "\n"]),
    options,
)
def test_logs(folder, rows, tail, options):
    text = "".join("{ts} | {verb} {n}".format(**row) + f"{tail}\n" for row in rows)
    agree(LOGGED, saved(folder, "in.log", text), **options)


MOMENTS = [datetime(2026, 3, 29, 1, 30) + timedelta(seconds=n) for n in (0, 1, 1, 3, 7_200)]
NUMERIC = [
    (pa.int8(), [1, -3, 0]),
    (pa.int64(), [2, 2**53 + 1, -(2**63)]),
    (pa.uint64(), [3, 2**64 - 1]),
    (pa.float32(), [0.1, 4.0]),
    (pa.float64(), [0.1, 3.0, 1e-20, 1e19, float("nan"), float("inf")]),
    (pa.decimal128(30, 20), [Decimal("0.1"), Decimal(2), Decimal("1e-20")]),
    (pa.string(), NUMBERS),
    (pa.bool_(), [True, False]),
]
ARRAYS = {
    "ts": [
        *((pa.timestamp(unit, zone), MOMENTS) for unit in ("s", "ns") for zone in (None, "UTC")),
        (pa.date32(), [each.date() for each in MOMENTS]),
        (pa.string(), TIMES[:6]),
        *NUMERIC[:5],
    ],
    "text": [
        *((kind, TEXTS) for kind in (pa.string(), pa.large_string(), pa.string_view())),
        (pa.dictionary(pa.int8(), pa.string()), TEXTS),
        (pa.int32(), [1]),
    ],
    "@id": [(pa.string(), ["p", "q", ""]), (pa.int16(), [1, 2]), (pa.null(), [None])],
    **dict.fromkeys(["n", "x", "d", "ok", "free"], NUMERIC),
    "at": [(pa.struct([("x", pa.int32())]), [{"x": 1}, {"x": None}])],
    "tags": [(pa.list_(pa.float64()), [[], [1.0, None], [0.5]])],
}


@seeded
@given(st.data(), st.integers(1, 8), options)
def test_arrow_tables_read_as_their_rows_do(data, size, options):
    columns = {}
    for name, choices in ARRAYS.items():
        kind, pool = data.draw(st.sampled_from(choices))
        pool = data.draw(st.lists(st.sampled_from([*pool, None]), min_size=1, max_size=3))
        drawn = data.draw(st.lists(st.sampled_from(pool), min_size=size + 1, max_size=size + 1))
        columns[name] = pa.array(drawn, kind)
    table = pa.table(columns).slice(1)
    rows = run(RULES, Source(table.to_pylist(), "Full"), **options)
    arrow = both(RULES, Source(table, "Full"), **options)
    assert arrow.essence()[::2] == rows.essence()[::2]
    assert [(e.reason, e.position) for e in arrow.rejects] == [
        (e.reason, e.position) for e in rows.rejects
    ]


@pytest.mark.parametrize("odd", ["lots", "1.2.3", "-", "1e3", "1,500", "2026-02-30 10:00:00"])
def test_an_odd_value_sends_no_other_record_to_python(folder, odd):
    kind = fact_type("T", Timing("ts"), ts=t.TIMESTAMP, n=t.INT, x=t.FLOAT, d=t.DECIMAL)
    rows = [[f"2026-03-01 10:00:{n:02}{'Z' * (n % 2)}", f"{n}", "+1.5", "-2.25"] for n in range(12)]
    for column in range(4):
        rows[3 * column + 1][column] = f'"{odd}"'
    source = saved(folder, "odd.csv", "\n".join(["ts,n,x,d", *map(",".join, rows)]), "T")
    both(program(kind), source)
    with patch.object(Decoder, "decode", autospec=True, side_effect=Decoder.decode) as decode:
        run_in_columns(program(kind), source)
    assert {each.args[2] for each in decode.call_args_list} <= {3, 6, 9, 12}


TICKS = st.fixed_dictionaries({"ts": st.integers(0, 9), "@id": st.sampled_from([None, "a", "b"])})


@seeded
@given(
    st.lists(st.tuples(st.booleans(), st.lists(TICKS, min_size=1, max_size=5))), st.integers(0, 4)
)
def test_a_session_takes_a_table_as_it_takes_its_rows(parts, delay):
    rules = program(fact_type("Tick", Timing("ts"), ts=t.INT))
    schema = pa.schema({"ts": pa.int64(), "@id": pa.string()})
    outcomes = []
    for use_tables in (False, True):
        ingress, outcome = opened(rules, max_delay=delay * SECOND)
        clocks = []
        for as_table, rows in parts:
            if as_table and use_tables:
                table = pa.Table.from_pylist(rows, schema)
                outcome.take(ingress.door.insert_table(Source(table, "Tick")))
            else:
                for row in rows:
                    ingress.door.insert("Tick", row)
                    outcome.take(ingress.door.release())
            clocks.append((ingress.clock, ingress.held))
        outcome.take(ingress.flush())
        rejects = [(each.message, each.record) for each in outcome.rejects]
        outcomes.append((outcome.essence()[::2], rejects, clocks))
    assert outcomes[0] == outcomes[1]

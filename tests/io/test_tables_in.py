import gzip
from datetime import UTC, datetime

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from fyke.ingress import Ingress, Source, is_table
from fyke.io.tables import read_object
from fyke.model.errors import UsageError
from tests.ingress.harness import SALE, TICK, both, program, run, saved

TABLE = pa.table({"TS": [2, 1, None], "ref": ["b", "a", "c"], "extra": [0.5, 1.5, 2.5]})


def check(outcome, label):
    assert [(f.id, f.values) for f in outcome.facts] == [
        (f"{label}:2", (1, "a")),
        (f"{label}:1", (2, "b")),
    ]
    [reject] = outcome.rejects
    assert (reject.position, reject.record["ref"]) == (3, "c")
    assert reject.message.startswith("ts: the event has no time")


@pytest.mark.parametrize(
    "make",
    [
        lambda: TABLE,
        lambda: TABLE.to_batches()[0],
        lambda: TABLE.to_reader(1),
        lambda: TABLE.to_pandas(),
        lambda: TABLE.to_pandas().set_index("ref"),
        lambda: pl.from_arrow(TABLE),
        lambda: pl.from_arrow(TABLE).with_columns(pl.col("ref").cast(pl.Categorical)),
        lambda: duckdb.from_arrow(TABLE),
        lambda: TABLE.to_pylist(),
        lambda: iter(TABLE.to_pylist()),
    ],
)
def test_every_kind_of_table_is_read(make):
    assert is_table(make())
    check(run(program(TICK), Source(make(), "Tick")), "Tick")


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather, write_stream])
def test_a_binary_file_is_known_by_its_content(tmp_path, write, zipped):
    path = tmp_path / "in"
    write(TABLE, path)
    if zipped:
        path.write_bytes(gzip.compress(path.read_bytes()))
    check(both(program(TICK), Source(path, "Tick")), "in")


def test_one_odd_value_in_a_data_frame_costs_one_row():
    frame = pd.DataFrame({"ts": [1, "soon", 3], "ref": ["a", "b", None]})
    outcome = run(program(TICK), Source(frame, "Tick"))
    assert [fact.values for fact in outcome.facts] == [(1, "a"), (3, None)]
    assert [each.position for each in outcome.rejects] == [2]


def test_a_time_that_python_cannot_hold_is_rejected():
    times = pa.array([1, 10**15], pa.timestamp("s"))
    outcome = run(
        program(SALE), Source(pa.table({"ts": times, "shop": ["a", "b"], "amount": [1, 2]}), "Sale")
    )
    assert outcome.column(0) == [datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)]
    assert [each.position for each in outcome.rejects] == [2]


def test_a_sorted_table_of_the_right_types_is_not_copied():
    times = pa.array(range(4), pa.timestamp("us", "UTC"))
    table = pa.table({"ts": times, "shop": list("abcd"), "amount": [0.5] * 4})
    [batch] = run(program(SALE), Source(table, "Sale")).batches
    for name, column in batch.inserts[0].columns.items():
        assert column.buffers()[-1].address == table[name].chunk(0).buffers()[-1].address
    assert batch.inserts[0].ids.given is None


@pytest.mark.parametrize("rows", [pa.table({"ts": [1]}), [{"ts": 1}, {"ts": 2, "reef": "a"}]])
def test_a_table_must_have_every_column(rows):
    with pytest.raises(UsageError, match=r"no column fills Tick\.ref"):
        run(program(TICK), Source(rows, "Tick"))


def test_a_glob_is_its_files_in_order_of_name(tmp_path):
    for name in ("b.csv", "a.csv", "c[1].txt"):
        saved(tmp_path, name, f"ts,ref\n1,{name}\n")
    sources = Source(f"{tmp_path}/*.csv", "Tick"), Source(tmp_path / "c[1].txt", "Tick")
    assert both(program(TICK), *sources).column(1) == ["a.csv", "b.csv", "c[1].txt"]


def test_two_sources_of_one_name_give_different_ids(tmp_path):
    source = saved(tmp_path, "in.csv", "ts,ref\n1,a\n", "Tick")
    assert [f.id for f in both(program(TICK), source, source).facts] == ["in.csv:2", "in.csv#2:2"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gone.csv", None, "no such file"),
        ("*.csv", None, "no file matches"),
        ("", None, "is a folder"),
        ("in.xlsx", b"PK\x03\x04....", "cannot read the workbook"),
        ("in.parquet", b"ts,ref\n", "not a parquet file"),
        ("in.parquet", b"PAR1\x15 cut off", "cannot read"),
        ("in.csv.gz", gzip.compress(b"ts,ref\n1,a\n")[:-9], "damaged gzip file"),
    ],
)
def test_an_unreadable_file_is_a_usage_error(tmp_path, name, content, message):
    if content:
        saved(tmp_path, name, content)
    with pytest.raises(UsageError, match=message):
        run(program(TICK), Source(tmp_path / name, "Tick"))


def test_the_estimate_reads_nothing(tmp_path):
    stream = TABLE.to_reader()
    assert Ingress.estimate([Source(TABLE), Source([{}]), saved(tmp_path, "a", "x" * 500)]) == 14
    assert Ingress.estimate([Source(TABLE), Source(stream)]) is None
    assert stream.read_all() == TABLE


def test_small_chunks_may_have_more_categories_together_than_their_codes_can_count():
    refs = [[f"{chunk}-{row}" for row in range(100)] for chunk in range(3)]
    codes = pa.array(range(100), pa.int8())
    column = pa.chunked_array(pa.DictionaryArray.from_arrays(codes, own) for own in refs)
    outcome = run(program(TICK), Source(pa.table({"ts": range(300), "ref": column}), "Tick"))
    assert outcome.column(1) == [ref for own in refs for ref in own]


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()])
def test_only_short_rows_come_in_pieces_longer_than_usual(kind):
    def lengths(text):
        table = pa.table({"ref": pa.repeat(text, 70_000).cast(kind)})
        return [each.count for each in read_object("Tick", table, 1 << 19).pieces(True)]

    assert lengths("x") == [70_000]
    assert lengths("x" * 1_100) == [65_536, 4_464]

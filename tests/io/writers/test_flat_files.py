import csv
import gzip
import io

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings

from fyke.io.writers import check_sink, open_file, open_writer
from fyke.model import types as t
from fyke.model.errors import UsageError
from tests.effort import examples
from tests.io.writers.changes import change, streams, written

MIXED = [
    change("A", "1", end=0, n=(t.INT, 2**53 + 1), v=(t.STRING, "x"), a=(t.BOOL, True)),
    change("B", "2", n=(t.FLOAT, 2.5), v=(t.INT, 7), b=(t.ListOf(t.INT), [1, 2])),
    change("A", "1", "-", end=0, n=(t.INT, 2**53 + 1), v=(t.STRING, "x"), a=(t.BOOL, True)),
]


def csv_rows(rows):
    return list(csv.DictReader(io.StringIO(written(rows, "csv").decode(), newline="")))


def parquet_rows(rows):
    return pq.read_table(io.BytesIO(written(rows, "parquet"))).to_pylist()


def test_csv_has_the_fields_of_every_type():
    assert written(MIXED[:2], "csv").decode().splitlines() == [
        "@type,@op,@id,@rule,@start,@end,@causes,n,v,a,b",
        'A,+,1,rule,1970-01-01T00:00:00Z,1970-01-01T00:00:00Z,"[""c1"", ""c2""]",'
        "9007199254740993,x,true,",
        'B,+,2,rule,,,"[""c1"", ""c2""]",2.5,7,,"[1, 2]"',
    ]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("+A1", "'+A1"),
        ("\t=1", "'\t=1"),
        (" =1", "' =1"),
        ("'=1", "''=1"),
        ("-2.5", "-2.5"),
        ("it's", "it's"),
        ('a,"b"\r\nc', 'a,"b"\r\nc'),
    ],
)
def test_text_in_csv_is_never_a_formula(text, cell):
    (row,) = csv_rows([change("A", **{"=name": (t.STRING, text)})])
    assert row["'=name"] == cell


def test_csv_tells_empty_text_from_null():
    assert written([change("A", a=(t.STRING, ""), b=(t.STRING, None))], "csv").endswith(b',"",\n')


def test_parquet_loses_nothing_where_types_disagree():
    first, second, third = parquet_rows(MIXED)
    assert (first["@int:n"], first["v"], first["a"], first["b"]) == (2**53 + 1, "x", True, None)
    assert (second["n"], second["@int:n"], second["v"], second["b"]) == (2.5, None, "7", [1, 2])
    assert third == first | {"@op": "-"}


@settings(max_examples=examples(50), deadline=None, derandomize=True)
@given(streams())
def test_every_change_is_one_row_in_firing_order(rows):
    for read in (csv_rows, parquet_rows):
        assert [(r["@op"], r["@id"]) for r in read(rows)] == [(r.op, r.id) for r in rows]


def test_a_run_that_fails_leaves_a_readable_parquet_file(tmp_path):
    path = tmp_path / "out.parquet"
    types = [row.type for row in MIXED]
    with pytest.raises(KeyError), open_file(path) as file, open_writer(file, "parquet", types) as w:
        w.write(MIXED)
        raise KeyError
    assert pq.read_table(path).num_rows == 3


def test_a_name_in_gz_is_compressed(tmp_path):
    path = tmp_path / "out.CSV.gz"
    types = [row.type for row in MIXED]
    with open_file(path) as file, open_writer(file, check_sink(path), types) as writer:
        writer.write(MIXED)
    assert gzip.decompress(path.read_bytes()) == written(MIXED, "csv")


@pytest.mark.parametrize(
    ("name", "fix"),
    [("a.xlsx", ".csv"), ("a.parquet.gz", ".csv"), ("no/a.csv", "no folder"), ("", "is a folder")],
)
def test_a_sink_that_cannot_be_written_is_refused(tmp_path, name, fix):
    with pytest.raises(UsageError, match=fix):
        check_sink(tmp_path / name)


def test_any_values_are_plain_text_unless_that_would_confuse_them():
    values = ["word", "5", 5, -1e-7, "[1]", [1], "=A1"]
    rows = [change("A", v=(t.ANY, value)) for value in values]
    cells = ["word", '"5"', "5", "-1e-07", '"[1]"', "[1]"]
    assert [row["v"] for row in parquet_rows(rows)] == [*cells, "=A1"]
    assert [row["v"] for row in csv_rows(rows)] == [*cells, "'=A1"]


def test_any_text_is_taken_for_json_whatever_spaces_are_around_it():
    values = ["\u2003true\n", "\x1c{", "1 2", "1e5", b"\xd7m\xf8", None, -0.0, float("inf")]
    cells = ['"\u2003true\\n"', '"\\u001c{"', "1 2", '"1e5"', '"1234"', None, "0.0", "Infinity"]
    assert [row["v"] for row in parquet_rows([change("A", v=(t.ANY, v)) for v in values])] == cells

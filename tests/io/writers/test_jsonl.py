import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from io import BytesIO

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings

from fyke.columns.arrays import to_array
from fyke.io.writers import open_writer
from fyke.io.writers.column_text import json_column
from fyke.model import types as t
from tests.effort import examples
from tests.io.writers.changes import change, streams, written


@pytest.mark.parametrize("columns", [False, True])
def test_a_record_has_its_envelope_then_its_fields(columns):
    row = change(
        "Burst",
        end=1_500_000,
        card=(t.STRING, 'c"7é'),
        total=(t.FLOAT, 812.0),
        odd=(t.FLOAT, float("-inf")),
        price=(t.DECIMAL, Decimal("1234567890123456789.5")),
        at=(t.TIMESTAMP, datetime(1962, 1, 2, tzinfo=UTC)),
        took=(t.DURATION, timedelta(minutes=1, milliseconds=500)),
        raw=(t.BYTES, b"hi"),
        gap=(t.INT, None),
    )
    assert written([row], "jsonl", columns).decode() == (
        '{"@type": "Burst", "@op": "+", "@id": "r1", "@rule": "rule", '
        '"@start": "1970-01-01T00:00:01.500000Z", "@end": "1970-01-01T00:00:01.500000Z", '
        '"@causes": ["c1", "c2"], "card": "c\\"7é", "total": 812.0, "odd": "-Infinity", '
        '"price": 1234567890123456789.5, "at": "1962-01-02T00:00:00Z", "took": "60.5s", '
        '"raw": "aGk=", "gap": null}\n'
    )


@settings(max_examples=examples(150), deadline=None, derandomize=True)
@given(streams())
def test_rows_and_columns_give_the_same_strict_json(rows):
    text = written(rows, "jsonl")
    assert written(rows, "jsonl", columns=True) == text
    records = [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]
    assert [record["@id"] for record in records] == [row.id for row in rows]
    assert json.loads(written(rows, "json", columns=True)) == records


def test_floats_of_every_size_are_spelled_as_python_does():
    random = np.random.default_rng(1)
    digits = np.concatenate([np.round(random.uniform(-10, 10, 20), n) for n in range(17)])
    values = [float(f"{d!r}e{power}") for power in range(-25, 25) for d in digits.tolist()]
    assert json_column(pa.array(values), t.FLOAT).to_pylist() == list(map(repr, values))


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (t.STRING, ["\n", None, 'b"']),
        (t.BYTES, [b"a", None, b"bc"]),
        (t.ListOf(t.INT), [[1], None, [2, None]]),
        (t.Record((t.Field("a", t.INT),)), [{"a": 1}, None, {"a": 2}]),
    ],
)
def test_a_slice_of_a_column_is_written_as_its_own_rows(kind, values):
    array = to_array(values, kind)
    assert json_column(array[1:], kind).to_pylist() == json_column(array, kind).to_pylist()[1:]


def test_a_json_array_spans_writes():
    file = BytesIO()
    with open_writer(file, "json", []) as writer:
        for rows in ([], [change("A", "1"), change("A", "2")], [], [change("A", "3")]):
            writer.write(rows)
    assert [record["@id"] for record in json.loads(file.getvalue())] == ["1", "2", "3"]


def test_unordered_output_keeps_a_withdrawal_after_its_addition():
    rows = [change("A", "1", n=(t.INT, 1)), change("B", "2"), change("A", "3", n=(t.INT, 3))]
    ordered = written(rows, "jsonl").splitlines()
    assert sorted(written(rows, "jsonl", columns=True, ordered=False).splitlines()) == sorted(
        ordered
    )
    rows.append(change("B", "2", "-"))
    assert written(rows, "jsonl", columns=True, ordered=False) == written(rows, "jsonl")

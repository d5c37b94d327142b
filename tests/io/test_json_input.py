import json
from decimal import Decimal

import pytest

from fyke.io.jsonl import JsonLinesReader
from fyke.io.records import Wanted
from fyke.io.streams import Stream
from fyke.io.text import Block
from fyke.model import types as t
from fyke.model.errors import UsageError
from tests.ingress.harness import TICK, both, fact_type, optional, program, saved

RECORDS = [{"ts": 1, "ref": "a"}, {"ts": 2, "ref": "b"}]
LAYOUTS = {
    "lines": "\n".join(map(json.dumps, RECORDS)),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "an item on each line": "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
    "indented objects": "\n".join(json.dumps(each, indent=2) for each in RECORDS),
    "wrapped": json.dumps({"count": 2, "data": RECORDS}, indent=2),
    "by type": json.dumps({"Tick": RECORDS}, indent=2),
}


@pytest.mark.parametrize("name", ["in.json", "in"])
@pytest.mark.parametrize("content", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_records(tmp_path, name, content):
    outcome = both(program(TICK), saved(tmp_path, name, content, "Tick"))
    assert [(f.id, f.values) for f in outcome.facts] == [
        (f"{name}:1", (1, "a")),
        (f"{name}:2", (2, "b")),
    ]


def test_a_bad_line_is_rejected_as_it_arrived(tmp_path):
    lines = [b'{"ts": 1, "ref": "a"}', b'{"ts": 2, "re', b"", b"[3]", b'{"ts": 4, "ref": "\xe9"}']
    lines += [b'{"ts": 5, "ref": 5, "@token": "secret"}', b"[" * 5_000, b'{"ts": 7, "ref": "g"}']
    outcome = both(program(TICK), saved(tmp_path, "in.jsonl", b"\n".join(lines), "Tick"))
    assert outcome.column(1) == ["a", "g"]
    assert [(each.position, each.record) for each in outcome.rejects] == [
        (2, '{"ts": 2, "re'),
        (4, "[3]"),
        (5, '{"ts": 4, "ref": "\ufffd"}'),
        (6, {"ts": 5, "ref": 5}),
        (7, "[" * 5_000),
    ]
    assert (outcome.counts.read, outcome.counts.rejected) == (7, {"invalid": 5})


def test_an_item_that_is_no_object_is_rejected(tmp_path):
    outcome = both(
        program(TICK), saved(tmp_path, "in.json", '[{"ts": 1}, null, {"ts": 3}]', "Tick")
    )
    assert (outcome.column(0), [each.position for each in outcome.rejects]) == ([1, 3], [2])


@pytest.mark.parametrize(
    ("content", "line"),
    [('[\n{"ts": 1},\n{"ts" 2}\n]', 3), ('[\n{"ts": 1},\n{"ts":', 3), ('// all\n[\n{"ts": 1}]', 1)],
)
def test_a_broken_document_names_its_line(tmp_path, content, line):
    with pytest.raises(UsageError, match=rf"in.json:{line}: this is not valid JSON"):
        both(program(TICK), saved(tmp_path, "in.json", content, "Tick"))


def test_null_differs_from_absent_and_numbers_keep_their_digits_and_types(tmp_path):
    kind = fact_type("T", n=optional("n", t.INT, 7), d=t.DECIMAL, free=t.ANY)
    text = '{"d": 0.123456789012345678, "free": 1}\n{"n": null, "d": 25.10, "free": 1.0}\n'
    outcome = both(program(kind), saved(tmp_path, "in.jsonl", text, "T"))
    assert outcome.column(0) == [7, None]
    assert outcome.column(1) == [Decimal("0.123456789012345678"), Decimal("25.1")]
    assert list(map(type, outcome.column(2))) == [int, float]


@pytest.mark.parametrize("columnar", [False, True])
def test_numbers_keep_their_digits_once_new_rules_have_a_decimal(columnar):
    digits = "0.123456789012345678"
    blocks = (Block(line, f'{{"price": {digits}}}\n'.encode()) for line in (1, 2))
    reader = JsonLinesReader(Stream(__file__), blocks, Wanted())
    pieces = reader.pieces(columnar)
    next(pieces)
    reader.want(Wanted(exact=True))
    [(_, record)] = next(pieces).all_rows()
    assert record["price"].text == digits

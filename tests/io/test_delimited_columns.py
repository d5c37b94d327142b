"""A block's columns against the walk of its lines, on seeded soups of awkward cells."""

import random

import pytest

from fyke.io.delimited import Walk
from fyke.io.delimited_columns import parse
from fyke.io.dialect import Dialect
from fyke.io.text import Block
from tests.effort import examples
from tests.ingress.harness import SALE, both, program, saved

ROUNDS = examples(200)
USUAL = [
    "a",
    "",
    '"a"',
    '""',
    '"a,b"',
    "a b",
    '"say ""x"""',
    '"a;b"',
    "é",
    "x" * 19,
    '"a long, long cell"',
]
ATOMS = ['"', '"', '"', " ", " ", "\t", ",", ";", "a", "\r", "\n", "'", "=", "\ufeff", "\x01"]


def text_of(rng, delimiter, width):
    def cell():
        if rng.random() < 0.88:
            return rng.choice(USUAL)
        return "".join(rng.choices(ATOMS, k=rng.randint(1, 4)))

    end = rng.choice(["\n", "\r\n"])
    lines = (delimiter.join(cell() for _ in range(width)) for _ in range(rng.randint(1, 5)))
    return "".join(line + end for line in lines)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("delimiter", ",;\t ")
def test_columns_hold_what_rows_do(delimiter, compiled):
    rng, in_columns = random.Random(delimiter), 0
    for _ in range(ROUNDS):
        header = ("x", "y", rng.choice(["z", "@causes"]))[: rng.randint(1, 3)]
        dialect = Dialect(delimiter, header, 1, 0, quotes_all=rng.random() < 0.3)
        block, final = Block(2, text_of(rng, delimiter, len(header)).encode()), rng.random() < 0.5
        by_rows, by_columns = (Walk(dialect, 2, final, None) for _ in range(2))
        lines = block.lines()
        expected = by_rows.rows(range(len(lines)), lines.__getitem__, len(lines))
        piece = parse(block, dialect, by_columns, compiled)
        assert (piece.all_rows(), by_columns.unfinished) == (expected, by_rows.unfinished), block
        in_columns += bool(piece.columns)
    assert in_columns > ROUNDS / 2


def test_quotes_alone_send_no_line_to_python():
    dialect = Dialect(",", ("x", "y"), 1, 0, quotes_all=False)
    block = Block(2, b'1,"a, ""b"""\n2,c \n3," d"\n4,5" disk\n')
    piece = parse(block, dialect, Walk(dialect, 2, True, None))
    assert piece.rows == [(4, {"x": "3", "y": " d"})]
    assert piece.columns[0].arrays["y"].to_pylist() == ['a, "b"', "c", '5" disk']


def test_a_large_file_reads_as_a_small_one_does(tmp_path, monkeypatch):
    rows = ['1," a ",1', '2,"x\n3,y,3\nz",2', "", "4, b ,lots", '5,"open,5', "6,c,6,,", "7,d"]
    source = saved(tmp_path, "in.csv", "\r\n".join(["ts,shop,amount", *rows * 3]), "Sale")
    monkeypatch.setattr("fyke.io.delimited.COMPILED_FROM", 0)
    assert both(program(SALE), source).column(1)[::3] == [" a ", "x\n3,y,3\nz", "c"]

import gzip
from datetime import UTC, datetime

import pytest

from fyke.model import types as t
from fyke.model.errors import UsageError
from fyke.model.types import Timing
from tests.ingress.harness import RATE, SALE, TICK, both, fact_type, optional, program, saved

PLAIN = "ts,shop,amount\n2026-03-01 10:00,Zoë,1500.5\n2026-03-02 11:00,b,2\n"
VALUES = [
    (datetime(2026, 3, 1, 10, tzinfo=UTC), "Zoë", 1500.5),
    (datetime(2026, 3, 2, 11, tzinfo=UTC), "b", 2.0),
]


def sales(folder, content, name="in.csv"):
    return both(program(SALE), saved(folder, name, content, "Sale"))


SAVED_AS = {
    **{
        each: PLAIN.encode(each)
        for each in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")
    },
    **{repr(each): PLAIN.replace(",", each) for each in (";", "\t", "|", ", ")},
    **{repr(each): PLAIN.replace("\n", each) for each in ("\r\n", "\r", ",\n", "\n\n", "\n,,\n")},
    "gzip": gzip.compress(PLAIN.encode()),
    "two gzip members": gzip.compress(PLAIN[:30].encode()) + gzip.compress(PLAIN[30:].encode()),
    "no last line end": PLAIN.rstrip(),
    "sep line": "sep=~\n" + PLAIN.replace(",", "~"),
    "titles": "Sales by shop\nShop,all\n\n" + PLAIN,
    "other names": PLAIN.replace("ts,shop,amount", "TS, Shop ,A-MOUNT"),
    "all quoted": '"' + PLAIN.rstrip().replace(",", '","').replace("\n", '"\n"') + '"',
    "thousands": PLAIN.replace("1500.5", '"1,500.50"'),
    "decimal comma": PLAIN.replace(",", ";").replace("1500.5", "1.500,5"),
    "spaced thousands": PLAIN.replace(",", ";").replace("1500.5", "1\u00a0500,5"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    outcome = sales(tmp_path, content)
    assert [fact.values for fact in outcome.facts] == VALUES
    assert (outcome.rejects, outcome.counts.read) == ([], 2)


def test_positions_are_lines_and_titles_are_counted(tmp_path):
    outcome = sales(tmp_path, 'Report\n\nts,shop,amount\n1,"a\nb",1\n\n2,c,lots\n3,d,3\n')
    assert [(fact.id, fact.values[1]) for fact in outcome.facts] == [
        ("in.csv:4", "a\nb"),
        ("in.csv:8", "d"),
    ]
    [reject] = outcome.rejects
    assert (reject.reason, reject.position) == ("invalid", 7)
    assert reject.source == str(tmp_path / "in.csv")
    assert reject.record == {"ts": "2", "shop": "c", "amount": "lots"}
    assert reject.message.startswith("amount: 'lots' is not a number")
    assert outcome.counts.skipped_lines == 1


def test_quotes_keep_what_is_inside(tmp_path):
    rows = ['" a "', '"say ""hi"", ok"', '5" disk', '""', "", '"x\r\ny"', "  b  "]
    outcome = sales(tmp_path, "ts,shop,amount\n" + "".join(f"1,{row},1\n" for row in rows))
    assert outcome.column(1) == [" a ", 'say "hi", ok', '5" disk', "", None, "x\r\ny", "b"]


@pytest.mark.parametrize("later", ["c", '"c"'])
def test_an_open_quote_costs_one_line(tmp_path, later):
    outcome = sales(tmp_path, f'ts,shop,amount\n1,"a,1\n2,b,2\n3,{later},3\n')
    assert outcome.column(1) == ["b", "c"]
    assert [(each.position, each.record) for each in outcome.rejects] == [(2, '1,"a,1')]


def test_a_ragged_row_is_rejected_only_if_something_would_be_lost(tmp_path):
    kind = fact_type("T", Timing("ts"), ts=t.INT, ref=t.STRING, n=optional("n", t.INT, 7))
    text = "ts,ref,n\n1,a\n2\n3,c,1,,\n4,d,1,x\n5,e,\n"
    outcome = both(program(kind), saved(tmp_path, "in.csv", text, "T"))
    assert [fact.values for fact in outcome.facts] == [(1, "a", 7), (3, "c", 1), (5, "e", 7)]
    short, long = outcome.problems()
    assert short[0] == 3 and "ref: the row ends after 1 of 3 cells" in short[1]
    assert long[0] == 5 and "4 cells and the header has 3" in long[1]


@pytest.mark.parametrize("column", ["@type", "type", "Type"])
def test_a_column_can_name_the_type(tmp_path, column):
    text = f"{column},ts,ref,code,rate\nTick,1,a,,\nRate,,,EUR,1.1\nOther,,,,\n"
    outcome = both(program(TICK, RATE), saved(tmp_path, "in.csv", text))
    assert [fact.values for fact in outcome.facts] == [(1, "a"), ("EUR", 1.1)]
    assert outcome.counts.skipped == {"Other": 1}


def test_columns_maps_the_names_that_do_not_match(tmp_path):
    kind = fact_type("T", Timing("ts"), {"columns": (("ts", "Paid at"),)}, ts=t.INT)
    assert both(program(kind), saved(tmp_path, "in.csv", "ts,PAID_AT\n1,2\n", "T")).column(0) == [2]


@pytest.mark.parametrize(
    ("header", "type", "message"),
    [
        ("ts,shop,total", "Sale", r"no column fills Sale.amount.*columns=.*'total'"),
        ("when,Shops,amt", "Sale", r"fills Sale.ts, Sale.shop and Sale.amount;"),
        ("ts,Shops,x", "Sale", r'columns={"shop": "Shops", "amount": "\.\.\."}'),
        ("ts,shop,Amount,AMOUNT", "Sale", "could both fill Sale.amount"),
        ("ts,shop,amount,amount", "Sale", "2 columns named 'amount'"),
        ("ts,shop,amount", None, "-i Sale="),
        ("ts,shop,amount", "Sael", "did you mean 'Sale'"),
    ],
)
def test_a_wrong_shape_is_a_usage_error(tmp_path, header, type, message):
    with pytest.raises(UsageError, match=message):
        both(program(SALE), saved(tmp_path, "in.csv", f"{header}\n", type))


@pytest.mark.parametrize("content", ["", "\n\n", "ts,shop,amount"])
def test_a_file_with_no_rows_gives_nothing(tmp_path, content):
    outcome = sales(tmp_path, content)
    assert (outcome.steps, outcome.counts.read) == ([], 0)

"""The slips of a first day get an answer that says what to do. Commands run in this process."""

import csv
import io
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fyke.cli import main
from tests.cli.command import SHOP, dear, lines, records

DRL = """
declare Animal name : String end
declare Dog extends Animal end
declare Cat extends Animal end
declare Fed name : String end
declare Order total : int end
rule feed when $a : Animal() then insert(new Fed($a.getName())); end
rule count when Fed() $o : Order(total < 5) then modify($o) { setTotal(5) } end
"""
ETALIS = """
near(Z) <- smoke(D) where inside(D, Z).
alarm(Z) <- near(Z) seq heat(Z).
inside(D, Z) :- placed(D, Z).
placed(d1, kitchen).
"""
SPARQL = "SELECT ?a WHERE { ?a <urn:in> ?b }"
WINDOWED = "SELECT ?a WHERE { STREAM <urn:temp> [NOW] { ?a <urn:in> ?b } }"


def packet_of(stream):
    return {"@type": "Packet", "@time": 1, "stream": stream, "turtle": "<urn:a> <urn:at> 1 ."}


@pytest.fixture
def fyke(capfd):
    Path("in.jsonl").write_text(lines(dear(1), dear(2, "b")))

    def run(line):
        try:
            status = main([SHOP if word == "shop" else word for word in line.split()])
        except SystemExit as exit:
            status = exit.code
        return status, *capfd.readouterr()

    return run


def missing(summary):
    return [line[12:] for line in summary.splitlines() if line.startswith("missing ")]


@pytest.mark.parametrize("file", ["paid.csv", "paid.parquet"], ids=["rows", "columns"])
def test_the_summary_names_the_types_that_never_came(fyke, file):
    Path("paid.csv").write_text("ts,ref\n1,a\n")
    pq.write_table(pa.table({"ts": [1], "ref": ["a"]}), "paid.parquet")
    status, _, summary = fyke(f"run shop -i Paid={file}")
    assert (status, missing(summary)) == (
        0,
        [
            "Order, which rules read; give records as in -i Order=FILE",
            "Stock, which rules read; give records as in --facts Stock=FILE",
        ],
    )


@pytest.mark.parametrize(
    ("name", "text", "given", "named"),
    [
        ("a.drl", DRL, [], ["Animal, Order, which"]),
        ("a.drl", DRL, [{"@type": "Dog", "name": "Rex"}], ["Order, which"]),
        ("a.drl", DRL, [{"@type": "Animal"}, {"@type": "Order", "total": 1}], []),
        ("a.event", ETALIS, [{"@type": "smoke", "@time": 1, "arg1": "d1"}], ["heat, which"]),
        ("a.rq", SPARQL, [], ["the RDF background", "packets of triples"]),
        ("a.rq", SPARQL, [{"@type": "Packet", "turtle": "<urn:a> <urn:in> <urn:b> ."}], []),
        ("a.rq", WINDOWED, [packet_of("urn:temp")], ["the RDF background"]),
        ("a.rq", WINDOWED, [packet_of("urn:t")], ["packets of the stream <urn:temp>", "the RDF"]),
        ("a.py", "import fyke\nrules = fyke.RuleSet()", [], ["rules, as the files define none"]),
    ],
)
def test_only_what_nothing_feeds_is_missing(fyke, name, text, given, named):
    Path(name).write_text(text)
    Path("in.jsonl").write_text(lines(*given))
    status, _, summary = fyke(f"run {name} -i in.jsonl")
    assert status == 0
    assert [
        each[: len(start)] for each, start in zip(missing(summary), named, strict=True)
    ] == named


def test_nothing_is_called_missing_that_a_state_or_a_reject_could_have(fyke):
    assert missing(fyke("run shop -i in.jsonl --state state")[2])
    assert not missing(fyke("run shop -i in.jsonl --state state")[2])
    Path("in.jsonl").write_text(lines(dear("soon")))
    status, _, summary = fyke("run shop -i in.jsonl")
    assert (status, missing(summary)) == (3, [])


def test_each_format_has_the_same_results_and_the_table_s_ids_serve_why(fyke):
    plain, json, table, cells = (
        fyke(f"run shop -i in.jsonl {flag}")[1]
        for flag in ("", "--format json", "--format text", "--format csv")
    )
    found = [(each["@id"], each["ref"]) for each in records(json)]
    assert (json, [ref for _, ref in found]) == (plain, ["a", "b"])
    assert [(row["@id"], row["ref"]) for row in csv.DictReader(io.StringIO(cells))] == found
    short = [row.split()[1] for row in table.splitlines()[2:]]
    assert short == [id[:8] for id, _ in found]
    assert fyke(f"why {short[1]} shop -i in.jsonl")[1].startswith("Dear(ref='b')")


@pytest.mark.parametrize("name", ["dear", "Dear"])
def test_why_answers_a_name_with_the_ids_of_its_results(fyke, name):
    ids = [each["@id"][:12] for each in records(fyke("run shop -i in.jsonl")[1])]
    status, _, error = fyke(f"why {name} shop -i in.jsonl")
    assert status == 2 and f"results of that name have {ids[0]} and {ids[1]}" in error


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("run shop -i in.jsonl -o csv", "as in -o results.csv"),
        ("run shop -i in.jsonl -o out.jsonl --format csv", "--format is for standard output"),
        ("run shop -i in.jsonl --drian", "did you mean --drain?"),
        ("run shop -i in.json", "did you mean in.jsonl?"),
        ("plan shop --buckets 4", "add --runtime spark"),
    ],
)
def test_a_slip_is_refused_and_writes_nothing(fyke, line, fix):
    status, output, error = fyke(line)
    assert (status, output) == (2, "") and fix in error
    assert [each.name for each in Path().iterdir()] == ["in.jsonl"]

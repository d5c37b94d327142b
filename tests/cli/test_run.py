import csv
import gzip
import os
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.cli.command import SHOP, dear, fyke, lines, records, shop_with


@pytest.fixture(autouse=True)
def orders(in_an_empty_folder):
    Path("in.jsonl").write_text(lines(dear(1), dear(2, "b")))


def test_results_go_to_standard_output_and_the_summary_to_standard_error():
    Path("stock.csv").write_text("item,left\nnut,1\n")
    again = dear(3) | {"@id": "x"}
    Path("more.jsonl").write_text(lines(again, again, {"@type": "Other"}))
    done = fyke("run", SHOP, "-i", "in.jsonl", "more.jsonl", "--facts", "Stock=stock.csv")
    assert done.returncode == 0
    assert [r["@type"] for r in records(done.stdout)] == ["Low", "Dear", "Dear", "Dear"]
    read, *rest = done.stderr.splitlines()
    assert read.startswith("read        6 records in ")
    assert rest == [
        "results     4 (Dear 3, Low 1)",
        "skipped     1 that no rule reads (Other 1)",
        "redelivered 1 record dropped",
        "pending     3 timers not yet due; --drain runs those",
        "missing     Paid, which rules read; give records as in -i Paid=FILE",
    ]


def test_every_runtime_writes_the_same_bytes():
    Path("in.jsonl").write_text(lines(*(dear(n, f"é{n}") for n in range(30))))
    run = ("run", "-i", "in.jsonl", SHOP, "--drain", "--runtime")
    rete = fyke(*run, "rete").stdout
    assert len(records(rete)) == 60
    assert fyke(*run, "batch", "--batch-size", "7", "--threads", "2").stdout == rete
    unordered = fyke(*run, "batch", "--unordered").stdout
    assert sorted(unordered.splitlines()) == sorted(rete.splitlines())


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.csv", lambda path: csv.DictReader(path.read_text().splitlines())),
        ("out.parquet", lambda path: pq.read_table(path).to_pylist()),
        ("out.jsonl.gz", lambda path: records(gzip.decompress(path.read_bytes()))),
    ],
)
def test_the_name_of_the_sink_gives_its_format(name, read):
    assert fyke("run", SHOP, "-i", "in.jsonl", "-o", name).stdout == ""
    assert [row["ref"] for row in read(Path(name))] == ["a", "b"]


def test_rejects_are_written_as_they_arrived_and_the_status_is_3():
    bad = '{"@type": "Order", "ts": "soon", "cost": 1.5}'
    text = f"{lines(dear(9))}{bad}\nnonsense\n{lines(dear(1))}"
    done = fyke("run", SHOP, "--max-delay", "1s", "--rejects", "no.jsonl", input=text)
    assert (done.returncode, len(records(done.stdout))) == (3, 1)
    rejects = records(Path("no.jsonl").read_text())
    assert sorted((r["position"], r["reason"], r["record"]) for r in rejects) == [
        (2, "invalid", records(bad)[0]),
        (3, "invalid", "nonsense"),
        (4, "late", dear(1)),
    ]


def test_only_the_first_rejects_are_shown_and_with_no_control_codes():
    Path("in\x1b[2J.jsonl").write_text(lines(*[dear("\x1b[2J")] * 30))
    shown = fyke("run", SHOP, "-i", "in\x1b[2J.jsonl").stderr
    assert shown.count(": invalid: ") == 10
    assert "--rejects" in shown and "rejected    30" in shown
    assert "\x1b" not in shown


def test_a_run_with_nothing_to_say_empties_its_files():
    for name in ("out.jsonl", "no.jsonl"):
        Path(name).write_text("stale")
    assert fyke("run", SHOP, "-o", "out.jsonl", "--rejects", "no.jsonl", input="").returncode == 0
    assert Path("out.jsonl").read_text() == Path("no.jsonl").read_text() == ""


def test_a_run_that_cannot_start_keeps_the_last_output():
    Path("out.jsonl").write_text("earlier")
    done = fyke("run", SHOP, "-i", "missing.csv", "-o", "out.jsonl")
    assert (done.returncode, Path("out.jsonl").read_text()) == (2, "earlier")
    assert "missing.csv" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "-i in.jsonl -o ./in.jsonl",
        "-i Order=in.jsonl --rejects link.jsonl",
        "-i *.jsonl -o new.jsonl",
        "--facts in.jsonl -o in.jsonl",
        "-i - -o in.jsonl",
        "-i in.jsonl -o new.jsonl --rejects new.jsonl",
    ],
)
def test_output_never_overwrites_input(arguments):
    os.link("in.jsonl", "link.jsonl")
    with open("in.jsonl") as stdin:
        done = fyke("run", SHOP, *arguments.split(), stdin=stdin)
    assert (done.returncode, "another file" in done.stderr) == (2, True)
    assert len(records(Path("in.jsonl").read_text())) == 2


def test_output_is_not_appended_to_input():
    with open("in.jsonl", "a") as stdout:
        assert fyke("run", SHOP, "-i", "in.jsonl", stdout=stdout).returncode == 2


def test_a_path_can_have_an_equals_sign():
    Path("day=1").mkdir()
    Path("in.jsonl").rename("day=1/in.jsonl")
    assert len(records(fyke("run", SHOP, "-i", "day=1/in.jsonl").stdout)) == 2


def test_what_rules_print_goes_to_standard_error():
    rules = shop_with("""
import os
print("loading")
@rules.rule
def loud(r: Rule, o: Order) -> None:
    r.call(print, o.ref)
    r.call(lambda: os.write(1, b"raw\\n"))
""")
    done = fyke("run", rules, "-i", "in.jsonl")
    assert len(records(done.stdout)) == 2
    assert done.stderr.startswith("loading\na\nraw\nb\nraw\n")


def test_the_firing_limit_fails_the_run():
    rules = shop_with("""
@rules.rule
def restock(r: Rule, s: Stock) -> None:
    r.where(s.left >= 0)
    r.update(s, left=s.left + 1)
""")
    stock = lines({"item": "nut", "left": 0})
    done = fyke("run", rules, "-i", "Stock=-", "--firing-limit", "50", input=stock)
    assert (done.returncode, "restock" in done.stderr) == (1, True)


def test_year_and_timezone_complete_a_time():
    rules = shop_with("""
from datetime import datetime
@rules.event(time="at", format="%b %d %H:%M")
@dataclass
class Note:
    at: datetime
@rules.rule
def noted(r: Rule, n: Note) -> None:
    r.emit("Noted")
""")
    options = ("--year", "2020", "--timezone", "Asia/Tokyo")
    done = fyke("run", rules, "-i", "Note=-", *options, input=lines({"at": "Mar 02 10:00"}))
    assert records(done.stdout)[0]["@end"] == "2020-03-02T01:00:00Z"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_fails_the_run():
    done = fyke("run", SHOP, "-i", "in.jsonl", "-o", "/dev/full")
    assert (done.returncode, "No space left" in done.stderr) == (1, True)


def test_a_small_run_imports_nothing_heavy():
    timed = fyke("run", SHOP, "-i", "in.jsonl", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in timed.stderr.splitlines()}
    assert "fyke.session.pipeline" in imported
    assert not imported & {"numba", "numpy", "pyarrow", "rich"}

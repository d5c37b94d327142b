"""What a network file may say, and where each mistake in one is reported."""

from pathlib import Path

import pytest

from fyke.cli.networks.settling import settle
from fyke.cli.parser import parse
from fyke.model.errors import RuleError, UsageError
from fyke.session.networks.reading import read_network
from tests.session.networks import plant
from tests.session.networks.plant import fyke_run, read, stream, write, write_diamond

CHAIN = """\
[producers.plant]
source = "in.jsonl"

[rule_sets.detect]
from = "plant"
rules = "detect.py"

[channels.surges]
from = "detect"
types = ["Surge"]

[rule_sets.decide]
from = ["surges", "plant"]
rules = "decide.py"
"""


def write_chain(*edits):
    text = CHAIN
    for old, new in edits:
        assert old in text
        text = text.replace(old, new, 1)
    write_diamond()
    write(net_toml=text, in_jsonl=[each for each in stream(1, 60) if "ts" in each])


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ('"in.jsonl"', "in.jsonl", 2, "this is not TOML"),
        ('"in.jsonl"', '"data\\in.jsonl"', 2, "write \\ as /"),
        ("[producers.plant]", "[producer.plant]", 1, "did you mean 'producers'"),
        ("[producers.plant]", "[[producers]]", 1, "begin it with [producers.NAME]"),
        ("[producers.plant]", "drain = true\n[producers.plant]", 1, "under [options]"),
        ("source =", "sorce =", 2, "did you mean 'source'"),
        ('rules = "detect.py"', "", 4, "detect has no `rules`"),
        ('rules = "detect.py"', "rules = 3", 6, "3 is not text"),
        ('rules = "detect.py"', 'rules = "detect.py"\nmax_delay = "1s"', 7, "under [options]"),
        ('from = "detect"', 'from = "detekt"', 9, "did you mean 'detect'"),
        ('from = "plant"', 'from = ["plant", "decide"]', None, "is a cycle"),
        ("[channels.surges]", "[channels.plant]", 8, "also among the producers"),
        ('["surges", "plant"]', '"plant"', 8, "nothing takes from surges"),
        ('["Surge"]', '["Surges"]', 10, "did you mean 'Surge'"),
        ('"in.jsonl"', '"${FYKE_NO_SUCH}"', 2, "no variable FYKE_NO_SUCH"),
        ('"in.jsonl"', '"in.jsonl"\ntype = "Readng"', 3, "did you mean 'Reading'"),
        ('"in.jsonl"', '"in.jsonl"\n[options]\nmax_delay = "soon"', 4, "is not a duration"),
        ('"in.jsonl"', '"in.jsonl"\n[consumers.c]\nfrom="plant"\nsink="-"', 4, "only results"),
        ('"in.jsonl"', '"missing.jsonl"', 2, "no such file"),
        ('"decide.py"', '"missing.py"', 14, "no such file"),
        ('"decide.py"', '"decide.py"\nfacts = "Duty=missing.csv"', 15, "no such file"),
    ],
)
def test_a_mistake_has_its_line_and_its_fix(old, new, line, message):
    write_chain((old, new))
    with pytest.raises(RuleError) as caught:
        fyke_run("net.toml")
    assert message in str(caught.value)
    assert f"net.toml:{line or ''}" in str(caught.value)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (["unit: int", "size: int"], "nothing fills Surge.size"),
        (["unit: int", "size: int = 0"], None),
        (["unit: float"], None),
        (["unit: str"], "Surge.unit comes as int, and is declared as str"),
    ],
)
def test_the_fields_of_a_result_must_fit_downstream(fields, message):
    write_chain(('["surges", "plant"]', '"surges"'))
    rule = '@rules.rule\ndef seen(r: Rule, s: Surge):\n    r.emit("Seen", unit=s.unit)\n'
    write(decide_py=plant.HEAD + plant.declared("Surge", "event()", *fields) + rule)
    if message:
        with pytest.raises(RuleError, match=rf"decide.py:\d+: from detect to decide: {message}"):
            fyke_run("net.toml")
    else:
        surges = fyke_run("detect.py", "-i", "in.jsonl")
        assert [e["@causes"] for e in fyke_run("net.toml")] == [[e["@id"]] for e in surges] != []


def test_paths_start_from_the_file_and_may_have_variables(monkeypatch):
    monkeypatch.setenv("FYKE_TEST_NAME", "in")
    write_chain()
    expected = fyke_run("net.toml")
    write_chain(('"in.jsonl"', '"${FYKE_TEST_NAME}.jsonl"'))
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert fyke_run("../net.toml") == expected != []


def test_flags_take_the_place_of_options_and_sources():
    write_chain(('"in.jsonl"', '"http"\n[options]\nmax_delay = "0s"'))
    with pytest.raises(UsageError, match=r"use `fyke serve net\.toml`, or give it a file"):
        fyke_run("net.toml")
    write(in_jsonl=[{"@type": "Ack", "ts": ts, "unit": 1} for ts in (5, 4)])
    fyke_run("net.toml", "-i", "plant=in.jsonl", "--rejects", "rejects.jsonl", status=3)
    assert [each["reason"] for each in read("rejects.jsonl")] == ["late"]
    fyke_run("net.toml", "-i", "plant=in.jsonl", "--max-delay", "5s")


def test_a_flag_wins_even_with_its_default_value():
    write_chain(('"in.jsonl"', '"in.jsonl"\n[options]\nthreads = 4\nmax_record_size = "1K"'))
    for flags, wanted in (
        ([], (4, 1024)),
        (["--threads=1", "--max-record-size", "64M"], (1, 2**26)),
    ):
        settle(given := parse(["run", "net.toml", *flags]))
        assert (given.threads, given.max_record_size) == wanted


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("detect.py", "give it alone"),
        ("-i plnt=in.jsonl", "did you mean 'plant'"),
        ("--facts in.jsonl", r"under its \[rule_sets.NAME\]"),
        ("-o in.jsonl", "also an input"),
    ],
)
def test_flags_that_do_not_fit_a_network(arguments, message):
    write_chain()
    with pytest.raises(UsageError, match=message):
        fyke_run("net.toml", *arguments.split())


def test_a_state_is_either_of_a_network_or_of_rule_files():
    write_chain()
    fyke_run("net.toml", "--state", "network")
    fyke_run("detect.py", "-i", "in.jsonl", "--state", "plain")
    with pytest.raises(UsageError, match="is of a network"):
        fyke_run("detect.py", "-i", "in.jsonl", "--state", "network")
    with pytest.raises(UsageError, match="is not of a network"):
        fyke_run("net.toml", "--state", "plain")


def test_a_password_is_not_shown():
    write_chain(('"in.jsonl"', '"mqtt://me:secret@broker/plant"'))
    assert "secret" not in str(read_network("net.toml").to_dict())

import json
from pathlib import Path

import pytest

from fyke import testing
from fyke.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
SAMPLE = 'rules = "rules.py"\n[tests.t]\ninput = "Payment=payments.csv"\n'


def report_on(text):
    Path("rules.test.toml").write_text(text)
    return testing.run()


def test_the_examples_pass_and_reach_every_rule_and_condition():
    report = testing.run(EXAMPLES)
    assert report and report.coverage.complete, str(report)
    endings = {Path(each["file"]).suffix for each in report.coverage.to_dict()["rules"]}
    assert endings == {".py", ".drl", ".event", ".rq", ".rules"}


@pytest.mark.parametrize(
    ("files", "given", "expect", "blame", "unfired", "never"),
    [
        (
            {
                "a.drl": "declare A n : int end\ndeclare B n : int end\ndeclare C n : int end\n"
                "rule big when $a : A(n > 5) then modify($a) { setN(0) } insert(new B(1)); end\n"
                "rule either when A(n == 3) or A(n == 4) then System.out.println(1); end\n"
            },
            "input.A = [{ n = 3 }]",
            "expect.B = [{}]",
            "n > 5",
            ["big"],
            "n == 4",
        ),
        (
            {"a.event": "c(X) <- a(X) seq b(X).\nd(X) <- a(X) or e(X).\nd(X) <- f(X).\n"},
            'input.b = [{ "@time" = 1, arg1 = 7 }]\ninput.a = [{ "@time" = 2, arg1 = 7 }]',
            "expect.c = [{ arg1 = 7 }]\nexpect.d = [{ arg1 = 7 }]",
            "b(7)",
            ["c", "d#2"],
            "e(X)",
        ),
        (
            {
                "hot.rq": "PREFIX : <http://e/> SELECT ?s WHERE { ?s :reads ?v FILTER(?v > 57) }",
                "a.rules": "@prefix : <http://e/> .\n[r: (?s :shows ?v) -> (?s :reads ?v)]",
            },
            'input.Packet = [{ "@time" = 1, turtle = "<http://e/d> <http://e/reads> 31 ." }]',
            'expect.hot = [{ s = ":d" }]',
            "?v > 57",
            ["hot", "r"],
            "",
        ),
    ],
    ids=["drl", "etalis", "rdf"],
)
def test_a_missing_result_is_explained(starter, files, given, expect, blame, unfired, never):
    for name, text in files.items():
        Path(name).write_text(text)
    report = report_on(f"rules = {list(files)}\n[tests.t]\n{given}\n{expect}")
    (missing,) = report.tests[0].differences
    assert not report and missing.kind == "missing" and blame in str(missing.why_not)
    rules = json.loads(json.dumps(report.to_dict()))["coverage"]["rules"]
    assert [each["name"] for each in rules if not each["firings"]] == unfired
    assert all("nearest_miss" in each for each in rules if not each["firings"])
    assert never in "".join(each["text"] for rule in rules for each in rule["never_held"])


@pytest.mark.parametrize("name", ["out.jsonl", "out.json", "out.csv", "out.parquet"])
def test_a_saved_output_is_an_expectation(starter, name):
    assert main(["run", "rules.py", "-i", f"Payment={starter}/payments.csv", "-o", name]) == 0
    report = report_on(f'{SAMPLE}expect = "{name}"')
    assert report, str(report)
    Path("payments.csv").write_text(Path("payments.csv").read_text().replace("700", "701"))
    (changed,) = testing.run().tests[0].differences
    assert changed.details[0].startswith("amount: expected ") and "701" in changed.details[0]


def test_the_status_and_the_json_of_the_command(starter, capfd):
    assert main(["test", "--only", "no SIGN"]) == 0
    assert main(["test", "--only", "no sign", "--strict"]) == 1
    assert "never fired  rules.py:33  burst" in capfd.readouterr().out
    report_on(f"{SAMPLE}expect = []\n[tests.quiet]\nexpect = []")
    assert main(["test", "--format", "json", "rules.test.toml"]) == 1
    report = json.loads(capfd.readouterr().out)
    assert (report["passed"], report["failed"], report["errors"]) == (1, 1, 0)
    assert [each["found"]["card"] for each in report["tests"][0]["differences"]] == ["c2", "c1"]
    Path("payments.csv").unlink()
    assert main(["test"]) == 2
    assert "1 passed, 1 could not run" in capfd.readouterr().out


def test_a_misspelt_field_does_not_pass_as_null(starter):
    report = report_on(f"""{SAMPLE}types = "Burst"\nexpect.Burst = '{{"totl": null}}'""")
    assert "totl: the result has no such field; did you mean 'total'?" in str(report)


def test_input_that_no_rule_reads_is_noted(starter):
    report = report_on("""rules = "rules.py"\n[tests.t]\nexpect = []\ninput = '{"@type": "Pay"}'""")
    assert "Pay" in str(report).split("\n")[1]


def test_a_rule_over_triples_counts_if_it_matched_only_long_ago(starter):
    Path("a.rules").write_text("[r: (?s <e:shows> ?v) -> (?s <e:reads> ?v)]")
    first = {"@type": "Packet", "@id": "p", "@time": 0, "turtle": "<e:d> <e:shows> 1 ."}
    later = ({"@type": "Packet", "@time": n, "turtle": "<e:a> <e:b> 1 ."} for n in range(1, 90))
    records = [first, {"@op": "-", "@id": "p"}, *later]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)))
    report = report_on('rules = "a.rules"\n[tests.t]\ninput = "in.jsonl"\nexpect = []')
    assert report and report.coverage.complete, str(report)


def test_tests_share_no_host_object(starter):
    Path("host.py").write_text("seen = []")
    Path("a.drl").write_text(
        "global java.util.List seen;\ndeclare N n : int end\n"
        "rule r when then seen.add(1); insert(new N(seen.size())); end"
    )
    head = 'rules = "a.drl"\nbind = "host.py"\nexpect.N = [{ n = 1 }]\n'
    report = report_on(f"{head}[tests.a]\n[tests.b]")
    assert report, str(report)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{SAMPLE}expected = []", ":4:1: expected: there is no such key; did you mean 'expect'?"),
        (SAMPLE, ":2:8: the test has no `expect`"),
        ("[tests.t]\nexpect = []", "the test has no `rules`"),
        (f"{SAMPLE}expect = '''\n{{}}\n{{oops}}\n'''", ":6: expect: the line is not JSON"),
        (f'{SAMPLE}expect = ""\nfacts = ""', ":5:1: facts: it is empty"),
        (f"{SAMPLE}expect = 3", "write JSON Lines"),
        (f'{SAMPLE}expect = "-"', "reads only files"),
        (f"{SAMPLE}expect = []\nmax_delay = 5", "5 is not a duration"),
        ('[[tests]]\nname = "t"', "begin each test with [tests.NAME]"),
        ("", "begin each test with [tests.NAME]"),
        ("rules = rules.py", ":1:9: this is not TOML"),
    ],
)
def test_a_mistake_in_a_file_has_its_place_and_its_fix(starter, capfd, text, message):
    Path("rules.test.toml").write_text(text)
    assert main(["test"]) == 2
    assert message in capfd.readouterr().err


def test_to_run_no_test_is_no_success(starter, capfd):
    Path("empty/.hidden").mkdir(parents=True)
    Path("empty/.hidden/a.test.toml").touch()
    for arguments, message in (
        (["empty"], "there is no *.test.toml file"),
        (["--only", "zebra"], "none of the 2 tests"),
        (["rules.py"], "is not a test file"),
        (["gone.test.toml"], "cannot read"),
    ):
        assert main(["test", *arguments]) == 2
        assert message in capfd.readouterr().err

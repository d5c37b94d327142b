"""`fyke check`, `fyke plan` and `fyke run --profile`, as JSON."""

import json

import pytest

from fyke.cli.commands import execute
from tests.analysis.inspecting.test_profiles import EVENTS, RULES
from tests.analysis.inspecting.texts import python, written


@pytest.fixture
def command(tmp_path, capfd):
    def run(name, *arguments, text=RULES):
        status = execute([name, *written(tmp_path, "py", text), *arguments])
        return status, *capfd.readouterr()

    return run


def test_check_gives_warnings_and_bounds(command):
    text = RULES + python("a: A", "r.where(a.n > 5, a.n < 3)", 'r.emit("Out")', name="dead")
    status, out, _ = command(
        "check", "--rate", "A=2/s", "--rate", "1", "--format", "json", text=text
    )
    found = json.loads(out)
    assert (status, found["ok"], found["rules"]) == (0, True, 5)
    assert [(each["kind"], each["rule"]) for each in found["warnings"]] == [("never_fires", "dead")]
    assert found["bounds"][0]["needs"] == {"facts": 7_202, "plus": []}


def test_check_gives_the_errors_of_bad_rules(command):
    text = python("a: A", "r.where(a.m > 5)", 'r.emit("Out")')
    status, out, _ = command("check", "--format", "json", text=text)
    (error,) = json.loads(out)["errors"]
    assert (status, error["rule"]) == (2, "one")
    assert "no field 'm'" in error["message"]


def test_plan_takes_a_format_and_rules(command):
    _, out, _ = command("plan", "--format", "json", "--rule", "zero")
    assert [each["name"] for each in json.loads(out)["rules"]] == ["zero"]
    _, svg, _ = command("plan", "--format", "svg")
    assert svg.startswith("<svg")
    assert "\\x" not in svg + command("plan", "--format", "dot")[1]
    assert command("plan", "--format", "dot", "--runtime", "spark")[0] == 2


def test_a_profile_follows_the_summary_and_leaves_the_results_alone(command, tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps(EVENTS["A"]))
    _, plain, _ = command("run", "-i", f"A={path}")
    _, out, err = command("run", "-i", f"A={path}", "--profile", "--format", "json")
    assert out == plain
    firings = {each["name"]: each["firings"] for each in json.loads(err.splitlines()[-1])["rules"]}
    assert firings == {"one": 0, "lone": 99, "zero": 25, "three": 25}
    assert "at most 51 facts held" in command("run", "-i", f"A={path}", "--profile")[2]

"""A flag or a keyword that can have no effect says so. Commands run in this process."""

import warnings
from pathlib import Path

import pytest

import fyke
import fyke.testing
from fyke.cli import main
from tests.cli.command import SHOP, dear, lines


@pytest.fixture
def told(capfd):
    Path("in.jsonl").write_text(lines(dear(1), dear(2, "b")))
    Path("host.py").write_text("limit = 1\n")
    Path("a.event").write_text("b(X) <- a(X).\n")

    def run(line):
        assert main([SHOP if word == "shop" else word for word in line.split()]) == 0
        said = capfd.readouterr().err.splitlines()
        return [each.removeprefix("warning: ") for each in said if "has no effect" in each]

    return run


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        ("--runtime rete --threads 2", "--threads has no effect on the rete runtime"),
        ("--checkpoint-interval=1s", "--checkpoint-interval has no effect without --state"),
        ("--max-age 1h", "--max-age has no effect on files"),
        ("--batch-interval 1s", "--batch-interval has no effect on files"),
        ("--record order", "--record has no effect without XML input"),
        ("--sheet March", "--sheet has no effect without a workbook"),
        ("--policy chronological", "--policy has no effect without an ETALIS file"),
        ("--bind host.py", "--bind has no effect without a DRL file"),
    ],
)
def test_an_idle_flag_gets_one_warning(told, flags, warning):
    [found] = told(f"run shop -i in.jsonl {flags}")
    assert found.startswith(warning)


def test_flags_that_have_an_effect_get_none(told):
    assert told("run shop -i in.jsonl --threads 2 --checkpoint-interval 5s --state s") == []
    assert told("run shop -i in.jsonl --runtime rete --threads 1 --max-record-size 1K") == []
    assert told("check a.event --policy chronological") == []


def test_stored_input_is_not_read_again(told):
    told("run shop -i in.jsonl --store past.db")
    [found] = told("diff shop shop --store past.db --max-delay 5s")
    assert found.startswith("--max-delay has no effect on stored input")
    with pytest.warns(UserWarning, match="timezone= has no effect on stored input"):
        fyke.diff(SHOP, SHOP, store="past.db", timezone="Europe/Oslo")


def test_an_idle_keyword_gets_a_warning_at_the_callers_line():
    rules = fyke.load(SHOP)
    with warnings.catch_warnings(record=True, action="always") as found:
        rules.run([dear(1)], runtime="rete", threads=2)
        rules.run([dear(1)], batch_interval="1s")
        rules.session(max_age="1h").close()
        fyke.testing.Scenario(rules, follow=True).close()
        fyke.diff(rules, rules, [dear(1)], threads=2)
        rules.run([dear(1)], runtime="rete", threads=1, max_future="1h")
    own = [str(each.message).partition("=")[0] for each in found if each.filename == __file__]
    assert own == ["threads", "batch_interval", "max_age", "follow", "threads"]


def test_a_flag_that_is_no_setting_names_its_place_in_python():
    rules = fyke.load(SHOP)
    with pytest.raises(TypeError, match=r"'policy'; give it to fyke\.load"):
        rules.run([], policy="recent")
    with pytest.raises(TypeError, match=r"'drain'; call the session's drain\(\)"):
        rules.session(drain=True)
    with pytest.raises(fyke.UsageError, match=r"fyke\.spark\.run"):
        rules.run([], runtime="spark")

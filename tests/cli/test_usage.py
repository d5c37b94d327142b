from importlib.metadata import version

import pytest

from fyke.cli import main
from tests.cli.command import SHOP, fyke, shop_with


def exit_of(*arguments):
    with pytest.raises(SystemExit) as raised:
        main(arguments)
    return raised.value.code


def test_version(capsys):
    assert exit_of("--version") == 0
    assert capsys.readouterr().out == f"fyke {version('fyke')}\n"


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("", "commands:"),
        ("run", "name a rule file"),
        ("run r.py --batch-size 0", "from 1 up"),
        ("run r.py --max-delay 5", "with a unit"),
        ("run r.py --runtime fast", "batch"),
        ("run r.py --dry", "unknown option --dry"),
    ],
)
def test_bad_usage_names_the_fix(arguments, fix, capsys):
    assert exit_of(*arguments.split()) == 2
    assert fix in capsys.readouterr().err


@pytest.mark.parametrize("name", ["orders.csv", "Order=orders.CSV", "orders.jsonl.gz", "a.stream"])
def test_data_in_the_place_of_rules_is_not_run_as_python(name, capsys):
    assert main(["run", SHOP, name]) == 2
    assert f"{name} is data, not rules; give it with -i" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["run", "check", "plan"])
def test_a_bad_rule_gets_its_line_and_the_fix(command):
    rules = shop_with("@rules.rule\ndef bad(r: Rule, o: Order):\n    r.emit('X', a=o.cots)\n")
    done = fyke(command, rules)
    assert (done.returncode, done.stdout) == (2, "")
    assert "rules.py:" in done.stderr and "did you mean 'cost'" in done.stderr


def test_check_counts_the_rules_and_warns_of_memory_that_is_never_freed():
    assert fyke("check", SHOP).stdout == "ok: 3 rules, 3 types, 0 warnings\n"
    rules = shop_with("""
@rules.rule
def ever(r: Rule, o: Order, p: Paid):
    r.where(o.ref == p.ref)
    r.emit("Ever")
""")
    done = fyke("check", rules)
    assert done.returncode == 0
    assert done.stderr.startswith("warning: ") and "ever" in done.stderr


def test_plan_shows_every_rule():
    shown = fyke("plan", SHOP).stdout
    assert all(name in shown for name in ("dear", "unpaid", "low"))

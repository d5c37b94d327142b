"""A setter with no `modify` keeps joins from being put off only if a condition could read it."""

import pytest

import fyke
from fyke.session.ruleset import plan_of

TEXT = """
declare Account number : int @key  balance : int  notes : java.util.List end
declare Flow account : int  amount : int end
function boolean rich(Account a) { return true; }
rule pay when $f : Flow() $a : Account(number == $f.account) then %s retract($f); end
rule other when %s then end
"""


@pytest.mark.parametrize(
    ("change", "condition", "noticed"),
    [
        ("$a.setBalance(1);", "Flow(amount > 0)", False),
        ("$a.setBalance(1);", "Account(balance > 0)", True),
        ("$a.setBalance(1);", "$b : Account() Flow(amount > $b.getBalance())", True),
        ("$a.setBalance(1);", "$b : Account() eval(rich($b))", True),
        ("$a.setBalance(1);", "Account(1, 2;)", True),
        ("$a.setNumber(1);", "Flow()", True),
        ("$a.getNotes().add(1);", "Flow()", True),
    ],
)
def test_a_silent_change(tmp_path, change, condition, noticed):
    (path := tmp_path / "rules.drl").write_text(TEXT % (change, condition))
    pay = plan_of(fyke.load(path)).program.productions[0]
    assert (pay.name, pay.effects.unannounced) == ("pay", noticed)

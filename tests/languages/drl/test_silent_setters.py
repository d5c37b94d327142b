"""A setter with no `modify` keeps joins from being put off only if a condition could read it."""

import pytest

import fyke
from fyke.session.ruleset import plan_of
from tests.languages.drl.running import fact, logged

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


@pytest.mark.parametrize(("field", "setter"), [("a1", "setA1"), ("eMail", "setEMail")])
def test_a_join_is_not_put_off_past_a_change_however_the_field_is_spelt(field, setter):
    text = f"""
    declare Limit {field} : int end
    declare Go limit : Limit end
    declare Item n : int end
    rule start salience 9 when $l : Limit() then insert(new Go($l)); end
    rule take when $g : Go() Item($n : n, n > $g.limit.{field}) then log($n); end
    rule raise salience 5 when Log() $l : Limit({field} == 0)
    then modify($l) {{ {setter}(1000) }} end
    """
    facts = [fact("Limit", **{field: 0}), *(fact("Item", n=n) for n in range(1, 201))]
    assert logged(text, facts=facts) == [str(n) for n in range(1, 201)]


def test_a_getter_reads_the_field_that_a_silent_setter_sets(tmp_path):
    text = TEXT.replace("balance", "eMail")
    condition = "$b : Account() Flow(amount > $b.getEMail())"
    (path := tmp_path / "rules.drl").write_text(text % ("$a.setEMail(1);", condition))
    assert plan_of(fyke.load(path)).program.productions[0].effects.unannounced

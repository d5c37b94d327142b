import pytest

import fyke
from tests.languages.drl.running import load


def places(*texts):
    with pytest.raises(fyke.RuleError) as caught:
        load(*texts)
    return [(each.span.file[-5], each.span.line) for each in caught.value.errors]


def test_a_broken_rule_does_not_hide_the_mistakes_of_others():
    text = """declare P n : int end
        rule a when P(m > 1) then end
        rule b when $p : P(n >) then delete($p); end
        rule c calendars "x" when then end
        rule d when P(n > $k) then end
    """
    found = places(text, "rule e when P(m > 1) then end")
    assert found == [("0", 2), ("0", 3), ("0", 4), ("0", 5), ("1", 1)]


def test_rules_that_extend_a_broken_one_add_no_error():
    heirs = "rule b extends a when then delete($p); end rule c extends b when then delete($p); end"
    assert places("rule a when $p : P(n >) then end", heirs) == [("0", 1)]


@pytest.mark.parametrize(
    "broken",
    ["function int f(int n { return n; }", "rule a when P( then end function int f(int n) {"],
)
def test_the_users_of_a_broken_declaration_add_no_error(broken):
    assert {file for file, _ in places(broken, "rule b when then f(1); end")} == {"0"}

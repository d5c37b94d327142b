import pytest

import fyke
from tests.languages.drl.running import load

TYPES = "declare P n : int end declare E @role(event) end query q(int n) P(this.n > n) end\n"


@pytest.mark.parametrize(
    ("text", "culprit", "message"),
    [
        ("rule r when P() over window:time(1s) then end", "window", "needs events"),
        ("rule r when $p : P() E(this after $p) then end", "$p)", "not an event"),
        ("rule r when $e : E() E(this meets[1,2] $e) then end", "[1,2]", "takes 1"),
        ("rule r when P(1, 2;) then end", "P(", "1 fields"),
        ("rule r when P() @watch(m) then end", "@watch", "no field 'm'"),
        ("rule r when accumulate(P(); $x : summ(1)) then end", "$x", "did you mean 'sum'"),
        ("rule r when ?p(1;) then end", "?p", "no query"),
        ("rule r when q(1, 2;) then end", "q(", "takes 1"),
        ("rule r when E() from window W then end", "window", "no window"),
        ("rule r extends s when then end", "rule", "no rule s"),
        ("rule r extends r when then end", "rule", "extends itself"),
        ("rule r when then end rule  r when then end", "rule  r", "already defined"),
        ('rule r date-expires "soon" when then end', '"soon', "not a date"),
        ("rule r timer(cron: 61 * * * * ?) when then end", "(cron", "bad second"),
        ("declare F @role(event) @timestamp(at) n : int end", "@timestamp", "no field 'at'"),
        ("declare F @role(event) @expires(soon) end", "@expires", "not a duration"),
        ("declare F @role(thing) end", "@role", "@role(event)"),
    ],
)
def test_refusals_name_the_place(text, culprit, message):
    with pytest.raises(fyke.RuleError) as caught:
        load(TYPES + text)
    assert message in caught.value.message
    assert f"rules0.drl:2:{text.index(culprit) + 1}: " in str(caught.value)


def test_a_call_may_not_leave_out_what_a_query_cannot_bind():
    with pytest.raises(fyke.RuleError, match="leaves a unbound") as caught:
        load(TYPES + "query over(int a) P(n > a) end rule r when over($n;) then end")
    assert len(caught.value.errors) == 1


def test_all_errors_of_all_files_come_at_once():
    with pytest.raises(fyke.RuleError) as caught:
        load(TYPES + "rule a when P(x > 1)\nP(y > 1) then end", "rule b when then insert($z); end")
    assert [(each.span.file[-5], each.span.line) for each in caught.value.errors] == [
        ("0", 2),
        ("0", 3),
        ("1", 1),
    ]

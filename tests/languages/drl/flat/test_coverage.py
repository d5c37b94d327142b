"""Which rules are flat, what they then give, and what the plan says of the others."""

import pytest

from fyke.analysis.description.components import describe
from fyke.session.ruleset import plan_of
from tests.languages.drl.flat.sides import check, load, play, reasons

TYPES = """
declare A @role(event) @timestamp(ts) {a}  ts : long  n : int  m : Integer  s : String end
declare B @role(event) @timestamp(ts) {b}  ts : long  n : int  m : Integer  s : String end
declare P n : int  m : Integer  s : String  x : double end
declare Q n : int end
declare Out s : String end
"""
OUT = 'insert(new Out("x"));'


def drl(when, then=OUT, attributes="", more="", a="", b=""):
    return f"{TYPES.format(a=a, b=b)} rule r {attributes} when {when} then {then} end {more}"


def flat_output(text, *facts):
    """The text of each result. A fact is a step, and a number moves the clock."""
    changes, why = check(text, [each if isinstance(each, int) else [each] for each in facts])
    assert why["r"] == ""
    return [each.data["s"] for each in changes if each.rule == "r"]


def event(name, ts, **fields):
    return name, {"ts": ts, **fields}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("$p.getN() / 2", "-3"),
        ("$p.getN() % 2", "-1"),
        ("$p.getN() / 2.0", "-3.5"),
        ("(int) ($p.getN() / 2.0)", "-3"),
        ("$p.getX()", "1.0E7"),
        ("$p.getM()", "null"),
        ("$p.getS() + 1 + 2", "null12"),
        ("$p.getN() < 0", "true"),
        ("$p.getM() == null ? 5 : Math.abs($p.getN())", "5"),
    ],
)
def test_values_are_javas(value, text):
    rules = drl("$p : P()", f'insert(new Out("" + ({value})));')
    assert flat_output(rules, ("P", {"n": -7, "x": 1e7})) == [text]


@pytest.mark.parametrize(
    ("constraint", "passing"),
    [
        ('s != "10"', ["null", "ab"]),
        ("s < 9", ["10"]),
        ('s not matches "a"', ["null", "10", "ab"]),
        ('s matches "1|ab"', ["ab"]),
        ('s in (null, "ab")', ["null", "ab"]),
        ('s not contains "b"', ["null", "10"]),
        ('s str[endsWith] "b" || n == 0', ["10", "ab"]),
        ('n == "0", m == null', ["null", "10", "ab"]),
    ],
)
def test_null_is_a_value_and_a_literal_takes_the_fields_type(constraint, passing):
    rules = drl(f"P({constraint}, $s : s)", 'insert(new Out("" + $s));')
    assert flat_output(rules, *[("P", {"s": s}) for s in (None, "10", "ab")]) == passing


@pytest.mark.parametrize("runtime", ["rete", "batch"])
@pytest.mark.parametrize("constraint", ["m + 1 > 0", 's str[startsWith] "a"', "1 / n > 0"])
def test_what_java_would_throw_is_a_rule_error(constraint, runtime):
    rules = load(drl(f"P({constraint})"))
    changes, rejects = play(rules, [[("P", {"x": 1.0})]], runtime)
    assert (reasons(rules), changes, [r.reason for r in rejects]) == ({"r": ""}, [], ["rule_error"])


def test_null_keys_join_by_hash_and_a_fact_binds_two_patterns():
    text = drl("$a : P() $b : P(s == $a.s)", 'insert(new Out("" + $a.getN() + $b.getN()));')
    facts = [("P", {"n": n, "s": s}) for n, s in enumerate([None, "", None])]
    assert flat_output(text, *facts) == ["00", "11", "02", "20", "22"]
    assert "by key" in describe(plan_of(load(text)).network, "batch")


def test_both_branches_of_an_or_fire_with_ids_of_their_own():
    changes, why = check(drl("P(n > 0) or P(n < 5)"), [[("P", {"n": 1})]])
    assert why == {"r": ""}
    assert len({each.id for each in changes}) == 2


def test_a_partner_of_the_same_instant_counts_though_it_came_first():
    when = "$a : A() not B(n == $a.n, this after[0s, 5s] $a)"
    text = drl(when, 'insert(new Out("" + $a.getN()));', a="@expires(6s)", b="@expires(6s)")
    orders = [event("A", 1000, n=n) for n in (1, 2, 3)]
    late = [event("B", 6000, n=2), event("B", 6001, n=3)]
    assert flat_output(text, event("B", 1000, n=1), *orders, *late) == ["3"]


def test_expiry_bounds_a_join():
    text = drl("A() $b : B()", 'insert(new Out("" + $b.getTs()));', a="@expires(2s)")
    assert flat_output(text, event("A", 0), event("B", 2000), event("B", 2001)) == ["2000"]


def test_an_exists_fires_with_its_first_witness():
    text = drl("$a : A() exists B(this after[1s, 5s] $a)")
    assert flat_output(text, event("A", 0), *(event("B", ts) for ts in (999, 1000, 2000))) == ["x"]


def test_a_plain_result_stays_when_its_cause_goes_and_a_not_fires_on_turning_true():
    text = drl("P() not Q()")
    steps = [("P", {"@id": "p"}), ("Q", {"@id": "q"}), "q", "p"]
    assert flat_output(text, *steps) == ["x", "x"]


def test_like_rules_on_plain_facts_fire_together_but_not_for_a_fact_that_goes_as_it_comes():
    more = "".join(f"rule r{n} when P(n == {n}) then {OUT} end\n" for n in range(6))
    facts = [("P", {"@id": f"p{n}", "n": n}) for n in range(6)]
    steps = [facts[:1], [*facts[1:4], "p2", "p0"], ["p3"], [facts[5], facts[4]], [facts[2]]]
    changes, why = check(drl("Q()", more=more), steps)
    assert set(why.values()) == {""}
    assert [each.rule for each in changes] == ["r0", "r1", "r3", "r4", "r5", "r2"]


@pytest.mark.parametrize(
    "other",
    [
        'when $p : P() then System.out.println($p + " " + $p.getN());',
        "when $q : Q() then modify($q) { setN(1) }",
        'when accumulate(P($n : n); $sum : sum($n)) then insert(new Out("" + $sum));',
    ],
)
def test_a_production_that_only_looks_leaves_the_rule_flat(other):
    text = drl("P()", more=f"rule other salience 1 no-loop {other} end")
    assert "x" in flat_output(text, ("Q", {"n": 0}), ("P", {"n": 1}))


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"when": "A() P()"}, "P is no event"),
        ({"when": "A() not P()"}, "P is no event"),
        ({"when": "not P()"}, "no pattern outside"),
        ({"when": "Loose()"}, "the fields of Loose are not declared"),
        ({"when": "A() over window:length(2)"}, "a window"),
        ({"when": "P() not (Q() and P())"}, "more than one pattern"),
        ({"when": "$p : P() not Q(n == 1 / $p.n)"}, "can raise"),
        ({"when": 'P(s soundslike "x")'}, '`s soundslike "x"` has no exact form'),
        ({"when": "A() exists B()"}, "not sure to come before"),
        ({"when": "A() not B()", "b": "@expires(1s)"}, "expiry of one B"),
        ({"when": "$a : A() not B(this after[0s, 2s] $a)", "a": "@expires(1s)"}, "expires before"),
        (
            {
                "when": "$a : A() exists B(this before $a) exists A(this after[1s, 2s] $a)",
                "b": "@expires(2s)",
            },
            "one B can expire while it waits",
        ),
        ({"attributes": 'agenda-group "g"'}, "agenda group g"),
        ({"attributes": 'activation-group "g"'}, "activation group"),
        ({"attributes": "duration(1s)"}, "timer"),
        ({"attributes": "salience($p.getN())"}, "salience"),
        ({"then": ""}, "inserts nothing"),
        ({"then": f"System.out.println(1); {OUT}"}, "does more than insert"),
        ({"then": f"int unused = 1 / $p.getN(); {OUT}"}, "may not use it"),
        ({"then": f'{OUT} insert(new Out("" + 1 / $p.getN()));'}, "after its first insert"),
        ({"more": "rule o when Out() then end"}, "Out, which a rule or a query reads"),
        ({"more": "query q Object() end"}, "which a rule or a query reads"),
        (
            {"more": "rule o when $p : P() then $p.setN(1); end"},
            "o can insert or change facts of P",
        ),
        ({"more": "rule o when P($p : this) then delete($p); end"}, "o can insert or change"),
        (
            {"more": "rule o when Q() $p : P() then $p.setN(1); insert(new Q()); end"},
            "o can insert or change facts of P",
        ),
        ({"more": "rule o when Q() then insert(new P()); end"}, "o can insert or change"),
        ({"more": "rule o when Q() then insertLogical(new Out()); end"}, "logically"),
        ({"more": "rule o when Q() then drools.halt(); end"}, "o can halt"),
        ({"when": "P(n : n) Q(n == n)"}, "`n` has no exact form"),
        ({"more": "declare R extends P end"}, "P has subtypes"),
    ],
)
def test_a_rule_that_stays_a_production_says_why_in_the_plan(parts, reason):
    rules = load(drl(**{"when": "$p : P()", **parts}))
    assert reason in reasons(rules)["r"]
    assert reasons(rules)["r"] in describe(plan_of(rules).network, "batch")

import random

import pytest

from fyke.languages.drl.syntax import parse
from fyke.languages.errors import RuleErrors


def errors(text):
    with pytest.raises(RuleErrors) as caught:
        parse(text, "r.drl")
    return caught.value.errors


def then(text):
    return f"rule r then {text} end"


def when(text):
    return f"rule r when {text} then end"


# `§` marks the column of the one error.
REFUSED = {
    then("xs.forEach(§x -> f(x));"): "lambdas",
    then("xs.sort(§(a, b) -> { return 1; });"): "lambdas",
    then("xs.map(A§::b);"): "method references",
    then("f(§new Runnable() { void run() {} });"): "anonymous classes",
    then("§class A { int x; }"): "classes",
    then("§try (R r = f()) { g(); }"): "try with resources",
    then("int a = §switch (b) { default -> 1; };"): "switch expressions",
    then("a.setB(1); §modify(a);"): "use `update`",
    then("§assert(a);"): "`insert`",
    then("f() §g()"): "expected ';'",
    then("§f() = 1;"): "can be assigned",
    then("f(§09);"): "not a number",
    then("f(§99999999999999999999);"): "too large",
    then("f(§“a”);"): "left double quotation mark",
    then('f(§"a);'): "string is never closed",
    then("f(); §then[other] g();"): "named consequences",
    "rule r then if (a) { f(); §end": "close the block of line 1",
    "rule r then f();§": "'end' to close the rule",
    when("A() §do[other]"): "named consequences",
    when("$p : §/people[age > 1]"): "OOPath",
    when("A(§/items[n > 1])"): "OOPath",
    when("§There is a customer"): "DSL",
    when("A(n §= 1)"): "compare with ==",
    when("A(n == 1 §and m == 2)"): "write &&",
    when("A(n §near 1)"): "custom ones",
    when("A(n > 1 && m == §< 2)"): "expected a value",
    when("A()§, B()"): "expected a pattern",
    when("A(§not (n > 1))"): "write !",
    when("A(§> 1)"): "expected a value",
    when("A(s str[§startswith] 'a')"): "did you mean 'startsWith'",
    when("A(this meets§[1s, 2s] $a)"): "takes 1",
    when("A(this after[§1w] $a)"): "not a duration",
    when("A() over window:§size(1)"): "'time' or 'length'",
    when("A(n == §@{n})"): "templates",
    "rule r §calendars 'week' when then end": "calendars",
    "rule r §no-lop when then end": "did you mean 'no-loop'",
    "rule r dialect §'groovy' when then end": "must be",
    "rule r §$a : A() then end": "'when' before",
    "rule §when A() then end": "name of the rule",
    "§unit Shop;": "rule units",
    "§declare trait T a : int end": "traits",
    "§expander shop.dsl": "DSLs",
    "§template header\nage\n\npackage a;": "templates",
    "package a §package b": "already in package a",
    "rule r then end §/* rule": "comment is never closed",
    "PK§\0\3": "not a text file",
}


@pytest.mark.parametrize("text", REFUSED)
def test_refused_by_name_and_place(text):
    (error,) = errors(text.replace("§", ""))
    assert REFUSED[text] in error.message
    assert (error.span.line, error.span.column) == (1, text.index("§") + 1)


FAULTY = """\
package shop
import a.;                          // 2
declare Order
    total int                       // 4
    count : int
    note : = 1                      // 6
end
rule "a"
    salince 3                       // 9
when
    Order(total > , count == 1)     // 11
    Order(total > 1,
          count ==)                 // 13
    Order(total > 1
    Order(count = 2)                // 15, twice
then
    int x = ;                       // 17
    if (x > 1) {
        f(1,, 2); g(+);             // 19, twice
    }
    h(1;                            // 21
    k(]);                           // 22
end
rule "b" when Order() then f()
rule "c" when Order(then end        // 25, twice
function int f(int) { return 1 +; } // 26
"""


def test_every_error_at_once():
    found = errors(FAULTY)
    lines = [2, 4, 6, 9, 11, 13, 15, 15, 17, 19, 19, 21, 22, 25, 25, 26]
    assert [error.span.line for error in found] == lines
    assert [error.rule for error in found[-4:]] == ["a", "b", "c", None]


def test_the_text_gives_each_place_and_line():
    text = str(RuleErrors(errors("rule a when\n\tA(n >)\nthen \x1b end")))
    assert text.split("\n") == [
        "r.drl:2:7: rule a: expected a value, found ')'",
        "    A(n >)",
        "         ^",
        r"r.drl:3:6: rule a: unexpected character '\x1b' (unnamed)",
        "    then   end",
        "         ^",
    ]


@pytest.mark.parametrize(
    "text",
    [
        then("f(" + "(" * 5000 + "1" + ")" * 5000 + ");"),
        then("{" * 5000 + "}" * 5000),
        then("x = " + " + ".join("a" * 5000)),
        then("x" + ".f()" * 500),
        when("not " * 5000 + "A()"),
        "global " + "A<" * 5000 + "B" + ">" * 5000 + " g",
    ],
    ids=range(6),
)
def test_deep_nesting_is_an_error(text):
    assert "nested more than" in errors(text)[0].message


def test_damaged_files_fail_only_with_located_errors():
    rng = random.Random(7)
    words = " ".join([*REFUSED, FAULTY]).replace("§", "").replace("\0", "").split(" ")
    for _ in range(1500):
        text = rng.choice(list(REFUSED)).replace("§", "")
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(words) + " " + text[at + rng.choice((0, 1, 5, 99)) :]
        try:
            parse(text)
        except RuleErrors as caught:
            assert all(error.span.line and error.span.column for error in caught.errors), text

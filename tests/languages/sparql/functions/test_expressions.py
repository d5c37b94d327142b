"""Values that the standards give, above all those that pyoxigraph cannot judge."""

import subprocess
import sys
from itertools import product

import pytest

from fyke.languages.sparql.functions import arithmetic, comparisons, logic, nodes, values
from fyke.languages.sparql.functions.casts import Cast
from fyke.languages.sparql.functions.catalogue import FUNCTIONS, TESTS
from fyke.languages.sparql.functions.comparisons import order_key
from fyke.languages.sparql.functions.values import date_time_of
from fyke.languages.sparql.syntax.formulas import condition_of
from fyke.model.errors import RuleError
from fyke.model.views import Computed, Variable
from tests.languages.sparql.functions.evaluating import lowered, term, value

CASES = r"""
1 + 1 => 2
'01'^^byte + '1'^^short => 2
1 + 1.0 => 2.0
1 + 1e0 => 2.0E0
10 - 2 - 3 + 1 => 6
0.1 + 0.2 => 0.3
0.1e0 + 0.2e0 => 3.0000000000000004E-1
'0.1'^^float + 0.2 => '3.0E-1'^^float
'0.1'^^float = 0.1 => true
'0.1'^^float = 0.1e0 => false
0.1 = 0.1e0 => true
'3e38'^^float * 10 => 'INF'^^float
123456789012345678901234567890.5 * 2 => 246913578024691357802469135781.0
-(1.50) => -1.5
-(1.5 - 1.5) => 0.0
-(0e0 + 0) => -0.0E0
4 / 2 => 2.0
2 / 3 => 0.666666666666666666
1 / 3000000000000000000000 => 0.000000000000000000000333333333
1 / 1073741824 => 0.000000000931322574615478515625
0 / -0.5 => 0.0
1 / 0 => error
-1 / 0e0 => '-INF'^^double
0 / 0e0 => 'NaN'^^double
'128'^^byte + 1 => error
'1_0'^^integer + 1 => error
'١'^^integer + 1 => error
'1e999999999999'^^double + 1 => 'INF'^^double
'NaN'^^double < 1 => false
'NaN'^^double != 'NaN'^^double => true
ROUND(-2.5) => -2.0
ROUND(2.5e0) => 3.0E0
ROUND(0.49999999999999994e0) => 0.0E0
CEIL(-0.5e0) => -0.0E0
FLOOR('7'^^int) => 7
<a:b> <= <a:b> => error
'a'^^<a:t> = 'b'^^<a:t> => error
'a'@en != 'a'^^<a:t> => true
1 != '1' => true
!'x'^^integer => true
!'a'@en => false
!'x'^^date => error
?u || true => true
?u && false => false
?u || false => error
IF(?u, 1, 2) => error
IF('', ?u, 2) => 2
COALESCE(?u, 1 / 0, 3) => 3
COALESCE() => error
CONCAT() => ''
?u IN () => false
2 NOT IN (1 / 0, 2.0) => false
2 IN (1 / 0, 3) => error
rdf:nil IN (rdf:nil) => true
'2020-01-01T24:00:00Z'^^dateTime = '2020-01-01T19:00:00-05:00'^^dateTime => true
'2020-01-01T00:00:00'^^dateTime < '2020-01-01T00:00:01Z'^^dateTimeStamp => true
'2020-01-01'^^date = '2020-01-01Z'^^date => error
'2020-01-01T00:00:05Z'^^dateTime - '2020-01-01T00:00:00.5Z'^^dateTime => 'PT4.5S'^^dayTimeDuration
'0001-01-01'^^date - 'P1D'^^dayTimeDuration => '0000-12-31'^^date
'0000-03-01'^^date - 'P1D'^^duration => '0000-02-29'^^date
'9999-12-31-00:30'^^date + 'P2M'^^yearMonthDuration => '10000-02-29-00:30'^^date
'PT2H'^^dayTimeDuration + '23:00:00'^^time => '01:00:00'^^time
'PT90S'^^dayTimeDuration * 1.5 => 'PT2M15S'^^dayTimeDuration
'PT1H'^^dayTimeDuration / 'PT40M'^^dayTimeDuration => 1.5
'PT5S'^^duration < 'PT1M'^^dayTimeDuration => true
'P1M'^^duration < 'P30D'^^duration => error
'P1Y2D'^^duration = 'P12MT48H'^^duration => true
YEAR('-0044-03-15T00:00:00'^^dateTime) => -44
DAY('2021-02-29T00:00:00'^^dateTime) => error
SECONDS('2020-01-01T00:00:01Z'^^dateTime) => 1.0
xsd:integer(' 12 ') => 12
xsd:integer(-2.9e0) => -2
xsd:integer('1.5') => error
xsd:byte(300) => error
xsd:int(true) => '1'^^int
xsd:decimal(1e-7) => 0.0000001
xsd:double('100') => 1.0E2
xsd:string(2.0) => '2'
xsd:string(1e7) => '1.0E7'
xsd:string('1'^^boolean) => 'true'
xsd:dayTimeDuration('P1Y2D'^^duration) => 'P2D'^^dayTimeDuration
STR('01'^^integer) => '01'
STRLANG('a', 'EN-gb') => 'a'@en-gb
STRLANG('a', 'no tag') => error
STRDT('a', xsd:string) => 'a'
STRDT('a', rdf:langString) => error
STRLEN('a\n😀') => 3
SUBSTR('12345', 0, 3) => '12'
SUBSTR('12345', 1.5, 2.6) => '234'
SUBSTR('12345', -42, 'INF'^^double) => '12345'
IRI('../c#') => <http://example.org/c#>
IRI('') => <http://example.org/a/b?q>
IRI('//h/x/./y/..') => <http://h/x/>
IRI('a b') => error
REGEX('É', '^é$', 'i') => true
REGEX('é٣', '^\\w\\d$') => true
REGEX('a\rb', 'a.b') => false
REGEX('a\nb', 'a.b', 's') => true
REGEX('a\nb', '^b$', 'm') => true
REGEX('a b', 'a [ ] b', 'x') => true
REGEX('ab', 'a.', 'q') => false
REGEX('a]', '^[a\\]]+$') => true
REGEX(<a:b>, 'a') => error
REPLACE('é_ b'@fr, '[\\W_]', '') => 'éb'@fr
REPLACE('abc', '(a)|(b)', '[$2$10$3\\$]') => '[a0$][b0$]c'
REPLACE('a.b', '.', '$1', 'q') => 'a$1b'
REPLACE('abc', 'x*', '-') => error
REPLACE('abc', 'b', '$') => error
"""  # noqa: RUF001

ODD = [
    None,
    "_:b",
    "<a:b>",
    *map(term, ["0", "-1", "0.5", "1e308", "true", "''", "'('", "'\\\\'", "'\ud800'", "'a'@en"]),
    *map(term, ["9" * 1000, "9" * 5000, f"0.{'0' * 998}1", f"{'9' * 1000}.5", "1e-99999999999"]),
    *map(term, ["'NaN'^^float", "'-INF'^^double", "'x'^^integer", "'24:00:00'^^time"]),
    *map(term, ["'0000-01-01T00:00:00+14:00'^^dateTime", f"'{'9' * 18}-12-31'^^date"]),
    *map(term, [f"'P{'9' * 60}Y'^^duration", "'PT0S'^^dayTimeDuration", "'-P1M1D'^^duration"]),
]


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_value(case):
    text, wanted = case.split(" => ")
    assert value(lowered(text), {}) == (None if wanted == "error" else term(wanted))


def test_no_function_raises_or_gives_what_is_no_term():
    pairs = "SAMETERM STRSTARTS STRENDS CONTAINS LANGMATCHES REGEX STRDT STRLANG SUBSTR STRBEFORE"
    arities = dict.fromkeys([*pairs.split(), "STRAFTER", "CONCAT"], 2) | {"REPLACE": 3}
    calls = [(each, arities.get(name, 1)) for name, each in (TESTS | FUNCTIONS).items()]
    calls += [(Cast(each), 1) for each in values.DATATYPES]
    calls += [(each, 1) for each in (arithmetic.negative, arithmetic.positive, logic.truth_of)]
    calls += [(each, 2) for each in (nodes.iri_of, nodes.new_blank)]
    calls += [(each, 2) for each, _ in comparisons.RELATIONS.values()]
    calls += [(getattr(arithmetic, e), 2) for e in ("add", "subtract", "multiply", "divide")]
    for function, arity in calls:
        for arguments in product(ODD, repeat=arity):
            result = function(*arguments)
            if result not in (None, True, False, *arguments) and function != FUNCTIONS["STRDT"]:
                assert values.value_of(result)[0] != values.UNKNOWN, (function, arguments)


@pytest.mark.parametrize("sign", comparisons.RELATIONS)
def test_a_constant_on_either_side_changes_nothing(sign):
    constants = ["1", "0.1", "0.1e0", "'0.1'^^float", "16777217", "<a:b>", "'a'@en"]
    general = lowered(f"?a {sign} ?b", condition_of)
    for constant, other in product(
        constants, [*ODD, *map(term, [*constants, "'16777216'^^float"])]
    ):
        for text, bindings in (
            (f"?a {sign} {constant}", {"a": other, "b": term(constant)}),
            (f"{constant} {sign} ?b", {"a": term(constant), "b": other}),
        ):
            assert value(lowered(text, condition_of), bindings) is value(general, bindings)


def test_constants_are_folded_and_lowerings_compare_equal():
    assert lowered("1 + 1 = 2", condition_of) is True
    assert lowered("?a + 2 * 3") == Computed(arithmetic.add, (Variable("a"), term("6")))
    text = "?a > 1 && CONTAINS(MD5(?b), xsd:string(ROUND(?a + 1 + ?a))) || ?b IN (<a:b>)"
    assert lowered(text) == lowered(f"({text})")
    assert hash(lowered(text)) == hash(lowered(f"({text})"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("REGEX(?a, '(a)\\\\1')", "no back-references"),
        ("REPLACE(?a, '[a-z-[x]]', '')", "as one class"),
        ("REGEX(?a, ?b, 'g')", "use s, m, i, x and q"),
        ("RAND()", "RAND"),
        ("<a:f>(1)", "<a:f> is not supported"),
        ("xsd:integer(1, 2)", "one argument"),
        ("SUM(?a)", "only in SELECT"),
    ],
)
def test_refusal(text, words):
    with pytest.raises(RuleError, match=words):
        lowered(text)


def test_a_blank_node_follows_from_the_solution_and_the_label():
    made = [nodes.new_blank(*each) for each in product(["1", "2"], ['"a"', '"b"', '"a"'])]
    assert len(set(made)) == 4


def test_the_order_is_total_and_agrees_with_less():
    ordered = sorted(ODD, key=order_key)
    assert ordered[:3] == ODD[:3]
    for a, b in product(ODD, repeat=2):
        assert not comparisons.less(a, b) or order_key(a) < order_key(b)
    assert order_key(term("1")) == order_key(term("1.0e0"))


def test_the_clock_as_a_term():
    assert date_time_of(-500_000) == term("'1969-12-31T23:59:59.5Z'^^dateTime")


def test_the_cache_of_values_is_bounded():
    for number in range(40_000):
        values.value_of(f"<a:{number}>")
    assert len(values.value_of.__self__) < 40_000


def test_functions_need_no_rdflib():
    code = (
        "import sys, fyke.languages.sparql.functions.catalogue; sys.exit('rdflib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

from decimal import Decimal

import pytest

from fyke.languages.drl.syntax import milliseconds, parse_expression
from fyke.languages.drl.syntax.expressions import Literal
from tests.languages.drl.syntax.forms import form, inside

JAVA = {
    "a - b - c * d": "(- (- a b) (* c d))",
    "a || b && c == d < e + 1": "(|| a (&& b (== c (< d (+ e 1)))))",
    "a | b ^ c & d": "(| a (^ b (& c d)))",
    "a >> 1 >>> 2 << 3 > 4": "(> (<< (>>> (>> a 1) 2) 3) 4)",
    "a >>>= b >>= 2": "(Assign >>>= a (Assign >>= b 2))",
    "a ? b : c ? d : e": "(Conditional a b (Conditional c d e))",
    "a-1": "(- a 1)",
    "i++ + --j": "(+ (Increment ++ i False) (Increment -- j prefix))",
    "(int) -x / 2": "(/ (Cast int (Unary - x)) 2)",
    "(Limit) - x": "(- Limit x)",
    "(Limit) instanceof Long n": "(InstanceOf Limit Long n)",
    "((Map<K, List<? extends V>>) m).get(k)[0]": "(Index (Call (Cast Map<K,List<V>> m) get [k]) 0)",
    "(a < b) == (c > d)": "(== (< a b) (> c d))",
    "new a.B<>(1).c": "(New a.B [1]).c",
    "new int[n][]": "(NewArray int[][] [n])",
    "new int[][] {{1}, {},}": (
        "(NewArray int[][] (ArrayLiteral [(ArrayLiteral [1]) (ArrayLiteral [])]))"
    ),
    "Lists.<String>empty()": "(Call Lists empty)",
    "org.shop.Book.class": "(ClassLiteral org.shop.Book)",
    "end - rule * when": "(- end (* rule when))",
    "größe + 年龄 + नाम": "(+ (+ größe 年龄) नाम)",
    "a /* b */ + // c\n # d\n e": "(+ a e)",
}
MVEL = {
    "[1, [], [:], ['k': v]]": (
        "(ListLiteral [1 (ListLiteral []) (MapLiteral [] []) (MapLiteral ['k'] [v])])"
    ),
    "a.?b.c": "a!.b.c",
    "a contains 1 and b ~= 'x+' or c == nil": (
        "(|| (&& (Relation contains a 1) (Relation matches b 'x+')) (== c None))"
    ),
    "with (p) { a = 1, b() }": "(With p [(Assign = a 1) (Call _ b)])",
    "new P().{ a = 1 }": "(With (New P) [(Assign = a 1)])",
    "2 * a ** 3": "(* 2 (** a 3))",
}
CONSTRAINTS = {
    "n > 5 && < 9": "(&& (> n 5) (< n 9))",
    "n ((> 1 && < 3) || == 7), m == 1": "(|| (&& (> n 1) (< n 3)) (== n 7)) (== m 1)",
    "a && n > 5 || < 2 && > 0 && b": "(&& (&& a (|| (> n 5) (&& (< n 2) (> n 0)))) b)",
    "n > 1 && (< 3 || > 7)": "(&& (> n 1) (|| (< n 3) (> n 7)))",
    "s == 'a' || not matches 'b'": "(|| (== s 'a') (Relation matches s 'b' negated))",
    "s != null && in (1) && str[length] 2": (
        "(&& (&& (!= s None) (In s [1])) (Relation length s 2))"
    ),
    "n > 1 && after < 3 && contains(x)": "(&& (&& (> n 1) (< after 3)) (Call _ contains [x]))",
    "xs excludes 1, xs not excludes 1": "(Relation contains xs 1 negated) (Relation contains xs 1)",
    "n not in (1, $m), n notin (2)": "(In n [1 $m] negated) (In n [2] negated)",
    "(Kind) memberOf $ks": "(Relation memberOf Kind $ks)",
    "this not after[-1m30s, *] $a": "(Temporal after this $a [-90000 inf] negated)",
    "this before[-*, 5] $a || meets $a": (
        "(|| (Temporal before this $a [-inf 5]) (Temporal meets this $a))"
    ),
    "a!.b#x.Y.c == 1": "(== (InlineCast a!.b x.Y).c 1)",
    "a.(b > 1 && < $n, $c : c, f())": "(Binding $c a.c) (&& (&& (> a.b 1) (< a.b $n)) (Call a f))",
    "a!.(b == 1)": "(&& (!= a None) (== a.b 1))",
    "$a : age + 1, $b := b": "(Binding $a (+ age 1)) (Binding $b b unify)",
    "$a : age > 5 && $b : b < 2": "(Binding $a age) (Binding $b b) (&& (> age 5) (< b 2))",
    "$old : (age > 5)": "(Binding $old (> age 5))",
    "$v : a ? b : c": "(Binding $v (Conditional a b c))",
    "n == (a ? b : c), m['k'] > 0": "(== n (Conditional a b c)) (> (Index m 'k') 0)",
    "default == 1, end > start": "(== default 1) (> end start)",
}
LITERALS = {
    "0x1F": (31, "int"),
    "0xFFFFFFFF": (-1, "int"),
    "017": (15, "int"),
    "0b101L": (5, "long"),
    "1_000": (1000, "int"),
    "-9223372036854775808L": (-(2**63), "long"),
    "1e-3": (0.001, "double"),
    ".5f": (0.5, "float"),
    "2d": (2.0, "double"),
    "1.": (1.0, "double"),
    "1.10B": (Decimal("1.10"), "BigDecimal"),
    "7I": (7, "BigInteger"),
    "'x'": ("x", "char"),
    r'"\t\"\101\u00e9\ud83d\ude00\\"': ('\t"Aé😀\\', "String"),
    r'"\d // end"': (r"\d // end", "String"),
}


@pytest.mark.parametrize("text", JAVA)
def test_java(text):
    assert form(parse_expression(text)) == JAVA[text]


@pytest.mark.parametrize("text", MVEL)
def test_mvel(text):
    assert form(parse_expression(text, "mvel")) == MVEL[text]


@pytest.mark.parametrize("text", CONSTRAINTS)
def test_constraints(text):
    assert form(inside(text))[1:-1] == CONSTRAINTS[text]


@pytest.mark.parametrize("text", LITERALS)
def test_literals(text):
    assert parse_expression(text) == Literal(*LITERALS[text])


def test_single_quotes_make_a_string_outside_java():
    assert parse_expression("'x'", "mvel") == inside("'x'")[0] == Literal("x", "String")


def test_durations():
    lengths = {"1d2h3m4s5ms": 93_784_005, "250": 250, "-2s": -2000, " 1m 30s ": 90_000}
    assert {text: milliseconds(text) for text in lengths} == lengths
    assert {milliseconds(text) for text in ("", "s", "1.5s", "1w", "1 2", "--1")} == {None}


def test_a_node_knows_its_text_and_place():
    right = parse_expression("a +\n  (b * c).f( d )").right
    assert right.text == "(b * c).f( d )"
    assert (right.span.line, right.span.column, right.span.width) == (2, 3, 14)
    assert [node.text for node in right.walk()][1:] == ["b * c", "b", "c", "d"]


def test_many_alternatives_keep_their_order():
    (test,) = inside(" || ".join(f"n == {n}" for n in range(2000)))
    assert [node.value for node in test.walk() if isinstance(node, Literal)] == list(range(2000))

"""Each kind of warning in each language, beside the nearest rules that are sound."""

from pathlib import Path

import pytest

import fyke
from tests.analysis.inspecting.texts import load, python

EXAMPLES = Path(__file__).parents[3] / "examples"
OUT, JOINED = 'r.emit("Out")', 'r.sequence(a, b, within="5s")'
INSERT = "then insert(new Out(1)); end"
PRINT = 'then System.out.println("x"); end'
WINDOW = "STREAM :s [RANGE 5s]"

NEVER = [
    ("py", python("a: A", "r.where(a.n > 5, a.n < 3)", OUT), "`a.n > 5` and `a.n < 3`"),
    ("py", python("a: A", "r.where(a.n > 5, a.n < 6)", OUT), "cannot both hold"),
    ("py", python("a: A", 'r.where(a.key == "x", a.key == "y")', OUT), "cannot both hold"),
    ("py", python("a: A, b: B", JOINED, "r.where(a.n == b.n, a.n > 5, b.n < 5)", OUT), "all hold"),
    ("py", python("a: A, b: B", JOINED, 'r.sequence(b, a, within="5s")', OUT), "never fire"),
    ("drl", f"rule one when P(n > 5, n < 3) {INSERT}", "cannot both hold"),
    ("drl", f"rule one when P(n > 5 && < 3) {PRINT}", "cannot both hold"),
    ("drl", f"rule one when P(n in (1, 2), n > 5) {PRINT}", "`P.n > 5` cannot both hold"),
    ("drl", f"rule one when P(n == 1) not P(n == 1) {INSERT}", "must be absent"),
    ("drl", f'rule one agenda-group "late" when P() {INSERT}', "focus"),
    ("event", "one(X) <- a(X) where (X > 5, X < 3).", "cannot both hold"),
    ("rq", "SELECT * { ?s :n ?n FILTER (?n > 5 && ?n < 3) }", "no value of ?n"),
    ("rules", "[one: (?s :n ?n) greaterThan(?n, 5) lessThan(?n, 3) -> (?s :odd ?n)]", "?n"),
]
LOOPS = [
    ("py", python("p: P", "r.where(p.n > 0)", "r.update(p, n=p.n + 1)"), "match again"),
    ("py", python("a: A", "r.emit(A, ts=a.ts, key=a.key, n=a.n + 1)"), "matches it again"),
    (
        "py",
        python("p: P", "r.where(p.n == 1)", "r.update(p, n=2)")
        + python("p: P", "r.where(p.n == 2)", "r.update(p, n=1)", name="two"),
        "it and two",
    ),
    ("drl", "rule one when $p : P(n > 0) then modify($p) { setN($p.getN() + 1) } end", "no-loop"),
    ("drl", "rule one when $p : P(n > 0) then $p.setN(5); update($p); end", "match again"),
    ("drl", 'rule one when P($n : n) then insert(new P("k", $n + 1)); end', "matches it again"),
    ("drl", "rule one when P() then P p = new P(); insert(p); end", "matches it again"),
    ("event", "one(Y) <- one(X) where (Y is X + 1).", "again"),
    ("rules", "[one: (?s :n ?n) sum(?n, 1, ?m) -> (?s :n ?m)]", "new value"),
]
PRODUCTS = [
    ("py", python("p: P, q: Q", "r.where(p.n > 1)", OUT), "p (P) to q (Q)"),
    ("drl", f"rule one when $p : P() $q : Q(n > 1) {INSERT}", "$p (P) to $q (Q)"),
    ("drl", f"rule one when P() Q() {PRINT}", "P to Q"),
    ("rq", "SELECT * { ?who :in ?room . ?rom :name ?name }", "`?rom :name ?name`"),
    ("rules", "[one: (?a :in ?b) (?c :name ?d) -> (?a :near ?d)]", "no variable ties"),
]
GROWTH = [
    ("py", python("a: A, b: B", "r.sequence(a, b)", "r.where(a.key == b.key)", OUT), "`within=`"),
    ("drl", f"rule one when $a : A() B(key == $a.key, this after $a) {INSERT}", "@expires"),
    ("drl", f"rule one when $a : A() B(key == $a.key) {PRINT}", "for ever"),
    ("event", "one(X) <- a(X) seq b(X).", "no window"),
    ("rq", "SELECT * { STREAM :s [ALL] { ?s :n ?n } }", "RANGE"),
]
DUPLICATES = [
    (
        "py",
        python("a: A, b: B", JOINED, "r.where(a.key == b.key, a.n > 1)", OUT)
        + python(
            "y: B, x: A", "r.where(1 < x.n, y.key == x.key)", 'r.sequence(x, y, within="5s")', OUT,
            name="two",
        ),
    ),
    ("drl", f"rule one when $p : P(n > 1) {INSERT} rule two when $x : P(n > 1) {INSERT}"),
    ("drl", f"rule one when $p : P(n > 1) {PRINT} rule two when $x : P(n > 1) {PRINT}"),
    ("rq", "SELECT ?s { ?s :n ?n . ?n :m ?m }", "SELECT ?x { ?y :m ?z . ?x :n ?y }"),
    ("rules", "[one: (?a :n ?b) -> (?b :m ?a)] [two: (?x :n ?y) -> (?y :m ?x)]"),
    ("event", "one(X) <- (a(X) seq b(X)).5.\none(Y) <- (a(Y) seq b(Y)).5."),
]  # fmt: skip
SOUND = [
    ("py", python("a: A", "r.where((a.n > 5) | (a.n < 3), a.n != 9)", OUT)),
    ("py", python("a: A", "r.where(a.n >= 5, a.n <= 5)", OUT)),
    ("py", python("p: P, q: P", "r.absent(q, q.key == p.key, q.n > p.n)", OUT)),
    ("py", python("p: P", "r.where(p.n < 10)", "r.update(p, n=p.n + 1)")),
    ("py", python("p: P, q: Q", 'r.where(q.key == "settings")', OUT)),
    ("py", python("a: A, b: B", JOINED, OUT)),
    (
        "py",
        python("a: A", "r.where(a.n > 1)", OUT)
        + python("a: A", "r.where(a.n > 2)", OUT, name="two"),
    ),
    ("drl", "rule one no-loop when $p : P(n > 0) then modify($p) { setN($p.getN() + 1) } end"),
    ("drl", "rule one when $p : P(n < 9) then modify($p) { setN($p.getN() + 1) } end"),
    ("drl", 'rule one when $p : P(key == "k") then modify($p) { setN(1) } end'),
    ("drl", 'rule one when P($n : n, n < 9) then insert(new P("k", $n + 1)); end'),
    ("drl", 'rule one when P($n : n) not P(n == 7) then insert(new P("k", 7)); end'),
    ("drl", f"rule one when P($n : n) not P(n < $n) Q() {PRINT}"),
    ("drl", f"rule one when P(n > 5 || n < 3) {PRINT}"),
    ("drl", f"rule one when P(n in (1, 7), n > 5) {PRINT}"),
    ("drl", f"rule one when P(n not in (1, 2), n > 5) {PRINT}"),
    ("drl", 'rule one when Link(src == "a", $d : dst) then insert(new Link($d, "z")); end'),
    ("drl", f"rule one when P(n > 1) {PRINT} rule two when P(n > 1) {PRINT.replace('x', 'y')}"),
    ("event", "one(X) <- (a(X) seq b(X)).5.\ntwo(X) <- (a(X) seq b(X)).5."),
    ("event", "one(X) <- (a(X) seq b(X)).5.\none(X) <- (b(X) seq a(X)).5."),
    ("event", "one(Y) <- one(X) where (X < 9, Y is X + 1)."),
    ("rq", f"SELECT * {{ {WINDOW} {{ ?who :in ?room }} ?room :name ?name }}"),
    ("rq", 'SELECT * { ?a :name "Ann" . ?b :in ?room }'),
    ("rules", "[one: (?a :in ?b) (?b :in ?c) -> (?a :in ?c)]"),
    ("rules", "[one: (?s :n ?n) lessThan(?n, 9) sum(?n, 1, ?m) -> (?s :n ?m)]"),
]
KINDS = {"never_fires": NEVER, "loop": LOOPS, "cross_product": PRODUCTS, "growth": GROWTH}
MISTAKES = [(kind, *each) for kind, own in KINDS.items() for each in own]


@pytest.mark.parametrize(("kind", "ending", "text", "words"), MISTAKES)
def test_a_mistake_is_named_with_its_place(tmp_path, kind, ending, text, words):
    warnings = load(tmp_path, ending, text).check().warnings
    assert {(each.kind, each.rule) for each in warnings} == {(kind, "one")}
    assert words in warnings[0].message
    assert warnings[0].file.endswith(f"one.{ending}")
    assert warnings[0].line > 0


@pytest.mark.parametrize(("ending", "text"), [each[:2] for each in LOOPS if each[0] != "rules"])
def test_a_loop_that_is_reported_does_not_end(tmp_path, ending, text):
    rules, row = load(tmp_path, ending, text), {"key": "k", "n": 1}
    given = {"one": [{"@time": 1, "arg1": 1}]} if ending == "event" else {"P": [row]}
    given = {"A": [row | {"ts": 1}]} if "a: A" in text else given
    with pytest.raises(fyke.RunError, match="more than 50 times"):
        rules.run(given, firing_limit=50)


@pytest.mark.parametrize("case", DUPLICATES)
def test_a_duplicate_is_found_whatever_its_names_and_order(tmp_path, case):
    (warning,) = load(tmp_path, *case).check().warnings
    assert warning.kind == "duplicate"
    assert f"one.{case[0]}:" in warning.message


@pytest.mark.parametrize(("ending", "text"), SOUND)
def test_a_sound_rule_gets_no_warning(tmp_path, ending, text):
    assert load(tmp_path, ending, text).check().warnings == []


def test_a_rule_that_only_a_dead_one_feeds_is_dead_too(tmp_path):
    text = python("a: A", "r.where(a.n > 5, a.n < 3)", "r.emit(B, ts=a.ts, key=a.key, n=1)")
    rules = load(tmp_path, "py", text + python("b: B", OUT, name="two"))
    _, second = rules.check().warnings
    assert "made only by one, which cannot" in second.message


def test_the_examples_get_only_the_warnings_that_are_true():
    found = [
        (path.parent.name, each.rule, each.kind)
        for path in sorted([*EXAMPLES.glob("*/rules.*"), *EXAMPLES.glob("cqels/*.rq")])
        if path.suffix != ".toml"
        for each in fyke.load(path).check().warnings
    ]
    assert found == [("cards", "out_of_character", "growth"), ("fire", "call_brigade", "growth")]


@pytest.mark.parametrize("declared", ["", "declare T eMail : int n : int end"])
@pytest.mark.parametrize("read", ["eMail", "getEMail()"])
@pytest.mark.parametrize(("value", "kinds"), [(1, ["loop"]), (2, [])])
def test_a_loop_is_judged_however_its_field_is_spelt(tmp_path, declared, read, value, kinds):
    change = f"modify($t) {{ setEMail({value}), setN(0) }}"
    text = f"{declared} rule one when $t : T({read} == 1, n == 0) then {change} end"
    assert [each.kind for each in load(tmp_path, "drl", text).check().warnings] == kinds

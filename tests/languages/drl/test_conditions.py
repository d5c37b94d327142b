import pytest

from tests.languages.drl.running import fact, load, logged

SHOP = """
declare Shop name : String  open : boolean end
declare Sale shop : String  amount : int  price : double end
"""
SALES = [
    fact("Shop", name="a", open=True),
    fact("Shop", name="b"),
    fact("Sale", shop="a", amount=2, price=0.5),
    fact("Sale", shop="a", amount=6, price=1.5),
]


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("Shop($x : name) Sale(shop == $x)", ["a", "a"]),
        ("Shop($x : name) Sale($x == shop && amount > 2)", ["a"]),
        ("Shop($x : name) not Sale(shop == $x)", ["b"]),
        ("Shop($x : name) exists (Sale(shop == $x) or Shop(name == $x, !open))", ["a", "b"]),
        ("Shop($x : name, open) or Shop($x : name)", ["a", "a", "b"]),
        ("Shop($x : name) forall(Sale(shop == $x, $n : amount) Sale(amount > $n))", ["b"]),
        ("Shop($x : name, open) forall(Sale(amount > 1))", ["a"]),
        ("Shop($x : name, open) forall(Sale(amount > 2))", []),
        ('Shop($x : name) eval($x.equals("b"))', ["b"]),
        ("Shop($x, true;)", ["a"]),
        ("Sale($x := shop, amount == 2) Shop($x := name)", ["a"]),
        ('$x : Integer(this > 1) from [1, 2, "3", 4]', ["2", "4"]),
        ("Shop($x : name, open) Sale($x : amount)", ["2", "6"]),
        ("$s : Sale(amount < 3) $s : Sale(amount > 3) Shop(open, $x : $s.amount)", ["6"]),
        ("Sale($x : amount, $x > 2)", ["6"]),
        ("accumulate(Sale($p : price); $x : sum($p))", ["2.0"]),
        ("accumulate(Sale(amount > 9, $p : price); $x : sum($p))", ["0.0"]),
        ("accumulate(Sale(amount > 9, $n : amount); $x : min($n))", []),
        ("accumulate(Sale(amount > 9, $n : amount); $x : min($n), $c : count())", ["null"]),
        ("accumulate(Sale($n : amount); $x : average($n); $x > 3)", ["4.0"]),
        ("accumulate(Sale($n : amount); $x : variance($n))", ["4.0"]),
        ("accumulate(Sale($n : amount); $x : standardDeviation($n))", ["2.0"]),
        ("accumulate(Sale(amount > 9, $n : amount); $x : variance($n))", ["NaN"]),
        ("accumulate(Sale($n : amount); $x : collectList($n))", ["[2, 6]"]),
        ("accumulate(Sale($s : shop) or Shop($s : name); $x : collectSet($s))", ["[a, b]"]),
        ("$x : Double() from accumulate(Sale($n : amount), sum($n))", ["8.0"]),
        ("java.util.List($x : size) from collect(Sale(amount > 2))", ["1"]),
    ],
)
def test_conditions(when, expected):
    assert logged(f"{SHOP} rule r when {when} then log($x); end", facts=SALES) == expected


@pytest.mark.parametrize("reverse", ["", "reverse(total -= $n;),"])
def test_an_inline_accumulate_forgets_what_is_retracted(reverse):
    rule = f"""{SHOP} rule r when $x : Number() from accumulate(Sale($n : amount),
        init(int total = 100;), action(total += $n;), {reverse} result(total)) then log($x); end"""
    steps = [
        fact("Sale", amount=1, **{"@id": "s"}),
        fact("Sale", amount=2),
        {"@op": "-", "@id": "s"},
    ]
    assert logged(rule, steps) == ["100", "101", "103", "102"]


def test_a_sum_keeps_no_trace_of_a_huge_value():
    rule = f"{SHOP} rule r when accumulate(Sale($p : price); $x : sum($p)) then log($x); end"
    huge = fact("Sale", price=1e18, **{"@id": "s"})
    assert logged(rule, [{"@op": "-", "@id": "s"}], [fact("Sale", price=0.1), huge])[-1] == "0.1"


def test_an_imported_accumulate_function_is_a_host_name():
    rule = f"""import accumulate stats.Spread spread
    {SHOP} rule r when accumulate(Sale($n : amount); $x : spread($n)) then log($x); end"""
    assert logged(rule, facts=SALES, bind={"spread": lambda ns: max(ns) - min(ns)}) == ["4"]


def test_a_guard_is_tested_before_what_it_guards():
    rules = """
    declare City name : String end
    declare Home city : City end
    rule literal when Home(city != null, city.name == "Oslo") then log("literal"); end
    rule joined when Home($c : city) City($c != null, name == $c.name) then log("joined"); end
    """
    facts = [fact("Home"), fact("Home", city={"name": "Oslo"}), fact("City", name="Oslo")]
    assert logged(rules, facts=facts) == ["literal", "joined"]


@pytest.mark.parametrize(
    ("when", "firings"),
    [
        ("Sale()", 1),
        ("Sale(price >= 0)", 1),
        ("Sale(amount >= 0)", 2),
        ("Sale($n : amount)", 2),
        ("$s : Sale() Shop(name.length < $s.amount + 9)", 2),
        ("$s : Sale() eval($s != null)", 2),
        ("Sale() @watch(amount)", 2),
        ("Sale() @watch(*)", 2),
        ("Sale() @watch(*, !amount)", 1),
        ("Sale(amount >= 0) @watch(!*)", 1),
    ],
)
def test_what_a_pattern_listens_to(when, firings):
    rules = f"""{SHOP} rule watch salience 1 when {when} then log("seen"); end
    rule change when $s : Sale(price == 0) then modify($s) {{ setAmount(5) }} end"""
    assert len(logged(rules, facts=[fact("Sale"), fact("Shop", name="a")])) == firings


ROUTES = """
declare Link a : String  b : String end
query reach(String x, String y) Link(x, y;) or (Link(x, z;) and reach(z, y;)) end
query leaving(String x) Link(a == x, $to : b) end
"""
LINKS = [fact("Link", a="p", b="q"), fact("Link", a="q", b="p"), fact("Link", a="q", b="r")]


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ('reach("p", $x;)', ["p", "q", "r"]),
        ('reach($x, "r";)', ["p", "q"]),
        ("reach($x, $x;)", ["p", "q"]),
        ('?reach("r", $x;)', []),
        ('Link($x : b) not reach($x, "p";)', ["r"]),
    ],
)
def test_queries_in_rules(when, expected):
    assert sorted(logged(f"{ROUTES} rule r when {when} then log($x); end", facts=LINKS)) == expected


def test_queries_from_a_session():
    with load(ROUTES).session(facts=LINKS) as session:
        assert session.query("leaving", "p") == [{"x": "p", "$to": "q"}]
        assert [row["x"] for row in session.query("reach", y="r")] == ["p", "q"]


def test_files_see_each_other():
    first = """package one; rule child extends parent when then insert(new Hit(twice($n))); end
    rule same when then insert(new Hit(0)); end"""
    second = """package two; declare In n : int end declare Hit n : int end
    function int twice(int n) { return 2 * n; }
    rule parent enabled false when In($n : n) then end
    rule same when then insert(new Hit(1)); end"""
    results = load(first, second).run(facts=[fact("In", n=4)])
    assert [(c.rule, c.data["n"]) for c in results] == [("child", 8), ("same", 0), ("two.same", 1)]


def test_a_changed_result_is_the_same_match_and_keeps_its_support():
    rules = f"""{SHOP} declare Busy n : int @key end
    rule busy when Number(intValue > 0) from accumulate(Sale(), count())
    then insertLogical(new Busy(0)); end
    rule told when Busy() then log("busy"); end"""
    assert logged(rules, [fact("Sale"), fact("Sale")]) == ["busy"]


def test_positional_arguments_follow_an_open_records_own_order():
    rule = 'rule r when Place($x, "desk";) then log($x); end'
    places = [fact("Place", thing="key", on="desk"), fact("Place", thing="desk", on="floor")]
    assert logged(rule, facts=places) == ["key"]


def test_a_null_safe_binding_does_not_match_null():
    rule = "rule r when Home($n : city!.name) then log($n); end"
    assert logged(rule, facts=[fact("Home"), fact("Home", city={"name": "Oslo"})]) == ["Oslo"]


def test_text_that_looks_like_generated_code_stays_text():
    rule = f'{SHOP} rule r when Shop(name matches "row_[0]" || name == "row_[7]") then log(1); end'
    assert (
        logged(rule, facts=[fact("Shop", name="row_0"), fact("Shop", name="row_[7]")]) == ["1"] * 2
    )


def test_a_class_reactive_type_is_matched_again_on_any_change():
    rules = """declare P @classReactive n : int  m : int end
    rule watch salience 1 when P(n == 0) then log("seen"); end
    rule change when $p : P(m == 0) then modify($p) { setM(1) } end"""
    assert logged(rules, facts=[fact("P")]) == ["seen", "seen"]

import pytest

from fyke.languages.drl.syntax import parse_block, parse_expression
from fyke.model.errors import EvaluationError
from fyke.model.objects import Effects
from tests.languages.drl.java.harness import printed, program_of, run, scope_of, translate

TYPES = """
declare Cart total : int  state : String  lines : List end
function int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
function double half(double x) { return x / 2; }
function void touch(Object o) { }
"""


@pytest.mark.parametrize("of", ["Cart", "Undeclared"])
@pytest.mark.parametrize(
    ("code", "fields"),
    [
        ('modify($c) { setTotal(1), setState("a") }', {"total", "state"}),
        ("modify($c) { total += 1, getLines().add(1) }", {"total", "lines"}),
        (
            "$c.setTotal(1); $c.getLines().add(2); update($c); $c.setState(null);",
            {"total", "lines"},
        ),
        ("$c.getLines().size(); $c.state = null; drools.update($c);", {"state"}),
        ("update($c);", None),
        ("$c.setTotal(1); touch($c); update($c);", None),
    ],
)
def test_an_update_names_the_fields_that_were_set(of, code, fields):
    program = program_of(TYPES)
    cart = program.classes[of].build({"total": 0, "lines": []})
    assert run(code, program, {f"{of} $c": cart}) == [("modify", cart, fields)]


def test_bindings_stay_as_they_were_at_the_start():
    program = program_of(TYPES)
    scope = scope_of(program, ["Cart $c"])
    scope.declare("$t", program.type("int"), "row[0].total")
    block = parse_block("$c.setTotal($t + 1); $c.setTotal($t + 2);", "java")
    cart = program.classes["Cart"].build({"total": 5})
    program.consequence(block, scope, "row, act", "act")((cart,), None)
    assert cart.total == 7


def test_drools_and_kcontext_reach_the_engine():
    code = """
        drools.setFocus("a"); kcontext.getKieRuntime().getAgenda().getAgendaGroup("b").clear();
        drools.getEntryPoint("in").insert(drools.getRule().getName());
        insertLogical(kcontext.getKieRuntime().getSessionClock().getCurrentTime());
        retract(1); drools.getKieRuntime().halt();"""
    assert run(code) == [
        ("focus", "a"),
        ("clear", "b"),
        ("insert", "the rule", "in"),
        ("insert_logical", 5000),
        ("delete", 1),
        ("halt",),
    ]


def test_printing_goes_to_standard_error(capsys):
    run('System.out.println(1.0); System.err.printf("%d%n", 2); System.out.print(null + "");')
    assert capsys.readouterr() == ("", "1.0\n2\nnull")


def test_functions_recurse_and_widen_their_arguments():
    assert printed('fib(10) + " " + half(3)', program_of(TYPES)) == "55 1.5"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("long n = Long.MAX_VALUE; n++;", "overflow"),
        ("long n = Long.MIN_VALUE / -1;", "overflow"),
        ("double d = 1e308 * 10;", "overflow"),
        ("double d = 1.0 / 0;", "division by zero"),
        ("int n = 1 % 0;", "division by zero"),
        ("Integer n = null; int m = n + 1;", "NullPointerException"),
        ("Cart c = null; c.setTotal(1);", "NullPointerException"),
        ("Cart c = null; c.getTotal();", "NullPointerException"),
        ('Object o = "x"; Cart c = (Cart) o;', '"x" is not of type Cart'),
        ("int[] a = new int[1]; a[-1] = 0;", "Index -1 out of bounds"),
        ("insert(null);", "cannot insert null"),
        ('throw new OwnException("why");', "OwnException: why"),
    ],
)
def test_a_failure_is_an_error_of_the_rule(code, message):
    with pytest.raises(EvaluationError, match=message):
        run(code, program_of(TYPES))


@pytest.mark.parametrize(
    ("code", "unannounced"),
    [
        ("modify($c) { setTotal(1) }", False),
        ("$c.setTotal(1); update($c);", False),
        ("Cart n = new Cart(); n.setTotal(1); insert(n); System.out.println(n);", False),
        ('drools.getKieRuntime().getAgenda().getAgendaGroup("a").setFocus();', False),
        ("drools.insert(drools.getRule().getName());", False),
        ("touch(drools);", True),
        ("$c.setTotal(1);", True),
        ("$c.setTotal(1); if (true) update($c);", True),
        ("$c.setTotal(1); modify($c) { setState(null) }", True),
        ("Cart n = new Cart(); insert(n); n.setTotal(1);", True),
        ("$c.getLines().clear();", True),
        ("touch($c);", True),
    ],
)
def test_tells_whether_it_may_change_an_object_in_silence(code, unannounced):
    program = program_of(TYPES)
    assert program.effects(translate(program, code, ["Cart $c"])).unannounced is unannounced


def test_tells_which_types_it_inserts_and_deletes():
    program = program_of(TYPES)
    found = program.effects(translate(program, "insert(new Cart()); delete($x);", ["$x"]))
    assert found == Effects(frozenset({"Cart"}), frozenset(), None, False, False, False)


def test_an_inline_accumulate_shares_its_locals_and_detaches_its_result():
    program = program_of()
    blocks = ("int n = $from; List l = new ArrayList();", "l.add(n += $v);", "n -= $v;")
    inline = program.accumulator(
        *(parse_block(each, "java") for each in blocks),
        parse_expression("l", "java"),
        scope_of(program, ["int $from"]),
        scope_of(program, ["int $from", "int $v"]),
        "row",
        "row",
    )
    state = inline.init((10,))
    inline.action(state, (10, 1))
    first = inline.result(state, (10,))
    inline.reverse(state, (10, 5))
    inline.action(state, (10, 2))
    assert (first, inline.result(state, (10,))) == ([11], [11, 8])

from decimal import Decimal

import pytest

from fyke.languages.drl.syntax import parse_expression
from fyke.model.errors import EvaluationError
from tests.languages.drl.java.harness import constraint, holds, program_of, scope_of

TYPES = """
declare enum Size SMALL, LARGE; end
declare Place city : String end
declare Thing
    n : int  boxed : Integer  x : double  s : String  none : String  on : boolean
    price : BigDecimal
    at : Date  day : LocalDate  size : Size  home : Place  away : Place  tags : List  prefs : Map
end
"""
THING = {
    "n": 7,
    "x": 2.0,
    "s": "10",
    "on": True,
    "price": Decimal("1.10"),
    "at": "2020-03-01T10:00:00Z",
    "day": "2020-03-01",
    "size": "LARGE",
    "home": {"city": "Oslo"},
    "tags": ["a", 2],
    "prefs": {"k": 1},
}
TRUE = [
    'n == "7"',
    '"8" > n',
    "n / 2 == 3 && -n % 2 == -1",
    "n > 5 && < 9",
    'x == 2 && x < "2.5"',
    "s == 10 && s < 9",
    'on && on == "true" && isOn()',
    "price == 1.1 && price <= 1.1 && price * 2 == 2.2B",
    'none != "x" && none == null && boxed != 1',
    "!(boxed < 5) && !(boxed >= 5)",
    'none not matches "a" && none not contains "a" && none not memberOf tags',
    'n in (1, "7") && none not in ("a")',
    'at > "29-Feb-2020" && at < "02-Mar-2020" && day == "01-Mar-2020"',
    "day.year == 2020 && day.plusDays(1).getDayOfMonth() == 2",
    'size == "LARGE" && size == Size.LARGE && size.name() == "LARGE" && size > Size.SMALL',
    'home.city == "Oslo" && home!.getCity().length() == 4 && this.home.city.length > 3',
    'away!.city == "x" || n == 7',
    'tags contains 2.0 && tags excludes "b" && tags[0] == "a" && tags.size == 2 && !tags.empty',
    'prefs["k"] == 1 && prefs.k == 1 && prefs["z"] == null && prefs.size() == 1',
    'home.city matches "O\\\\w+" && home.city soundslike "Osla" && home.city contains "sl"',
    's str[startsWith] "1" && s str[endsWith] "0" && s str[length] 2',
    's + n == "107"',
    "none == empty && tags != empty && s != empty",
]
FALSE = ['away!.city != "x"', "boxed > 0", 'home.city matches "sl"', "n memberOf tags", "n == 7.5"]
ERRORS = [
    "boxed + 1 > 0",
    'away.city == "x"',
    'none str[startsWith] "a"',
    "n / 0 > 1",
    "tags[2] == 1",
]


@pytest.fixture(params=["Thing", "Undeclared"])
def of(request):
    return request.param


@pytest.mark.parametrize("code", TRUE)
def test_holds_for_a_declared_type_and_for_a_record(of, code):
    assert holds(program_of(TYPES), of, code, THING) is True


@pytest.mark.parametrize("code", FALSE)
def test_does_not_hold(of, code):
    assert holds(program_of(TYPES), of, code, THING) is False


@pytest.mark.parametrize("code", ERRORS)
def test_is_an_error(of, code):
    with pytest.raises(EvaluationError):
        holds(program_of(TYPES), of, code, THING)


def test_a_flag_that_a_record_lacks_is_false():
    for code in ("!done", "done == false", "done != true", "!isDone()"):
        assert holds(program_of(), "Task", code, {})


def test_the_left_name_is_the_field_and_the_right_one_the_variable(of):
    program = program_of(TYPES)
    assert holds(program, of, "n == n", THING, {"int n": 7})
    assert not holds(program, of, "n == n", THING, {"int n": 8})


@pytest.mark.parametrize(
    ("code", "reads"),
    [
        ("n > $o.x && getS() != null", {("this", "n"), ("$o", "x"), ("this", "s")}),
        ("home.city == $o.getHome().city", {("this", "home"), ("$o", "home")}),
        ("big($o) && this != $o", {("$o", "*")}),
        ("toString() == s", {("this", "*"), ("this", "s")}),
    ],
)
def test_tells_what_it_reads(of, code, reads):
    program = program_of(TYPES + "function boolean big(Object o) { return true; }")
    assert constraint(program, of, code, [f"{of} $o"]).reads == reads


@pytest.mark.parametrize(
    ("code", "other"),
    [("price == $v", 1.1), ("n == $v", 7.0), ("size == $v", "LARGE"), ("none == $v", None)],
)
def test_the_keys_of_an_equality_are_equal_where_it_holds(of, code, other):
    program = program_of(TYPES)
    scope = scope_of(program, ["$v"]).within(program.type(of), "it")
    own, bound = program.equality(parse_expression(code, "constraint"), scope)
    index = {program.function("it", own.source)(program.classes[of].build(THING))}
    key = program.function("row", bound.source)
    assert (own.variables, bound.variables) == ({"this"}, {"$v"})
    assert key((other,)) in index
    assert key(("something else",)) not in index


def test_a_literal_that_a_record_may_coerce_gives_no_key():
    program = program_of()
    scope = scope_of(program, []).within(program.type("Open"), "it")
    assert program.equality(parse_expression("n == 7", "constraint"), scope) is None


def test_equal_constraints_share_one_function(of):
    program = program_of(TYPES)
    one, two = (constraint(program, of, 'n > 1 && s matches "a"').source for _ in range(2))
    assert program.function("it", one) is program.function("it", two)


def test_the_key_of_nan_equals_no_key(of):
    program = program_of(TYPES)
    scope = scope_of(program, ["double $v"]).within(program.type(of), "it")
    own, _ = program.equality(parse_expression("x == $v", "constraint"), scope)
    key, item = program.function("it", own.source), program.classes[of].build({"x": float("nan")})
    assert key(item) not in {key(item)}


def test_constraints_that_differ_in_their_literals_keep_their_own(of):
    program = program_of(TYPES)
    codes = ('n > 1 && s != "(1)"', 'n > 9 && s != "(1)"', 'n > 1 && s != "10"')
    assert [holds(program, of, code, THING) for code in codes] == [True, False, False]


@pytest.mark.parametrize(("other", "alike"), [("Carl", True), ("Kaarll", True), ("Earl", False)])
def test_soundslike_codes_the_first_letter_too(other, alike):
    assert holds(program_of(), "Open", f'name soundslike "{other}"', {"name": "Karl"}) is alike


@pytest.mark.parametrize(("x", "expected"), [("nan", False), ("inf", False), ("-inf", True)])
def test_a_double_that_is_not_finite_compares_with_text_and_decimals(of, x, expected):
    for code in ('x <= "2"', "x < 2.5B"):
        assert holds(program_of(TYPES), of, code, {"x": float(x)}) is expected

import os
from types import SimpleNamespace

import pytest

from fyke.model.errors import EvaluationError
from tests.languages.drl.java.harness import (
    constraint,
    messages,
    printed,
    program_of,
    run,
    translate,
)

TYPES = """
declare Car color : String  doors : int end
declare enum Size SMALL; end
function int deeper(int n) { return deeper(n + 1); }
function int wider(int n) { try { return wider(n); } catch (Throwable t) { return wider(n); } }
global Object host;
"""


@pytest.mark.parametrize(
    ("code", "column", "message"),
    [
        ("insert($cra);", 8, "the variable $cra is not bound; did you mean '$car'?"),
        ("{ int a = 1; } a++;", 16, "the variable a is not bound"),
        ("$car.getColour();", 1, "Car has no method getColour; did you mean 'getColor'?"),
        ("modify($car) { colour = 1 }", 16, "Car has no field 'colour'"),
        ('$car.setDoors("4");', 15, "this is of type String, but int is needed"),
        ("int n = 1.5;", 9, "cast it with (int)"),
        ("new Car(1);", 1, "new Car takes (String color, int doors) or ()"),
        ("insert(Size.BIG);", 8, "Size has no constant BIG"),
        ('"a".getBytes();', 1, "String has no supported method getBytes"),
        ('"a".substring();', 1, "String.substring with 0 arguments is not supported"),
        ('"a".matches("(?=a)");', 13, "no look-around"),
        ("deeper();", 1, "deeper takes"),
        ("open(1);", 1, "there is no function open"),
        ("if ($car.getDoors()) { }", 5, "a condition must be true or false"),
        ("break;", 1, "this break is not in a loop"),
        ("drools.getRule().getMetaData();", 1, "no supported method getMetaData"),
        ("host.__class__.toString();", 1, "a rule cannot use the name __class__"),
        ("while (true) " * 25 + ";", 1, "nests too deeply"),
    ],
)
def test_a_fault_is_refused_with_its_place(code, column, message):
    program = program_of(TYPES)
    translate(program, code, ["Car $car"])
    [error] = program.errors
    assert message in error.message
    assert (error.span.line, error.span.column) == (1, column)


def test_every_fault_of_a_constraint_is_found():
    program = program_of(TYPES)
    constraint(program, "Car", 'colour == "red" && doors == "four" && doors > $least')
    assert [each.span.column for each in program.errors] == [1, 29, 47]


@pytest.mark.parametrize(
    ("declarations", "message"),
    [
        ("declare A extends B end declare B extends A end", "extends itself"),
        ("declare A n : int  n : int end", "already has the field n"),
        ("declare A n : int end declare A m : int end", "declared differently"),
        ("declare enum E X(1, 2); n : int end", "needs a value for each"),
        ("function void f() { insert(1); }", "only a rule's consequence"),
    ],
)
def test_a_faulty_declaration_is_refused(declarations, message):
    [found] = messages(program_of(declarations))
    assert message in found


class Secretive:
    _secret = 1
    module = os

    def numbers(self):
        yield 1


@pytest.mark.parametrize(
    ("host", "code"),
    [
        (Secretive(), "host._secret"),
        (Secretive(), "host.get_secret()"),
        (Secretive(), "host.module"),
        (Secretive(), "host.getModule()"),
        (Secretive(), "host.numbers().gi_frame"),
        (Secretive(), "host.numbers().getGiCode()"),
        (Secretive, "host.mro()"),
        (str, 'host.format("{0.real}", 1)'),
        ("{0.real}", "host.format_map(1)"),
        (SimpleNamespace(), "host.getClass().forName(1)"),
        (None, "((Object) drools)._actions"),
        (None, "((Object) new Car())._class"),
    ],
)
def test_only_what_was_bound_is_in_reach(host, code):
    with pytest.raises(EvaluationError, match=r"NoSuch|Security"):
        printed(code, program_of(TYPES, host=host))


def test_text_stays_text():
    assert printed(r""""'); \"\"\" {} \n \\" + '\''  """) == '\'); """ {} \n \\\''
    code = (
        'Car c = new Car(); c.setColor("{}"); Map m = new HashMap(); m["{}"] = c.getColor(); => m'
    )
    assert printed(code, program_of(TYPES)) == "{{}={}}"


@pytest.mark.parametrize(
    "code",
    [
        "while (true) { try { for (;;) { } } catch (Throwable t) { } finally { continue; } }",
        'String s = "x"; do { s += s; } while (true);',
        "deeper(0);",
        "wider(0);",
        "int[][] huge = new int[100000][100000];",
    ],
)
def test_code_that_does_not_end_is_stopped(code):
    with pytest.raises(EvaluationError, match=r"does not end|StackOverflow|OutOfMemory"):
        run(code, program_of(TYPES))

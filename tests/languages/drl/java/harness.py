"""Translates pieces of DRL against some declarations, and runs them with no engine."""

from fyke.languages.drl.java import OBJECT, Program, Scope
from fyke.languages.drl.java.values.text import text
from fyke.languages.drl.syntax import parse, parse_block, parse_expression

IMPORTS = """
import java.util.*; import java.math.*; import java.time.*; import java.text.*;
import java.time.format.*; import java.time.temporal.*; import java.util.regex.*;
import java.util.concurrent.*; import java.util.concurrent.atomic.*;
"""


class Log:
    """The actions of a consequence, written down."""

    rule = "the rule"
    clock = 5_000_000

    def __init__(self):
        self.taken = []

    def __getattr__(self, action):
        return lambda *arguments: self.taken.append((action, *arguments))


def program_of(declarations="", **bound):
    file = parse(declarations + IMPORTS, "declarations.drl")
    program = Program()
    for each in file.imports:
        program.add_import(each)
    program.declare(file.types)
    for each in file.globals:
        program.add_global(each)
    program.define(file.functions)
    program.hosts.bind(bound)
    return program


def scope_of(program, variables):
    """Each variable is given as "Type name", or by its name alone."""
    scope = Scope()
    for at, declared in enumerate(variables):
        of, _, name = declared.rpartition(" ")
        scope.declare(name, program.type(of) if of else OBJECT, f"row[{at}]")
    return scope


def translate(program, code, variables=(), dialect="java"):
    block, scope = parse_block(code, dialect), scope_of(program, variables)
    return program.consequence(block, scope, "row, act", "act", mvel=dialect == "mvel")


def messages(program):
    return [each.message for each in program.errors]


def run(code, program=None, variables=None, dialect="java"):
    """The actions that the statements take."""
    program, variables, log = program or program_of(), variables or {}, Log()
    consequence = translate(program, code, variables, dialect)
    assert messages(program) == []
    consequence(tuple(variables.values()), log)
    return log.taken


def printed(code, program=None, variables=None, dialect="java"):
    """The text of an expression, or of the one in `statements => expression`."""
    before, _, last = code.rpartition(" => ")
    log = run(f'{before} insert("" + ({last}));', program, variables, dialect)
    return text(log[-1][1])


def constraint(program, of, code, variables=()):
    inner = scope_of(program, variables).within(program.type(of), "it")
    return program.test(parse_expression(code, "constraint"), inner)


def holds(program, of, code, record, variables=None):
    variables = variables or {}
    test = constraint(program, of, code, variables)
    assert messages(program) == []
    item = program.classes[of].build(record) if isinstance(record, dict) else record
    return program.function("it, row", test.source)(item, tuple(variables.values()))

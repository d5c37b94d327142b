"""What stands at the top level of a file. Each function starts after its keyword, at `first`."""

from dataclasses import replace

from fyke.languages.drl.syntax import declarations as de
from fyke.languages.drl.syntax.conditions import And, Annotation
from fyke.languages.drl.syntax.grammar.annotations import annotations
from fyke.languages.drl.syntax.grammar.attributes import attribute
from fyke.languages.drl.syntax.grammar.conditions import (
    NAMED_CONSEQUENCES,
    conditions,
    entry_point_name,
    pattern,
)
from fyke.languages.drl.syntax.grammar.cursor import Cursor
from fyke.languages.drl.syntax.grammar.expressions import expression
from fyke.languages.drl.syntax.grammar.literals import string
from fyke.languages.drl.syntax.grammar.operands import arguments
from fyke.languages.drl.syntax.grammar.recovery import attempt
from fyke.languages.drl.syntax.grammar.statements import block, statements
from fyke.languages.drl.syntax.grammar.tokens import STRING, WORD
from fyke.languages.drl.syntax.grammar.types import dimensions, qualified, type_name
from fyke.languages.drl.syntax.source import Node
from fyke.languages.drl.syntax.statements import Block
from fyke.model.errors import RuleError

_IMPORTS = {"static": "static", "function": "function", "accumulate": "accumulate"}


def import_(c: Cursor, first: int) -> de.Import:
    kind = "type"
    if c.token in (*_IMPORTS, "acc") and c.kinds[c.at + 1] == WORD:
        kind = _IMPORTS.get(c.take(), "accumulate")
    name = qualified(c, "a name to import")
    if wildcard := c.accept("."):
        c.expect("*", "a name or '*'")
    alias = c.word("a name for the function") if kind == "accumulate" else None
    return de.Import(name, kind, wildcard, alias, place=c.since(first))


def global_(c: Cursor, first: int) -> de.Global:
    kind = type_name(c)
    if c.on_new_line() and c.kinds[c.at + 1] in (WORD, STRING):
        raise c.error("a global needs a type and a name", first)
    return de.Global(kind, c.word("the name of the global"), place=c.since(first))


def function(c: Cursor, first: int) -> de.Function:
    result = None if c.peek() == "(" else type_name(c)
    name = c.word("the name of the function")
    c.expect("(")
    parameters = c.listed(_parameter, ")")
    if c.accept("throws"):
        while type_name(c) and c.accept(","):
            pass  # Python checks no exceptions
    return de.Function(result, name, parameters, c.within("java", block), place=c.since(first))


def _parameter(c: Cursor) -> de.Parameter:
    first = c.at
    c.accept("final")
    kind = None if c.peek() in (",", ")") else type_name(c)
    if c.token == ".":
        raise c.error("variable arguments are not supported: take an array or a list")
    name = c.word("the name of a parameter")
    if kind:
        kind = replace(kind, dimensions=kind.dimensions + dimensions(c))
    return de.Parameter(kind, name, place=c.since(first))


def declare(c: Cursor, first: int) -> Node:
    if c.hyphenated() == "entry-point":
        c.take_hyphenated()
        name, notes = entry_point_name(c), annotations(c)
        c.expect("end")
        return de.DeclareEntryPoint(name, notes, place=c.since(first))
    qualifiers = ("window", "trait", "enum", "type")
    kind = c.take() if c.token in qualifiers and c.kinds[c.at + 1] == WORD else "type"
    if kind == "trait":
        raise c.error("traits are not supported: declare a type that extends another", first)
    name = qualified(c, "the name of a type")
    if kind == "window":
        notes, matched = annotations(c), pattern(c)
        c.expect("end")
        return de.DeclareWindow(name, matched, notes, place=c.since(first))
    parent = type_name(c) if c.accept("extends") else None
    if parent and parent.simple in ("RuleUnitData", "RuleUnit"):
        raise c.error("rule units are not supported: insert the facts into a session", first)
    notes = annotations(c)
    constants = [_constant(c)] if kind == "enum" else []
    while constants and c.accept(",") and c.token != ";":
        constants.append(_constant(c))
    fields = []
    while not (c.at_boundary() or (c.token == "end" and c.peek() != ":")):
        if not c.accept(";") and (field := attempt(c, _field)):
            fields.append(field)
    c.expect("end", f"'end' to close the declaration of {name}")
    return de.Declare(name, parent, notes, tuple(fields), tuple(constants), place=c.since(first))


def _constant(c: Cursor) -> de.EnumConstant:
    first = c.at
    name = c.word("the name of a constant")
    given = c.within("java", arguments) if c.token == "(" else ()
    return de.EnumConstant(name, given, place=c.since(first))


def _field(c: Cursor) -> de.Field:
    first = c.at
    name = c.word("a field, such as `age : int`")
    c.expect(":", f"':' and the type of {name}")
    kind = type_name(c)
    default = c.within("from", expression) if c.accept("=") else None
    return de.Field(name, kind, default, annotations(c), place=c.since(first))


def query(c: Cursor, first: int) -> de.Query:
    name = _name(c, "the name of the query")
    parameters: tuple[de.Parameter, ...] = ()
    if c.token == "(":
        opening = c.at
        c.take()
        try:
            parameters = c.listed(_parameter, ")")
        except RuleError:
            # It may open the first condition instead, which soon has a parenthesis of its own.
            if c.token not in ("(", ":", ":=") and c.peek() not in ("(", ":"):
                raise
            c.seek(opening)
    notes = annotations(c)
    c.accept("when")
    when = conditions(c)
    c.expect("end", f"'end' to close the query {name!r}")
    return de.Query(name, parameters, notes, when, place=c.since(first))


def _name(c: Cursor, what: str) -> str:
    if c.kind == STRING:
        return string(c)
    if c.token in ("when", "then") or c.kind != WORD:
        raise c.expected(what)
    return c.take_hyphenated()


def rule(c: Cursor, first: int) -> de.Rule:
    name = c.rule = attempt(c, lambda c: _name(c, "the name of the rule")) or ""
    parent = _name(c, "the name of a rule") if c.accept("extends") else None
    notes, attributes = _header(c)
    when = And(place=c.since(c.at))
    if c.accept("when") or c.token != "then":
        c.accept(":")
        when = conditions(c)
    c.expect("then")
    bodies: list[Block] = []
    while not bodies or c.accept("then"):
        if c.token == "[" and c.peek(2) == "]":
            c.report(c.error(NAMED_CONSEQUENCES, c.at - 1))
            c.seek(c.at + 3)
        elif bodies:
            c.report(c.error("a rule has only one `then`", c.at - 1))
        bodies.append(c.within(c.dialect, statements))
    c.expect("end", "'end' to close the rule")
    return de.Rule(name, parent, notes, attributes, when, bodies[0], place=c.since(first))


def _header(c: Cursor) -> tuple[tuple[Annotation, ...], tuple[de.Attribute, ...]]:
    notes = annotations(c)
    attributes = {}
    if c.accept("attributes"):
        c.accept(":")
    while c.token not in ("when", "then", "end") and not c.at_boundary():
        if c.peek() == ":" or (c.peek() == "(" and c.token[0].isupper()):
            c.report(c.expected("'when' before the conditions"))
            break
        if not (c.accept(",") or c.accept(";")) and (found := attempt(c, attribute)):
            attributes[found.name] = found
        notes += annotations(c)
    return notes, tuple(attributes.values())

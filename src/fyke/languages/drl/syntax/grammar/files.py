"""A whole file. After an error in one declaration, reading goes on with the next."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from fyke.languages.drl.syntax import declarations as de
from fyke.languages.drl.syntax.errors import BrokenRules
from fyke.languages.drl.syntax.expressions import Literal, Name
from fyke.languages.drl.syntax.grammar import declarations
from fyke.languages.drl.syntax.grammar.attributes import at_attribute, attribute
from fyke.languages.drl.syntax.grammar.cursor import Cursor
from fyke.languages.drl.syntax.grammar.recovery import shallow, skip_declaration
from fyke.languages.drl.syntax.grammar.types import qualified
from fyke.languages.drl.syntax.source import Node
from fyke.model.errors import RuleError

N = TypeVar("N", bound=Node)

_REFUSED = {
    "unit": "rule units are not supported: insert the facts into a session",
    "expander": "DSLs are not supported: expand the file to plain DRL first",
    "template": "rule templates are not supported: expand the file to plain DRL first",
}
_READERS: dict[str, Callable[[Cursor, int], Node]] = {
    "package": lambda c, first: Name(qualified(c, "the name of the package"), place=c.since(first)),
    "import": declarations.import_,
    "global": declarations.global_,
    "function": declarations.function,
    "declare": declarations.declare,
    "query": declarations.query,
    "rule": declarations.rule,
}


def whole_file(c: Cursor) -> de.File:
    nodes: list[Node] = []
    in_rules = 0
    while c.token:
        if c.accept(";"):
            continue
        first, dialect, errors, count = c.at, c.dialect, len(c.errors), len(nodes)
        if c.token == "template" and c.peek() == "header":
            raise c.error(_REFUSED["template"])  # and nothing in it is DRL yet
        try:
            nodes.append(shallow(c, _declaration))
        except RuleError as error:
            c.report(error)
            skip_declaration(c, first)
        if c.texts[first] == "rule":
            c.dialect = dialect
            if len(c.errors) > errors:
                del nodes[count:]
                in_rules += 0 if _hides_declaration(c, first) else len(c.errors) - errors
        c.rule = c.bindings = c.subject = None
    file = _assembled(c, nodes)
    if c.errors and in_rules == len(c.errors):
        raise BrokenRules(c.errors, file)
    return file


def _hides_declaration(c: Cursor, first: int) -> bool:
    """Whether a broken rule may have run on over something that other rules need."""
    return any(text in _READERS or text.startswith("/*") for text in c.texts[first + 1 : c.at])


def _declaration(c: Cursor) -> Node:
    first = c.at
    if c.token in _READERS:
        return _READERS[c.take()](c, first)
    if at_attribute(c):
        return attribute(c)
    if c.token in _REFUSED:
        raise c.error(_REFUSED[c.token])
    raise c.expected("rule, query, declare, function, global or import")


def _assembled(c: Cursor, nodes: list[Node]) -> de.File:
    def all_of(kind: type[N]) -> tuple[N, ...]:
        return tuple(node for node in nodes if isinstance(node, kind))

    packages = all_of(Name)
    for other in packages:
        if other != packages[0]:
            c.report(RuleError(f"the file is already in package {packages[0].name}", other.span))
    shared = {each.name: each for each in all_of(de.Attribute)}
    return de.File(
        packages[0].name if packages else "",
        all_of(de.Import),
        all_of(de.Global),
        all_of(de.Function),
        all_of(de.Declare),
        all_of(de.DeclareEntryPoint),
        all_of(de.DeclareWindow),
        all_of(de.Query),
        tuple(_inheriting(rule, shared) for rule in all_of(de.Rule)),
        c.dialect,
        place=c.since(0),
    )


def _inheriting(rule: de.Rule, shared: dict[str, de.Attribute]) -> de.Rule:
    attributes = shared | {each.name: each for each in rule.attributes}
    mvel = "dialect" in attributes and attributes["dialect"].value == Literal("mvel", "String")
    return replace(rule, attributes=tuple(attributes.values()), dialect="mvel" if mvel else "java")

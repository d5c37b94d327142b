"""Patterns and conditional elements. `and` binds more tightly than `or`, as in Drools."""

from collections.abc import Callable
from dataclasses import replace

from fyke.languages.drl.syntax import conditions as co
from fyke.languages.drl.syntax.expressions import Expression
from fyke.languages.drl.syntax.grammar.annotations import annotations
from fyke.languages.drl.syntax.grammar.cursor import Cursor
from fyke.languages.drl.syntax.grammar.expressions import constraint, expression, parenthesized
from fyke.languages.drl.syntax.grammar.literals import duration, string
from fyke.languages.drl.syntax.grammar.operands import OOPATH, arguments
from fyke.languages.drl.syntax.grammar.recovery import attempt
from fyke.languages.drl.syntax.grammar.statements import statements
from fyke.languages.drl.syntax.grammar.tokens import STRING, SYMBOL, WORD
from fyke.languages.drl.syntax.grammar.types import qualified, type_name
from fyke.languages.drl.syntax.statements import Block

NAMED_CONSEQUENCES = "named consequences are not supported: write a rule that extends this one"
_ACCUMULATE = ("accumulate", "acc")
_BINDS = (":", ":=")
_Constraints = tuple[co.Binding | Expression, ...]


def conditions(c: Cursor) -> co.And:
    """Up to `then` or `end`, which is left to the caller."""
    first = c.at
    found = []
    while not (c.at_boundary() or (c.token in ("then", "end") and c.peek() not in _BINDS)):
        if not c.accept(";") and (item := attempt(c, _disjunction)):
            found.append(item)
    return co.And(tuple(found), place=c.since(first))


def _disjunction(c: Cursor) -> co.Condition:
    return _infix(c, co.Or, ("or", "||"), _conjunction)


def _conjunction(c: Cursor) -> co.Condition:
    return _infix(c, co.And, ("and", "&&"), _element)


def _infix(
    c: Cursor,
    kind: type[co.And | co.Or],
    spellings: tuple[str, str],
    read: Callable[[Cursor], co.Condition],
) -> co.Condition:
    first = c.at
    items = [read(c)]
    while c.token in spellings:
        c.take()
        items.append(read(c))
    return items[0] if len(items) == 1 else kind(tuple(items), place=c.since(first))


def _element(c: Cursor) -> co.Condition:
    first, token, following = c.at, c.token, c.peek()
    if token == "(":
        return _group(c)
    if following in _BINDS:
        return _bound(c)
    if token in ("not", "exists"):
        c.take()
        return (co.Not if token == "not" else co.Exists)(_element(c), place=c.since(first))
    if (token, following) in (("do", "["), ("break", "["), ("if", "(")):
        raise c.error(NAMED_CONSEQUENCES)
    if following == "(":
        if token == "eval":
            c.take()
            return co.Eval(c.within(c.dialect, parenthesized), place=c.since(first))
        if token == "forall":
            c.take()
            return co.Forall(_patterns(c), place=c.since(first))
        if token in _ACCUMULATE:
            return _accumulate(c, _accumulated(c), first)
        if token == "groupby":
            raise c.error("groupby is not supported: match the key, then accumulate")
    return pattern(c)


def _group(c: Cursor) -> co.Condition:
    first = c.at
    c.take()
    prefix = c.take() if c.token in ("and", "or") else None
    items = [_disjunction(c)]
    while not c.accept(")"):
        if c.at_boundary():
            raise c.expected("')'")
        if not (c.accept(";") or c.accept(",")):
            items.append(_disjunction(c))
    if len(items) == 1:
        return items[0]
    return (co.Or if prefix == "or" else co.And)(tuple(items), place=c.since(first))


def _bound(c: Cursor) -> co.Condition:
    if c.peek(2) != "(":
        return pattern(c)
    first = c.at
    variable, unify = c.word("a variable"), c.take() == ":="
    group = _group(c)
    named = []
    for branch in group.items if isinstance(group, co.Or) else (group,):
        if not isinstance(branch, co.Pattern) or branch.variable:
            raise c.error("a variable can name only a pattern, or patterns joined by `or`", first)
        named.append(replace(branch, variable=variable, unify=unify))
    return named[0] if len(named) == 1 else co.Or(tuple(named), place=c.since(first))


def _patterns(c: Cursor) -> tuple[co.Pattern, ...]:
    first = c.at
    group = _group(c)
    items = group.items if isinstance(group, co.And) else (group,)
    patterns = tuple(item for item in items if isinstance(item, co.Pattern))
    if len(patterns) < len(items):
        raise c.error("forall takes only patterns: write it as not (A and not B)", first)
    return patterns


def pattern(c: Cursor) -> co.Pattern:
    first = c.at
    variable, unify = None, False
    if c.peek() in _BINDS:
        variable, unify = c.word("a variable"), c.take() == ":="
    if c.token == "/":
        raise c.error(OOPATH)
    pull = c.accept("?")
    kind = type_name(c, "a pattern, such as Person(age > 18)")
    if c.kind == WORD and c.kinds[c.at + 1] != SYMBOL and not c.on_new_line():
        raise c.error("expected a pattern: the sentences of a DSL are not supported", first)
    c.expect("(", f"'(' after {kind.name}")
    positional: tuple[Expression, ...] = ()
    tests = c.within("constraint", _constraints)
    if c.accept(";"):
        positional = tuple(test for test in tests if not isinstance(test, co.Binding))
        if len(positional) < len(tests):
            raise c.error("a binding cannot be positional: move it after the ';'", first)
        tests = c.within("constraint", _constraints)
    _close_constraints(c)
    notes = annotations(c)
    windows: list[co.Window] = []
    while c.accept("over") or (windows and c.token == "," and c.peek() == "window" and c.take()):
        windows.append(_window(c))
    source = _source(c) if c.token == "from" and c.peek() != ":" else None
    parts = (positional, tests, tuple(windows), source, notes + annotations(c))
    return co.Pattern(kind, variable, *parts, unify, pull, place=c.since(first))


def _constraints(c: Cursor) -> _Constraints:
    if c.token in (")", ";"):
        return ()
    found = constraint(c)
    while c.accept(","):
        found += constraint(c)
    return tuple(found)


def _close_constraints(c: Cursor) -> None:
    if c.token in ("and", "or"):
        raise c.error(f"within a pattern, write {'&&' if c.token == 'and' else '||'} for this")
    if c.kind == WORD and not c.on_new_line():
        raise c.expected("an operator (custom ones are not supported), ',' or ')'")
    c.expect(")", "an operator, ',' or ')'")


def _window(c: Cursor) -> co.Window:
    first = c.at
    c.expect("window")
    c.expect(":")
    if c.token not in ("time", "length"):
        raise c.expected("'time' or 'length'")
    kind = c.take()
    c.expect("(")
    if kind == "length" and not c.token.isdecimal():
        raise c.expected("a whole number of events")
    size = duration(c)
    c.expect(")")
    if size < 0:
        raise c.error("the size of a window cannot be negative", first)
    return co.Window(kind, size, place=c.since(first))


def _source(c: Cursor) -> co.PatternSource:
    c.take()
    first = c.at
    if c.hyphenated() == "entry-point":
        c.take_hyphenated()
        return co.EntryPoint(entry_point_name(c), place=c.since(first))
    if c.token in _ACCUMULATE and c.peek() == "(":
        condition = _accumulated(c)
        inline = c.token in ("init", "action") and c.peek() == "("
        return (_inline_accumulate if inline else _accumulate)(c, condition, first)
    if c.token == "collect" and c.peek() == "(":
        c.seek(first + 2)
        collected = _element(c)
        if not isinstance(collected, co.Pattern):
            raise c.error("collect takes one pattern: use accumulate with collectList", first)
        c.expect(")")
        return co.Collect(collected, place=c.since(first))
    if c.token == "window" and c.kinds[first + 1] == WORD and c.peek() != "then":
        c.take()
        return co.NamedWindow(c.take(), place=c.since(first))
    return co.From(c.within("from", expression), place=c.since(first))


def entry_point_name(c: Cursor) -> str:
    return string(c) if c.kind == STRING else c.word("the name of an entry point")


def _accumulated(c: Cursor) -> co.Condition:
    c.seek(c.at + 2)
    condition = _disjunction(c)
    if not (c.accept(";") or c.accept(",") or c.token == "init"):
        raise c.expected("';' and the functions to accumulate")
    return condition


def _accumulate(c: Cursor, condition: co.Condition, first: int) -> co.Accumulate:
    aggregates = [_aggregate(c)]
    while c.accept(","):
        aggregates.append(_aggregate(c))
    tests = c.within("constraint", _constraints) if c.accept(";") else ()
    _close_constraints(c)
    return co.Accumulate(condition, tuple(aggregates), tests, place=c.since(first))


def _aggregate(c: Cursor) -> co.Aggregate:
    first = c.at
    variable, unify = None, False
    if c.peek() in _BINDS:
        variable, unify = c.word("a variable"), c.take() == ":="
    function = qualified(c, "a function, such as sum($x)")
    given = c.within(c.dialect, arguments)
    return co.Aggregate(variable, function, given, unify, place=c.since(first))


def _inline_accumulate(c: Cursor, condition: co.Condition, first: int) -> co.InlineAccumulate:
    init = _code(c, "init") if c.token == "init" else Block()
    action = _code(c, "action")
    reverse = _code(c, "reverse") if c.token == "reverse" else None
    c.expect("result")
    c.expect("(")
    result = c.within(c.dialect, expression)
    c.accept(";")
    c.expect(")")
    c.expect(")")
    return co.InlineAccumulate(condition, init, action, reverse, result, place=c.since(first))


def _code(c: Cursor, keyword: str) -> Block:
    c.expect(keyword)
    c.expect("(")
    code = c.within(c.dialect, lambda c: statements(c, (")",)))
    c.expect(")")
    if not c.accept(","):
        c.accept(";")
    return code

"""Statements of Java and mvel. A semicolon may be left out at the end of a line or a block."""

from collections.abc import Callable
from dataclasses import replace

from fyke.languages.drl.syntax import statements as st
from fyke.languages.drl.syntax.expressions import Expression, TypeName
from fyke.languages.drl.syntax.grammar.cursor import Cursor
from fyke.languages.drl.syntax.grammar.expressions import ASSIGNMENTS, expression, parenthesized
from fyke.languages.drl.syntax.grammar.operands import changes
from fyke.languages.drl.syntax.grammar.recovery import attempt
from fyke.languages.drl.syntax.grammar.tokens import WORD
from fyke.languages.drl.syntax.grammar.types import dimensions, maybe_type, type_name

_AFTER_A_NAME = ASSIGNMENTS | {".", "[", "(", "++", "--"}
_CLASSES = "classes are not supported: use `declare`, or bind a host object"
_REFUSED = {
    **dict.fromkeys(("class", "interface", "enum"), _CLASSES),
    "def": "mvel's def is not supported: use a DRL function",
    "import": "an import belongs at the top of the file",
    "assert": "assert is not supported: use `if` and `throw`, or to add a fact, `insert`",
    "synchronized": "synchronized is not supported: consequences run one at a time, so remove it",
}


def statements(c: Cursor, closers: tuple[str, ...] = ()) -> st.Block:
    """Up to one of the closers or the end of the consequence, which is left to the caller."""
    first = c.at
    found: list[st.Statement] = []
    while c.token not in closers and not _at_end(c):
        if not c.accept(";"):
            found += attempt(c, _block_item) or ()
    return st.Block(tuple(found), place=c.since(first))


def block(c: Cursor) -> st.Block:
    first = c.at
    c.expect("{")
    inner = statements(c, ("}",))
    if not c.accept("}"):
        line = c.source.span(c.starts[first], c.starts[first]).line
        raise c.expected(f"'}}' to close the block of line {line}")
    return st.Block(inner.statements, place=c.since(first))


def _at_end(c: Cursor) -> bool:
    if c.token == "end":
        return c.peek() not in _AFTER_A_NAME
    return c.at_boundary() or (c.token == "then" and c.peek() == "[")


def _at_stop(c: Cursor) -> bool:
    return c.token in (";", "}", ")", "else") or _at_end(c)


def _finish(c: Cursor) -> None:
    if not (c.accept(";") or _at_stop(c) or c.on_new_line()):
        raise c.expected("';'")


def _block_item(c: Cursor) -> list[st.Statement]:
    first, token = c.at, c.token
    if token in _REFUSED and (c.kinds[first + 1] == WORD or c.peek() == "("):
        raise c.error(_REFUSED[token])
    if token == "{":
        return [block(c)]
    if token in _KEYWORDS and (token not in ("modify", "foreach") or c.peek() == "("):
        c.take()
        return [_KEYWORDS[token](c, first)]
    if c.kind == WORD and c.peek() == ":":
        c.seek(first + 2)
        return [st.Labelled(token, _statement(c), place=c.since(first))]
    found = _locals(c) or [_evaluation(c)]
    _finish(c)
    return found


def _statement(c: Cursor) -> st.Statement:
    first = c.at
    if _at_end(c):
        raise c.expected("a statement")
    found = [] if c.accept(";") else _block_item(c)
    return found[0] if len(found) == 1 else st.Block(tuple(found), place=c.since(first))


def _evaluation(c: Cursor) -> st.Statement:
    found = expression(c)
    return st.Evaluate(found, place=found.place)


def _declared_type(c: Cursor) -> TypeName | None:
    """The type that opens a declaration. If this is no declaration, the cursor stays."""
    first = c.at
    c.accept("final")
    kind = maybe_type(c)
    if kind and kind.name != "new" and c.kind == WORD and c.token not in _NOT_VARIABLES:
        unmistakable = c.peek() in ("=", ";", ",", ":") and not kind.name.startswith("$")
        if not c.at_boundary() and (unmistakable or not c.on_new_line()):
            return kind
    c.seek(first)
    return None


def _explicit(kind: TypeName | None) -> TypeName | None:
    return None if kind and kind.name == "var" else kind


def _locals(c: Cursor) -> list[st.Statement]:
    first = c.at
    kind = _declared_type(c)
    found: list[st.Statement] = []
    while kind and (not found or c.accept(",")):
        name = c.word("the name of a variable")
        own = replace(kind, dimensions=kind.dimensions + dimensions(c))
        value = expression(c) if c.accept("=") else None
        found.append(st.Local(_explicit(own), name, value, place=c.since(first)))
    return found


def _modify(c: Cursor, first: int) -> st.Statement:
    target = parenthesized(c)
    if c.token == ";":
        raise c.error("modify needs its changes in `{ }`; after setters, use `update`", first)
    return st.Modify(target, changes(c), place=c.since(first))


def _if(c: Cursor, first: int) -> st.Statement:
    test, then = parenthesized(c), _statement(c)
    if c.token == ";" and c.peek() == "else" and c.peek(-1) == "}":
        c.take()  # `modify (..) {..};` is one statement
    return st.If(test, then, _statement(c) if c.accept("else") else None, place=c.since(first))


def _while(c: Cursor, first: int) -> st.Statement:
    return st.While(parenthesized(c), _statement(c), place=c.since(first))


def _do(c: Cursor, first: int) -> st.Statement:
    body = _statement(c)
    c.expect("while")
    loop = st.DoWhile(body, parenthesized(c), place=c.since(first))
    _finish(c)
    return loop


def _for(c: Cursor, first: int) -> st.Statement:
    c.expect("(")
    header = c.at
    kind = _declared_type(c)
    name = c.take() if c.kind == WORD else ""
    if kind:
        kind = replace(kind, dimensions=kind.dimensions + dimensions(c))
    if name and c.accept(":"):
        items = expression(c)
        c.expect(")")
        return st.ForEach(_explicit(kind), name, items, _statement(c), place=c.since(first))
    c.seek(header)
    if setup := tuple(_locals(c)):
        c.expect(";")
    else:
        setup = c.listed(_evaluation, ";")
    test = None if c.token == ";" else expression(c)
    c.expect(";")
    return st.For(setup, test, c.listed(expression, ")"), _statement(c), place=c.since(first))


def _switch(c: Cursor, first: int) -> st.Statement:
    subject = parenthesized(c)
    c.expect("{")
    cases = []
    while not c.accept("}"):
        cases.append(_case(c))
    return st.Switch(subject, tuple(cases), place=c.since(first))


def _case(c: Cursor) -> st.Case:
    first = c.at
    labels: list[Expression] = []
    if not c.accept("default"):
        c.expect("case", "'case', 'default' or '}'")
        while not labels or c.accept(","):
            labels.append(c.within("case", expression))
    if c.accept("->"):
        body: tuple[st.Statement, ...] = (_statement(c), st.Break(place=c.since(first)))
    else:
        c.expect(":")
        body = statements(c, ("case", "default", "}")).statements
    return st.Case(tuple(labels), body, place=c.since(first))


def _jump(c: Cursor, first: int) -> st.Statement:
    label = None if _at_stop(c) or c.on_new_line() else c.word("a label or ';'")
    jump = (st.Break if c.texts[first] == "break" else st.Continue)(label, place=c.since(first))
    _finish(c)
    return jump


def _return(c: Cursor, first: int) -> st.Statement:
    named_end = c.token == "end" and not c.on_new_line() and not c.at_boundary()
    value = None if _at_stop(c) and not named_end else expression(c)
    found = st.Return(value, place=c.since(first))
    _finish(c)
    return found


def _throw(c: Cursor, first: int) -> st.Statement:
    found = st.Throw(expression(c), place=c.since(first))
    _finish(c)
    return found


def _try(c: Cursor, first: int) -> st.Statement:
    if c.token == "(":
        raise c.error("try with resources is not supported: close them in `finally`", first)
    body = block(c)
    catches = []
    while c.token == "catch":
        catches.append(_catch(c))
    final = block(c) if c.accept("finally") else None
    if not catches and not final:
        raise c.expected("'catch' or 'finally'")
    return st.Try(body, tuple(catches), final, place=c.since(first))


def _catch(c: Cursor) -> st.Catch:
    first = c.at
    c.take()
    c.expect("(")
    c.accept("final")
    types = [type_name(c)]
    while c.accept("|"):
        types.append(type_name(c))
    name = c.word("a name for the exception")
    c.expect(")")
    return st.Catch(tuple(types), name, block(c), place=c.since(first))


_KEYWORDS: dict[str, Callable[[Cursor, int], st.Statement]] = {
    "modify": _modify,
    "if": _if,
    "while": _while,
    "do": _do,
    "for": _for,
    "foreach": _for,
    "switch": _switch,
    "break": _jump,
    "continue": _jump,
    "return": _return,
    "throw": _throw,
    "try": _try,
}
_NOT_VARIABLES = frozenset({"instanceof", "else", "new", *_KEYWORDS} - {"modify", "foreach"})

"""What operators apply to: literals, names, calls, `new`, and the accessors that follow them."""

from dataclasses import replace

from fyke.languages.drl.syntax import expressions as ex
from fyke.languages.drl.syntax.conditions import Binding
from fyke.languages.drl.syntax.grammar import expressions, restrictions
from fyke.languages.drl.syntax.grammar.cursor import Cursor
from fyke.languages.drl.syntax.grammar.literals import number, string
from fyke.languages.drl.syntax.grammar.tokens import NUMBER, STRING, WORD
from fyke.languages.drl.syntax.grammar.types import dimensions, type_arguments, type_name

OOPATH = "OOPath is not supported: write a pattern for each step, joined with `from`"
_CONSTANTS: dict[str, tuple[bool | None, ex.LiteralKind]] = {
    "true": (True, "boolean"),
    "false": (False, "boolean"),
    "null": (None, "null"),
}
_RESERVED = frozenset(
    {"if", "else", "for", "while", "do", "try", "catch", "finally", "return", "throw", "break"}
    | {"continue", "case", "default", "instanceof"}
)
_ACCESSORS = frozenset({".", "!.", ".?", "[", "#", "++", "--", "::"})


def operand(c: Cursor) -> ex.Expression:
    first = c.at
    found = _primary(c)
    while (token := c.token) in _ACCESSORS:
        if token == "::":
            raise c.error("method references are not supported: use a loop, or a function")
        if token in ("[", "++", "--") and c.on_new_line():
            break
        c.take()
        if token == "[":
            index = expressions.unbound(c)
            c.expect("]")
            found = ex.Index(found, index, place=c.since(first))
        elif token == "#":
            found = ex.InlineCast(found, _cast_type(c), place=c.since(first))
        elif token in ("++", "--"):
            target = expressions.assignable(c, found, first)
            found = ex.Increment(token, target, False, place=c.since(first))
        else:
            found = _member(c, found, token != ".", first)
    return found


def _primary(c: Cursor) -> ex.Expression:
    first, token, kind = c.at, c.token, c.kinds[c.at]
    if kind == WORD:
        return _named(c)
    if kind == NUMBER:
        return number(c)
    if kind == STRING:
        value = string(c)
        char = token[0] == "'" and len(value) == 1 and c.mode in ("java", "case")
        return ex.Literal(value, "char" if char else "String", place=c.since(first))
    if token == "(":
        _refuse_lambda(c)
        return expressions.parenthesized(c)
    if token == "[":
        return _list_or_map(c)
    if token == "{":
        return _array(c)
    if token == "/" and c.mode in ("constraint", "from"):
        raise c.error(OOPATH)
    raise c.expected("a value")


def _named(c: Cursor) -> ex.Expression:
    first, name = c.at, c.token
    if name in _RESERVED and c.mode != "constraint":
        raise c.expected("a value")
    if name == "not" and (c.peek() == "(" or c.kinds[first + 1] == WORD):
        raise c.error("within an expression, write ! for this")
    c.word("a value")
    if name in _CONSTANTS or (name == "nil" and c.mode == "mvel"):
        return ex.Literal(*_CONSTANTS.get(name, (None, "null")), place=c.since(first))
    if name == "new" and c.kind == WORD:
        return _new(c, first)
    if not _at_arguments(c):
        return ex.Name(name, place=c.since(first))
    if name == "switch":
        raise c.error("switch expressions are not supported: use a switch statement", first)
    given = arguments(c)
    if name == "with" and len(given) == 1 and c.token == "{":
        return ex.With(given[0], changes(c), place=c.since(first))
    return ex.Call(None, name, given, place=c.since(first))


def _at_arguments(c: Cursor) -> bool:
    if c.token != "(":
        return False
    if c.mode == "constraint":
        return not restrictions.at_restriction(c)
    return c.mode != "from" or not c.on_new_line()  # there, it opens the next condition


def arguments(c: Cursor) -> tuple[ex.Expression, ...]:
    c.expect("(")
    return c.listed(expressions.unbound, ")")


def changes(c: Cursor) -> tuple[ex.Expression, ...]:
    """The block of a `modify` or `with`."""
    c.expect("{")
    found = []
    while not c.accept("}"):
        found.append(expressions.expression(c))
        if not (c.accept(",") or c.accept(";") or c.token == "}" or c.on_new_line()):
            raise c.expected("',' or '}'")
    return tuple(found)


def _member(c: Cursor, target: ex.Expression, null_safe: bool, first: int) -> ex.Expression:
    if c.token == "(" and c.mode == "constraint":
        return _grouped(c, target, null_safe, first)
    if c.token == "{":
        return ex.With(target, changes(c), place=c.since(first))
    if c.token == "<":
        type_arguments(c)
    name = c.word("the name of a field or method")
    if _at_arguments(c):
        return ex.Call(target, name, arguments(c), null_safe, place=c.since(first))
    path = c.texts[first : c.at - 2]
    if name == "class" and "(" not in path and path[-1][0].isupper():
        return ex.ClassLiteral(ex.TypeName("".join(path), place=target.place), place=c.since(first))
    return ex.Member(target, name, null_safe, place=c.since(first))


def _grouped(c: Cursor, root: ex.Expression, null_safe: bool, first: int) -> ex.Expression:
    c.take()
    items = [item for group in c.listed(expressions.constraint, ")") for item in group]
    place = c.since(first)
    tests: list[ex.Expression] = []
    if null_safe:
        tests.append(ex.Binary("!=", root, ex.Literal(None, "null", place=place), place=place))
    for item in items:
        if not isinstance(item, Binding):
            tests.append(restrictions.rooted(item, root))
        elif c.bindings is None:
            raise c.error("a variable cannot be bound here", first)
        else:
            c.bindings.append(replace(item, value=restrictions.rooted(item.value, root)))
    if not tests:
        return ex.Literal(True, "boolean", place=place)
    return expressions.balanced("&&", [(test, place) for test in tests])


def _cast_type(c: Cursor) -> ex.TypeName:
    """In `a#org.shop.Book.title`, the type ends with its first capitalised part."""
    first = c.at
    name = part = c.word("a type")
    while part[0].islower() and c.accept("."):
        part = c.word("a type")
        name += f".{part}"
    return ex.TypeName(name, place=c.since(first))


def _new(c: Cursor, first: int) -> ex.Expression:
    kind = type_name(c)
    if kind.dimensions:
        return ex.NewArray(kind, (), _array(c), place=c.since(first))
    sizes = []
    while c.token == "[" and c.peek() != "]":
        c.take()
        sizes.append(expressions.unbound(c))
        c.expect("]")
    if sizes:
        kind = replace(kind, dimensions=len(sizes) + dimensions(c))
        return ex.NewArray(kind, tuple(sizes), place=c.since(first))
    given = arguments(c)
    if c.token == "{":
        raise c.error("anonymous classes are not supported: bind a host object instead", first)
    return ex.New(kind, given, place=c.since(first))


def _array(c: Cursor) -> ex.ArrayLiteral:
    first = c.at
    c.expect("{")
    items = []
    while not c.accept("}"):
        items.append(expressions.unbound(c))
        if c.token != "}":
            c.expect(",", "',' or '}'")
    return ex.ArrayLiteral(tuple(items), place=c.since(first))


def _list_or_map(c: Cursor) -> ex.Expression:
    first = c.at
    c.take()
    if c.accept(":"):
        c.expect("]")
        return ex.MapLiteral((), (), place=c.since(first))
    entries = c.listed(_entry, "]")
    keys = tuple(key for key, _ in entries)
    values = tuple(value for _, value in entries if value)
    if not values:
        return ex.ListLiteral(keys, place=c.since(first))
    if len(values) < len(keys):
        raise c.error("each key of a map needs a value: [key : value, ...]", first)
    return ex.MapLiteral(keys, values, place=c.since(first))


def _entry(c: Cursor) -> tuple[ex.Expression, ex.Expression | None]:
    return expressions.unbound(c), expressions.unbound(c) if c.accept(":") else None


def _refuse_lambda(c: Cursor) -> None:
    """Its parameters would otherwise fail first, as a wrong expression."""
    at = c.at + 1
    while c.kinds[at] == WORD or c.texts[at] in (",", ".", "<", ">"):
        at += 1
    if c.texts[at] == ")" and c.texts[at + 1] == "->" and c.mode != "case":
        raise c.error(expressions.LAMBDAS)

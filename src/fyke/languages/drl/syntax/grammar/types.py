"""Names of types. Many constructs begin like one, so reading a type can be tried and undone."""

from fyke.languages.drl.syntax.expressions import TypeName
from fyke.languages.drl.syntax.grammar.cursor import Cursor
from fyke.languages.drl.syntax.grammar.tokens import WORD

PRIMITIVES = frozenset({"boolean", "byte", "char", "short", "int", "long", "float", "double"})


def qualified(c: Cursor, what: str) -> str:
    name = c.word(what)
    while c.token == "." and c.kinds[c.at + 1] == WORD:
        name += c.take() + c.take()
    return name


def type_name(c: Cursor, what: str = "a type") -> TypeName:
    found = maybe_type(c)
    if found is None:
        raise c.expected(what)
    return found


def maybe_type(c: Cursor) -> TypeName | None:
    """The longest type that starts here. If there is none, the cursor stays."""
    first = c.at
    if c.kinds[first] != WORD or c.at_boundary():
        return None
    name = qualified(c, "a type")
    arguments = type_arguments(c) if c.token == "<" else ()
    return TypeName(name, arguments, dimensions(c), place=c.since(first))


def dimensions(c: Cursor) -> int:
    count = 0
    while c.token == "[" and c.peek() == "]":
        c.seek(c.at + 2)
        count += 1
    return count


def type_arguments(c: Cursor) -> tuple[TypeName, ...]:
    """`<A, ? extends B>` or `<>`. If the `<` turns out to be a comparison, the cursor stays."""
    first = c.at
    c.take()
    arguments = []
    while argument := _type_argument(c):
        arguments.append(argument)
        if not c.accept(","):
            break
    if c.accept(">"):
        return tuple(arguments)
    c.seek(first)
    return ()


def _type_argument(c: Cursor) -> TypeName | None:
    first = c.at
    if not c.accept("?") or c.accept("extends"):
        return maybe_type(c)
    if c.accept("super"):
        maybe_type(c)
    return TypeName("Object", place=c.since(first))

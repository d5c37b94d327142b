"""Annotations, and other text between parentheses that is not cut into parts."""

from fyke.languages.drl.syntax.conditions import Annotation
from fyke.languages.drl.syntax.grammar.cursor import Cursor
from fyke.languages.drl.syntax.grammar.types import qualified


def annotations(c: Cursor) -> tuple[Annotation, ...]:
    found = []
    while c.token == "@" and c.peek() != "{":
        first = c.at
        c.take()
        name = qualified(c, "the name of an annotation")
        argument = _argument(c) if c.token == "(" else None
        found.append(Annotation(name, argument, place=c.since(first)))
    return tuple(found)


def _argument(c: Cursor) -> str:
    opening = c.at
    c.take()
    depth = 0
    while depth or c.token != ")":
        if not c.token or (c.on_new_line() and c.at_boundary()):
            c.seek(opening)
            raise c.error("this parenthesis is never closed")
        depth += (c.token == "(") - (c.token == ")")
        c.take()
    source, start, stop = c.since(opening + 1)
    c.take()
    return source.text[start:stop]

"""Going on after an error, so that one pass finds them all. Every recovery moves forward."""

from collections.abc import Callable
from typing import TypeVar

from fyke.languages.drl.syntax.grammar.cursor import DECLARATIONS, Cursor
from fyke.languages.drl.syntax.grammar.tokens import STRING, SYMBOL, WORD
from fyke.languages.drl.syntax.source import Node
from fyke.model.errors import RuleError

T = TypeVar("T")
N = TypeVar("N", bound=Node)

DEEPEST = 120
"""Later passes recurse over the tree, and Python's own compiler over what they make of it."""

_TOO_DEEP = f"this is nested more than {DEEPEST} deep: split it into smaller parts"
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CONTINUING = frozenset({"else", "catch", "finally", "from", "over", "and", "or"})
_FINISHING = frozenset({")", "]", "}", ";", "++", "--"})


def attempt(c: Cursor, read: Callable[[Cursor], T]) -> T | None:
    """One statement, condition, attribute or field; or None, with its error reported."""
    first = c.at
    try:
        return read(c)
    except RuleError as error:
        c.report(error)
        c.bindings = c.subject = None
        _skip_item(c, first, max(c.at, first + 1))
        return None


def _skip_item(c: Cursor, first: int, failed: int) -> None:
    """To the end of the item's brackets and line. If they never close, to the next line."""
    c.seek(first)
    open_: list[str] = []
    next_line = None
    while c.token and not (c.at >= failed and c.at_boundary()):
        if c.at >= failed:
            fresh = _starts_item(c)
            if not open_ and (fresh or c.token == "}" or c.peek(-1) == ";"):
                return
            if next_line is None and (fresh or c.token == "}"):
                next_line = c.at
            if c.token == "}" and open_[-1:] != ["}"]:
                break
        token = c.take()
        if token in _CLOSERS:
            open_.append(_CLOSERS[token])
        elif open_ and token == open_[-1]:
            open_.pop()
    if open_ and next_line is not None:
        c.seek(next_line)


def _starts_item(c: Cursor) -> bool:
    finished = c.kinds[c.at - 1] != SYMBOL or c.peek(-1) in _FINISHING
    return c.kind == WORD and c.token not in _CONTINUING and finished and c.on_new_line()


def skip_declaration(c: Cursor, first: int) -> None:
    """To the next keyword that opens a line, or follows an `end`."""
    if c.at == first:
        c.take()
    while c.token:
        named = c.token in DECLARATIONS and c.kinds[c.at + 1] in (WORD, STRING)
        if named and (c.on_new_line() or c.peek(-1) in ("end", ";")):
            return
        c.take()


def shallow(c: Cursor, read: Callable[[Cursor], N]) -> N:
    """What `read` gives, provided that its tree is not too deep."""
    first = c.at
    try:
        node = read(c)
    except RecursionError:
        raise c.error(_TOO_DEEP) from None
    if c.at - first > DEEPEST:
        level: list[Node] = [node]
        for _ in range(DEEPEST):
            level = [child for parent in level for child in parent.children()]
        if level:
            c.report(RuleError(_TOO_DEEP, level[0].span, c.rule))
    return node

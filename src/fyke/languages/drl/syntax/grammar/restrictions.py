"""What constraints add to Java's expressions: operators that are words, and short forms."""

import math
from dataclasses import replace

from fyke.languages.drl.syntax import expressions as ex
from fyke.languages.drl.syntax.grammar.cursor import Cursor
from fyke.languages.drl.syntax.grammar.literals import duration
from fyke.languages.drl.syntax.grammar.tokens import NUMBER, STRING, WORD
from fyke.model.errors import suggestion

COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
TEMPORAL = {
    **dict.fromkeys(("after", "before", "coincides", "overlaps", "overlappedby"), (1, 2)),
    **dict.fromkeys(("during", "includes"), (1, 2, 4)),
    **dict.fromkeys(("meets", "metby", "starts", "startedby", "finishes", "finishedby"), (1,)),
}
"""How many parameters each takes, if any."""
WORDS = frozenset(
    {"matches", "contains", "excludes", "memberOf", "soundslike", "str", "in", "notin", *TEMPORAL}
)
_TEXT_TESTS = ("startsWith", "endsWith", "length")


def at_word_operator(c: Cursor) -> bool:
    if c.mode == "constraint":
        return (c.peek() if c.token == "not" else c.token) in WORDS
    return c.mode == "mvel" and c.token in ("contains", "soundslike") and not c.on_new_line()


def at_restriction(c: Cursor, ahead: int = 0) -> bool:
    """Whether a test with no left side starts here, after any opening parentheses."""
    at = c.at + ahead
    while c.texts[at] == "(":
        at += 1
    token, following = c.texts[at : at + 2]
    if token not in WORDS:
        return token in COMPARISONS or (token == "not" and following in WORDS)
    if token in ("in", "notin"):
        return following == "("
    if following == "[":
        return token in TEMPORAL or c.texts[at + 2] in _TEXT_TESTS
    # A field may be called `after` or `contains` too.
    return c.kinds[at + 1] in (WORD, STRING, NUMBER) and following not in (*WORDS, "not")


def text_test(c: Cursor) -> str:
    """The `[startsWith]` after `str`."""
    c.expect("[")
    if c.token not in _TEXT_TESTS:
        raise c.error(f"str has no test {c.token!r}; {suggestion(c.token, _TEXT_TESTS)}")
    test = c.take()
    c.expect("]")
    return test


def bounds(c: Cursor, operator: str) -> tuple[int | float, ...]:
    first = c.at
    found = c.listed(_bound, "]") if c.accept("[") else ()
    if found and len(found) not in TEMPORAL[operator]:
        counts = " or ".join(map(str, TEMPORAL[operator]))
        raise c.error(f"{operator} has {len(found)} parameters here, but takes {counts}", first)
    return found


def _bound(c: Cursor) -> int | float:
    sign = c.take() if c.token in ("-", "+") and c.peek() == "*" else ""
    if c.accept("*"):
        return -math.inf if sign == "-" else math.inf
    return duration(c)


def rooted(test: ex.Expression, root: ex.Expression) -> ex.Expression:
    """A test within `root.( ... )`, written out."""
    match test:
        case ex.Binary("&&" | "||"):
            return replace(test, left=rooted(test.left, root), right=rooted(test.right, root))
        case ex.Binary() | ex.Relation() | ex.Temporal():
            return replace(test, left=rooted(test.left, root))
        case ex.Unary() | ex.In() | ex.InstanceOf() | ex.InlineCast() | ex.Cast():
            return replace(test, operand=rooted(test.operand, root))
        case ex.Member() | ex.Index() | ex.Call():
            return replace(test, target=rooted(test.target, root) if test.target else root)
        case ex.Name("this"):
            return root
        case ex.Name(name) if not name.startswith("$"):
            return ex.Member(root, name, place=test.place)
    return test

"""How the user wrote the parts of a rule, for explanations. It has no bearing on the meaning."""

import linecache
from collections.abc import Iterable
from typing import NamedTuple

from fyke.model.errors import Span
from fyke.model.expressions import Expr

WHOLE = ""
"""The `part` whose `names` are all those of the rule."""
THROTTLE = "@throttle"


class Written(NamedTuple):
    part: Expr | str
    """A condition, or the variable of a pattern, a quantifier, a window or a goal."""
    span: Span
    code: str
    """The line as it was then; its file may change while the rule runs."""
    text: str
    """The part itself. In Python there is none, but for the statement that claims a variable."""
    names: tuple[tuple[str, Expr], ...]
    """What the names in the text stand for, where the model does not have them."""


def written(
    parts: Iterable[Expr | str], span: Span, text: str = "", names: Iterable[tuple[str, Expr]] = ()
) -> list[Written]:
    code, named = linecache.getline(span.file, span.line), tuple(names)
    return [Written(each, span, code, text, named) for each in parts]

"""The parser's position in the tokens, the context in which it reads, and its errors so far."""

import re
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from fyke.languages.drl.syntax.conditions import Binding
from fyke.languages.drl.syntax.expressions import Expression
from fyke.languages.drl.syntax.grammar.tokens import BROKEN, END, STRING, WORD, tokens_of
from fyke.languages.sources import Place, Source
from fyke.model.errors import RuleError

T = TypeVar("T")

DECLARATIONS = ("rule", "query", "declare", "function", "global", "import", "package")
_HYPHENATED = re.compile(r"\w+(?:-[^\W\d]\w*)*")


class Cursor:
    def __init__(self, source: Source, dialect: str) -> None:
        self.source = source
        self.texts, self.kinds, self.starts = tokens_of(source.text)
        self.at = 0
        self.token = self.texts[0]
        """The text of the current token; empty at the end. A string keeps its quotes."""
        self.errors: list[RuleError] = []
        self.rule: str | None = None
        self.dialect = dialect
        """Of the rule's code: `java` or `mvel`."""
        self.mode = dialect
        """Of the expression at hand: a dialect, `constraint`, or `from` for a pattern's source."""
        self.subject: Expression | None = None
        """What an abbreviated restriction, such as `&& < 9`, would be about."""
        self.bindings: list[Binding] | None = None
        """Where `$v : value` goes; None wherever a colon means something else."""

    @property
    def kind(self) -> int:
        return self.kinds[self.at]

    def peek(self, ahead: int = 1) -> str:
        return self.texts[self.at + ahead]

    def seek(self, at: int) -> None:
        self.at = at
        self.token = self.texts[at]

    def take(self) -> str:
        token = self.token
        if token:
            self.at += 1
            self.token = self.texts[self.at]
        return token

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.at += 1
        self.token = self.texts[self.at]
        return True

    def expect(self, token: str, what: str = "") -> None:
        if not self.accept(token):
            raise self.expected(what or repr(token))

    def word(self, what: str) -> str:
        if self.kinds[self.at] != WORD or self.at_boundary():
            raise self.expected(what)
        return self.take()

    def hyphenated(self) -> str:
        """The current word with those that hyphens join to it, as in `no-loop`."""
        found = _HYPHENATED.match(self.source.text, self.starts[self.at])
        return found[0] if found else self.token

    def take_hyphenated(self) -> str:
        word = self.hyphenated()
        self.seek(self.at + 2 * word.count("-") + 1)
        return word

    def listed(self, read: Callable[["Cursor"], T], closer: str) -> tuple[T, ...]:
        """Items between commas, and then the closer."""
        if self.accept(closer):
            return ()
        items = [read(self)]
        while self.accept(","):
            items.append(read(self))
        self.expect(closer, f"',' or {closer!r}")
        return tuple(items)

    def within(self, mode: str, read: Callable[["Cursor"], T]) -> T:
        outer, self.mode = self.mode, mode
        try:
            return read(self)
        finally:
            self.mode = outer

    def since(self, first: int) -> Place:
        """From the token at `first` to the last one taken."""
        last, start = self.at - 1, self.starts[first]
        stop = self.starts[last] + len(self.texts[last]) if last >= first else start
        return tuple.__new__(Place, (self.source, start, stop))

    def on_new_line(self) -> bool:
        text, starts = self.source.text, self.starts
        return not self.at or text.find("\n", starts[self.at - 1], starts[self.at]) >= 0

    def at_boundary(self) -> bool:
        """Whether a part of a rule surely ends here, though any keyword could be a name."""
        token = self.token
        if token == "end":
            following = self.peek(2) if self.peek() == ";" and self.on_new_line() else self.peek()
            return not following or following in DECLARATIONS
        if token == "then":
            return self.kinds[self.at + 1] in (WORD, END) and self.peek() != "instanceof"
        if token in DECLARATIONS:
            return self.kinds[self.at + 1] in (WORD, STRING) and self._opens_declaration()
        return not token

    def _opens_declaration(self) -> bool:
        if not self.on_new_line():
            return False
        if self.token in ("rule", "query"):
            named = self.kinds[self.at + 1] == STRING
            return named or self.peek(2) in ("when", "then", "salience", "extends")
        return self.token in ("declare", "function") and self.kinds[self.at + 2] == WORD

    def error(self, message: str, first: int | None = None) -> RuleError:
        """About the current token, or about all that was taken since `first`."""
        if first is None or first == self.at:
            start = self.starts[self.at]
            stop = start + len(self.token)
        else:
            _, start, stop = self.since(first)
        return RuleError(message, self.source.span(start, stop), self.rule)

    def expected(self, what: str) -> RuleError:
        token = self.token
        if self.kind == BROKEN:
            return self.error(_broken(token))
        if token == "@" and self.peek() == "{":
            return self.error("rule templates are not supported: expand `@{...}` first")
        shown = repr(token if len(token) < 40 else token[:37] + "...")
        return self.error(f"expected {what}, found {shown if token else 'the end of the file'}")

    def report(self, error: RuleError) -> None:
        """Keeps an error, unless it only follows from the last one, at the same place."""
        span = error.span
        last = self.errors[-1].span if self.errors else None
        if not last or (last.line, last.column) != (span.line, span.column):
            self.errors.append(error)


def _broken(token: str) -> str:
    if token.startswith("/*"):
        return "this comment is never closed: add */"
    if token in "\"'":
        return f"this string is never closed: add {token}"
    return f"unexpected character {token!r} ({unicodedata.name(token, 'unnamed').lower()})"

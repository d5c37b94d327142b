"""The tokens of SPARQL 1.1 (section 19.8 of its specification), each with its place."""

import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from fyke.languages.sources import Source
from fyke.model.errors import RuleError, Span

_LETTER = (
    "A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f"
    "\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_START = f"{_LETTER}_0-9"
_LATER = f"{_START}\xb7\u0300-\u036f\u203f\u2040"
_INSIDE = rf"(?>\.*+[{_LATER}\-])*+"
_ESCAPED = r"%[0-9A-Fa-f]{2}|\\[-_~.!$&'()*+,;=/?#@%]"
_LOCAL = rf"(?:[{_START}:]|{_ESCAPED})(?>\.*+(?:[{_LATER}:\-]|{_ESCAPED}))*+"
_KINDS = {
    "space": r"[ \t\n]+|#[^\n]*",
    "iri": r"""<(?>[^<>"{}|^`\\\0- ]|\\[uU])*+>""",
    "string": "|".join(
        rf"{q * 3}(?>{q}{{0,2}}(?:[^{q}\\]|\\.))*+{q * 3}|(?!{q * 3}){q}(?>[^{q}\\\n]|\\.)*+{q}"
        for q in "\"'"
    ),
    "variable": f"[?$][{_START}][{_LATER}]*",
    "blank": f"_:[{_START}]{_INSIDE}",
    "prefixed": f"(?:[{_LETTER}]{_INSIDE})?:(?:{_LOCAL})?",
    "language": "@[A-Za-z]+(?:-[A-Za-z0-9]+)*",
    "number": r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eE][+-]?[0-9]+|[0-9]*\.[0-9]+|[0-9]+)",
    "word": "[A-Za-z][A-Za-z0-9_]*",
    "mark": r"\^\^|&&|\|\||[!<>]=|[-+*/=<>!^|?.,;(){}\[\]]",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{rule})" for kind, rule in _KINDS.items()), re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})|(.))", re.DOTALL)
_MEANINGS = dict(zip("tbnrf\"'\\", "\t\b\n\r\f\"'\\", strict=True))


class Token(NamedTuple):
    kind: str
    text: str
    span: Span

    @property
    def key(self) -> str:
        """A keyword in capitals, or a mark."""
        return self.text.upper() if self.kind in ("word", "mark") else ""

    @property
    def shown(self) -> str:
        if self.kind == "end":
            return "the end of the query"
        return repr(self.text if len(self.text) < 60 else f"{self.text[:57]}...")

    def refuse(self, message: str) -> NoReturn:
        raise RuleError(message, self.span)


class Cursor:
    """The last token, of the kind `end`, is never passed."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens, self._at = tokens, 0

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._at + ahead, len(self._tokens) - 1)]

    def take(self) -> Token:
        token = self.peek()
        self._at += 1
        return token

    def accept(self, *keys: str) -> Token | None:
        return self.take() if self.peek().key in keys else None

    def expect(self, kind: str, wanted: str) -> Token:
        """`kind` may be a token's key instead."""
        if kind not in ((token := self.take()).kind, token.key):
            token.refuse(f"expected {wanted}, but found {token.shown}")
        return token


def tokens_of(source: Source) -> Iterator[Token]:
    text, at, end = source.text, 0, 0
    while at < len(text):
        if not (found := _TOKEN.match(text, at)):
            if text[at] in "\"'":
                message = "this string has no end; close it, or use three quotes for several lines"
            else:
                message = f"SPARQL has no {text[at]!r} here; remove it, or put it in a string"
            raise RuleError(message, source.span(at, at + 1))
        if found.lastgroup != "space":
            yield Token(found.lastgroup or "", found[0], source.span(at, end := found.end()))
        at = found.end()
    yield Token("end", "", source.span(end, end))


def unescaped(text: str, token: Token) -> str:
    def meaning(found: re.Match[str]) -> str:
        if found[3] in _MEANINGS:
            return _MEANINGS[found[3]]
        code = -1 if found[3] else int(found[1] or found[2], 16)
        if not 0 <= code <= 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            token.refuse(
                f"{found[0]} is no escape; write a backslash as \\\\, "
                "and a character as \\u with 4 hex digits or \\U with 8"
            )
        return chr(code)

    return _ESCAPE.sub(meaning, text)

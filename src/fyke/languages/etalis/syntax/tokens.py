"""Cuts Prolog text into tokens. It never fails: what it cannot read is a token of kind `bad`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?>\s+|%[^\n]*|/\*.*?\*/)*+
    (?: (?P<word>rule:(?!-)|[^\W\d]\w*)
      | (?P<mark>[(),|\[\]{}])
      | (?P<end>\.(?=\s|%|/\*|\Z))
      | (?P<number>0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)
      | (?P<quoted>'(?>[^'\\\n]|''|\\x[0-9a-fA-F]+\\|\\.)*+'
                  |"(?>[^"\\\n]|""|\\x[0-9a-fA-F]+\\|\\.)*+")
      | (?P<bad>/\*.*|['"][^\n]*)
      | (?P<symbol>!=|[!;]|=\.\.|\.|[-+*/\\^<>=~:?@\#&$]+)
      | (?P<eof>\Z)
      | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = r"\\x[0-9a-fA-F]{1,6}\\|\\u[0-9a-fA-F]{4}|\\.|"
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": "", **{each: each for each in "\\'\"`"}}


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    stop: int


def tokens_of(text: str) -> Iterator[Token]:
    """The last is of kind `eof`."""
    for found in _TOKEN.finditer(text):
        kind = found.lastgroup or "eof"
        yield Token(kind, found[kind], found.start(kind), found.end())
        if kind == "eof":
            return


def unquoted(text: str) -> str:
    """What a quoted token stands for. Raises ValueError for an escape that is none."""

    def meaning(found: re.Match[str]) -> str:
        escape = found[0][1:]
        if len(escape) == 1 and escape in _ESCAPED:
            return _ESCAPED[escape]
        code = int(escape[1:].rstrip("\\"), 16) if len(escape) > 1 else -1
        if not (0 <= code < 0xD800 or 0xE000 <= code < 0x110000):
            raise ValueError(f"{found[0]} is not an escape; write \\\\ for a backslash")
        return chr(code)

    return re.sub(_ESCAPE + text[0] * 2, meaning, text[1:-1], flags=re.DOTALL)

"""Java's regular expressions, run by RE2, so that none takes more than linear time."""

import re
from functools import lru_cache
from typing import Any

from fyke.languages.drl.java.values.exceptions import Thrown
from fyke.model.functions import regex

_POSIX = "Alpha|Digit|Alnum|Upper|Lower|Punct|Space|Blank|XDigit|ASCII|Print|Graph|Cntrl"
_TOKEN = re.compile(
    rf"(?s)\\Q.*?(?:\\E|$)|\\[pP]\{{(?:{_POSIX}|Is\w+)\}}|\\u[0-9a-fA-F]{{4}}|\\.|&&|\[\^?\]?|\]"
)
_REFERENCE = re.compile(r"(?s)\\(.)|\$(\d)|\$\{(\w+)\}")


def _in_re2_syntax(pattern: str) -> str:
    in_class = False

    def rewritten(found: re.Match[str]) -> str:
        nonlocal in_class
        token = found[0]
        if in_class and (token == "&&" or token[0] == "["):
            raise ValueError(f"{pattern!r} nests or intersects classes; write them as one class")
        if token[0] in "[]":
            in_class = token[0] == "["
        elif token.startswith("\\u"):
            return f"\\x{{{token[2:]}}}"
        elif token[1:5] in ("p{Is", "P{Is"):
            return token[:3] + token[5:]
        elif token[1:3] in ("p{", "P{") or token == "\\s":
            name = "space" if token == "\\s" else token[3:-1].lower()
            posix = f"[:{'^' if token[1] == 'P' else ''}{name}:]"
            return posix if in_class else f"[{posix}]"
        return token

    return _TOKEN.sub(rewritten, pattern)


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> Any:
    try:
        return regex(_in_re2_syntax(pattern))
    except ValueError as error:
        raise Thrown("PatternSyntaxException", str(error)) from None


def matches(text: str, pattern: str) -> bool:
    return compiled(pattern).fullmatch(text) is not None


def found_in(text: str, pattern: str) -> list[Any]:
    """Every match, from the left."""
    search = compiled(pattern)
    # RE2's iterator gives an empty match twice if it is not where the search for it began.
    return list({each.span(): each for each in search.finditer(text)}.values())


def split(text: str, pattern: str, limit: int = 0) -> list[str]:
    parts: list[str] = []
    start = 0
    for found in found_in(text, pattern):
        if len(parts) == limit - 1:
            break
        if found.end():
            parts.append(text[start : found.start()])
            start = found.end()
    parts.append(text[start:])
    while text and limit == 0 and parts and not parts[-1]:
        parts.pop()
    return parts


def replace(text: str, pattern: str, replacement: str, most: int | None = None) -> str:
    parts, start = [], 0
    for found in found_in(text, pattern)[:most]:
        parts += [text[start : found.start()], _expanded(replacement, found)]
        start = found.end()
    return "".join(parts) + text[start:]


def _expanded(replacement: str, found: Any) -> str:
    return _REFERENCE.sub(lambda at: at[1] or found.group(at[3] or int(at[2])) or "", replacement)

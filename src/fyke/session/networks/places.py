"""Finds where a key or a value stands in TOML text that has parsed, since tomllib does not say."""

import re
from collections.abc import Iterator

from fyke.model.errors import Span

_TOKEN = re.compile(
    r"""\#.* | \"\"\"(?s:\\.|.)*?\"\"\" | '''(?s:.)*?''' | "(?:\\.|[^"\\])*" | '[^']*'
    | [\w:+-]+ | [\[\]{}=,\n]""",
    re.VERBOSE,
)


def places_in(text: str, file: str) -> dict[tuple[str, ...], Span]:
    """By the whole path of each key. A value has the path of its key, and then itself."""
    found: dict[tuple[str, ...], Span] = {}
    for path, token in _paths(text):
        line = text.count("\n", 0, token.start()) + 1
        column = token.start() - text.rfind("\n", 0, token.start())
        found.setdefault(path, Span(file, line, column, len(token[0].partition("\n")[0])))
    return found


def _paths(text: str) -> Iterator[tuple[tuple[str, ...], re.Match[str]]]:
    table: tuple[str, ...] = ()
    path, in_key, in_header = table, True, False
    nests: list[tuple[str, tuple[str, ...]]] = []
    for token in _TOKEN.finditer(text):
        match word := token[0]:
            case "\n" if not nests:
                table = path if in_header else table
                path, in_key, in_header = table, True, False
            case "[" if in_key:
                path, in_header = (), True
            case "[" | "{":
                nests.append((word, path))
                in_key = word == "{"
            case "]" | "}" if nests:
                path, in_key = nests.pop()[1], False
            case "," if nests:
                in_key, path = nests[-1][0] == "{", nests[-1][1]
            case "=":
                in_key = False
            case _ if word[0] not in "#\n]":
                whole = (*path, word.strip("\"'"))
                path = whole if in_key else path
                yield whole, token

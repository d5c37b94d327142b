"""Cuts text into tokens. It never fails: what fits nothing is a token that the grammar refuses."""

import re
from typing import NamedTuple

WORD, SYMBOL, NUMBER, STRING, BROKEN, END = range(1, 7)

# `\w` lacks the combining marks with which many scripts write their vowels.
_LETTER = r"[\w$\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff\u0e31-\u0e4e\u3099\u309a]"
_TOKEN = re.compile(
    rf"""
    (?> [\s\ufeff\u200b\x1a]+ | //[^\n]* | /\*.*?\*/
      | (?<![\w)\]])\#[^\n]* | \#(?![^\W\d])[^\n]*      # the old comment, unless an inline cast
    )*+
    (?: ( (?!\d){_LETTER}+ )
      | ( [(){{}}\[\],;@\#?] | && | \|\| | \+\+ | -- | -> | \*\* | :: | !\. | \.\? | \.(?!\d)
        | (?:<<|[-+*%&|^<>=!:~]|/(?!\*))=? )            # `>>` is two, as it may close generics
      | ( (?:\d[\d_]*(?:\.(?![^\W\d]{{2}})[\d_]*)? | \.\d+) (?:[eE][-+]\d)? \w* )
      | ( "(?>[^"\\\n]|\\.)*+" | '(?>[^'\\\n]|\\.)*+'
        | "(?>[^"\\]|\\.)*+"(?=[ ]*[),;]) )             # over lines, if that quote looks closing
      | ( /\*.* | . )
      | ( \Z )
    )""",
    re.VERBOSE | re.DOTALL,
)
_LOOK_AHEAD = 4


class Tokens(NamedTuple):
    """Parallel lists. They close with several empty tokens, so that looking ahead is safe."""

    texts: list[str]
    kinds: list[int]
    starts: list[int]


def tokens_of(text: str) -> Tokens:
    texts, kinds, starts = tokens = Tokens([], [], [])
    for found in _TOKEN.finditer(text):
        kind = found.lastindex or END
        if kind == END:
            break
        texts.append(found[kind])
        kinds.append(kind)
        starts.append(found.start(kind))
    texts += [""] * _LOOK_AHEAD
    kinds += [END] * _LOOK_AHEAD
    starts += [len(text.rstrip())] * _LOOK_AHEAD
    return tokens

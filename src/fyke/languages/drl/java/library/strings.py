"""String, Character, StringBuilder, Pattern and Matcher. Indexes count code points."""

from typing import Any

from fyke.languages.drl.java.library.formats import formatted
from fyke.languages.drl.java.library.shelves import ANYTHING, Shelf, shelf_of, shelved
from fyke.languages.drl.java.types import BOOLEAN, CHAR, INT, STRING
from fyke.languages.drl.java.values import patterns
from fyke.languages.drl.java.values.comparison import compare
from fyke.languages.drl.java.values.containers import checked, elements
from fyke.languages.drl.java.values.exceptions import Thrown, sized
from fyke.languages.drl.java.values.text import text

_OUT_OF_BOUNDS = "StringIndexOutOfBoundsException"
_BLANKS = "".join(map(chr, range(33)))


def _substring(whole: str, start: int, end: int | None = None) -> str:
    end = len(whole) if end is None else end
    if not 0 <= start <= end <= len(whole):
        raise Thrown(_OUT_OF_BOUNDS, f"begin {start}, end {end}, length {len(whole)}")
    return whole[start:end]


def _char_at(whole: str, index: int) -> str:
    return whole[checked(index, len(whole), _OUT_OF_BOUNDS)]


def _last_index(whole: str, part: str, start: int | None = None) -> int:
    if start is None:
        return whole.rfind(part)
    return whole.rfind(part, 0, start + len(part)) if start >= 0 else -1


def _join(separator: str, *parts: Any) -> str:
    several = len(parts) != 1 or isinstance(parts[0], str)
    return separator.join(map(text, parts if several else elements(parts[0])))


def _repeat(part: str, times: int) -> str:
    if times < 0:
        raise Thrown("IllegalArgumentException", f"count is negative: {times}")
    sized(len(part) * times)
    return part * times


TEXT = Shelf("String", str, extends=ANYTHING)

TEXT.makes(lambda given="": "".join(given) if isinstance(given, list) else text(given))
TEXT.offers(STRING, valueOf=text, format=formatted, join=_join)
TEXT.has(CHAR, charAt=_char_at)
TEXT.has(CHAR.array(), toCharArray=lambda s: list(s))
TEXT.has(STRING.array(), split=patterns.split)
TEXT.has(
    INT,
    length=len,
    indexOf=lambda s, part, start=0: s.find(part, max(start, 0)),
    lastIndexOf=_last_index,
    compareToIgnoreCase=lambda s, other: compare(s.lower(), other.lower()),
    codePointAt=lambda s, index: ord(_char_at(s, index)),
)
TEXT.has(
    BOOLEAN,
    isEmpty=lambda s: not s,
    isBlank=lambda s: not s.strip(),
    equalsIgnoreCase=lambda s, other: other is not None and s.lower() == text(other).lower(),
    contentEquals=lambda s, other: s == text(other),
    contains=lambda s, part: part in s,
    startsWith=lambda s, part, start=0: start >= 0 and s.startswith(part, start),
    endsWith=lambda s, part: s.endswith(part),
    matches=patterns.matches,
)
TEXT.has(
    STRING,
    substring=_substring,
    subSequence=_substring,
    trim=lambda s: s.strip(_BLANKS),
    strip=lambda s: s.strip(),
    stripLeading=lambda s: s.lstrip(),
    stripTrailing=lambda s: s.rstrip(),
    toLowerCase=lambda s, locale=None: s.lower(),
    toUpperCase=lambda s, locale=None: s.upper(),
    concat=lambda s, other: s + other,
    replace=lambda s, old, new: s.replace(old, new),
    replaceAll=lambda s, pattern, new: patterns.replace(s, pattern, new),
    replaceFirst=lambda s, pattern, new: patterns.replace(s, pattern, new, 1),
    repeat=_repeat,
    formatted=formatted,
    intern=text,
    name=text,  # A record holds an enum as its name.
)

Shelf("CharSequence", extends=TEXT)

_character = Shelf("Character", extends=TEXT)
_character.has(CHAR, charValue=text)
_character.makes(text)
_character.offers(STRING, toString=text)
_character.offers(CHAR, valueOf=text, toUpperCase=str.upper, toLowerCase=str.lower)
_character.offers(INT, getNumericValue=lambda c: int(c, 36) if c.isascii() and c.isalnum() else -1)
_character.offers(
    BOOLEAN,
    isDigit=str.isdecimal,
    isLetter=str.isalpha,
    isAlphabetic=str.isalpha,
    isLetterOrDigit=str.isalnum,
    isUpperCase=str.isupper,
    isLowerCase=str.islower,
    isWhitespace=str.isspace,
)


@shelved("StringBuilder", "StringBuffer")
class StringBuilder:
    def __init__(self, start: object = "") -> None:
        self._parts = [] if isinstance(start, int) else [text(start)]
        self._length = sum(map(len, self._parts))

    def __str__(self) -> str:
        self._parts = ["".join(self._parts)]
        return self._parts[0]

    def append(self, value: object) -> "StringBuilder":
        self._parts.append(text(value))
        self._length = sized(self._length + len(self._parts[-1]))
        return self

    def replace(self, start: int, end: int, new: str) -> "StringBuilder":
        whole = str(self)
        _substring(whole, start, min(end, len(whole)))
        self._parts = [whole[:start] + new + whole[end:]]
        self._length = sized(len(self._parts[0]))
        return self

    def insert(self, index: int, value: object) -> "StringBuilder":
        return self.replace(index, index, text(value))

    def delete(self, start: int, end: int) -> "StringBuilder":
        return self.replace(start, end, "")

    def delete_char_at(self, index: int) -> "StringBuilder":
        return self.delete(checked(index, self._length, _OUT_OF_BOUNDS), index + 1)

    def set_char_at(self, index: int, char: str) -> None:
        self.replace(checked(index, self._length, _OUT_OF_BOUNDS), index + 1, char)

    def set_length(self, length: int) -> None:
        self.replace(0, self._length, _substring(str(self).ljust(sized(length), "\0"), 0, length))

    def reverse(self) -> "StringBuilder":
        return self.replace(0, self._length, str(self)[::-1])

    def length(self) -> int:
        return self._length

    def is_empty(self) -> bool:
        return not self._length

    def char_at(self, index: int) -> str:
        return _char_at(str(self), index)

    def index_of(self, part: str) -> int:
        return str(self).find(part)

    def last_index_of(self, part: str) -> int:
        return str(self).rfind(part)

    def substring(self, start: int, end: int | None = None) -> str:
        return _substring(str(self), start, end)


@shelved("java.util.regex.Matcher", new=False)
class Matcher:
    def __init__(self, pattern: str, subject: str) -> None:
        self._pattern, self._subject = pattern, subject
        self._later = iter(patterns.found_in(subject, pattern))
        self._found: Any = None

    def _match(self) -> Any:
        if self._found is None:
            raise Thrown("IllegalStateException", "No match found")
        return self._found

    def matches(self) -> bool:
        self._found = patterns.compiled(self._pattern).fullmatch(self._subject)
        return self._found is not None

    def find(self) -> bool:
        self._found = next(self._later, None)
        return self._found is not None

    def group(self, which: int | str = 0) -> str:
        return self._match().group(which)  # type: ignore[no-any-return]

    def start(self) -> int:
        return int(self._match().start())

    def end(self) -> int:
        return int(self._match().end())

    def replace_all(self, new: str) -> str:
        return patterns.replace(self._subject, self._pattern, new)


@shelved("java.util.regex.Pattern", new=False)
class Pattern:
    def __init__(self, pattern: str) -> None:
        patterns.compiled(pattern)
        self._pattern = pattern

    def __str__(self) -> str:
        return self._pattern

    @staticmethod
    def compile(pattern: str, flags: int = 0) -> "Pattern":
        letters = "".join(
            letter for letter, bit in zip("ims", _FLAGS.values(), strict=True) if flags & bit
        )
        return Pattern(f"(?{letters}){pattern}" if letters else pattern)

    @staticmethod
    def matches(pattern: str, subject: str) -> bool:
        return patterns.matches(subject, pattern)

    @staticmethod
    def quote(literal: str) -> str:
        return "\\Q" + literal.replace("\\E", "\\E\\\\E\\Q") + "\\E"

    def matcher(self, subject: str) -> Matcher:
        return Matcher(self._pattern, subject)


_FLAGS = {"CASE_INSENSITIVE": 2, "MULTILINE": 8, "DOTALL": 32}
shelf_of(Pattern).constants.update(_FLAGS)

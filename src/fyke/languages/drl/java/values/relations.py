"""DRL's own operators, and the truth of a condition. With null each is false, but `str[..]`."""

from collections.abc import Callable, Collection
from itertools import groupby
from string import ascii_uppercase
from typing import Any

from fyke.languages.drl.java.values import patterns
from fyke.languages.drl.java.values.comparison import equal
from fyke.languages.drl.java.values.containers import LinkedHashSet
from fyke.languages.drl.java.values.exceptions import Thrown, null_pointer
from fyke.languages.drl.java.values.text import shown, text

_SOUNDS = dict(zip(ascii_uppercase, "01230120022455012623010202", strict=True))


def truth(value: object) -> bool:
    """A condition whose type is not known. A flag that a record lacks is false."""
    if value is True or value is False or value is None:
        return value is True
    if type(value).__module__ == "numpy" and value in (True, False):
        return bool(value)
    raise Thrown("ClassCastException", f"{shown(value)} is not true or false")


def is_blank(value: object) -> bool:
    """mvel's `== empty`: null, false, zero, white space, or a collection of nothing."""
    return not (value.strip() if isinstance(value, str) else value)


def contains(whole: object, part: object) -> bool:
    if isinstance(whole, str):
        return part is not None and text(part) in whole
    if isinstance(whole, Collection):
        if type(part) in (str, int) and _is_hashed(whole, type(part)):
            return part in whole
        if type(part) is str and part in whole:
            return True
        return any(equal(each, part) for each in whole)
    if whole is None:
        return False
    raise Thrown("ClassCastException", f"{shown(whole)} is not a collection or a string")


def _is_hashed(whole: object, kind: type) -> bool:
    """Whether a look-up settles it. A host's set of enums, which equal their names, is scanned."""
    if isinstance(whole, set | frozenset | dict):
        return type(next(iter(whole.keys() if isinstance(whole, dict) else whole), None)) is kind
    return isinstance(whole, LinkedHashSet)


def _matches(value: object, pattern: object) -> bool:
    return None not in (value, pattern) and patterns.matches(text(value), text(pattern))


def soundex(word: str) -> str:
    """Drools' variant: the first letter is coded too, and only a doubled letter counts once."""
    letters = (each for each in word.upper().partition(",")[0] if each in _SOUNDS)
    return "".join(_SOUNDS[letter] for letter, _ in groupby(letters)).replace("0", "")[:4]


def _sounds_like(a: object, b: object) -> bool:
    return None not in (a, b) and "" != soundex(text(a)) == soundex(text(b))


def _string(value: object) -> str:
    if value is None:
        raise null_pointer("apply str[..] to")
    return text(value)


RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "matches": _matches,
    "contains": contains,
    "memberOf": lambda part, whole: contains(whole, part),
    "soundslike": _sounds_like,
    "startsWith": lambda value, start: _string(value).startswith(_string(start)),
    "endsWith": lambda value, end: _string(value).endswith(_string(end)),
    "length": lambda value, length: len(_string(value)) == length,
}

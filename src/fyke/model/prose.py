"""Counts, lists and names as they stand in a sentence, so that all messages word them alike."""

import re
from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """As in "1 rule", "2 queries" and "1,000 matches"."""
    if count != 1:
        noun = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith("ch") else "s")
    return f"{count:,} {noun}"


def listed(items: Iterable[str], word: str = "and") -> str:
    """As in "a, b and c". There must be at least one."""
    *others, last = items
    return f"{', '.join(others)} {word} {last}" if others else last


def first_few(names: Iterable[str], most: int) -> str:
    """As in "a, b and 3 more". Each name counts once."""
    own = list(dict.fromkeys(names))
    return ", ".join(own[:most]) + (f" and {len(own) - most:,} more" if own[most:] else "")


def function_name(function: object) -> str:
    """Of anything that can be called. An object with no name has that of its class."""
    return str(getattr(function, "__name__", type(function).__name__))

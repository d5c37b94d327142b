"""Takes tokens out of rejects and errors: whatever `@token` names, and a valid token anywhere."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from fyke.ingress.rejects import SHOWN
from fyke.model.errors import UsageError
from fyke.model.rejects import Reject

HIDDEN = "[hidden]"

_NAMED = re.compile(
    r"""((?:@|\\u0040|fyke:)token(?:>|[\\"']++[\s:=]*+|\s*+[:=]\s*+))"""
    r"""(?![,}]|$)(?:"(?>[^"\\]|\\.)*+"?|'[^']*+'?)?[^,}]*""",
    re.IGNORECASE,
)
"""The key and its value in text that may be broken anywhere, so it errs towards taking too much."""
_CUT_SHORT = re.compile(rf".{{{SHOWN - 3}}}\.\.\.")
_DEEPEST = 200
_ATOMS = frozenset([int, float, bool, type(None), datetime])


class Redaction:
    def __init__(self, tokens: Iterable[str]) -> None:
        spellings = {s for each in tokens for s in (each, json.dumps(each)[1:-1], repr(each)[1:-1])}
        longest_first = sorted(spellings, key=len, reverse=True)
        self._known = re.compile("|".join(map(re.escape, longest_first))) if spellings else None

    def of_reject(self, reject: Reject) -> Reject:
        message, record = self._text(reject.message), self._value(reject.record, ())
        if record is not reject.record:
            # A value that the message cut short may end in part of a token.
            message = _CUT_SHORT.sub(HIDDEN, message)
        elif message is reject.message:
            return reject
        return replace(reject, message=message, record=record)

    @contextmanager
    def of_errors(self) -> Iterator[None]:
        """An error can quote input, as when a record is taken for a table's header."""
        try:
            yield
        except UsageError as error:
            if (text := self._text(str(error))) != str(error):
                raise UsageError(text) from None
            raise

    def _text(self, text: str) -> str:
        cleaned = _NAMED.sub(rf"\1{HIDDEN}", text) if "token" in text.lower() else text
        cleaned = cleaned if self._known is None else self._known.sub(HIDDEN, cleaned)
        return text if cleaned == text else cleaned

    def _value(self, value: object, within: tuple[int, ...]) -> object:
        """The very same object if it holds no token."""
        if isinstance(value, str):
            return self._text(value)
        if type(value) in _ATOMS or not isinstance(value, (dict, list, tuple, Mapping)):
            return value
        if type(value) is dict and self._known is None and _is_plain(value):
            return value
        if id(value) in within or len(within) == _DEEPEST:
            return "..."
        within += (id(value),)
        if isinstance(value, Mapping):
            kept = {
                self._text(key) if isinstance(key, str) else key: self._value(each, within)
                for key, each in value.items()
                if key != "@token"
            }
            same = all(key in kept and kept[key] is each for key, each in value.items())
            return value if same else kept
        items = [self._value(each, within) for each in value]
        return value if all(a is b for a, b in zip(items, value, strict=True)) else items


def _is_plain(record: dict[object, object]) -> bool:
    """Whether it is flat, and nothing in it can name a token."""
    for each in (*record, *record.values()):
        if "token" in each.lower() if type(each) is str else type(each) not in _ATOMS:
            return False
    return True

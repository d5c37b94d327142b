"""A cache for what is worked out from the cells of rows. A stream of new ones cannot grow it."""

from collections.abc import Callable
from typing import TypeVar

LONGEST_KEY = 256
"""In characters. With it, a bound on the number of entries is one on their bytes."""

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Recent(dict[_Key, _Value]):
    """`recent[key]` is `make(key)`. It starts again when it has `most` entries.

    `lru_cache` would be slower on a hit, and would keep a text of any length.
    """

    def __init__(self, make: Callable[[_Key], _Value], most: int) -> None:
        self._make, self._most = make, most

    def __missing__(self, key: _Key) -> _Value:
        value = self._make(key)
        if not isinstance(key, str) or len(key) <= LONGEST_KEY:
            if len(self) >= self._most:
                self.clear()
            self[key] = value
        return value

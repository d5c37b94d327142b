"""Drops what one thread prints, and leaves the others' printing alone."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, get_ident
from typing import Any

_lock = Lock()
_muted: list[int] = []


class _Sieve:
    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def write(self, text: str) -> Any:
        return len(text) if get_ident() in _muted else self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def silenced() -> Iterator[None]:
    names = ("stdout", "stderr")
    with _lock:
        for name in names:
            if not isinstance(stream := getattr(sys, name), _Sieve | None):
                setattr(sys, name, _Sieve(stream))
        _muted.append(get_ident())
    try:
        yield
    finally:
        with _lock:
            _muted.remove(get_ident())
            for name in () if _muted else names:
                if isinstance(stream := getattr(sys, name), _Sieve):
                    setattr(sys, name, stream.stream)

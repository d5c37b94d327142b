"""Ctrl-C, and the signal to terminate, stop a run between two writes: no record is cut short."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupts:
    """Either signal raises KeyboardInterrupt. A second one ends the process at once."""

    def __init__(self) -> None:
        self._deferring = False
        self._received: int | None = None

    @property
    def status(self) -> int:
        """The exit status that shells give a process that this signal ended."""
        return 128 + (self._received or signal.SIGINT)

    @contextmanager
    def handled(self) -> Iterator[None]:
        before = {number: signal.getsignal(number) for number in _SIGNALS}
        for number, handler in before.items():
            if handler is not signal.SIG_IGN:
                signal.signal(number, self._receive)
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False
        if self._received:
            raise KeyboardInterrupt

    def _receive(self, received: int, frame: object) -> None:
        self._received = received
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        if not self._deferring:
            raise KeyboardInterrupt

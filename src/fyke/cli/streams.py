"""Standard output is for results alone. All else goes to standard error, with no control codes."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, BinaryIO

from fyke.io.writers.terminal import printable


@contextmanager
def reserved_stdout() -> Iterator[BinaryIO]:
    """Gives standard output. Meanwhile what rules print, or their child processes, is diverted."""
    with open(os.dup(1), "wb") as results, redirect_stdout(sys.stderr):
        os.dup2(2, 1)
        try:
            yield results
        finally:
            if sys.__stdout__:
                sys.__stdout__.flush()
            os.dup2(results.fileno(), 1)


def write_answer(stdout: BinaryIO, answer: str | Mapping[str, Any]) -> None:
    text = _safe_lines(answer) if isinstance(answer, str) else json.dumps(answer, indent=2)
    stdout.write(f"{text}\n".encode())


def say(message: str) -> None:
    with suppress(BrokenPipeError):
        print(_safe_lines(message), file=sys.stderr, flush=True)


def _safe_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))

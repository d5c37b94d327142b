"""Writes and compiles one Python function.

No value or name of a user's is ever part of the text: each is bound to a numbered constant. So
rules of the same shape have the same text, which is compiled once for all networks and sessions.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from fyke.model.errors import EvaluationError
from fyke.runtime.rete.entries import arrival_of, order_of, step_of

_GLOBALS = {
    "EvaluationError": EvaluationError,
    "bisect_left": bisect_left,
    "bisect_right": bisect_right,
    "order_of": order_of,
    "step_of": step_of,
    "arrival_of": arrival_of,
}


class Source:
    def __init__(self, *parameters: str) -> None:
        self._lines = [f" def run({', '.join(parameters)}):"]
        self._indent = "  "
        self._constants: list[object] = []
        self._locals = 0
        self._attributes: dict[str, str] = {}

    def bind(self, value: object) -> str:
        """A name for the value."""
        self._constants.append(value)
        return f"c{len(self._constants)}"

    def attribute(self, owner: str, name: str) -> str:
        """What reads an attribute, whose name takes the place of a stand-in once it is compiled."""
        self._attributes[stand_in := f"a{len(self._attributes)}"] = name
        return f"{owner}.{stand_in}"

    def local(self) -> str:
        """A name that is not in use."""
        self._locals += 1
        return f"v{self._locals}"

    def line(self, text: str) -> None:
        self._lines.append(self._indent + text)

    def let(self, value: str) -> str:
        """A new local that holds the value."""
        name = self.local()
        self.line(f"{name} = {value}")
        return name

    def thunk(self, value: str) -> str:
        """What gives the value where it is written, by way of a function defined at the top."""
        name = self.local()
        self._lines.insert(1, f"  def {name}(): return {value}")
        return f"{name}()"

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.line(f"{header}:")
        self._indent += " "
        yield
        self._indent = self._indent[:-1]

    def build(self) -> Callable[..., Any]:
        names = ", ".join(f"c{number + 1}" for number in range(len(self._constants)))
        text = "\n".join((f"def make({names}):", *self._lines, " return run"))
        run = _compiled(text)(*self._constants)
        if self._attributes:
            read = tuple(self._attributes.get(each, each) for each in run.__code__.co_names)
            run.__code__ = run.__code__.replace(co_names=read)
        return run


def tuple_of(items: list[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"


@lru_cache(maxsize=32_768)
def _compiled(text: str) -> Callable[..., Callable[..., Any]]:
    made: dict[str, Callable[..., Callable[..., Any]]] = {}
    exec(compile(text, "<fyke rule>", "exec"), _GLOBALS, made)
    return made["make"]

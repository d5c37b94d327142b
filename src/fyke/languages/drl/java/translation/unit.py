"""The namespace of a rule set's generated code. It has no built-ins: only what is put into it."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from fyke.languages.drl.java.values.exceptions import failure


class Unit:
    def __init__(self) -> None:
        self._namespace: dict[str, Any] = {
            "__builtins__": {},
            "_Exception": Exception,
            "_failure": failure,
        }
        self._names: dict[int, str] = {}
        self._made: dict[tuple[object, ...], Any] = {}
        self._functions: dict[str, Callable[..., Any]] = {}

    def constant(self, value: object) -> str:
        """Source that gives this very object."""
        name = self._names.get(id(value))
        if name is None:
            name = self._names[id(value)] = f"_c{len(self._names)}"
            self._namespace[name] = value
        return name

    def literal(self, value: object) -> str:
        """Source that gives an equal value, the same for the same value."""
        if value is None or type(value) in (str, bool):
            return ascii(value)
        if type(value) is int or (type(value) is float and math.isfinite(value)):
            return f"({value!r})"
        return self.constant(self._made.setdefault((type(value), repr(value)), value))

    def once(self, make: Callable[..., Any], *arguments: object) -> Any:
        """`make(*arguments)`, kept, so that equal expressions become equal source."""
        key = (make, *arguments)
        if key not in self._made:
            self._made[key] = make(*arguments)
        return self._made[key]

    def function(self, parameters: str, body: Iterable[str]) -> Callable[..., Any]:
        """A function that raises only EvaluationError. Equal source gives the same function."""
        inside = "\n  ".join(body)
        source = (
            f"def _rule({parameters}):\n try:\n  {inside}\n"
            " except _Exception as _e:\n  raise _failure(_e)"
        )
        if source not in self._functions:
            self.run(source)
            self._functions[source] = self._namespace["_rule"]
        return self._functions[source]

    def run(self, source: str) -> None:
        exec(compile(source, "<rule>", "exec"), self._namespace)

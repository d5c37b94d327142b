"""The namespace of a rule set's generated code. It has no built-ins: only what is put into it."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from types import CodeType, FunctionType
from typing import Any
from warnings import catch_warnings

from fyke.languages.drl.java.values.exceptions import failure

_LITERAL = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\(-?\d[\d.e+-]*\)""")


class Unit:
    def __init__(self) -> None:
        self._namespace: dict[str, Any] = {
            "__builtins__": {},
            "_Exception": Exception,
            "_failure": failure,
        }
        self._names: dict[int, str] = {}
        self._literals: dict[str, object] = {}
        self._made: dict[tuple[object, ...], Any] = {}
        self._functions: dict[tuple[str, str], Callable[..., Any]] = {}
        self._shapes: dict[tuple[str, str], CodeType] = {}

    def constant(self, value: object) -> str:
        """Source that gives this very object."""
        name = self._names.get(id(value))
        if name is None:
            name = self._names[id(value)] = f"_c{len(self._names)}"
            self._namespace[name] = value
        return name

    def literal(self, value: object) -> str:
        """Source that gives an equal value, the same for the same value."""
        if value is None or type(value) is bool:
            return repr(value)
        if type(value) in (str, int) or (type(value) is float and math.isfinite(value)):
            source = ascii(value) if type(value) is str else f"({value!r})"
            self._literals.setdefault(source, value)
            return source
        return self.constant(self._made.setdefault((type(value), repr(value)), value))

    def written(self, value: object) -> object:
        """The one object of all literals that are this text, as in Java; None if there are none."""
        return self._literals.get(ascii(value)) if type(value) is str else None

    def once(self, make: Callable[..., Any], *arguments: object) -> Any:
        """`make(*arguments)`, kept, so that equal expressions become equal source."""
        key = (make, *arguments)
        if key not in self._made:
            self._made[key] = make(*arguments)
        return self._made[key]

    def function(self, parameters: str, body: Iterable[str]) -> Callable[..., Any]:
        """A function that raises only EvaluationError. Equal source gives the same function."""
        key = (parameters, "\n  ".join(body))
        if key not in self._functions:
            self._functions[key] = self._new_function(*key)
        return self._functions[key]

    def _new_function(self, parameters: str, body: str) -> Callable[..., Any]:
        """Literals become default arguments, so rules that differ only in them compile once."""
        values: list[object] = []

        def lifted(found: re.Match[str]) -> str:
            if found[0] not in self._literals:
                return found[0]
            values.append(self._literals[found[0]])
            return f"(_k{len(values)})"

        shape = (parameters, _LITERAL.sub(lifted, body))
        if shape not in self._shapes:
            names = [parameters, *(f"_k{at}" for at in range(1, len(values) + 1))]
            self.run(
                f"def _rule({', '.join(filter(None, names))}):\n try:\n  {shape[1]}\n"
                " except _Exception as _e:\n  raise _failure(_e)"
            )
            self._shapes[shape] = self._namespace.pop("_rule").__code__
        return FunctionType(self._shapes[shape], self._namespace, argdefs=tuple(values))

    def run(self, source: str) -> None:
        with ExitStack() as stack:
            if "finally:" in source:  # Java may jump out of one, which Python 3.14 warns of.
                stack.enter_context(catch_warnings(action="ignore", category=SyntaxWarning))
            exec(compile(source, "<rule>", "exec"), self._namespace)

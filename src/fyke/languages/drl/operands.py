"""A constraint as it was written, for explanations. Nothing is translated until one asks."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from fyke.languages.drl import java
from fyke.languages.drl.syntax import expressions as x
from fyke.model.productions import Row

_TESTS = frozenset({"==", "!=", "<", "<=", ">", ">=", "&&", "||"})


class Operands:
    def __init__(
        self, program: java.Program, parameter: str, node: x.Expression, scope: java.Scope
    ) -> None:
        self._program, self._parameter, self._node = program, parameter, node
        self._scope = scope.as_it_is()

    def holds(self, row: Row) -> object:
        return self._test(row)

    def values(self, row: Row) -> dict[str, Any]:
        """One that has no value, as a field of null, is left out."""
        found = {}
        for text, read in self._readers.items():
            with suppress(Exception):
                found[text] = java.export(read(row))
        return found

    def gap(self, row: Row) -> float:
        with suppress(Exception):
            left, right = (read(row) for read in self._sides)
            return abs(float(left - right))
        return 0.0

    @cached_property
    def _sides(self) -> list[Callable[[Row], Any]]:
        node = self._node
        sides = (node.left, node.right) if isinstance(node, x.Binary) else ()
        return [found[1] for found in map(self._translated, sides) if found]

    @cached_property
    def _test(self) -> Callable[[Row], object]:
        with self._program.lock:
            source = self._program.test(self._node, self._scope, mvel=True).source
            return self._program.function(self._parameter, source)

    @cached_property
    def _readers(self) -> dict[str, Callable[[Row], object]]:
        readers = {}
        for node in _operands(self._node):
            names = {each.name for each in node.walk() if isinstance(each, x.Name)}
            found = self._translated(node)
            if found and (found[0].variables or names & self._program.globals.keys()):
                readers[_label(node)] = found[1]
        return readers

    def _translated(self, node: x.Expression) -> tuple[java.Code, Callable[[Row], Any]] | None:
        """None for what means something only as a part of the whole."""
        program = self._program
        with program.lock:
            known = len(program.errors)
            code = program.expression(node, self._scope, mvel=True)
            is_sound = len(program.errors) == known
            del program.errors[known:]
            return (code, program.function(self._parameter, code.source)) if is_sound else None


def _operands(node: x.Expression, is_test: bool = True) -> Iterator[x.Expression]:
    match node:
        case x.Literal() | x.Temporal():
            pass
        case x.Binary(operator, left, right) if operator in _TESTS:
            for side in (left, right):
                yield from _operands(side, operator in ("&&", "||"))
        case x.Relation(_, left, right):
            yield from (*_operands(left, False), *_operands(right, False))
        case x.In(operand, values):
            yield from (each for value in (operand, *values) for each in _operands(value, False))
        case x.Unary("!", operand):
            yield from _operands(operand)
        case x.InstanceOf(operand):
            yield operand
        case x.Call(target, _, arguments) if is_test and arguments:
            # A target with a capital is a class.
            if target and not target.text.rpartition(".")[2][:1].isupper():
                yield from _operands(target, False)
            yield from (each for value in arguments for each in _operands(value, False))
        case _:
            yield node


def _label(node: x.Expression) -> str:
    """A positional argument's field is written nowhere."""
    if isinstance(node, x.Member) and node.target == x.Name("this"):
        return node.name
    return node.name if isinstance(node, x.Name) else " ".join(node.text.split())

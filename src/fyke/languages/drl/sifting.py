"""A pattern's tests as one loop over many objects. It is compiled when first needed."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from fyke.languages.drl import java
from fyke.languages.drl.java.values.names import accessor
from fyke.languages.drl.rows import ITEM, ROW, item_source
from fyke.languages.drl.syntax.expressions import Call, New
from fyke.languages.drl.syntax.source import Node
from fyke.model.productions import Row


class Sifter:
    def __init__(self, program: java.Program, slot: int, tests: Sequence[str]) -> None:
        self._program, self._slot, self._tests = program, slot, tests

    def __call__(self, row: Row, items: Iterable[Any]) -> Iterable[object]:
        return self._loop(row, items)

    @cached_property
    def _loop(self) -> Callable[[Row, Iterable[Any]], Iterable[object]]:
        passes = " and ".join(f"({item_source(each, self._slot)})" for each in self._tests)
        with self._program.lock:
            source = f"return [{passes} for {ITEM} in items_]"
            return self._program.unit.function(f"{ROW}, items_", [source])


def only_reads(test: Node) -> bool:
    """Whether it calls nothing but getters. The user's code might count its calls, or be slow."""
    return not any(
        isinstance(node, New)
        or (isinstance(node, Call) and not (node.target and accessor(node.name, 0)))
        for node in test.walk()
    )

"""The text of a rule file, and the places in it that nodes of the syntax tree come from.

A node keeps only offsets; lines and columns are worked out when somebody asks for them.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

from fyke.model.errors import NOWHERE, Span


class Source:
    """A file's name and its text, in which every line ends with a line feed."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def span(self, start: int, stop: int) -> Span:
        """Where `text[start:stop]` is. The width stops at the end of its first line."""
        line = bisect_right(self._line_starts, start)
        line_end = self.text.find("\n", start, stop)
        width = (stop if line_end < 0 else line_end) - start
        return Span(self.file, line, start - self._line_starts[line - 1] + 1, width)


class Place(NamedTuple):
    source: Source
    start: int
    stop: int


@dataclass(frozen=True, slots=True)
class Node:
    """A part of the syntax tree. Nodes compare and hash by value, whatever their place."""

    place: Place | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def span(self) -> Span:
        return self.place.source.span(self.place.start, self.place.stop) if self.place else NOWHERE

    @property
    def text(self) -> str:
        """The node as it was written."""
        return self.place.source.text[self.place.start : self.place.stop] if self.place else ""

    def children(self) -> Iterator["Node"]:
        """The nodes directly under this one, in the order of its fields."""
        for declared in fields(self)[1:]:
            value = getattr(self, declared.name)
            for item in value if isinstance(value, tuple) else (value,):
                if isinstance(item, Node):
                    yield item

    def walk(self) -> Iterator["Node"]:
        """This node and all under it, parents first."""
        waiting: list[Node] = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(list(node.children())))

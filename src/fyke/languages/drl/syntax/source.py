"""The base of the syntax tree: a node knows the place in the rule file that it comes from."""

from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from fyke.languages.sources import Place
from fyke.model.errors import NOWHERE, Span

_LEAVES = ("str", "bool", "int", "LiteralKind", "bool | int | float | Decimal | str | None")


@dataclass(frozen=True, slots=True)
class Node:
    """A part of the syntax tree. Nodes compare and hash by value, whatever their place."""

    place: Place | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def span(self) -> Span:
        return self.place.span if self.place else NOWHERE

    @property
    def text(self) -> str:
        """The node as it was written."""
        return self.place.source.text[self.place.start : self.place.stop] if self.place else ""

    def children(self) -> list["Node"]:
        """The nodes directly under this one, in the order of its fields."""
        found: list[Node] = []
        kind: type = type(self)
        for name in _branching(kind):
            value = getattr(self, name)
            if type(value) is tuple:
                found += [item for item in value if isinstance(item, Node)]
            elif isinstance(value, Node):
                found.append(value)
        return found

    def walk(self) -> list["Node"]:
        """This node and all under it, parents first."""
        found, waiting = [], [self]
        while waiting:
            found.append(node := waiting.pop())
            kind: type = type(node)
            if _branching(kind):
                waiting += node.children()[::-1]
        return found


@cache
def _branching(kind: Any) -> tuple[str, ...]:
    """The fields of a class that may hold nodes."""
    return tuple(each.name for each in fields(kind)[1:] if each.type not in _LEAVES)

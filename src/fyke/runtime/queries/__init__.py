"""Answers the queries of `fyke.model.queries`, looking only at the facts that a call leads to.

A call is planned as rules over temporary relations (`magic`), which `solver` runs to a fixed point
on rows or on columns. Both follow one plan, so they agree in their errors too.

A *goal* is a call that a rule makes. Where it only asks whether a transitive closure holds of two
values (`closures`), a labelled graph answers it instead (`labels`, `reachability`).
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

from fyke.model.types import Value

if TYPE_CHECKING:
    from fyke.columns.arrays import Array

Row: TypeAlias = tuple[Value, ...]


class Queries(Protocol):
    """`bound` names the columns that the arguments are for: in their order, and with every input.

    The answers for all the arguments are one set, sorted. A failure is a RunError, and harms no
    later call.
    """

    def rows(self, name: str, bound: tuple[str, ...], arguments: Sequence[Row]) -> list[Row]: ...

    def columns(
        self, name: str, bound: tuple[str, ...], arguments: "Sequence[Array]"
    ) -> "list[Array]":
        """As `rows`, with an array for each column. At least one must be bound."""

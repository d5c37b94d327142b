"""What a session asks of an evaluator."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from fyke.model.changes import Output
from fyke.model.steps import Step

if TYPE_CHECKING:
    from fyke.columns.batches import Batch

FIRING_LIMIT = 1_000_000
"""How often the rules of a loop may fire in one step, unless the user says otherwise."""


class Pending(NamedTuple):
    """The matches that would fire if only the clock moved, and the last deadline among them."""

    matches: int
    last: int | None


class Runtime(Protocol):
    """One working memory. It is not safe to call from two threads at once."""

    def apply(self, steps: "Sequence[Step] | Batch") -> Output:
        """Takes the steps in order, each after the timers that its clock is past.

        Raises RunError at the firing limit, and is of no use afterwards.
        """

    def pending(self) -> Pending:
        """Looks at the waiting timers, and changes nothing."""

    def close(self) -> None:
        """Ends any worker threads."""

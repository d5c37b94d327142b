"""What a session asks of an evaluator."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from fyke.model.changes import Output
from fyke.model.errors import RunError
from fyke.model.steps import Step
from fyke.model.types import Value

if TYPE_CHECKING:
    from fyke.columns.batches import Batch
    from fyke.runtime.meter import Meter
    from fyke.runtime.queries import Queries
    from fyke.runtime.sizes import Sizes
    from fyke.runtime.snapshots.contents import Snapshot

FIRING_LIMIT = 1_000_000
"""How often the rules of a loop may fire in one step, unless the user says otherwise."""
MATCH_LIMIT = 5_000_000
"""How many occurrences one rule may make in one batch, or hold as partial matches."""

LAPSED = (
    "the step of its event ended before its turn: a rule halted, or its group did not have the "
    "focus; give the rule auto_focus=True"
)

Answers: TypeAlias = list[tuple[Value, ...]]


class FiringLimitError(RunError):
    """Some rules fire without end."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.output = Output()
        """Of the steps that the same call of `apply` had completed."""


class MatchLimitError(RunError):
    """The matches of one rule explode. The runtime is of no use afterwards."""

    def __init__(self, rule: str, limit: int) -> None:
        super().__init__(
            f"rule {rule} has more than {limit:,} matches at once; narrow it with a time bound, a "
            "shared key or a policy that consumes events, use a smaller batch size, or raise "
            "--match-limit (match_limit=)"
        )


class Pending(NamedTuple):
    """The matches that would fire if only the clock moved, and the last deadline among them."""

    matches: int
    last: int | None

    @staticmethod
    def of(parts: "Sequence[Pending]") -> "Pending":
        last = max((each.last for each in parts if each.last is not None), default=None)
        return Pending(sum(each.matches for each in parts), last)


class Runtime(Protocol):
    """One working memory. It is not safe to call from two threads at once."""

    @property
    def queries(self) -> "Queries":
        """What answers `Program.queries`."""

    def apply(self, steps: "Sequence[Step] | Batch") -> Output:
        """Takes the steps in order, each after the timers that its clock is past.

        Raises FiringLimitError at the firing limit, and is of no use afterwards.
        """

    def query(self, name: str, arguments: Sequence[Mapping[str, Value]]) -> list[Answers]:
        """The answers of a production query to each set of arguments, which may leave any out.

        An answer has every parameter, then every output.
        """

    def pending(self) -> Pending:
        """Looks at the waiting timers, and changes nothing."""

    def next_timer(self) -> int | None:
        """The instant of the first timer that has not run, if any. It is cheap to ask."""

    def close(self) -> None:
        """Ends any worker threads."""


class Resumable(Runtime, Protocol):
    """A runtime whose working memory can be measured, and carried over to another."""

    def sizes(self, matches: bool = False) -> "Sizes":
        """Between two steps. It is cheap, unless the partial `matches` of productions count."""

    def measure(self, meter: "Meter") -> None:
        """Before any step. It then notes the time and the rows of each node there."""

    def export(self, carry: bool = False) -> "Snapshot":
        """Between two steps. It changes nothing, and later steps do not change the snapshot.

        With `carry` it stays in this process, and so may refer to the users' own objects. A runtime
        that revises is not asked: `session.horizon` stands in for it.
        """

    def restore(self, snapshot: "Snapshot") -> None:
        """Before any step, from a snapshot of the same rules under any plan. Nothing is output.

        The runtime must have been made with the snapshot's first reading as `now`.
        """

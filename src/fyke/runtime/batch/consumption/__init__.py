"""Selections: which of its matches a rule takes, and which events that spends.

`consumer_for` chooses the way. A rule that joins two events has a `Shape`, and `Pairing` keeps its
waiting events in `Lists`: the newer event of a match is the *seeker*, and the older the *waiter*.
`Rounds` judges the conditions that `terms` cannot decide, and `Rollback` takes the place of
`Pairing` where events can be revised. Any other rule is `General`, which takes a `Walk` if it can.
"""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Protocol

from fyke.network.dress import BetaDCluster, TerminalDCluster
from fyke.runtime.batch.consumption.general import General, joined_events
from fyke.runtime.batch.consumption.marks import Marks
from fyke.runtime.batch.consumption.pairing import Pairing
from fyke.runtime.batch.consumption.reach import reach_of
from fyke.runtime.batch.consumption.shape import shape_of
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.queries import ColumnQueries
from fyke.runtime.batch.stages import Stages
from fyke.runtime.batch.streams import Streams
from fyke.runtime.batch.tokens import Tokens


class Consumer(Protocol):
    replaces: frozenset[int]
    """The DStates that it fills itself, or does without."""
    marks: Marks
    """What has been used up, of the events that are held elsewhere."""

    def run(
        self, come: Streams, memories: MutableMapping[int, Memory], clock: int
    ) -> Iterator[Tokens]:
        """The matches that are not dropped, failed ones too, in order and ready for firing."""

    def partials(self, clock: int, limit: int) -> int:
        """How many partial matches wait outside the memories; 0 will do if it is within `limit`."""

    def unspent(self, matches: Tokens) -> Tokens:
        """Those that the firings so far have not dropped."""

    def held(self, live: Mapping[int, Facts | None], clock: int) -> Mapping[int, Facts | None]:
        """For the DStates that it `replaces`, the events that can still be taken.

        `live` has what is in the memory of each.
        """

    def restore(self, memories: MutableMapping[int, Memory], marks: Marks) -> None:
        """Takes over the events that those DStates were filled with, and what has been used up."""


def consumer_for(
    cluster: TerminalDCluster,
    joins: Mapping[int, BetaDCluster],
    stages: Stages,
    check: Callable[[int], None],
    queries: ColumnQueries | None,
) -> Consumer:
    """`check` is told how many candidates of one step are held at once."""
    shape = shape_of(cluster, joins, reach_of(cluster.node.rule, queries))
    if shape is None or shape.lost_key:
        return General(cluster, joins, stages, check)
    states = joined_events(cluster, joins).values()
    return Pairing(shape, stages, frozenset(each.id for each in states if each))

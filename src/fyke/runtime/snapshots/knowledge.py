"""What a snapshot keeps of queries over triples: the background, the live packets and the answers.

The rows of every view can be worked out again from these.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fyke.model.steps import Fact
from fyke.model.types import FactType
from fyke.model.views import Row


class HeldPacket(NamedTuple):
    id: str | None
    """None if an outlet made it."""
    time: int
    stream: str | None
    triples: Sequence[Row]
    number: int
    size: int
    """How many packets its stream had had, and how many triples, with this one."""


class HeldAnswer(NamedTuple):
    type: FactType
    copies: dict[Row, int]
    stands: bool
    """Whether it has been output as it is, rather than as events."""
    fed: str | None
    """The type that it has been fed to."""
    last: tuple[int, int]
    """The time of the outlet's latest events, and how many steps wrote some at that time."""


@dataclass(frozen=True, slots=True)
class HeldKnowledge:
    packets: Sequence[HeldPacket] = ()
    """The live ones, in stream order."""
    streams: dict[str | None, tuple[int, int]] = field(default_factory=dict)
    """For each that has one, the `number` and `size` of the newest that it has had."""
    answers: dict[str, HeldAnswer] = field(default_factory=dict)
    """By outlet, in their order."""
    background: Sequence[Fact] = ()
    """The `GRAPH` facts themselves, in stream order, since a copy would be large."""
    stock: object = None
    """Within one process: the views' tables, for the runtime that takes over to use."""

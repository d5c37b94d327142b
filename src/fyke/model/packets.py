"""Steps that each bring one packet, in a form that costs little to make, keep and pass over."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from fyke.model.steps import Fact, Step
from fyke.model.views import PACKET

Arrival: TypeAlias = tuple[str, int, str | None, list[str]]
"""A packet's id, time, stream and terms."""


def step_for(arrival: Arrival) -> Step:
    id, time, stream, terms = arrival
    return tuple.__new__(Step, (time, (Fact(PACKET.name, id, (stream, terms), time, time),)))


class PacketRun(Sequence[Step]):
    """It makes a step only when asked for one."""

    def __init__(self, arrivals: list[Arrival]) -> None:
        self.arrivals = arrivals

    def __len__(self) -> int:
        return len(self.arrivals)

    def __iter__(self) -> Iterator[Step]:
        return map(step_for, self.arrivals)

    def __getitem__(self, at: Any) -> Any:
        own = self.arrivals[at]
        return PacketRun(own) if isinstance(at, slice) else step_for(own)

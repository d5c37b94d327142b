"""What a transport offers. An installed package can add one: docs/transports.md says how."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Protocol, TypeAlias, runtime_checkable


@dataclass(frozen=True, slots=True)
class Delivery:
    """Messages of one partition, in order. Each is one record, in JSON or XML."""

    messages: Sequence[bytes] = ()
    positions: Sequence[int] = ()
    """One for each message. They rise, and a message keeps its own if it is delivered again."""
    _: KW_ONLY
    idle: bool = False
    """Whether it is known that no more are waiting. While a broker is away, it is not."""
    ended: bool = False
    passed: int | None = None
    """With no messages: a position that all later ones are beyond, for a restart to begin after."""


class Receiver(Protocol):
    """A live source. One thread calls it."""

    def partitions(self) -> Sequence[str]:
        """Their names, which are part of ids. More may appear; each is ordered on its own."""

    def receive(self, partition: str, limit: int, timeout: float) -> Delivery:
        """At most `limit` messages, after waiting at most about `timeout` seconds for the first."""

    def acknowledge(self, positions: Mapping[str, int]) -> None:
        """The messages up to these positions will not be needed again."""

    def close(self) -> None:
        """Ends its use. Nothing further counts as acknowledged."""


class Sender(Protocol):
    """A sink of messages. One thread calls it. It waits and retries rather than lose any."""

    def send(self, messages: Sequence[bytes]) -> None:
        """Each is one record, in JSON."""

    def flush(self) -> None:
        """Returns once all that was sent has been accepted."""

    def close(self) -> None:
        """Ends its use."""


@runtime_checkable
class Transactional(Protocol):
    """A sender that can deliver exactly once, by keeping the number of its last transaction."""

    def deliver(self, number: int, messages: Sequence[bytes]) -> None:
        """Sends them all or none, unless the transaction of this number has been made."""


OpenReceiver: TypeAlias = Callable[[str, str | None, Mapping[str, int]], Receiver]
"""Takes the URL, the run's name if it has a state directory, and each partition's last position:
-1 for one from which nothing has been taken."""
OpenSender: TypeAlias = Callable[[str, str | None], Sender]
"""Takes the URL, and a name for this sink that outlasts restarts if there is a state directory."""

"""Sends each record as one JSON message, through a transport."""

from collections.abc import Mapping, Sequence
from io import BytesIO

from fyke.io.sinks.protocol import Resumption, Sink
from fyke.io.sinks.rejects import reject_lines
from fyke.io.transports import Sender, open_sender
from fyke.io.transports.protocol import Transactional
from fyke.io.writers import Changes
from fyke.io.writers.jsonl import JsonLinesWriter
from fyke.model.types import FactType

_LONGEST_REJECT = 900_000
"""Kafka takes a megabyte by default. A reject that it refused would end the run at each start."""


def message_sink(url: str, ordered: bool, resumption: Resumption | None) -> Sink:
    sender = open_sender(url, resumption and resumption.name)
    if resumption is None or not isinstance(sender, Transactional):
        return MessageSink(sender, ordered)
    sink = OutboxSink(sender, sender, ordered, resumption.mark)
    try:
        sink.commit()
    except BaseException:
        sink.close()
        raise
    return sink


class MessageSink:
    """What was sent after the last checkpoint is sent again after a crash, with the same ids."""

    def __init__(self, sender: Sender, ordered: bool) -> None:
        self._sender, self._ordered = sender, ordered

    def write(self, changes: Changes) -> None:
        lines = BytesIO()
        JsonLinesWriter(lines, self._ordered).write(changes)
        self._send(lines.getvalue().splitlines())

    def write_rejects(self, rejects: Sequence[Mapping[str, object]]) -> None:
        self._send(reject_lines(rejects, _LONGEST_REJECT))

    def flush(self) -> None:
        self._sender.flush()

    def prepare(self) -> bytes:
        self.flush()
        return b""

    def commit(self) -> None:
        """What was written is out already."""

    def check_types(self, types: Sequence[FactType]) -> None:
        """Each message names its own fields."""

    def complete(self) -> None:
        self.flush()

    def close(self) -> None:
        self._sender.close()

    def _send(self, messages: list[bytes]) -> None:
        self._sender.send(messages)


class OutboxSink(MessageSink):
    """Keeps the messages in the checkpoint, and sends them after it as one numbered transaction.

    If a crash comes between the two, the restart makes that transaction.
    """

    def __init__(
        self, sender: Sender, transactions: Transactional, ordered: bool, mark: bytes | None
    ) -> None:
        super().__init__(sender, ordered)
        self._transactions = transactions
        number, *self._outbox = (mark or b"0").split(b"\n")
        self._number = int(number)

    def flush(self) -> None:
        """Nothing goes out before its checkpoint."""

    def prepare(self) -> bytes:
        self._number += bool(self._outbox)
        return b"\n".join([b"%d" % self._number, *self._outbox])

    def commit(self) -> None:
        self._transactions.deliver(self._number, self._outbox)
        self._outbox = []

    def _send(self, messages: list[bytes]) -> None:
        self._outbox += messages

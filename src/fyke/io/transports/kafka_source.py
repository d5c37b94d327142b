"""Reads every partition of a Kafka topic. A message's position is its offset.

The positions that count are those in fyke's checkpoint, so the consumer joins no group. Partitions
are asked for one at a time; what comes for the others waits here, and pauses them if it piles up.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from time import monotonic
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from fyke.io.transports.kafka_clients import PATIENCE, Cluster
from fyke.io.transports.protocol import Delivery
from fyke.io.transports.urls import address_of, check_options, choice
from fyke.model.errors import RunError

_MOST_WAITING = 500_000
"""Messages, over all partitions."""
_MOST_BYTES = 1 << 26
"""The same for their size."""
_HANDFUL = 512
"""So many messages are unpacked at a time, while they are in the processor's cache."""
_LOOK_AGAIN = 30.0
"""Seconds between looks for new partitions."""
_PASSING = (KafkaError._TRANSPORT, KafkaError._TIMED_OUT, KafkaError.UNKNOWN_TOPIC_OR_PART)


@dataclass(slots=True)
class _Partition:
    place: TopicPartition
    waiting: list[bytes] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    size: int = 0
    """The bytes that are waiting."""
    end: int | None = None
    """Where the partition ended, if nothing has come since."""
    is_sure: bool = False
    """Whether that was after the last failure of a connection."""
    is_paused: bool = False


class KafkaReceiver:
    def __init__(self, url: str, run: str | None, positions: Mapping[str, int]) -> None:
        address = address_of(url)
        self._cluster = cluster = Cluster(url, address)
        options = {name: value for name, value in address.options.items() if "." not in name}
        check_options(url, options, ("config", "group", "start", "until"))
        from_end = choice(url, options, "start", "earliest", "latest") == "latest"
        self._stops = choice(url, options, "until", "stopped", "end") == "end"
        self._group = options.get("group")
        fixed = {
            "group.id": self._group or "fyke",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "error",
        }
        quick = {"fetch.wait.max.ms": 100, "fetch.queue.backoff.ms": 10}
        self._consumer = cluster.client(Consumer, quick, fixed)
        self._partitions: dict[str, _Partition] = {}
        self._positions = positions
        try:
            # A partition that a checkpoint does not know is newer than it, and is read whole.
            self._add(cluster.partitions(self._consumer), from_end and not positions)
        except BaseException:
            self.close()
            raise
        self._troubles, self._looked = cluster.troubles, monotonic()

    def partitions(self) -> Sequence[str]:
        if monotonic() > self._looked + _LOOK_AGAIN and not self._stops:
            with suppress(RunError):
                self._add(self._cluster.partitions(self._consumer, patience=1), from_end=False)
            self._looked = monotonic()
        return list(self._partitions)

    def receive(self, partition: str, limit: int, timeout: float) -> Delivery:
        own = self._partitions[partition]
        if len(own.waiting) < limit and own.size < _MOST_BYTES:
            self._fetch(limit, 0 if own.waiting else timeout)
        values, own.waiting = own.waiting[:limit], own.waiting[limit:]
        offsets, own.offsets = own.offsets[:limit], own.offsets[limit:]
        own.size = own.size - sum(map(len, values)) if own.waiting else 0
        if own.is_paused and not self._is_full(own, 2):
            self._consumer.resume([own.place])
            own.is_paused = False
        idle = not own.waiting and self._is_at_end(own)
        passed = own.place.offset - 1 if own.place.offset > 0 else None
        return Delivery(values, offsets, idle=idle, ended=idle and self._stops, passed=passed)

    def acknowledge(self, positions: Mapping[str, int]) -> None:
        """A group's offsets show how far fyke is, and are where a run with no state starts."""
        if self._group and positions:
            numbers = {name: self._partitions[name].place.partition for name in positions}
            places = [self._place(numbers[name], at + 1) for name, at in positions.items()]
            self._consumer.commit(offsets=places, asynchronous=True)

    def close(self) -> None:
        self._consumer.close()

    def _add(self, numbers: Sequence[int], from_end: bool) -> None:
        places = {self._name(n): self._place(n) for n in numbers}
        places = {name: place for name, place in places.items() if name not in self._partitions}
        try:
            for name, place in places.items():
                place.offset = self._first_offset(name, place, from_end)
        except KafkaException as error:
            raise RunError(f"cannot read {self._cluster.name}: {error.args[0].str()}") from None
        self._consumer.incremental_assign(list(places.values()))
        self._partitions |= {name: _Partition(place) for name, place in places.items()}

    def _first_offset(self, name: str, place: TopicPartition, from_end: bool) -> int:
        if name in self._positions:
            return self._positions[name] + 1 or OFFSET_BEGINNING
        if self._group and (kept := self._consumer.committed([place], PATIENCE)[0].offset) >= 0:
            return kept
        if from_end:
            return self._consumer.get_watermark_offsets(place, PATIENCE)[1]
        return OFFSET_BEGINNING

    def _fetch(self, limit: int, timeout: float) -> None:
        size = 0
        while limit > 0 and size < _MOST_BYTES // 4:
            # `consume` would wait out its timeout for all that it is asked for.
            messages = self._consumer.consume(min(limit, _HANDFUL), 0)
            if not messages and timeout:
                messages = self._consumer.consume(1, timeout)
            if self._troubles != self._cluster.troubles:
                self._troubles = self._cluster.troubles
                for each in self._partitions.values():
                    each.is_sure = False
            if not messages:
                return
            for number, own in groupby(messages, Message.partition):
                size += self._keep(self._partitions.get(self._name(number)), list(own))
            limit, timeout = limit - len(messages), 0

    def _keep(self, partition: _Partition | None, messages: list[Message]) -> int:
        """Gives their size."""
        last = messages[-1]
        if errors := list(filter(None, map(Message.error, messages))):
            self._check(errors)
            messages = [each for each in messages if not each.error()]
        if partition is None:
            return 0
        at_end = (error := last.error()) and error.code() == KafkaError._PARTITION_EOF
        if at_end or messages:
            partition.end, partition.is_sure = last.offset() if at_end else None, True
            self._cluster.is_back()
        if not messages:
            return 0
        values: list[Any] = list(map(Message.value, messages))
        values = values if all(values) else [value or b"" for value in values]
        offsets: Any = range(messages[0].offset() or 0, (messages[-1].offset() or 0) + 1)
        if len(offsets) != len(values):  # Compaction and transactions leave gaps.
            offsets = [each.offset() for each in messages]
        partition.offsets += offsets
        partition.waiting += values
        partition.size += (size := sum(map(len, values)))
        if not partition.is_paused and self._is_full(partition):
            self._consumer.pause([partition.place])
            partition.is_paused = True
        return size

    def _is_full(self, partition: _Partition, times: int = 1) -> bool:
        """Whether so many times what it has would be more than its share."""
        times *= len(self._partitions)
        return (
            len(partition.waiting) * times > _MOST_WAITING or partition.size * times > _MOST_BYTES
        )

    def _check(self, errors: Sequence[KafkaError]) -> None:
        for error in errors:
            if error.code() == KafkaError._AUTO_OFFSET_RESET:
                raise RunError(
                    f"{self._cluster.name} no longer has the next message to read ({error.str()}); "
                    "it was deleted unread, or the topic is new: start a new state or group"
                )
            if error.code() not in (KafkaError._PARTITION_EOF, *_PASSING) and not error.retriable():
                raise RunError(f"cannot read {self._cluster.name}: {error.str()}")

    def _is_at_end(self, partition: _Partition) -> bool:
        """Silence proves nothing after a connection has failed, so then the broker is asked."""
        if partition.end is not None and not partition.is_sure:
            with suppress(KafkaException):
                marks = self._consumer.get_watermark_offsets(partition.place, 0.2)
                if marks and marks[1] <= partition.end:
                    partition.is_sure = True
                    self._cluster.is_back()
        return partition.end is not None and partition.is_sure

    def _name(self, number: int | None) -> str:
        return f"{self._cluster.topic}-{number}"

    def _place(self, number: int, offset: int = OFFSET_BEGINNING) -> TopicPartition:
        return TopicPartition(self._cluster.topic, number, offset)

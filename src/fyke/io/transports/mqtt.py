"""Reads and writes MQTT topics, with QoS 1. The client's own thread keeps the connection up.

A message is acknowledged only once fyke no longer needs it. That holds the broker back when fyke
is slow, and makes it deliver again what a crash took.
"""

import json
import logging
import os
import queue
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4
from zlib import crc32

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from fyke.io.transports.protocol import Delivery
from fyke.io.transports.urls import address_of, check_options, choice, scheme_of, shown
from fyke.model.errors import RunError, UsageError

_PATIENCE = 15.0
_IN_FLIGHT = 65_535
"""The most unacknowledged messages that MQTT allows."""
_MOST_UNSENT = 10_000
_OPTIONS = ("ca", "cert", "key", "client", "version")
_log = logging.getLogger("fyke")


class _Connection:
    def __init__(self, url: str, lasting_name: str | None, *more_options: str) -> None:
        """With a `lasting_name`, the broker keeps messages between runs too."""
        self.name, self.address = shown(url), address_of(url)
        self._url, options = url, self.address.options
        check_options(url, options, _OPTIONS + more_options)
        self._is_v5 = choice(url, options, "version", "5", "3") == "5"
        lasting_name = options.get("client", lasting_name)
        self._lasts = lasting_name is not None
        self.client = Client(
            CallbackAPIVersion.VERSION2,
            lasting_name or f"fyke-{uuid4().hex[:16]}",
            clean_session=None if self._is_v5 else not self._lasts,
            protocol=MQTTv5 if self._is_v5 else MQTTv311,
            manual_ack=True,
        )
        self.client.on_connect, self.client.on_disconnect = self._on_connect, self._on_disconnect
        self.client.reconnect_delay_set(1, 5)
        self.refusal: str | None = None
        self._answered = threading.Event()
        self._is_closing = False

    def open(self) -> None:
        address, client = self.address, self.client
        if address.user:
            password = address.password or os.environ.get("FYKE_MQTT_PASSWORD")
            client.username_pw_set(address.user, password)
        session: dict[str, Any] = {}
        if self._is_v5:
            wishes = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            wishes.ReceiveMaximum = _IN_FLIGHT
            wishes.SessionExpiryInterval = 0xFFFFFFFF if self._lasts else 3_600
            session = {"clean_start": False, "properties": wishes}
        try:
            place, secure = urlsplit(f"//{address.hosts}"), scheme_of(self._url) == "mqtts"
            if secure:
                client.tls_set(*map(address.options.get, ("ca", "cert", "key")))  # type: ignore[arg-type]
            client.connect(
                place.hostname or "", place.port or (8883 if secure else 1883), **session
            )
        except (OSError, ValueError) as error:
            raise RunError(f"cannot reach {self.name}: {error}; check the address") from None
        client.loop_start()
        if not self._answered.wait(_PATIENCE) or self.refusal:
            self.close()
            raise RunError(f"cannot reach {self.name}: {self.refusal or 'it does not answer'}")

    def check(self) -> None:
        if self.refusal:
            raise RunError(f"{self.name}: {self.refusal}")

    def close(self) -> None:
        self._is_closing = True
        self.client.disconnect()
        self.client.loop_stop()

    def _connected(self) -> None:
        self._answered.set()

    def _refused(self, what: str, reason: object) -> None:
        self.refusal = f"the broker refused {what}: {reason}; check the user and its rights"
        self._answered.set()

    def _on_connect(self, _: Client, __: object, ___: object, reason: Any, ____: object) -> None:
        if self._answered.is_set():
            _log.warning("%s: %s", self.name, reason if reason.is_failure else "the broker is back")
        if not reason.is_failure:
            self._connected()
        elif not self._answered.is_set():
            self._refused("the connection", reason)

    def _on_disconnect(self, *_: object) -> None:
        if self._answered.is_set() and not (self._is_closing or self.refusal):
            _log.warning("%s: the connection is lost; waiting for the broker", self.name)


class MqttReceiver(_Connection):
    """MQTT has no offsets, so a position only counts the messages."""

    def __init__(self, url: str, run: str | None, positions: Mapping[str, int]) -> None:
        super().__init__(url, run and f"{run}-{crc32(shown(url).encode()):x}", "topic-field")
        self._position = max(positions.get(self.address.topic, 0), 0)
        self._field = self.address.options.get("topic-field")
        self._arrived: queue.Queue[MQTTMessage] = queue.Queue(2 * _IN_FLIGHT)
        self._owed: deque[tuple[int, int]] = deque()
        """The position and the packet id of each message that is not yet acknowledged."""
        self._taken: set[int] = set()
        self.client.on_message, self.client.on_subscribe = self._on_message, self._on_subscribe
        self.open()

    def partitions(self) -> Sequence[str]:
        return [self.address.topic]

    def receive(self, partition: str, limit: int, timeout: float) -> Delivery:
        self.check()
        bodies: list[bytes] = []
        first = self._position + 1
        with suppress(queue.Empty):
            while len(bodies) < limit:
                message = self._arrived.get(not bodies, timeout)
                # After a lost connection, the broker repeats all that it is owed an answer for.
                if not (message.dup and message.mid in self._taken):
                    bodies.append(self._body(message))
                    self._position += 1
                    if message.qos:
                        self._owed.append((self._position, message.mid))
                        self._taken.add(message.mid)
        idle = self._arrived.empty() and self.client.is_connected()
        return Delivery(bodies, range(first, self._position + 1), idle=idle)

    def acknowledge(self, positions: Mapping[str, int]) -> None:
        last = positions.get(self.address.topic, 0)
        while self._owed and self._owed[0][0] <= last and self.client.is_connected():
            _, packet = self._owed.popleft()
            self._taken.discard(packet)
            self.client.ack(packet, 1)

    def _body(self, message: MQTTMessage) -> bytes:
        body = bytes(message.payload)
        if self._field and (members := body.lstrip()).startswith(b"{"):
            first = json.dumps({self._field: message.topic}).encode()[:-1]
            return first + (b"" if members[1:].strip() == b"}" else b",") + members[1:]
        return body

    def _connected(self) -> None:
        try:
            self.client.subscribe(self.address.topic, qos=1)
        except ValueError:
            self.refusal = "that is no topic filter; + and # must each fill a level, and # be last"
            self._answered.set()

    def _on_subscribe(self, _: Client, __: object, ___: int, reasons: Any, ____: object) -> None:
        if reasons[0].is_failure:
            self._refused("the subscription", reasons[0])
        self._answered.set()

    def _on_message(self, _: Client, __: object, message: MQTTMessage) -> None:
        while not self._is_closing:
            with suppress(queue.Full):
                self._arrived.put(message, timeout=0.1)
                break


class MqttSender(_Connection):
    def __init__(self, url: str, name: str | None) -> None:
        super().__init__(url, None)
        if {"+", "#"} & set(self.address.topic):
            raise UsageError(f"cannot write to {self.name}; name one topic, with no + or #")
        self._unsent = 0
        self._progress = threading.Condition()
        self.client.on_publish = self._on_publish
        self.open()

    def send(self, messages: Sequence[bytes]) -> None:
        for message in messages:
            self._wait(_MOST_UNSENT, more=1)
            self.client.publish(self.address.topic, message, qos=1)

    def flush(self) -> None:
        self._wait(0)

    def _wait(self, most: int, more: int = 0) -> None:
        with self._progress:
            self._progress.wait_for(lambda: self._unsent <= most)
            self._unsent += more
        self.check()

    def _on_publish(self, _: Client, __: object, ___: int, reason: Any, ____: object) -> None:
        if reason.is_failure:
            self._refused("a message", reason)
        with self._progress:
            self._unsent -= 1
            self._progress.notify()

"""An operator as Spark calls it. Needs Spark.

When a query starts, Spark loads each operator in a new process, only to ask what state it has. So
the engine is not imported until rows come.
"""

import pickle
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pyspark.sql import Row, SparkSession
from pyspark.sql.streaming.stateful_processor import StatefulProcessor
from pyspark.sql.types import BinaryType, StringType, StructType

from fyke.cluster.streaming.keys import key_of
from fyke.cluster.workers import settle

if TYPE_CHECKING:
    from fyke.cluster.streaming.setup import Setup

_SMALL = 1 << 17


class Carrier:
    """A setup on its way to the executors. Spark also loads each operator in a process on the
    driver, which has no broadcast variables; so one is unpickled only when it is needed."""

    def __init__(self, spark: SparkSession, setup: "Setup") -> None:
        is_small = len(pickle.dumps(setup)) < _SMALL
        self._contents: Any = setup if is_small else spark.sparkContext.broadcast(setup)

    def __getstate__(self) -> bytes:
        return pickle.dumps(self._contents)

    def __setstate__(self, state: bytes) -> None:
        self._contents = state

    def opened(self) -> "Setup":
        if isinstance(self._contents, bytes):
            self._contents = pickle.loads(self._contents)
        setup: Setup = getattr(self._contents, "value", self._contents)
        return setup


class Operator(StatefulProcessor):
    def __init__(self, carrier: Carrier, hop: int) -> None:
        self._carrier, self._hop = carrier, hop

    def init(self, handle: Any) -> None:
        key, value = StructType().add("key", StringType()), StructType().add("value", BinaryType())
        self._state = handle.getMapState("journal", key, value)

    def handleInputRows(self, key: Any, rows: Any, timerValues: Any) -> Iterator[Row]:
        from fyke.cluster.streaming.letters import Letter
        from fyke.cluster.streaming.operators import JOURNAL, turn

        settle()
        letters = (Letter(each.hop, each.group, each.body) for each in rows)
        for each in turn(self._carrier.opened(), self._hop, letters, self, JOURNAL):
            yield Row(key=key_of(each.group), **each._asdict())

    def close(self) -> None:
        """The journal keeps its machines for the next micro-batch."""

    def get(self, key: str) -> bytes | None:
        found = self._state.getValue((key,))
        return found and bytes(found[0])

    def put(self, key: str, value: bytes) -> None:
        self._state.updateValue((key,), (value,))

    def remove(self, key: str) -> None:
        self._state.removeKey((key,))

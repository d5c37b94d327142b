"""`fyke.spark.run` on streams. Needs Spark."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from fyke.cluster import frames
from fyke.cluster.passes import Deployable
from fyke.cluster.streaming.letters import CHANGES, REJECTS
from fyke.cluster.streaming.query import KAFKA_COLUMNS, letters_of
from fyke.cluster.streaming.setup import IDLE_AFTER, Input, setup_of, streaming_job
from fyke.columns.blocks import Block, blocks_of
from fyke.ingress import Reject, Source
from fyke.ingress.catalogue import Catalogue as InputCatalogue
from fyke.ingress.catalogue import check_header
from fyke.io.sinks.rejects import reject_lines
from fyke.io.writers.layout import field_types
from fyke.model.errors import UsageError
from fyke.model.times import parse_duration
from fyke.model.types import ANY, STRING
from fyke.session.options import options_of
from fyke.session.records import name_of
from fyke.session.results import Catalogue
from fyke.session.ruleset import RuleSet, plan_of
from fyke.session.sources import sources_of

_MESSAGES = pa.schema([("key", pa.string()), ("value", pa.string()), ("rejected", pa.bool_())])
_Spread = Callable[[Any], Iterable[Any]]
_log = logging.getLogger("fyke")


class StreamingResults:
    """Streaming DataFrames. Each query that is started on one runs the rules by itself."""

    def __init__(self, letters: DataFrame, job: Deployable, catalogue: Catalogue) -> None:
        self._letters, self._job, self._catalogue = letters, job, catalogue

    def table(self, type: str | type) -> DataFrame:
        """The results of one type: their fields, `@id`, `@rule`, `@start`, `@end`, `@causes`, and
        `@op`, which is `-` for a withdrawal. A field whose type can vary is JSON text."""
        name = self._catalogue.name_of(type)
        if complaint := self._catalogue.complaint(name):
            warnings.warn(complaint, stacklevel=2)
        fields = field_types(self._catalogue.types.get(name, ()))
        layout = {**frames.layout_of(fields), "@op": STRING}
        layout |= {field: None for field, kinds in fields.items() if ANY in kinds}
        schema = pa.schema((field, frames.spark_arrow_type(kind)) for field, kind in layout.items())
        return self._rows(from_arrow_schema(schema), partial(_of_type, name, layout), _unread)

    @property
    def changes(self) -> DataFrame:
        """All additions and withdrawals: their envelope, and in `@record` their line of JSON."""
        return self._rows(frames.CHANGES_SCHEMA, _changes, _unread)

    @property
    def rejects(self) -> DataFrame:
        """The records that were turned away, and the matches on which a rule raised."""
        return self._rows(frames.REJECTS_SCHEMA, lambda _: (), lambda e: [frames.reject_rows(e)])

    @property
    def messages(self) -> DataFrame:
        """Changes and rejects for one query: the id as `key`, JSON as `value`, and `rejected`."""
        return self._rows(from_arrow_schema(_MESSAGES), _change_messages, _reject_messages)

    def _rows(self, schema: StructType | str, changes: _Spread, rejects: _Spread) -> DataFrame:
        job, spreads = self._job, {CHANGES: changes, REJECTS: rejects}

        def on_partition(batches: Iterable[Any]) -> Iterator[Any]:
            for batch in batches:
                for topic, body in zip(batch["hop"].to_pylist(), batch["body"], strict=True):
                    yield from spreads[topic](job.deployed().unpack(body.as_buffer()))

        return self._letters.select("hop", "body").mapInArrow(on_partition, schema)


def results_of(
    rules: RuleSet,
    inputs: Mapping[str | None, Any],
    *,
    facts: Any = None,
    buckets: int | None = None,
    idle_after: timedelta | str | None = IDLE_AFTER,
    wall_clock: bool = False,
    **settings: Any,
) -> StreamingResults:
    for name in settings.keys() & {"ordered", "drain"}:
        raise UsageError(f"a stream has no end, so {name}= cannot be given; leave it out")
    for kind, frame in inputs.items():
        if not (isinstance(frame, DataFrame) and frame.isStreaming):
            raise UsageError(
                f"the input for {kind} is not a stream, and another is; give plain facts as "
                "facts=, or read it with spark.readStream"
            )
    try:
        idle = None if idle_after is None else parse_duration(idle_after)
    except ValueError as error:
        raise UsageError(f"idle_after: {error}") from None
    options, reference = options_of(settings), _reference(rules, facts)
    job = streaming_job(rules, options, buckets, reference)
    catalogue = InputCatalogue(job.deployed().program)
    described = [_input(kind, frame.columns, catalogue) for kind, frame in inputs.items()]
    setup = setup_of(job, described, reference, idle, as_lines=False)
    letters = letters_of(setup, [*inputs.values()], {"by_wall_clock": True} if wall_clock else None)
    return StreamingResults(letters, job, plan_of(rules, options.revise_within, reference)[2])


def _reference(rules: RuleSet, facts: Any) -> list[Source]:
    def table(given: Any) -> Any:
        return given.toArrow() if isinstance(given, DataFrame) else given

    tables = {k: table(v) for k, v in facts.items()} if isinstance(facts, Mapping) else table(facts)
    return sources_of(lambda kind: name_of(rules, plan_of(rules).program, kind), tables)


def _input(name: str | None, columns: list[str], catalogue: InputCatalogue) -> Input:
    """Raises UsageError now for what would else end the query at its first row."""
    catalogue.check(name)
    kind = catalogue.types.get(name or "")
    has_value = kind is not None and any(each.name == "value" for each in kind.fields)
    if set(KAFKA_COLUMNS) <= set(columns) or (columns == ["value"] and not has_value):
        return Input(name, True, "offset" in columns)
    if kind and name in catalogue.read and {"@type", "@op"}.isdisjoint(columns):
        check_header(kind, columns, f"the stream of {name}")
    elif name is None and {"@type", "@op", "type"}.isdisjoint(map(str.lower, columns)):
        raise UsageError(
            "the stream does not say what type its rows have; name one, as in {'Payment': stream}, "
            "or add a column named type"
        )
    return Input(name, False, False)


def _blocks(changes: Any) -> Iterator[Block]:
    return filter(len, blocks_of(changes).blocks)


def _in_order(batches: list[Any], blocks: list[Block]) -> list[Any]:
    """As they fired in their bucket, so that a withdrawal follows its addition."""
    if len(batches) < 2:
        return batches
    order = np.argsort(np.concatenate([each.position for each in blocks]))
    return [pa.concat_batches(batches).take(order)]


def _of_type(name: str, layout: frames.Layout, changes: Any) -> list[Any]:
    blocks = [
        each.take(np.flatnonzero(each.type_numbers() == each.origins.type_names.index(name)))
        for each in _blocks(changes)
        if name in each.origins.type_names
    ]
    return _in_order([pa.record_batch(frames.table_rows(e, layout)) for e in blocks], blocks)


def _changes(changes: Any) -> list[Any]:
    blocks = list(_blocks(changes))
    return _in_order(list(map(frames.change_rows, blocks)), blocks)


def _change_messages(changes: Any) -> Iterator[Any]:
    for each in _changes(changes):
        yield pa.record_batch(
            [each["@id"], each["@record"], pa.repeat(False, len(each))], _MESSAGES
        )


def _reject_messages(rejects: list[Reject]) -> Iterator[Any]:
    lines = reject_lines([each._asdict() for each in rejects])
    yield pa.record_batch([[None] * len(lines), lines, [True] * len(lines)], _MESSAGES)


def _unread(rejects: list[Reject]) -> Iterable[Any]:
    reason, message, source, position, _ = rejects[0]
    _log.warning(
        "%d rejected, which `messages` and `rejects` would keep; the first: %s:%d: %s: %s",
        *(len(rejects), source, position, reason, message),
    )
    return ()

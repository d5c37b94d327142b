"""A record that was turned away, and the built-in event type through which rules see one."""

from dataclasses import dataclass
from typing import Any

from fyke.model.types import INT, STRING, FactType, Field, Timing

REASONS = ("invalid", "unauthorized", "late", "future", "unknown_id", "rule_error")


@dataclass(frozen=True, slots=True)
class Reject:
    """A record that was turned away. As the type of a rule's parameter, an event for each one."""

    reason: str
    """`invalid`, `unauthorized`, `late`, `future`, `unknown_id` or `rule_error`."""
    message: str
    source: str
    position: int
    """The line of a text file on which the record starts, or the row of a table, from 1."""
    record: Any
    """As it arrived, less any token: a mapping, or the text if it could not be parsed. Its values
    can be any Python objects. In a rule, it is JSON text."""


def as_mapping(reject: Reject) -> dict[str, Any]:
    """Its fields by name. Unlike `dataclasses.asdict`, this does not copy the record."""
    return {name: getattr(reject, name) for name in Reject.__slots__}


REJECT = FactType(
    "Reject",
    (
        Field("reason", STRING),
        Field("message", STRING),
        Field("source", STRING),
        Field("position", INT),
        Field("record", STRING),
    ),
    Timing(),
)
"""A program asks for it by having an equal type. `record` is JSON, or text that did not parse."""

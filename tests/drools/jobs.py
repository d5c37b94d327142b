"""What both engines are given, and what each is seen to do with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]


@dataclass(frozen=True)
class Job:
    rules: str
    steps: Sequence[Sequence[Record]]
    """Packets of fyke's records, the first being the `facts`; times are milliseconds. One more kind
    of record asks a query: {"@op": "query", "name", "arguments", "columns"}, with every
    parameter's argument by name and in order, None being unbound."""
    java: Mapping[str, str] = field(default_factory=dict)
    """For Drools: the source of each host class, by its qualified name."""
    bind: Mapping[str, Any] = field(default_factory=dict)
    """For fyke: what stands in for the static members of those classes."""
    globals: Mapping[str, Any] = field(default_factory=dict)
    """JSON values. For Drools, {"@type": "T"} is an instance of a host class."""
    jumps: bool = False
    """Whether Drools' clock passes its timers in one move, instead of stopping at each."""


@dataclass
class Step:
    printed: list[str] = field(default_factory=list)
    added: list[Record] = field(default_factory=list)
    """What rules inserted or updated, in order."""
    withdrawn: list[Record] = field(default_factory=list)
    """Those versions of it that were updated or deleted."""
    rows: list[Record] = field(default_factory=list)
    error: str | None = None
    """It ends the trace, as Drools does not go on after one."""
    firings: list[Record] = field(default_factory=list)
    """Of Drools only: which rule printed and added what."""

    def story(self) -> list[str]:
        if self.error:
            return ["endless" if "still firing" in self.error else "error"]
        return self.printed


@dataclass
class Trace:
    steps: list[Step] = field(default_factory=list)
    memory: dict[str, list[Record]] = field(default_factory=dict)
    """The facts left at the end, under the name of each type that they are of."""
    refused: str | None = None

    def story(self) -> list[str]:
        """What was printed, each line after the number of its step."""
        if self.refused:
            return ["refused"]
        return [f"{n}: {line}" for n, step in enumerate(self.steps) for line in step.story()]

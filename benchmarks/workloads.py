"""The stream workloads: each is one stream, and the same question put to fyke and to Drools."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchmarks import streams

RULES = Path(__file__).parent / "rules"
RESULT = "Match"
"""The type that the Python rules of every workload emit."""


@dataclass(frozen=True)
class Workload:
    name: str
    source: streams.Source
    drools_input: Literal["facts", "events"]
    drools_batch: int
    """How many insertions Drools takes between firings: the fastest that gives the right answer."""
    generated_drl: str = ""

    @property
    def python_rules(self) -> Path:
        return RULES / f"{self.name}.py"

    @property
    def drl(self) -> str:
        return (RULES / f"{self.name}.drl").read_text() + self.generated_drl


_ALERTS = "".join(
    f"rule sensor_{sensor} when $reading : Reading(sensor == {sensor}, value > {95 + sensor % 5})"
    " then results.add($reading); end\n"
    for sensor in range(streams.SENSORS)
)

WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("alerts", streams.readings, "facts", drools_batch=50_000, generated_drl=_ALERTS),
        Workload("fraud", streams.payments, "events", drools_batch=100),
        Workload("absence", streams.orders, "events", drools_batch=100),
        Workload("velocity", streams.payments, "events", drools_batch=1),
    )
}

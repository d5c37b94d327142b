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
    generated_fyke_drl: str = ""

    @property
    def python_rules(self) -> Path:
        return RULES / f"{self.name}.py"

    @property
    def drl(self) -> str:
        return (RULES / f"{self.name}.drl").read_text() + self.generated_drl

    @property
    def fyke_drl(self) -> str:
        """The Python rules in DRL: they insert their results, where those for Drools list them."""
        return (RULES / f"{self.name}.fyke.drl").read_text() + self.generated_fyke_drl


def _alerts(consequence: str) -> str:
    return "".join(
        f"rule sensor_{n} when $reading : Reading(sensor == {n}, value > {95 + n % 5})"
        f" then {consequence}; end\n"
        for n in range(streams.SENSORS)
    )


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload(
            "alerts",
            streams.readings,
            "facts",
            drools_batch=50_000,
            generated_drl=_alerts("results.add($reading)"),
            generated_fyke_drl=_alerts(
                "insert(new Match($reading.getSensor(), $reading.getValue()))"
            ),
        ),
        Workload("fraud", streams.payments, "events", drools_batch=100),
        Workload("absence", streams.orders, "events", drools_batch=100),
        Workload("velocity", streams.payments, "events", drools_batch=1),
    )
}

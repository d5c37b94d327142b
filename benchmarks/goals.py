"""The ratios that fyke aims for. Only a row's bound, which is easier, decides the exit status."""

from typing import NamedTuple


class Goal(NamedTuple):
    ratio: float
    is_ceiling: bool = False

    def is_met_by(self, ratio: float) -> bool:
        return ratio <= self.ratio if self.is_ceiling else ratio >= self.ratio


_GOALS = {
    "alerts": Goal(12),
    "fraud": Goal(30),
    "absence": Goal(60),
    "velocity": Goal(60),
    "flink/join": Goal(5),
    "drl/": Goal(0.9),
    "insert": Goal(5),
    "file": Goal(0.4),
    "threads": Goal(1.6),
    "threads/zipf": Goal(1.5),
    "memory/": Goal(1.1, is_ceiling=True),
    "start-up": Goal(3, is_ceiling=True),
    "manners": Goal(1),
    "banking": Goal(1),
    "load": Goal(10),
    "operators/": Goal(0.5),
    "revision/": Goal(0.7),
    "supply-chain": Goal(0.7),
    "two-step": Goal(0.9),
    "cqels/quarks": Goal(10),
    "cqels/background": Goal(0.8),
    "durable/file": Goal(0.9),
    "durable/kafka": Goal(0.7),
    "http": Goal(0.5),
    "sona/small": Goal(30),
    "sona/large": Goal(30),
    "spark/fraud": Goal(1),
    "spark/sona": Goal(1.5),
}


def goal_of(row: str) -> Goal | None:
    return _GOALS.get(row) or _GOALS.get("".join(row.partition("/")[:2]))

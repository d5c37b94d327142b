"""Which buckets run where in a streaming query.

Each group of an operator costs a few trips to the state store in every micro-batch. So one group
has a bucket of every team of its *hop*, and they share one sequencer.
"""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

import numpy as np

from fyke.cluster.job import Deployment
from fyke.cluster.routing import Router
from fyke.cluster.streaming.letters import GATES
from fyke.columns.arrays import Ints
from fyke.columns.batches import Batch
from fyke.model.dependencies import emits, reads
from fyke.model.rules import Rule
from fyke.planner.stages import Layout, Team

Seat = tuple[int, int]
"""A hop, and a group of it."""
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


class Roster:
    def __init__(self, deployment: Deployment) -> None:
        self._size, layout = deployment.buckets, deployment.layout
        self.seats: dict[Seat, list[tuple[Team, int]]] = defaultdict(list)
        """The teams at each, with their buckets."""
        self._routers: list[tuple[int, Team, Router]] = []
        for team, router in zip(layout.teams, deployment.routers, strict=True):
            hop = _hop(team, layout)
            if team.kind == "filters":
                router = Router(replace(team, kind="single"))
            self._routers.append((hop, team, router))
            for bucket in team.buckets:
                for group in range(self._size) if team.kind == "filters" else [bucket]:
                    self.seats[hop, group % self._size].append((team, bucket))
        timings = (each.timing for each in deployment.program.types.values())
        # An event that takes its time from the clock may get a later one in its group.
        self._spread = 1 if any(each and each.clocked for each in timings) else self._size
        self.last_hop = max(hop for hop, _ in self.seats)
        self.takes_all = deployment.routers[0].takes_all
        """Whether the first seat is given every step."""

    def route(self, batch: Batch, after: int = GATES) -> dict[Seat, Ints]:
        """The places that each seat of a later hop needs, ascending."""
        found = defaultdict(list)
        for hop, team, router in self._routers:
            for bucket, places in router.route(batch, clocks=False).items() if hop > after else ():
                if team.kind != "filters":
                    found[hop, bucket % self._size].append(places)
                    continue
                groups = self.scattered(batch.clock[places])
                for group in np.unique(groups).tolist():
                    found[hop, group].append(places[groups == group])
        return {
            seat: np.unique(np.concatenate(own)) if own[1:] else own[0]
            for seat, own in sorted(found.items())
        }

    def scattered(self, clock: Ints) -> Ints:
        """The groups that run mere filters on these places. A redelivery meets its original."""
        hashes = (clock.astype(np.uint64) * _SCATTER) >> np.uint64(32)
        return hashes.astype(np.int64) % self._spread


@lru_cache(maxsize=4)
def roster_of(deployment: Deployment) -> Roster:
    return Roster(deployment)


def _hop(team: Team, layout: Layout) -> int:
    wanted = layout.handed_on.intersection(n for rule in _rules(team) for n in reads(rule))
    makers = (t for t in layout.teams if any(wanted & emits(rule) for rule in _rules(t)))
    return 1 + max((_hop(each, layout) for each in makers if wanted), default=GATES)


def _rules(team: Team) -> list[Rule]:
    return [each.rule for own in team.network.components for each in own.terminals]

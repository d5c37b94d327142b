"""A cluster in one process: the real tasks and passes, with lists of loads for DataFrames."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from random import Random

from fyke.cluster.job import Deployment
from fyke.cluster.loads import CHANGES, REJECTS, TOTALS
from fyke.cluster.merging import in_firing_order
from fyke.cluster.passes import Orders, Passes
from fyke.cluster.shipping import received, shipped
from fyke.cluster.tasks import Course
from fyke.planner.stages import HOME


@dataclass
class Here:
    deployment: Deployment

    def deployed(self):
        return self.deployment


class Shipped(Here):
    """A job for a program that has no rule set."""

    def __reduce__(self):
        own = self.deployment
        return _arrived, (shipped((own.program, own.options, own.buckets, own.staged)),)


@cache
def _arrived(data):
    return Here(Deployment(*received(data)))


class Lists:
    """Loads reach their buckets in any order, as they do on Spark."""

    def __init__(self):
        self.rng = Random(0)

    def shuffled(self, loads, topic, orders, work):
        groups, rest = defaultdict(list), []
        for load in self.rng.sample(loads, len(loads)):
            (groups[load.bucket] if load.topic == topic else rest).append(load)
        for bucket, own in groups.items():
            payloads = [each.payload for each in own]
            rest += orders.carry_out(lambda task: work(task, bucket, payloads))  # noqa: B023
        return rest

    def of_home(self, loads):
        home = [each for each in loads if each[:2] == (0, HOME)]
        return home, [each for each in loads if each[:2] != (0, HOME)]

    def joined(self, first, second):
        return first + second

    def kept(self, loads):
        return loads, [each.payload for each in loads if each.topic == TOTALS]


def simulate(deployment, parcels, drain=False):
    """The changes in order, the rejects in order, and the totals."""
    orders = Orders(Here(deployment), Course())
    routed = [load for each in parcels for load in orders.carry_out(lambda t: t.send(each))]  # noqa: B023
    loads, totals = Passes(Lists(), deployment, orders).finish(routed, drain)
    changes, rejects = (
        [item for load in loads if load.topic == topic for item in deployment.unpack(load.payload)]
        for topic in (CHANGES, REJECTS)
    )
    below = totals.failure and totals.failure.key
    rejects.sort(key=lambda pair: pair[0])
    return in_firing_order(changes, below).rows(), [each for _, each in rejects], totals

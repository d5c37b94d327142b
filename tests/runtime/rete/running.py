"""The reference tests' shorthand, run on the RETE runtime."""

from fyke.model.expressions import Before, Edge, Gap
from fyke.model.rules import Program
from fyke.model.steps import Step
from fyke.planner import plan
from fyke.runtime.rete import ReteRuntime
from tests.runtime.reference import sketch


def network(*rules):
    return plan(Program(sketch.TYPES, rules))


class Run(sketch.Run):
    def __init__(self, *rules, **options):
        self.runtime = ReteRuntime(network(*rules), **options)
        self.clock = 0


def sequence(first, second, within):
    return Before(first, second), Gap(Edge(second, "end"), Edge(first, "start"), within)


def steps_of(events):
    return [Step(each.end, (each,)) for each in events]

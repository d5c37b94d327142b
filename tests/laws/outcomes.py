"""All that a runtime shows of some steps, in a form that compares exactly."""

from dataclasses import dataclass, field
from math import prod

from fyke.model.errors import RunError
from fyke.planner import plan
from fyke.runtime.protocol import LAPSED, Pending
from fyke.runtime.reference import ReferenceRuntime
from fyke.runtime.rete import ReteRuntime

FIRING_LIMIT = 40
"""Low, so that a rule set that never ends is a cheap case like any other."""


@dataclass
class Outcome:
    rows: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    unknown: list = field(default_factory=list)
    redelivered: int = 0
    pending: Pending | None = None
    """None if the run stopped at the firing limit."""

    def lines(self):
        """`repr` tells 1 from 1.0 and 0.0 from -0.0, and shows every NaN alike."""
        if self.pending is None:
            return ["stopped at the firing limit"]
        return [
            *(
                f"{r.op}{r.type.name}{r.values!r} by {r.rule} [{r.start}, {r.end}] "
                f"from {r.causes!r} id {r.id}"
                for r in self.rows
            ),
            *(
                f"{'lapse' if each.message == LAPSED else 'fault'} of {each.rule} on {each.facts!r}"
                for each in self.faults
            ),
            *(
                f"call {c.function.__name__}{c.arguments!r} by {c.rule} on {c.facts!r}"
                for c in self.calls
            ),
            *(f"unknown {each}" for each in self.unknown),
            f"redelivered {self.redelivered}",
            f"pending {self.pending.matches}, the last at {self.pending.last}",
        ]


def observe(runtime, steps):
    try:
        out = runtime.apply(steps)
    except RunError:
        return Outcome()
    rows = list(out.rows())
    return Outcome(rows, out.faults, out.calls, out.unknown, out.redelivered, runtime.pending())


def combined(outcomes):
    """The outcome of consecutive steps, taken in one call."""
    lists = (
        [item for each in outcomes for item in getattr(each, name)]
        for name in ("rows", "faults", "calls", "unknown")
    )
    return Outcome(*lists, sum(each.redelivered for each in outcomes), outcomes[-1].pending)


class _Spent(Exception):
    pass


class _Rationed(ReferenceRuntime):
    """Gives up once it has looked at so many combinations, as derived facts can multiply."""

    ration = 30_000

    def _ready(self, wanted):
        rules = [rule for rule in self._rules if wanted(rule.controls)]
        sizes = ([len(self._memory[each.type]) for each in rule.patterns] for rule in rules)
        self.ration -= sum(map(prod, sizes)) + 10 * len(self._standing) * bool(rules)
        if self.ration < 0:
            raise _Spent
        return super()._ready(wanted)


def by_reference(program, steps):
    """The outcome of each step, for as many as the reference can afford."""
    runtime, outcomes = _Rationed(program, FIRING_LIMIT), []
    for step in steps:
        try:
            outcomes.append(observe(runtime, [step]))
        except _Spent:
            break
        if outcomes[-1].pending is None:
            break
    return outcomes


def by_rete(program, steps):
    """The same for streams too long for the reference, until the output has grown large."""
    runtime, outcomes, size = ReteRuntime(plan(program), firing_limit=FIRING_LIMIT), [], 0
    for step in steps:
        outcomes.append(last := observe(runtime, [step]))
        size += len(last.rows) + len(last.faults) + len(last.calls)
        if last.pending is None or size > 3_000:
            break
    return outcomes

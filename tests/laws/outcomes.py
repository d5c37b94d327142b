"""What the reference, or the RETE runtime, shows of each step of a case."""

from contextlib import contextmanager, suppress
from math import prod
from unittest.mock import patch

from fyke.analysis.verify.outcomes import observe
from fyke.planner import plan
from fyke.runtime.reference import ReferenceRuntime
from fyke.runtime.reference.queries import _Search
from fyke.runtime.reference.run import Run
from fyke.runtime.rete import ReteRuntime

FIRING_LIMIT = 40
"""Low, so that a rule set that never ends is a cheap case like any other."""


class _Spent(Exception):
    pass


@contextmanager
def _rationed(ration):
    """Makes the reference give up after so many combinations, as derived facts can multiply."""
    ready, through = Run._ready, _Search._through

    def spend(amount):
        nonlocal ration
        if (ration := ration - amount) < 0:
            raise _Spent

    def of_rules(run, wanted):
        rules = [rule for rule in run._rules if wanted(rule.controls)]
        sizes = ([len(run.memory[each.type]) for each in rule.patterns] for rule in rules)
        spend(sum(map(prod, sizes)) + 10 * len(run._standing) * bool(rules))
        return ready(run, wanted)

    def of_goals(*arguments):
        spend(2)
        return through(*arguments)

    with (
        patch.object(Run, "_ready", of_rules),
        patch.object(_Search, "_through", of_goals),
        suppress(_Spent),
    ):
        yield


def by_reference(program, steps, **options):
    """The outcome of each step, for as many as the reference can afford."""
    runtime, outcomes = ReferenceRuntime(program, FIRING_LIMIT, **options), []
    with _rationed(30_000):
        for step in steps:
            outcomes.append(observe(runtime, [step]))
            if outcomes[-1].pending is None:
                break
    return outcomes


_plans = {}


def planned(program, optimise, revise_within):
    """A network is immutable, so one serves every feed of every test."""
    key = id(program), optimise, revise_within
    if key not in _plans:
        if len(_plans) == 2_000:
            _plans.clear()
        _plans[key] = program, plan(program, optimise, revise_within)  # Keeps the id taken.
    return _plans[key][1]


def start_rete(program, optimise=True, revise_within=None, **options):
    network = planned(program, optimise, revise_within)
    return ReteRuntime(network, firing_limit=FIRING_LIMIT, **options)


def by_rete(program, steps, **options):
    """The same for streams too long for the reference, until the output has grown large."""
    runtime, outcomes, size = start_rete(program, **options), [], 0
    for step in steps:
        outcomes.append(last := observe(runtime, [step]))
        size += len(last.rows) + len(last.faults) + len(last.calls)
        if last.pending is None or size > 3_000:
            break
    return outcomes

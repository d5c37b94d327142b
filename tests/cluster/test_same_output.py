"""Law 1 over buckets: records, ids and order are those of one machine, for any number of them."""

from collections import Counter
from contextlib import closing
from functools import partial
from itertools import count, islice
from random import Random

import pytest

from fyke.analysis.verify.outcomes import show_row
from fyke.cluster.job import Deployment
from fyke.cluster.parcels import numbered
from fyke.cluster.staging import StagedRun
from fyke.columns.blocks import Blocks
from fyke.model.rejects import Reject
from fyke.model.steps import Fact, Step
from fyke.planner.stages import lay_out
from fyke.runtime.protocol import FiringLimitError
from fyke.session.faults import Faults
from fyke.session.options import Options
from tests.cluster.simulated import Shipped, simulate
from tests.effort import FULL, seeds
from tests.laws import cases
from tests.laws.outcomes import FIRING_LIMIT, start_rete


def as_input(case):
    """Only a session can put several events in a step, and Spark has none."""
    steps = []
    for step in case.steps[: len(case.expected)]:
        has_events = any(isinstance(each, Fact) and each.end is not None for each in step.changes)
        apart = has_events and "revise_within" not in case.options
        steps += [Step(step.clock, [each]) for each in step.changes] if apart else [step]
    return steps


def on_one_machine(case, steps, drain):
    rows, faults, unknown, redelivered = [], [], 0, 0
    with closing(start_rete(case.program, **case.options)) as runtime:
        try:
            outputs = [runtime.apply(steps)]
        except FiringLimitError as error:
            return [show_row(each) for each in error.output.rows()], None
        if drain and (last := runtime.pending().last) is not None and last >= steps[-1].clock:
            try:
                outputs.append(runtime.apply([Step(last + 1)]))
            except FiringLimitError as error:
                return [show_row(each) for o in (*outputs, error.output) for each in o.rows()], None
        for output in outputs:
            rows += map(show_row, output.rows())
            faults += (Faults(case.program).reject(each).record for each in output.faults)
            unknown, redelivered = unknown + len(output.unknown), redelivered + output.redelivered
        return rows, (faults, unknown, redelivered, runtime.pending().matches)


def check(case, spread=None, run=simulate, tries=2):
    rng = Random(case.origin)
    if not (steps := as_input(case)):
        return
    for buckets in (rng.choice([1, 2, 3]), rng.choice([5, 8]))[-tries:]:
        drain, size = rng.random() < 0.5, rng.choice([1, 4, 1_000])
        options = Options(
            firing_limit=FIRING_LIMIT, batch_size=rng.choice([2, 9, 999]), **case.options
        )
        deployment = Deployment(case.program, options, buckets)
        parcels, number = [], 1
        for first in range(0, len(steps), max(size, len(steps) // 8)):
            part = steps[first : first + max(size, len(steps) // 8)]
            parcel, number = numbered(part, number, case.program.types)
            parcels.append(parcel)
        rows, rejects, totals = run(deployment, parcels, drain)
        wanted, rest = on_one_machine(case, steps, drain)
        setting = f"{case}, {buckets} buckets, drain={drain}, {options.batch_size} at a time"
        assert list(map(show_row, rows)) == wanted, setting
        assert (totals.failure is None) == (rest is not None), (setting, totals.failure)
        if rest:
            errors = [each for each in rejects if each.reason == "rule_error"]
            faults = [each.record for each in errors if "its call raised" not in each.message]
            counts = len(rejects) - len(errors), totals.counts.redelivered, totals.pending
            assert (faults, *counts) == rest, setting
    if spread is not None and rows:
        for part in (each for team in deployment.layout.teams for each in team.parts):
            spread[part.kind, "cut" if part.is_cut else "chain" if part.ranks[1:] else "rule"] += 1


@pytest.mark.parametrize(
    ("make", "size", "kinds"),
    [
        (cases.rule_set_case, 120, [("keyed", "rule"), ("filters", "rule"), ("keyed", "cut")]),
        (cases.pattern_case, 60, [("keyed", "rule"), ("single", "rule")]),
        (cases.agenda_case, 20, []),
        (cases.long_case, 6, [("keyed", "rule")]),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_generated_rule_sets(make, size, kinds):
    spread = Counter()
    for number in seeds(size):
        check(make(number), spread)
    assert not FULL or all(spread[each] for each in kinds), spread


def on_spark(spark, deployment, parcels, drain):
    with closing(StagedRun(Shipped(deployment))) as run:
        for parcel in parcels:
            run.add(parcel)
        output = list(run.output(spark, drain, ordered=True))
    rows = [row for each in output if isinstance(each, Blocks) for row in each.rows()]
    return rows, [each for each in output if isinstance(each, Reject)], run.totals


def is_spread(case):
    has_output = case.expected[-1].pending and any(each.rows for each in case.expected)
    return has_output and any(each.kind == "keyed" for each in lay_out(case.program, 2).teams)


@pytest.mark.parametrize("make", [cases.rule_set_case, cases.pattern_case])
def test_a_sample_on_spark(spark, make):
    for case in islice(filter(is_spread, map(make, count())), 2):
        check(case, run=partial(on_spark, spark), tries=1)

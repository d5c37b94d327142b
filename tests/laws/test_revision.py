"""Law 3: after revisions, the net output is that of a run that needed none, on the same clock.

The corrections themselves, and their order, fall under laws 1 and 2.
"""

from collections import Counter
from contextlib import closing

import pytest

from fyke.analysis.verify.outcomes import observe, show_row
from fyke.analysis.verify.thresholds import without_thresholds
from fyke.model.times import DAWN
from tests.laws.cases import for_all, long_revision_case, revision_case
from tests.laws.checking import batch, check, reference, rete
from tests.laws.printing import show_case
from tests.laws.revisions import as_if_never_revised


def net_output(case, engine, steps, **options):
    """With the pending matches. A withdrawal must repeat an addition that still stands."""
    with closing(engine.start(case.program, 1, **options)) as runtime:
        outcome = observe(runtime, steps)
    net = Counter()
    for row in outcome.rows:
        net[record := show_row(row._replace(op=""))] += 1 if row.op == "+" else -1
        assert net[record] >= 0, f"{case} withdraws {record}:\n{show_case(case)}"
    return +net, outcome.pending


@pytest.mark.parametrize("engine", [reference, rete, batch])
@for_all(revision_case, examples=40)
def test_net_output_is_as_if_never_revised(engine, case):
    steps = case.steps[: len(case.expected)]
    first_reading = next((step.clock for step in steps if step.clock != DAWN), None)
    now = case.options.get("now", first_reading)
    wanted = net_output(case, engine(), as_if_never_revised(steps), now=now)
    assert net_output(case, engine(), steps, **case.options) == wanted, show_case(case)


@for_all(revision_case, examples=80)
def test_corrections_on_rete(case):
    with without_thresholds("rete"):
        check(case, rete())


@for_all(revision_case, examples=80)
def test_corrections_on_batch(case):
    with without_thresholds("batch"):
        check(case, batch())


@for_all(long_revision_case, examples=6)
def test_corrections_of_long_streams_on_batch(case):
    check(case, batch())

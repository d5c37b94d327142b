"""Generated rule sets do on fyke what they do on Drools.

FYKE_DROOLS_EXAMPLES sets how many of each kind are tried, and FYKE_DROOLS_SEED the first seed.
"""

import os

import pytest

from tests.drools import comparing
from tests.drools.generators import events, facts

FIRST = int(os.environ.get("FYKE_DROOLS_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("FYKE_DROOLS_EXAMPLES", 100)))
GENERATED = [kind.generate(seed) for kind in (facts, events) for seed in SEEDS]


@pytest.mark.parametrize("case", GENERATED, ids=lambda case: case.name)
def test_fyke_does_as_drools(case, drools):
    trace = drools[case.name]
    assert trace.refused is None, case.job.rules
    assert not any(step.error for step in trace.steps), case.job.rules
    assert any(step.firings for step in trace.steps)
    found = comparing.differences(case.job, trace)
    assert not found, "\n".join([case.job.rules, *map(str, case.job.steps), *found[:3]])

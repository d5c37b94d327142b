"""Law 4: stopping after any step and resuming gives the output of one unbroken run."""

import pytest

from fyke.analysis.verify.thresholds import without_thresholds
from tests.laws.cases import agenda_case, for_all, pattern_case, rule_set_case
from tests.laws.checking import batch, check, rete
from tests.laws.restarts import restarting


@pytest.mark.parametrize("kind", [rule_set_case, agenda_case, pattern_case])
def test_restarts_on_rete_under_either_plan(kind):
    @for_all(kind, examples=15)
    def holds(case):
        check(case, restarting(rete(), rete(), rete(optimise=False)))

    holds()


@pytest.mark.parametrize("kind", [rule_set_case, pattern_case])
def test_restarts_from_each_runtime_to_the_other(kind):
    @for_all(kind, examples=12)
    def holds(case):
        with without_thresholds("rete"), without_thresholds("batch"):
            check(case, restarting(batch(), batch(), rete(), batch(optimise=False), rete()))

    holds()

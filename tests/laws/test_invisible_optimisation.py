"""Law 2: freeing state, sharing nodes, reordering joins and indexing never show in the output.

The reference does none of these, and law 1 compares it with the plan that does them all. Here it is
compared with the plan that does none, and with memories that forget as soon as they may.
"""

import pytest

from fyke.analysis.verify.thresholds import without_thresholds
from tests.laws.cases import agenda_case, for_all, pattern_case, rule_set_case
from tests.laws.checking import batch, check, rete


@for_all(rule_set_case, examples=140)
def test_a_plain_plan_on_rete(case):
    check(case, rete(optimise=False))


@for_all(agenda_case, examples=60)
def test_a_plain_plan_with_an_agenda(case):
    check(case, rete(optimise=False))


@for_all(rule_set_case, examples=200)
def test_forgetting_at_once_on_rete(case):
    with without_thresholds("rete"):
        check(case, rete())


@for_all(rule_set_case, examples=80)
def test_a_plain_plan_on_batch(case):
    check(case, batch(optimise=False))


@for_all(rule_set_case, examples=150)
def test_forgetting_at_once_on_batch(case):
    with without_thresholds("batch"):
        check(case, batch())


@pytest.mark.parametrize("engine", [rete, batch])
@for_all(pattern_case, examples=50)
def test_a_plain_plan_of_patterns(engine, case):
    check(case, engine(optimise=False))


@pytest.mark.parametrize("engine", [rete, batch])
@for_all(pattern_case, examples=120)
def test_forgetting_patterns_at_once(engine, case):
    with without_thresholds(engine.__name__):
        check(case, engine())

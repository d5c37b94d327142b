"""A live source sleeps until `next_timer`, so no output may be due before it."""

from contextlib import closing

import pytest
from hypothesis import assume

from fyke.analysis.verify.outcomes import observe
from fyke.model.dependencies import can_halt
from fyke.model.steps import Step
from fyke.model.times import DAWN
from tests.laws.cases import for_all, pattern_case
from tests.laws.checking import batch, reference, rete
from tests.laws.printing import show_case


@pytest.mark.parametrize("engine", [reference, rete, batch])
@for_all(pattern_case, examples=25)
def test_nothing_is_due_before_the_next_timer(engine, case):
    assume(not can_halt(case.program))  # Any step of input ends a halt.
    clock = DAWN
    with closing(engine().start(case.program, 1, **case.options)) as runtime:
        for step in case.steps[: len(case.expected) - 1]:
            due = runtime.next_timer()
            if clock != DAWN:
                assert due is None or due >= clock, show_case(case)
                idle = observe(runtime, [Step(step.clock if due is None else min(due, step.clock))])
                assert not (idle.rows or idle.faults or idle.calls), show_case(case)
            observe(runtime, [step])
            clock = step.clock

"""Law 4 where events can be revised: a restart within the horizon changes no correction."""

from unittest.mock import patch

import pytest

from fyke.analysis.verify.thresholds import without_thresholds
from fyke.planner import plan
from fyke.session.horizon.recorded import Recorded
from tests.laws.cases import for_all, revision_case
from tests.laws.checking import Engine, batch, check, rete
from tests.laws.restarts import restarting


def recorded(engine):
    def start(program, threads, revise_within=None, now=None):
        runtime = engine.start(program, threads, revise_within=revise_within, now=now)
        if revise_within is None:  # A case can lose it as it is shrunk.
            return runtime

        def muted(first_reading):
            return engine.start(program, threads, now=first_reading)

        return Recorded(runtime, muted, plan(program, revise_within=revise_within), now, 5)

    return Engine(start, engine.threads)


@pytest.mark.parametrize("engines", [(rete, batch), (batch, batch, rete)])
def test_restarts_between_revisions(engines):
    @for_all(revision_case, examples=12)
    def holds(case):
        with without_thresholds("batch"), patch("fyke.session.horizon.recorded.SETTLE_FROM", 3):
            check(case, restarting(*(recorded(each()) for each in engines)))

    holds()

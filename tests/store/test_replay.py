"""The same rules over the whole of a stored run give its records and its ids."""

from contextlib import closing
from tempfile import TemporaryDirectory

import pytest
from hypothesis import assume

from fyke.analysis.verify.outcomes import observe, show_row
from fyke.columns.batches import batch_of
from fyke.ingress import Counts
from fyke.ingress.catalogue import Catalogue
from fyke.model.steps import Step
from fyke.model.times import DAWN
from fyke.session.storing import widened
from fyke.store import open_database
from fyke.store.database import Database
from fyke.store.facts import Facts
from fyke.store.replay import StoredRange
from tests.laws.cases import for_all, pattern_case, revision_case, rule_set_case
from tests.laws.outcomes import start_rete
from tests.store.stores import query


def output(program, deliveries, **options):
    runtime, lines = start_rete(program, **options), []
    for steps in deliveries:
        outcome = observe(runtime, steps)
        lines += [*map(show_row, outcome.rows)]
        assert outcome.pending is not None
    return lines, runtime.pending()


def check_replay(case, url):
    fine = sum(each.pending is not None for each in case.expected)
    steps, types = [Step(DAWN), *case.steps[:fine]], case.program.types
    ends = observe(start_rete(case.program, **case.options), steps).pending is not None
    assume(ends and any(step.changes for step in steps))
    for in_columns in (False, True):
        with closing(open_database(url, None)) as sink:
            sink.keep_input(case.options.get("revise_within"), case.options.get("now"), None)
            sink.types = types
            for at in range(1, len(steps), 7):
                some = steps[at : at + 7]
                sink.write_steps(batch_of(some, types) if in_columns else some, reference=False)
    rows = query(url, "select * from fyke_events order by run, seq")
    newest = [[row[1:] for row in rows if row[0] == rows[-1][0] - back] for back in (0, 1)]
    assert newest[0] == newest[1]

    expected = output(case.program, [steps], **case.options)
    with closing(Database(url, writing=False)) as database:
        stored = StoredRange(database, None, None, None)
        for size, in_columns in ((1, False), (5, True)):
            facts = Facts(Catalogue(widened(case.program)), Counts())
            found = stored.steps(facts, size, lambda in_columns=in_columns: in_columns)
            options = {"now": stored.now, "revise_within": stored.horizon()}
            assert output(case.program, found, **options) == expected


@pytest.mark.parametrize("make", [rule_set_case, pattern_case, revision_case])
def test_generated_runs_on_sqlite(make):
    @for_all(make, examples=8)
    def check(case):
        with TemporaryDirectory() as folder:
            check_replay(case, f"{folder}/history.db")

    check()


def test_generated_runs_on_postgresql(postgres):
    url = postgres.database()

    @for_all(revision_case, examples=8)
    def check(case):
        check_replay(case, url)

    check()

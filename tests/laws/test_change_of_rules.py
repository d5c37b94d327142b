"""Rules that come and go leave the output of the others alone, and take their own with them."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from fyke.analysis.verify.outcomes import observe
from fyke.model.dependencies import control, reads
from fyke.model.rules import Emit
from fyke.model.types import FactType
from fyke.planner import plan
from fyke.runtime.snapshots.signature import signature_of
from fyke.session.options import Options
from fyke.session.succession import succeed
from tests.laws.cases import for_all, pattern_case, rule_set_case
from tests.laws.checking import batch, rete

GUEST = "guest "


def with_guests(program, rng):
    """With twins of some rules, which share their nodes but feed nothing."""
    twins = [
        replace(rule, name=GUEST + rule.name, consequences=(Emit(_RESULT, ()),))
        for rule in program.rules
        if not any(program.types[name].partial for name in reads(rule)) and rng.random() < 0.7
    ]
    order = program.order and (*program.order, *dict.fromkeys(each.name for each in twins))
    return replace(program, rules=(*program.rules, *twins), order=order)


_RESULT = FactType("Guest", (), declared=False)


def of_hosts(outcome):
    def kept(items):
        return [each for each in items if not each.rule.startswith(GUEST)]

    own = replace(outcome, rows=kept(outcome.rows), faults=kept(outcome.faults))
    return own.lines()[:-1]  # The last line counts the guests' pending matches too.


def check_changes(case, engine):
    rng, program = Random(case.origin), case.program
    if any(map(control, program.rules)):
        return  # A change of rules is a step, which would end a halt.
    runtime, standing = engine.start(program, 1, **case.options), Counter()
    for step, expected in zip(case.steps, case.expected, strict=False):
        if expected.pending is None:
            break
        if rng.random() < 0.3:
            new = case.program if rng.random() < 0.3 else with_guests(case.program, rng)
            signatures, options = map(signature_of, (program, new)), Options(**case.options)
            snapshot, output = succeed(runtime.export(), *signatures, plan(new), options)
            runtime.close()
            program, runtime = new, engine.start(new, 1, now=snapshot.first_reading)
            runtime.restore(snapshot)
            assert all(e.rule.startswith(GUEST) and e.end is None for e in output.rows())
            _count(standing, output.rows())
            assert {name for name, _ in +standing} <= {rule.name for rule in new.rules}
        outcome = observe(runtime, [step])
        assert of_hosts(outcome) == of_hosts(expected)
        _count(standing, outcome.rows)
    runtime.close()


def _count(standing, rows):
    for row in rows:
        if row.rule.startswith(GUEST) and row.end is None:
            standing[row.rule, row.id] += 1 if row.op == "+" else -1
            assert standing[row.rule, row.id] >= 0


@pytest.mark.parametrize("engine", [rete, batch])
@pytest.mark.parametrize("kind", [rule_set_case, pattern_case])
def test_other_rules_come_and_go(kind, engine):
    @for_all(kind, examples=15)
    def holds(case):
        check_changes(case, engine())

    holds()

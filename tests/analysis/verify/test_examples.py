"""Every example is verified, on inputs that make its rules fire and that `run` can read."""

from random import Random

import pytest

from fyke.analysis.verify.feeds import Feed
from fyke.analysis.verify.inputs.aims import Aims
from fyke.analysis.verify.traces import trace_of
from fyke.analysis.verify.trials import steps_of
from fyke.session.ruleset import plan_of
from tests.analysis.verify.examples import loaded, rule_sets

EXAMPLES = pytest.mark.parametrize("paths", list(rule_sets()), ids=lambda paths: paths[0])


@EXAMPLES
def test_it_is_verified(paths):
    found = loaded(*paths).verify(depth=6, samples=2)
    assert found.verdict == "verified", str(found)
    assert len(found._runtimes.fired) > len(found._runtimes.never_fired)
    assert sum(each.results for each in found._runtimes.comparisons)
    on_columns = [c for c in found._network.components if c.runtime == "batch"]
    explored = {name for each in found._nets for name in (*each.rules, *each.alike)}
    assert explored == {each.rule.name for c in on_columns for each in c.terminals}


def test_the_stocks_are_verified_under_revision():
    found = loaded("stocks/rules.event").verify(depth=6, samples=4, revise_within="30d")
    assert found, str(found)
    assert found._network.revise_within


@EXAMPLES
def test_a_trace_gives_run_the_very_input_that_was_tried(paths, tmp_path):
    rules, rng = loaded(*paths), Random(3)
    network = plan_of(rules).network
    aims = Aims(network.program, None)
    given = aims.draw(rng.choices(aims.names, k=4), rng, slips=0.1)
    with Feed("rete").started(network) as runtime:
        wanted = [(e.op, e.id) for e in runtime.apply(steps_of(given, network.program)).rows()]

    trace = trace_of(given, network.program)
    files = {"input.jsonl": trace.input, "facts.jsonl": trace.facts, "graphs.nq": trace.background}
    for name, lines in files.items():
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
    facts = [tmp_path / name for name in ("facts.jsonl", "graphs.nq") if files[name]]
    results = rules.run(tmp_path / "input.jsonl", facts=facts or None, max_delay="0s")
    assert wanted
    assert [(each.op, each.id) for each in results] == wanted

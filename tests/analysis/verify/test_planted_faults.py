"""Each fault is planted in the real transformation, scheduler or runtime, and must be caught."""

import json
from dataclasses import replace

import pytest

import fyke
from fyke.model.expressions import Attr
from fyke.model.types import TIMESTAMP
from fyke.network import dress
from fyke.network.nodes import SELF
from fyke.runtime.batch import crew, report, runtime, worker
from fyke.runtime.batch.memory import Memory
from fyke.runtime.rete.views import knowledge
from tests.analysis.verify import bank
from tests.analysis.verify.examples import FOLDER

RULES = dress._Transformation


def altering(owner, name, alter):
    """Plants a change of what the function gives. `alter` also gets its arguments."""
    real = getattr(owner, name)
    return owner, name, lambda *given, **named: alter(real(*given, **named), *given)


def swapped_join_input(join, *_):
    return replace(join, left=join.right.input, right=replace(join.right, input=join.left))


def join_key_lost(join, *_):
    return replace(join, lookup=replace(join.lookup, index_key=(), token_key=()))


def state_freed_early(state, *_):
    span = state.lifetime.span
    return replace(state, lifetime=replace(state.lifetime, span=span and span // 2))


def field_not_kept(state, *_):
    return replace(state, fields=tuple(each for each in state.fields if each != "amount"))


def filter_lost(elements, *_):
    return (replace(e, tests=()) if isinstance(e, dress.AlphaDCluster) else e for e in elements)


def deadline_a_microsecond_late(wait, *_):
    return replace(wait, delay=wait.delay + 1)


def partners_not_heard(wait, *_):
    return replace(wait, partners=None, lookup=None)


def shards_by_the_wrong_field(keys, *_):
    return {id: Attr(SELF, "ts", TIMESTAMP) for id in keys}


IN_THE_TRANSFORMATION = [
    (RULES, "_join", swapped_join_input),
    (RULES, "_join", join_key_lost),
    (RULES, "_state", state_freed_early),
    (RULES, "_state", field_not_kept),
    (RULES, "_alpha", filter_lost),
    (RULES, "_wait", deadline_a_microsecond_late),
    (RULES, "_wait", partners_not_heard),
    (dress, "shard_key", shards_by_the_wrong_field),
]


def job_lost(made, *_):
    jobs, passed = made
    return jobs[:3], passed


def job_run_twice(made, *_):
    jobs, passed = made
    return jobs + jobs[-1:], passed


def batch_of_two_lost(output, own, steps):
    return replace(output, changes=[]) if len(steps) == 2 else output


def sort_missing(_, own, reports, stop):
    return report.merged(reports, 0, ordered=False)


def timers_wake_nobody(*_):
    return False


def every_shard_takes_all(_, own, stream, facts):
    return facts


IN_THE_SCHEDULER = [
    (crew.Crew, "jobs", job_lost),
    (crew.Crew, "jobs", job_run_twice),
    (runtime.BatchRuntime, "apply", batch_of_two_lost),
    (runtime.BatchRuntime, "_merged", sort_missing),
    (worker.Worker, "is_due", timers_wake_nobody),
    (worker.Worker, "_own", every_shard_takes_all),
]


def named(fault):
    return fault[2].__name__


def verified_with(monkeypatch, fault, *paths, **bounds):
    """The rules are loaded afresh, so that nothing compiled with the fault outlives the test."""
    monkeypatch.setattr(*altering(*fault))
    found = fyke.load(*paths or [bank.__file__]).verify(**bounds)
    assert found.verdict == "different"
    assert not found
    assert "verified" not in str(found)
    return found._difference


def test_with_no_fault_the_rules_are_verified():
    found = bank.rules.verify()
    assert found, str(found)
    assert not found._runtimes.never_fired


@pytest.mark.parametrize("fault", IN_THE_TRANSFORMATION, ids=named)
def test_the_nets_catch_a_fault_of_the_transformation(fault, monkeypatch):
    difference = verified_with(monkeypatch, fault)
    assert difference.stage == "nets"
    assert 1 <= len(difference.trace.input) <= 3


@pytest.mark.parametrize("fault", IN_THE_SCHEDULER, ids=named)
def test_the_runs_catch_a_fault_of_the_scheduler(fault, monkeypatch):
    difference = verified_with(monkeypatch, fault, depth=2)
    assert difference.stage == "runtimes"
    assert "the batch runtime" in difference.what
    assert 1 <= len(difference.trace.input) <= 3


def test_a_memory_that_forgets_a_microsecond_early_is_caught(monkeypatch):
    real = Memory._needed
    monkeypatch.setattr(Memory, "_needed", lambda own, clock: real(own, clock + 1))
    assert fyke.load(bank.__file__).verify(depth=2)._difference.stage == "runtimes"


def test_the_smallest_trace_of_a_lost_key_is_two_cards(monkeypatch):
    difference = verified_with(monkeypatch, (RULES, "_join", join_key_lost))
    small, large = map(json.loads, difference.trace.input)
    assert small["card"] != large["card"]
    assert small["amount"] < 2 < 500 < large["amount"]
    assert [line.split()[0] for line in difference.lines] == ["extra"]


def test_a_fault_is_caught_under_etalis(monkeypatch):
    fault = (RULES, "_join", join_key_lost)
    assert verified_with(monkeypatch, fault, FOLDER / "supply_chain/rules.event").stage == "nets"


def test_a_fault_is_caught_under_productions(monkeypatch):
    def last_record_lost(output, *_):
        return replace(output, changes=output.rows()[:-1])

    fault = (runtime.BatchRuntime, "apply", last_record_lost)
    difference = verified_with(monkeypatch, fault, FOLDER / "banking/rules.drl")
    assert "against the unoptimised RETE runtime" in difference.what


def test_a_fault_that_all_runtimes_share_is_caught_under_sparql(monkeypatch):
    fault = (knowledge, "distinct_triples", lambda triples, *_: triples[:1])
    difference = verified_with(monkeypatch, fault, FOLDER / "cqels/q4.rq")
    assert "the reference on the queries" in difference.what
    assert any("turtle" in line for line in difference.trace.input)

"""What threads share: the jobs of one batch, and the sessions of one rule set."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from threading import Barrier, Event
from time import sleep
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest

import fyke
from fyke import Rule
from fyke.model.objects import ObjectType
from fyke.model.steps import Fact, Step
from fyke.model.types import ANY
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime, pieces
from fyke.runtime.batch.column import column_from
from fyke.runtime.batch.compiled import compiled
from fyke.runtime.batch.crew import shards_for
from fyke.runtime.batch.moments import Moments
from fyke.runtime.batch.placing import PlacingBatchRuntime
from fyke.runtime.batch.queries.arguments import Argument
from fyke.runtime.protocol import MatchLimitError
from fyke.session.ruleset import plan_of
from tests.laws.cases import pattern_case, rule_set_case
from tests.laws.checking import batch, check
from tests.runtime.queries.test_goals import program_of


@dataclass
class Reading:
    ts: int
    key: int


def test_a_goal_that_met_one_job_s_limit_still_answers_another_job():
    program = program_of("to(X, Y) :- link(X, Y). any(Y) <- ask(X) where to(X, Y). link(0, 0).")
    runtime = BatchRuntime(plan(program))
    runtime.apply([Step(0, tuple(Fact("link", str(n), (n // 50, n)) for n in range(53)))])
    name, step = runtime.queries.fields["to"][0].name, Moments(*np.ones((2, 1), np.int64))

    def answers(value, most):
        def check(count):
            if count > most:
                raise MatchLimitError("any", most)

        given = {name: Argument(column_from([value], ANY))}
        return runtime.queries.ask("to", given, step, check).counts.tolist()

    with pytest.raises(MatchLimitError):
        answers(0, most=10)
    assert answers(1, most=10) == [3]
    assert answers(0, most=100) == [50]


def test_no_job_goes_on_once_a_batch_has_failed():
    rules, begun, ended = fyke.RuleSet(), Event(), []
    rules.event(time="ts")(Reading)

    def waits(key: int) -> bool:
        return begun.wait(60)

    def lingers(key: int) -> int:
        begun.set()
        sleep(0.05)
        ended.append(key)
        return key

    @rules.rule
    def floods(r: Rule, first: Reading, second: Reading):
        r.sequence(first, second, within="1m")
        r.where(fyke.opaque(waits, first.key + second.key))
        r.emit("Pair")

    @rules.rule
    def slow(r: Rule, reading: Reading):
        r.where(reading.key == 0)
        r.emit("Slow", key=fyke.opaque(lingers, reading.key))

    with rules.session(runtime="batch", threads=2, match_limit=3) as session:
        for n in range(5):
            session.insert(Reading(n, n))
        with pytest.raises(fyke.RunError, match="floods"):
            session.poll()
        assert ended == [0]


@pytest.mark.parametrize("case", [rule_set_case, pattern_case])
def test_matches_that_are_fired_in_pieces_give_what_the_reference_does(case):
    with patch.object(pieces, "LEAST", 1):
        for number in range(3):
            check(case(number), batch()._replace(threads=(2,)))


@pytest.mark.parametrize("threads", [2, 3])
def test_each_piece_is_whole_instants_and_later_rules_see_the_pieces_in_order(threads):
    rules, fired = fyke.RuleSet(), []
    rules.event(time="ts")(Reading)

    @rules.event
    @dataclass
    class Again:
        key: int
        share: float

    @rules.rule
    def again(r: Rule, first: Reading, second: Reading):
        r.together(first, second, within="2s")
        r.where(first.key == second.key)
        r.emit(Again, key=first.key, share=1 / second.key)

    @rules.rule
    def counted(r: Rule, newest: Again, other: Again):
        recent = r.window(other, last=3, at=newest)
        r.emit("Sum", total=recent.sum(other.key))

    def noted(family, matches, *others, **named):
        if family.rule.name == "again":
            fired.append(set(matches.now().time.tolist()))
        return fire(family, matches, *others, **named)

    keys, fire = np.random.default_rng(0).integers(6, size=120), pieces.fire
    readings = {Reading: pa.table({"ts": np.arange(120) // 4, "key": keys})}
    with patch.multiple(pieces, LEAST=8, fire=noted):
        got = rules.run(readings, runtime="batch", threads=threads)
    wanted = rules.run(readings, runtime="rete")
    assert (list(got), got.rejects) == (list(wanted), wanted.rejects)
    assert got.rejects
    assert len(fired) == threads
    assert sum(map(len, fired)) == len(set().union(*fired))


@pytest.mark.parametrize(
    ("total", "threads", "shards"), [(False, 2, 1), (False, 3, 3), (True, 2, 2)]
)
def test_two_threads_shard_a_rule_only_if_it_is_not_light(total, threads, shards):
    rules = fyke.RuleSet()
    rules.event(time="ts")(Reading)

    @rules.rule
    def busy(r: Rule, newest: Reading, other: Reading):
        recent = r.window(other, other.key == newest.key, last="1m", at=newest)
        r.emit("Busy", figure=recent.sum(other.ts) if total else recent.count())

    (component,) = compiled(plan_of(rules).network).components
    assert shards_for(component, threads) == shards


def test_results_that_shards_interleave_are_still_placed_in_their_steps():
    network = plan(program_of("again(K) <- a(K) seq a(K)."))
    steps = [Step(n, (Fact("a", str(n), (n % 9,), n, n),)) for n in range(60)]
    wanted = PlacingBatchRuntime(network).apply(steps)
    with patch("fyke.runtime.batch.report.MANY", 1), closing(PlacingBatchRuntime(network, 3)) as r:
        got = r.apply(steps)
    assert got.rows() == wanted.rows() != []
    assert got.places.tolist() == wanted.places.tolist()


def test_sessions_that_meet_a_class_at_once_agree_on_its_type(tmp_path):
    """Logical insertions are equal only within one type."""
    (path := tmp_path / "rules.drl").write_text("rule r when String() then insertLogical(1); end")
    type_of, both = plan_of(fyke.load(path)).program.objects.type_of, Barrier(2, timeout=60)

    def made(*given, **named):
        both.wait()
        return ObjectType(*given, **named)

    with patch("fyke.languages.drl.objects.ObjectType", made), ThreadPoolExecutor(2) as pool:
        first, second = pool.map(type_of, [Reading(1, 1), Reading(2, 2)])
    assert first is second

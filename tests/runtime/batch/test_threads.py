"""What the jobs of a batch share, and what is left when one of them fails."""

from dataclasses import dataclass
from threading import Event
from time import sleep

import numpy as np
import pytest

import fyke
from fyke import Rule
from fyke.model.steps import Fact, Step
from fyke.model.types import ANY
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.batch.column import column_from
from fyke.runtime.batch.moments import Moments
from fyke.runtime.batch.queries.arguments import Argument
from fyke.runtime.protocol import MatchLimitError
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

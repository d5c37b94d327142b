"""Generated ETALIS rules give what direct readings of the language give, on every runtime."""

from collections import Counter
from contextlib import closing
from random import Random

import pytest
from hypothesis import assume, note

from fyke.analysis.verify.outcomes import show_row
from fyke.columns.batches import batch_of
from fyke.languages.etalis import POLICIES, lower, parse
from fyke.model.rules import Program
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.reference import ReferenceRuntime
from fyke.runtime.rete import ReteRuntime
from tests.laws.cases import for_all
from tests.laws.checking import RACING
from tests.laws.etalis_patterns import BACKGROUND, events_of, rules_of
from tests.laws.etalis_readings import TooMany, by_table, by_waiting_lists

SECOND = 1_000_000
LIMIT = 10_000


class Case:
    def __init__(self, seed, policy, revised=False):
        self.rng = rng = Random(seed)
        self.policy = policy
        self.rules = rules_of(rng, recursive=rng.random() < 0.25)
        self.events = events_of(rng, rng.randint(8, 20))
        self.clock = self.events[-1].end
        self.horizon = (self.clock + 1) * SECOND if revised else None
        gone = rng.sample(range(len(self.events)), rng.randint(1, 3) if revised else 0)
        self.retracted = {self.events[n]: rng.choice(self.events[n:]) for n in gone}
        """Each with the event after which it is retracted."""
        self.text = BACKGROUND + "\n".join(map(str, self.rules))

    def __repr__(self):
        lines = [self.policy, self.text, *map(str, self.events), f"retracted: {self.retracted}"]
        return "\n".join(lines)

    def expected(self):
        kept = [each for each in self.events if each not in self.retracted]
        try:
            by_waiting_lists(self.rules, self.events, self.clock, self.policy)
            return by_waiting_lists(self.rules, kept, self.clock, self.policy)
        except TooMany:
            return assume(False)

    def steps(self, program):
        steps = [Step(DAWN, program.facts)]
        for event in self.events:
            start, end = event.start * SECOND, event.end * SECOND
            fact = Fact(event.name, event.id, event.arguments, start, end)
            steps.append(Step(end, [fact] if event.name in program.types else []))
            steps += [
                Step(end, [Retraction(gone.id, gone.name, end=gone.end * SECOND)])
                for gone, after in self.retracted.items()
                if after is event and gone.name in program.types
            ]
        return steps

    def rows(self, runtime):
        program = lower([parse(self.text)], Program({}, ()), self.policy)
        steps, size = self.steps(program), self.rng.choice([1, 4, 100])
        threads = self.rng.choice(RACING) if RACING else 1
        with closing(start(runtime, program, self.horizon, threads)) as running:
            parts = [steps[first : first + size] for first in range(0, len(steps), size)]
            parts = [batch_of(each, program.types) for each in parts] if size == 100 else parts
            outputs = [running.apply(each) for each in parts]
        assert not [fault for each in outputs for fault in each.faults]
        return [row for each in outputs for row in each.rows()]


def start(runtime, program, horizon, threads):
    if runtime == "reference":
        return ReferenceRuntime(program, LIMIT, revise_within=horizon)
    network = plan(program, revise_within=horizon)
    if runtime == "rete":
        return ReteRuntime(network, firing_limit=LIMIT)
    return BatchRuntime(network, threads, firing_limit=LIMIT)


def net(rows):
    counts = Counter()
    for row in rows:
        event = row.type.name, tuple(row.values), row.start / SECOND, row.end / SECOND
        counts[event] += 1 if row.op == "+" else -1
    return {event: times for event, times in counts.items() if times}


def check(case, runtime):
    expected, rows = case.expected(), case.rows(runtime)
    assert net(rows) == dict.fromkeys(expected, 1)
    if runtime == "batch":
        assert list(map(show_row, rows)) == list(map(show_row, case.rows("rete")))


@for_all(lambda seed: Case(seed, "unrestricted"), examples=250)
def test_waiting_lists_that_consume_nothing_are_the_table(case):
    assume("forall_seq" not in case.text.lower() and "q(" not in str(case.rules[0]))
    assert case.expected() == by_table(case.rules, case.events, case.clock)


@pytest.mark.parametrize("runtime", ["reference", "rete", "batch"])
@pytest.mark.parametrize("policy", POLICIES)
@for_all(int, examples=30)
def test_patterns(policy, runtime, seed):
    case = Case(f"{seed} {policy} {runtime}", policy)
    note(repr(case))
    check(case, runtime)


@pytest.mark.parametrize("runtime", ["reference", "rete", "batch"])
@pytest.mark.parametrize("policy", POLICIES)
@for_all(int, examples=15)
def test_a_retracted_event_is_as_if_it_never_came(policy, runtime, seed):
    case = Case(f"{seed} {policy} {runtime} revised", policy, revised=True)
    note(repr(case))
    check(case, runtime)

"""A restart is invisible. FYKE_RESTART_EXAMPLES asks for a longer search."""

import re
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from examples.banking import ledger
from examples.manners import guests
from examples.pricing import shop
from tests.drools import on_fyke
from tests.drools.generators import events, facts
from tests.drools.jobs import Job
from tests.drools.reading import WRITTEN
from tests.effort import examples
from tests.languages.drl.storage import depot
from tests.languages.drl.storage.cutting import observed, one_by_one

EXAMPLES = examples(3, "FYKE_RESTART_EXAMPLES")
ROOT = Path(__file__).parents[4]
# The others are about what one firing computes.
TOPICS = ("accumulate", "agenda", "change", "events", "host", "logical", "queries", "timers")


def check(job, seed=0, rate=0.5):
    random = Random(seed)
    wanted = observed(job)
    assert observed(job, lambda: random.random() < rate) == wanted, job.rules
    return wanted


def unruly(job, random):
    """Some consequences halt, and some set fields with no word to the engine."""

    def halting(then):
        return then[0] + " drools.halt();" * (random.random() < 0.3)

    rules = re.sub(r"\bthen\b", halting, job.rules)
    return replace(job, rules=rules.replace("update($f);", ""))


@pytest.mark.parametrize("topic", TOPICS)
def test_written_rule_sets(topic):
    cases = [each for each in WRITTEN if each.name.startswith(topic)]
    for case in Random(0).sample(cases, min(len(cases), 2 * EXAMPLES)):
        check(on_fyke.announcing(one_by_one(case.job), []), rate=1)


@pytest.mark.parametrize("seed", range(EXAMPLES))
@pytest.mark.parametrize("kind", [facts, events], ids=["facts", "events"])
def test_generated_rule_sets(kind, seed):
    job = on_fyke.announcing(one_by_one(kind.generate(seed).job), [])
    check(job if seed % 2 else unruly(job, Random(seed)), seed)


@pytest.mark.parametrize("seed", range(EXAMPLES))
def test_every_kind_of_state_at_once(seed):
    log, trace = check(depot.job(seed), seed, rate=1 if seed % 2 else 0.2)
    assert len(log) > 35
    assert "error='" not in trace


@pytest.mark.parametrize(
    ("name", "records"),
    [("banking", ledger.records(30)), ("manners", guests.records(6)), ("pricing", shop.records(5))],
)
def test_the_examples(name, records):
    rules = (ROOT / "examples" / name / "rules.drl").read_text()
    given = list(records)
    if name == "pricing":
        steps = [given[:-20], *([each] for each in given[-20:])]
    else:  # These do all in one step, unless each firing halts it.
        rules = re.sub(r"(?m)^then$", "then drools.halt();", rules)
        steps = [given, *([{"@op": "clock", "@time": n}] for n in range(1, 50))]
    log, _ = check(Job(rules, steps), rate=0.7)
    assert sum("ChangeRow" in output for output, _ in log) > 2


def test_a_join_that_a_halt_has_left_half_done():
    rules = """
    declare A n : int end  declare B n : int end  declare Pair a : int  b : int end
    rule pair when A($a : n) B($b : n) then
        insert(new Pair($a, $b)); if ($b % 50 == 9) drools.halt();
    end
    """
    packet = [{"@type": "A", "n": n} for n in range(2)]
    packet += [{"@type": "B", "@id": f"b{n}", "n": n} for n in range(150)]
    steps = [[{"@op": "-", "@id": f"b{n}"}] for n in (140, 70, 3, 120, 121, 122, 123)]
    log, _ = check(Job(rules, [packet, *steps]), rate=1)
    assert sum("Pair" in output for output, _ in log) > 5

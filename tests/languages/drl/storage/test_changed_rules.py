"""Productions across a change of rules, in a live session and by way of a checkpoint."""

import re
from contextlib import redirect_stderr
from dataclasses import dataclass
from datetime import UTC, datetime
from io import StringIO
from random import Random

import pytest

import fyke
from fyke.session.ruleset import plan_of
from tests.drools import on_fyke
from tests.drools.generators import events, facts
from tests.effort import examples
from tests.languages.drl.flat.drafting import rule_set, steps
from tests.languages.drl.running import LOG, fact, load

EXAMPLES = examples(3, "FYKE_RESTART_EXAMPLES")
TYPES = f"""{LOG}
declare Item n : int end  declare Big n : int @key end  declare Go n : int end
declare Ping @role(event) @timestamp(ts) ts : long end
declare Pong @role(event) @timestamp(ts) ts : long end
"""
SEE = 'rule see when Item($n : n) then System.out.print(""); log("see " + $n); end\n'
FLAT = 'rule flat when Item($n : n) then log("flat " + $n); end\n'
CHANGER = "rule bump when Go() $i : Item(n == 1) then modify($i) { setN(9) } end\n"
BIG = "rule big when Item($n : n, n > 1) then insertLogical(new Big($n)); end\n"


def rules_of(text, types=TYPES, **options):
    return load(types + re.sub(r"\blog\((.*?)\);", r"insert(new Log(\1));", text), **options)


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC)


class Run:
    def __init__(self, state):
        self._state, self.session = state, None

    def use(self, rules):
        if self.session and self._state is None:
            self.session.replace_rules(rules)
        else:
            self.close()
            self.session = rules.session(state=self._state)
        return self.take()

    def take(self, *records):
        for each in records:
            self.session.insert(each)
        results = self.session.poll()
        assert not results.rejects
        return [
            each.data["text"] if each.type == "Log" else f"{each.op}{each.type} {each.data['n']}"
            for each in results
        ]

    def close(self):
        if self.session:
            self.session.close()


@pytest.fixture(params=["live", "restarted"])
def run(request, tmp_path):
    made = Run(tmp_path if request.param == "restarted" else None)
    yield made
    made.close()


def started(run, text):
    run.use(rules_of(text))
    return run.take(fact("Item", n=1), {"@id": "two", **fact("Item", n=2)})


def test_only_a_new_or_changed_rule_fires_for_the_facts_there_are(run):
    assert started(run, SEE) == ["see 1", "see 2"]
    relaid = SEE.replace("when", "// as before\n  when /* still */")
    assert run.use(rules_of(relaid + FLAT)) == ["flat 1", "flat 2"]
    assert run.use(rules_of(SEE.replace('"see "', '"saw "') + FLAT)) == ["saw 1", "saw 2"]


def test_a_rule_does_not_fire_again_for_being_flat_or_not(run):
    assert started(run, FLAT) == ["flat 1", "flat 2"]
    both = rules_of(FLAT + CHANGER)
    assert not plan_of(both).program.rules
    assert run.use(both) == []
    assert run.take(fact("Go", n=0)) == ["+Item 9", "flat 9"]
    assert run.use(rules_of(FLAT)) == []
    assert run.take(fact("Item", n=3)) == ["flat 3"]


@pytest.mark.parametrize("rest", [SEE, FLAT], ids=["production", "flat"])
def test_what_a_removed_rule_inserted_logically_is_withdrawn(run, rest):
    assert "+Big 2" in started(run, BIG + rest)
    assert run.use(rules_of(rest)) == ["-Big 2"]


def test_a_logical_fact_stays_while_another_rule_supports_it(run):
    assert started(run, BIG + BIG.replace("big", "large")) == ["+Big 2"]
    assert run.use(rules_of(BIG)) == []
    run.session.retract("two")
    assert run.take() == ["-Big 2"]


def test_timers_go_on_unless_their_rule_has_changed(run):
    tick = 'rule {0} timer(int: {1}s) when Item(n == 1) then log("{0}"); end\n'
    started(run, tick.format("same", 10) + tick.format("other", 10))
    run.session.advance(at(6))
    run.use(rules_of(tick.format("same", 10) + tick.format("other", 5)))
    run.session.advance(at(10))
    assert run.take() == ["same"]
    run.session.advance(at(11))
    assert run.take() == ["other"]


def test_a_new_rule_reports_only_what_events_complete_later(run):
    pair = (
        "rule {0} when $a : Ping() $b : Pong(this after[0s, 9s] $a) then "
        'System.out.print(""); log("{0} " + $b.getTs()); end\n'
    )
    run.use(rules_of(pair.format("old")))
    assert run.take(fact("Ping", ts=1), fact("Pong", ts=2)) == ["old 2"]
    assert run.use(rules_of(pair.format("old") + pair.format("new"))) == []
    assert run.take(fact("Pong", ts=3)) == ["old 3", "new 3"]


def test_a_function_counts_only_if_a_condition_calls_it(run):
    text = (
        "function boolean wanted(int n) {{ return n > {0}; }}\n"
        'function String said(int n) {{ return "{1}" + n; }}\n'
        "rule r when Item($n : n, wanted(n)) then log(said($n)); end"
    )
    assert started(run, text.format(1, "a")) == ["a2"]
    assert run.use(rules_of(text.format(1, "b"))) == []
    assert run.use(rules_of(text.format(0, "b"))) == ["b1", "b2"]


def test_objects_follow_their_declarations(run):
    started(run, SEE)
    wider = TYPES.replace("Item n : int", 'Item tag : String = "none"  n : double')
    show = 'rule show when Go() $i : Item() then log("" + $i); end'
    assert run.use(rules_of(SEE + show, wider)) == []
    assert run.take(fact("Go", n=0)) == ["Item( tag=none, n=1.0 )", "Item( tag=none, n=2.0 )"]


def test_a_field_that_no_longer_fits_is_named(run):
    text = "rule r when Go() then insert(new Box(new Part({}))); end rule s when Box() then end"
    types = TYPES + "declare Part size : {} end declare Box part : Part end\n"
    run.use(rules_of(text.format('"big"'), types.format("String")))
    run.session.insert(fact("Go", n=0))
    with pytest.raises(fyke.UsageError, match=r"Part\.size"):
        run.use(rules_of(text.format(1), types.format("int")))


@dataclass
class Door:
    open: bool = False


def test_the_users_own_object_stays_the_fact_in_a_live_session():
    door, idle = Door(), 'rule idle when Door() then System.out.print(""); end\n'
    with rules_of(idle).session() as session:
        session.insert(door)
        session.replace_rules(rules_of(idle + "rule r when $d : Door() then $d.setOpen(true); end"))
    assert door.open


def played(versions, given, random):
    """All but the ids, which tell whether a rule was flat."""
    with versions[0].session(runtime="rete") as session:
        for step in given:
            if len(versions) > 1 and random.random() < 0.2:
                versions.reverse()
                session.replace_rules(versions[0])
            if isinstance(step, int):
                session.advance(at(step / 1000))
                continue
            with session.packet():
                for each in step:
                    session.retract(each) if isinstance(each, str) else session.insert(*each)
        return [(c.op, c.rule, repr(dict(c.data)), c.start, c.end) for c in session.poll()]


@pytest.mark.parametrize("seed", range(2 * EXAMPLES))
def test_generated_rules_can_turn_flat_and_back_at_any_step(seed):
    random = Random(seed)
    text = rule_set(random)
    given = steps(random, text)
    wanted = played([load(text)], given, random)
    assert played([load(text), load(text, flat=False)], given, random) == wanted


@pytest.mark.parametrize("seed", range(EXAMPLES))
@pytest.mark.parametrize("kind", [facts, events], ids=["facts", "events"])
def test_a_bystander_can_come_and_go_at_any_step(kind, seed):
    """It never fires, but it changes what is shared, what is flat and which joins can wait."""
    job, random = kind.generate(seed).job, Random(seed)
    name = random.choice(re.findall(r"when (?:\$\w+ : )?([A-Z]\w*)\(", job.rules))
    bystander = f"\nrule bystander when $x : {name}() eval(false) then update($x); end"

    def run(*texts):
        versions = [load(each) for each in texts]
        with versions[0].session(runtime="rete") as session, redirect_stderr(StringIO()) as printed:
            for records in filter(None, job.steps):
                if len(versions) > 1 and random.random() < 0.4:
                    versions.reverse()
                    session.replace_rules(versions[0])
                on_fyke._take(session, records, None)
            return [(c.op, c.rule, repr(dict(c.data))) for c in session.poll()], printed.getvalue()

    assert run(job.rules, job.rules + bystander) == run(job.rules)

"""Rules that join, and differ only in their filters and constants, run as one."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from random import Random

import pytest

import fyke
from fyke import Rule
from fyke.analysis.verify.thresholds import without_thresholds
from fyke.languages.python import program_of
from fyke.model import types as t
from fyke.model.dependencies import derived_types, reads, writes
from fyke.model.expressions import Apply, Attr, Const, Gap, aggregates_in, rewrite
from fyke.model.signatures import COMPARISONS, apply
from fyke.model.steps import Fact, Step
from fyke.network import families
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.batch.compiled import CompiledFamily, compiled
from fyke.runtime.meter import Meter
from fyke.runtime.protocol import MatchLimitError
from tests.effort import examples
from tests.laws.cases import Case, pattern_case, rule_set_case
from tests.laws.checking import Feed, _difference, batch, rete
from tests.laws.outcomes import by_rete, planned
from tests.laws.restarts import restarting


@pytest.fixture
def of_two(monkeypatch):
    monkeypatch.setattr(families, "FAMILY_FROM", 2)


def with_relatives(case):
    """For each rule that stands alone, a few with more filters and other constants."""
    rng, program = Random(case.origin), case.program
    derived, rules = derived_types(program), []
    facts = [each for step in case.steps for each in step.changes if isinstance(each, Fact)]
    for rule in program.rules:
        is_alone = not (writes(rule) or reads(rule) & derived or program.is_standing(rule))
        rules += relatives(rng, rule, program.types, facts) if is_alone else []
    rng.shuffle(rules)
    origin, program = f"with_relatives({case.origin})", replace(program, rules=tuple(rules))
    return Case(origin, program, case.steps, by_rete, case.options)


def relatives(rng, rule, types, facts):
    values = {}
    for fact in facts:
        for field, value in zip(types[fact.type].fields, fact.values, strict=False):
            if value is not None and field.type in (t.INT, t.STRING, t.FLOAT):
                values.setdefault(field.type, []).append(value)
    apart = bool(rule.selection) or rng.random() < 0.3
    own = {each.var for each in rule.all_patterns() if apart or rng.random() < 0.7}
    tests = {var: "eq" if apart else rng.choice(["ne", "ge", "le"]) for var in sorted(own)}
    numbers = [n for n, _ in Counter(values.get(t.INT, [0, 1])).most_common(4)]

    def relative(position, number):
        def vary(part):
            if isinstance(part, Gap) and part.limit > 0:
                return replace(part, limit=part.limit + rng.randrange(part.limit // 2 + 2))
            if not (isinstance(part, Apply) and part.function in (*COMPARISONS, "add", "mul")):
                return part
            return replace(part, arguments=tuple(map(redrawn, part.arguments)))

        def redrawn(each):
            keep = not isinstance(each, Const) or each.type not in values or rng.random() < 0.5
            return each if keep else Const(rng.choice(values[each.type]), each.type)

        def varied(part, patterns):
            named = (p.var for p in patterns if any(f.name == "n" for f in types[p.type].fields))
            value = Const(number if apart else rng.choice(numbers), t.INT)
            more = [apply(tests[v], Attr(v, "n", t.INT), value) for v in named if v in own]
            return replace(part, conditions=(*(rewrite(e, vary) for e in part.conditions), *more))

        return replace(
            varied(rule, rule.patterns),
            name=f"{rule.name}_{position}",
            quantifiers=tuple(varied(each, [each.pattern]) for each in rule.quantifiers),
            windows=tuple(varied(each, [each.pattern]) for each in rule.windows),
            consequences=tuple(
                replace(each, values=tuple(map(redrawn, each.values))) for each in rule.consequences
            ),
        )

    return [relative(*each) for each in enumerate(numbers)]


def with_thresholds(case):
    """For each rule that stands alone, a few with the same filters that compare two facts."""
    rng, program, rules = Random(case.origin), case.program, []
    for rule in program.rules:
        if writes(rule) or reads(rule) & derived_types(program) or program.is_standing(rule):
            continue
        fields = ((p.var, f) for p in rule.patterns for f in program.types[p.type].fields)
        values = [Attr(var, f.name, f.type) for var, f in fields if f.type in (t.INT, t.FLOAT)]
        values += (e for e in aggregates_in(*rule.expressions()) if e.type in (t.INT, t.FLOAT))
        if values:
            a, b = rng.choices(values, k=2)
            order, change = rng.choice(["lt", "le", "gt", "ge"]), rng.choice(["add", "sub", "mul"])
            for n, number in enumerate(rng.sample([-(2**62), -2, -1, 0, 1, 2, 3, 2**62], 5)):
                test = apply(order, a, apply(change, b, Const(number, t.INT)))
                own = (*rule.conditions, test)
                rules.append(replace(rule, name=f"{rule.name}_{n}", conditions=own))
    rng.shuffle(rules)
    origin, program = f"with_thresholds({case.origin})", replace(program, rules=tuple(rules))
    return Case(origin, program, case.steps, by_rete, case.options)


def families_in(network, lasting=False):
    return [e for e in compiled(network, lasting).components if isinstance(e, CompiledFamily)]


@pytest.mark.parametrize("kind", [rule_set_case, pattern_case])
@pytest.mark.parametrize("grown", [with_relatives, with_thresholds])
def test_families_give_what_their_members_give_and_resume_on_either_runtime(grown, kind, of_two):
    wanted, number = examples(8, "FYKE_LAWS_EXAMPLES"), 0
    while wanted:
        case, number = grown(kind(number)), number + 1
        found = families_in(planned(case.program, True, None))
        if any(bool(each.fanned) == (grown is with_thresholds) for each in found):
            wanted -= 1
            assert not _difference(case, batch(), Feed(100, True, 1)), case
            with without_thresholds("batch"):
                resuming = restarting(batch(), batch(), rete())
                assert not _difference(case, resuming, Feed(5, True, 1 + wanted % 2)), case


@dataclass
class Reading:
    ts: int
    key: str
    value: int


def jump(r, a, b, key, limit):
    r.sequence(a, b, within=f"{40 + limit}s")
    r.where(a.key == key, b.key == key, b.value > a.value + limit)
    r.emit("Jump", value=b.value, limit=limit)


def silence(r, a, b, key, limit):
    r.where(a.key == key, a.value > limit)
    r.absent(b, b.key == key, after=a, within="10s")
    r.emit("Silence", value=a.value)


def crowd(r, a, b, key, limit):
    r.where(a.key == key)
    r.where(r.window(b, b.key == key, last="60s", at=a).sum(b.value) > 5 * limit)
    r.emit("Crowd", value=a.value)


def many(body, count=12, **options):
    rules = fyke.RuleSet()
    rules.event(time="ts", unit="s")(Reading)
    for number in range(count):

        @rules.rule(name=f"rule_{number}", **options)
        def each(r: Rule, a: Reading, b: Reading, number: int = number):
            body(r, a, b, f"key-{number}", number % 7)

    return rules


def readings(count=600):
    rng = Random(count)
    return [Reading(at, f"key-{rng.randrange(14)}", rng.randrange(10)) for at in range(count)]


def steps_of(events):
    each = ((e.ts * 10**6, str(e.ts), (e.ts, e.key, e.value)) for e in events)
    return [Step(at, [Fact("Reading", id, values, at, at)]) for at, id, values in each]


@pytest.mark.parametrize(
    ("body", "options"), [(jump, {}), (jump, {"select": "recent"}), (silence, {}), (crowd, {})]
)
def test_each_member_has_its_own_rows_and_sizes(body, options):
    program, steps = program_of(many(body, **options)), steps_of(readings())
    shown = []
    for network in (plan(program), replace(plan(program), merges=False)):
        with closing(BatchRuntime(network)) as runtime:
            runtime.measure(meter := Meter())
            changes = list(runtime.apply(steps).rows())
            rows = {place: each.rows for place, each in meter.readings().items() if each.rows}
            sizes = runtime.sizes()
            held = sizes.facts if options else +sizes.nodes
            shown.append((changes, rows, held, sizes.firings))
        assert len(families_in(network, lasting=True)) == network.merges
    assert shown[0] == shown[1]
    assert len(+shown[0][-1]) > 6


def test_the_limit_on_matches_is_that_of_each_member():
    rules, events = many(jump), {"Reading": readings()}
    counts = Counter(each.rule for each in rules.run(events, runtime="batch"))
    name, most = counts.most_common(1)[0]
    assert len(rules.run(events, runtime="batch", match_limit=most)) == counts.total() > 2 * most
    with pytest.raises(MatchLimitError, match=f"rule {name} has"):
        rules.run(events, runtime="batch", match_limit=most - 1)


def test_matches_that_are_only_pending_meet_no_limit():
    def body(r, a, b, key, limit):
        r.where(a.key == key)
        r.absent(b, b.value > 100, after=a, within="10s")
        r.emit("Calm")

    rules, events = many(body), [Reading(at, "key-0", 9) for at in range(5)]
    assert families_in(plan(program_of(rules)))
    assert rules.run({"Reading": events}, runtime="batch", match_limit=4).stats().pending == 5


def test_rules_that_differ_by_a_threshold_join_once():
    def body(r, a, b, _, limit):
        r.sequence(a, b, within="40s")
        r.where(a.key == b.key, b.value > a.value + limit)
        r.emit("Jump", value=b.value)

    rules, events = many(body), {"Reading": readings()}
    (family,) = families_in(plan(program_of(rules)))
    assert family.fanned and len(family.joins) == 1
    assert list(rules.run(events, runtime="batch")) == list(rules.run(events, runtime="rete"))


def test_each_of_a_family_of_filters_calls_its_own_function():
    rules, events, calls = fyke.RuleSet(), readings(50), []
    rules.event(time="ts", unit="s")(Reading)
    for number in range(14):

        @rules.rule(name=f"rule_{number}")
        def each(r: Rule, a: Reading, number: int = number):
            r.where(a.key == f"key-{number}")
            r.call(lambda event: calls.append((f"key-{number}", event)), a)

    assert not compiled(plan(program_of(rules))).components
    rules.run({"Reading": events}, runtime="batch")
    assert calls == [(each.key, each) for each in events]


def test_a_join_that_two_members_have_shows_its_rows_once():
    def body(r, a, b, _, limit):
        jump(r, a, b, f"key-{limit}", limit)

    program, shown = program_of(many(body)), []
    for network in (plan(program), replace(plan(program), merges=False)):
        with closing(BatchRuntime(network)) as runtime:
            runtime.measure(meter := Meter())
            runtime.apply(steps_of(readings()))
            shown.append({at: each.rows for at, each in meter.readings().items() if each.rows})
        assert len(families_in(network)) == network.merges
    assert shown[0] == shown[1]

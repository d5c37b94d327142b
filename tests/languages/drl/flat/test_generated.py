"""On generated rule sets, being flat never shows. FYKE_FLAT_EXAMPLES asks for more of them."""

from collections import Counter
from random import Random

from fyke.session.ruleset import plan_of
from tests.effort import FULL, examples
from tests.languages.drl.flat.drafting import rule_set, steps
from tests.languages.drl.flat.sides import check, load

EXAMPLES = examples(40, "FYKE_FLAT_EXAMPLES")


def traits(rule):
    yield type(rule.consequences[0]).__name__
    yield from ["join"] * (len(rule.patterns) > 1) + ["or"] * rule.branch
    for each in rule.quantifiers:
        yield ("timed " if each.deadline else "") + ("not" if each.negated else "exists")


def test_flat_rules_fire_as_their_productions_do():
    census = Counter()
    for seed in range(EXAMPLES):
        rng = Random(seed)
        text = rule_set(rng)
        changes, reasons = check(text, steps(rng, text))
        fired = {each.rule for each in changes}
        census["production"] += sum(bool(reasons[name]) for name in fired)
        for rule in plan_of(load(text)).program.rules:
            census.update(traits(rule) if rule.name in fired else ())
    wanted = (
        "production",
        "Emit",
        "Insert",
        "join",
        "or",
        "not",
        "exists",
        "timed not",
        "timed exists",
    )
    if FULL:
        assert [name for name in wanted if not census[name]] == []

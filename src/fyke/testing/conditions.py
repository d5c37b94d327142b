"""Tries each condition of a `Rule` by itself on the facts of a replay.

Every combination of the facts that a condition reads is tried, whatever the rule's other
conditions say, so one that holds on none could not have let any match through.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import prod
from typing import NamedTuple

from fyke.analysis.explain.answers import Condition
from fyke.analysis.explain.rules.lookups import order_of
from fyke.analysis.explain.rules.reading import Reading
from fyke.analysis.explain.rules.scenes import Scene, Test, passes, tests_of
from fyke.model import expressions as e

_MOST_COMBINATIONS = 20_000


class Part(NamedTuple):
    condition: Condition
    tests: Sequence[Test]
    sought: str | None = None
    """The variable of an `absent` or an `exists`."""


def parts_of(reading: Reading) -> Iterator[Part]:
    """Each condition and each side of an `or`; then each `absent` and `exists` as a whole."""
    wording, nothing = reading.wording, Scene({})
    for test in reading.tests:
        if not isinstance(test.expr, e.Before | e.Distinct) and test.variables:
            yield Part(wording.condition(test, nothing), [test])
            for side in _alternatives(test):
                text = wording.name(side.expr)
                place = wording.condition(test, nothing)
                yield Part(Condition(text, place.file, place.line, place.code), [side])
    for quantifier, lookup in reading.quantifiers:
        var = quantifier.pattern.var
        if wording.form(var) in ("absent", "exists") or wording.quoted(var):
            tests = [each for each in lookup.tests if each.expr in quantifier.conditions]
            having = f" with {wording.text(tests)}" if tests else ""
            text = wording.quoted(var) or f"{lookup.type}{having}"
            label = "what it must not find" if quantifier.negated else "what it must find"
            yield Part(wording.statement(var, f"{label}: {text}", {}), lookup.tests, var)


def has_held(reading: Reading, part: Part) -> bool | None:
    """None if that is not known: the combinations are too many, or it reads a goal's answer."""
    _, tests, sought = part
    read = {var for each in tests for var in each.variables} | ({sought} if sought else set())
    for firing in reading.journal.turns.get(reading.rule.name, ()):
        is_own = firing.rule is reading.rule and firing.verdict is True
        if is_own and not sought and passes(tests, reading.scene_of(firing)):
            return True
    for var in reversed(reading.windows):
        if var in read:
            lookup = reading.windows[var]
            read |= {lookup.window.anchor, *(v for each in lookup.tests for v in each.variables)}
    if any(each.var in read for each in reading.rule.goals):
        return None
    names = sorted(read - reading.windows.keys())
    order = (each for each in reading.tests if isinstance(each.expr, e.Before | e.Distinct))
    tests = [*(each for each in order if each.variables <= read), *tests]
    journal = reading.journal
    facts = [journal.facts.get(reading.rule.type_of(var), ()) for var in names]
    for each in islice(product(*facts), _MOST_COMBINATIONS):
        last = max(each, key=order_of)
        bound = dict(zip(names, each, strict=True))
        if passes(tests, reading.scene(bound, journal.end_of_step(last), last.entered)):
            return True
    return None if prod(map(len, facts)) > _MOST_COMBINATIONS else False


def _alternatives(test: Test) -> Iterator[Test]:
    for part in e.walk(test.expr):
        if isinstance(part, e.Apply) and part.function == "or":
            for side in tests_of(part.arguments):
                is_nested = isinstance(side.expr, e.Apply) and side.expr.function == "or"
                yield from [side] * bool(side.variables and not is_nested)

"""The check can fail, and says how. The broken engines here are the reference on altered input."""

from dataclasses import replace

import pytest

from fyke.runtime.reference import ReferenceRuntime
from tests.effort import seeds
from tests.laws.cases import rule_set_case
from tests.laws.checking import Engine, check
from tests.laws.outcomes import FIRING_LIMIT


def misreading(alter):
    def start(program, threads):
        rules = tuple(map(alter, program.rules))
        return ReferenceRuntime(replace(program, rules=rules), FIRING_LIMIT)

    return Engine(start)


def longer_windows(rule):
    windows = (w if w.count is None else replace(w, count=w.count + 1) for w in rule.windows)
    return replace(rule, windows=tuple(windows))


def test_the_reference_agrees_with_itself_however_it_is_fed():
    for number in seeds(20):
        check(rule_set_case(number), misreading(lambda rule: rule))


def test_a_window_one_too_long_is_caught_and_shrunk():
    cases = (c for c in map(rule_set_case, range(200)) if any(r.windows for r in c.program.rules))
    with pytest.raises(AssertionError) as caught:
        for case in cases:
            check(case, misreading(longer_windows))
    words = [line.split()[0] for line in str(caught.value).splitlines() if line.strip()]
    assert words.count("window") == 1
    assert words.count("rule") <= 2  # a second may derive what the first one reads
    assert words.count("step") <= 8
    assert {"missing", "extra"} <= set(words)


def test_a_crash_is_reported_with_its_case():
    with pytest.raises(AssertionError, match=r"(?s)rule_set_case\(1\).*\nrule r.*ZeroDivision"):
        check(rule_set_case(1), misreading(lambda rule: 1 / 0))

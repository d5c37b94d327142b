"""Many rules that differ in a pattern, in choices or in a band are indexed, and find the same."""

import random
import re
from dataclasses import dataclass
from unittest.mock import patch

import pytest

import fyke
from fyke.runtime import probes
from fyke.runtime.batch.alpha import AlphaIndex
from fyke.runtime.rete.alpha import Alpha

RULES = 60


@dataclass
class Line:
    ts: int
    text: str | None
    level: int | None


def word(n):
    return "" if n == 9 else ("a.", "é", "\n", "(")[n % 4] + str(n)


def has(line):
    return line.text is not None


FORMS = {
    "patterns": (
        lambda a, n: [fyke.matches(a.text, f"(?i)^x+.?{n}$")],
        lambda a, n: has(a) and re.search(f"(?i)^x+.?{n}\\Z", a.text),
    ),
    "parts": (
        lambda a, n: [(fyke.contains, fyke.starts_with, fyke.ends_with)[n % 3](a.text, word(n))],
        lambda a, n: has(a) and (str.count, str.startswith, str.endswith)[n % 3](a.text, word(n)),
    ),
    "parts and levels": (
        lambda a, n: [fyke.contains(a.text, word(n)), a.level > n // 2, a.ts != n],
        lambda a, n: has(a) and word(n) in a.text and (a.level or 0) > n // 2 and a.ts != n,
    ),
    "choices": (
        lambda a, n: [fyke.one_of(a.level, n, n + 1, n)],
        lambda a, n: a.level in (n, n + 1),
    ),
    "either": (
        lambda a, n: [(a.text == word(n)) | (a.text == f"x{n}")],
        lambda a, n: a.text in (word(n), f"x{n}"),
    ),
    "bands": (
        lambda a, n: [a.level >= n, a.level <= n + n % 7],
        lambda a, n: a.level is not None and n <= a.level <= n + n % 7,
    ),
    "bands from above": (
        lambda a, n: [a.level < n + n % 7, a.level > n],
        lambda a, n: a.level is not None and n < a.level < n + n % 7,
    ),
    "an integer of its own": (
        lambda a, n: [a.level == n, a.ts != n + 100, a.ts != 2 * n],
        lambda a, n: a.level == n and a.ts not in (n + 100, 2 * n),
    ),
    "an integer that some share": (
        lambda a, n: [a.level == n // 2 - 5, a.ts != n + 100],
        lambda a, n: a.level == n // 2 - 5 and a.ts != n + 100,
    ),
    "a text of its own": (
        lambda a, n: [a.text == str(n), a.level != n],
        lambda a, n: a.text == str(n) and a.level not in (None, n),
    ),
    "bands by key": (
        lambda a, n: [a.ts % 3 == n % 3, a.level > n, a.level < n + n % 9],
        lambda a, n: a.ts % 3 == n % 3 and a.level is not None and n < a.level < n + n % 9,
    ),
}


def lines():
    rng = random.Random(1)
    for ts in range(200):
        text = rng.choice(["", "x", "XX", word(3)]) + rng.choice([word, str])(rng.randrange(RULES))
        yield Line(ts, rng.choice([None, text + "\n", *[text] * 6]), rng.choice([None, *range(70)]))


def check(form, runtime):
    rules, (conditions, holds) = fyke.RuleSet(), FORMS[form]
    rules.event(time="ts")(Line)
    for number in range(RULES):

        @rules.rule(name=f"rule_{number}")
        def own(r: fyke.Rule, line: Line, number=number):
            r.where(*conditions(line, number))
            r.emit("Seen", at=line.ts, by=number)

    seen = rules.run(list(lines()), runtime=runtime).table("Seen")
    expected = [(a.ts, n) for a in lines() for n in range(RULES) if holds(a, n)]
    assert list(zip(seen["at"].to_pylist(), seen["by"].to_pylist(), strict=True)) == expected != []


@pytest.mark.parametrize("form", FORMS)
def test_columns_test_no_node_alone(form):
    left, singles = [], AlphaIndex.singles

    def watched(index, facts):
        left.extend(index._singles)
        return singles(index, facts)

    with patch.object(AlphaIndex, "singles", watched):
        check(form, "batch")
    assert not left


@pytest.mark.parametrize("form", FORMS)
def test_rows_test_few_nodes(form):
    tested, compile_and_test = [], Alpha._compile_and_test

    def counting(alpha, fact):
        compile_and_test(alpha, fact)
        passes = alpha.passes
        alpha.passes = lambda fact: tested.append(fact) or passes(fact)
        return alpha.passes(fact)

    with patch.object(Alpha, "_compile_and_test", counting):
        check(form, "rete")
    assert 0 < len(tested) < 200 * RULES / (2 if form == "bands by key" else 8)


@pytest.mark.parametrize("runtime", ["batch", "rete"])
def test_patterns_that_are_too_large_together_are_tried_in_turn(runtime):
    with patch.object(probes, "_MEMORY", 100):
        check("patterns", runtime)

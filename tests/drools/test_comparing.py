"""The comparison overlooks the one order that Drools leaves open, and nothing else."""

import pytest

from tests.drools.comparing import compare
from tests.drools.jobs import Job, Step, Trace
from tests.drools.on_fyke import announcing

JOB = Job("", [[]])
ONE, TWO = {"@type": "T", "n": 1}, {"@type": "T", "n": 2}


def firing(printed, rule="r", salience=0, single=False):
    return {"rule": rule, "salience": salience, "single": single, "printed": printed, "added": []}


def agree(drools, fyke):
    return not list(compare(JOB, Trace([drools]), Trace([fyke])))


@pytest.mark.parametrize(
    ("firings", "free"),
    [
        ([firing(["a"]), firing(["b"])], True),
        ([firing(["a"], single=True), firing(["b"], single=True)], False),
        ([firing(["a"]), firing(["b"], rule="other")], False),
        ([firing(["a"], salience=1), firing(["b"])], False),
        ([firing(["a", "b"])], False),
    ],
)
def test_order(firings, free):
    drools = Step(firings=firings)
    assert agree(drools, Step(printed=["a", "b"]))
    assert agree(drools, Step(printed=["b", "a"])) == free
    assert not agree(drools, Step(printed=["a"]))
    assert not agree(drools, Step(printed=["a", "b", "b"]))


@pytest.mark.parametrize("other", [TWO, {"@type": "T", "n": 1.0}, {"@type": "U", "n": 1}])
def test_values(other):
    drools = Step(firings=[{**firing([]), "added": [ONE]}], withdrawn=[ONE], rows=[ONE])
    same = {"added": [ONE], "withdrawn": [ONE], "rows": [ONE]}
    assert agree(drools, Step(**same))
    for aspect in same:
        assert not agree(drools, Step(**{**same, aspect: [other]}))


def test_errors_refusals_and_memory():
    assert not agree(Step(error="x"), Step())
    assert not agree(Step(), Step(error="x"))
    assert list(compare(JOB, Trace([Step()]), Trace(refused="x")))
    assert list(compare(JOB, Trace(memory={"T": [ONE]}), Trace(memory={"T": [ONE, ONE]})))


def test_only_the_keyword_then_announces():
    rules = 'rule "then" when A($then : x) /* then */ then f(); // then\nend'
    assert announcing(Job(rules, []), []).rules.count("System.out") == 1

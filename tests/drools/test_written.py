"""The rule sets in cases/ do on fyke what they do on Drools, but for the listed differences."""

import re
from pathlib import Path

import pytest

from tests.drools import comparing, on_fyke
from tests.drools.reading import WRITTEN

PAGE = Path(__file__).parents[2] / "docs" / "drools.md"


def each(cases):
    def marks(case):
        if not case.known:
            return ()
        return pytest.mark.xfail(reason=case.known, raises=pytest.fail.Exception, strict=True)

    params = [pytest.param(case, id=case.name, marks=marks(case)) for case in cases]
    return pytest.mark.parametrize("case", params)


@each([case for case in WRITTEN if not case.differs])
def test_fyke_does_as_drools(case, drools):
    trace = drools[case.name]
    assert trace.refused is None
    assert any(step.firings for step in trace.steps)
    assert [bool(step.error) for step in trace.steps] == [
        case.raises and step is case.job.steps[-1] for step in case.job.steps
    ], trace.steps[-1].error
    if found := comparing.differences(case.job, trace):
        pytest.fail("\n".join(found))


@each([case for case in WRITTEN if case.differs])
def test_an_intended_difference(case, drools):
    assert drools[case.name].story() == case.drools != case.fyke
    for runtime in comparing.RUNTIMES:
        assert on_fyke.run(case.job, runtime).story() == case.fyke


@pytest.mark.parametrize(("heading", "key"), [("Intended", "differs"), ("Known", "known")])
def test_the_page_lists_exactly_the_differences_that_have_a_case(heading, key):
    rest = PAGE.read_text(encoding="utf-8").partition(f"## {heading} differences")[2]
    listed = re.findall(r"^\| \*\*(.+?)\*\* \|", rest.partition("\n## ")[0], re.MULTILINE)
    assert set(listed) == {getattr(case, key) for case in WRITTEN} - {None}

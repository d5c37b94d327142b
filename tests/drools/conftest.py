import pytest

from tests.drools import on_drools
from tests.drools.reading import Case


@pytest.fixture(scope="module")
def drools(java, request):
    """Drools' trace of each selected case of this file, by name. One JVM runs them all."""
    items = [item for item in request.session.items if item.path == request.path]
    tests = [item.callspec.params for item in items if hasattr(item, "callspec")]
    cases = [test["case"] for test in tests if isinstance(test.get("case"), Case)]
    traces = on_drools.run([case.job for case in cases])
    return {case.name: trace for case, trace in zip(cases, traces, strict=True)}

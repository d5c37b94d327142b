import os

import pytest

from benchmarks import maven


@pytest.fixture(scope="session")
def java():
    if missing := maven.missing_tools():
        stop = pytest.fail if os.environ.get("FYKE_REQUIRE_SERVERS") else pytest.skip
        stop(f"Drools needs a JDK and Maven; not found: {', '.join(missing)}")

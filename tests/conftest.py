import gc
import os
from pathlib import Path

import pytest

from benchmarks import maven, servers
from tests.effort import FULL

OUTSIDE_SUITES = ("benchmarks", "cluster", "drools", "faults", "installs", "server/console")
OUTSIDE_FIXTURES = {"browser", "java", "kafka", "mosquitto", "postgres", "spark"}
"""What needs Java, a server or a browser runs only in a full run, or if its path is given."""


def is_quick(config):
    return not FULL and config.args_source != pytest.Config.ArgsSource.ARGS


def pytest_configure():
    gc.set_threshold(20_000)


def pytest_ignore_collect(collection_path, config):
    if is_quick(config) and collection_path in map(Path(__file__).parent.joinpath, OUTSIDE_SUITES):
        return True
    return None


def pytest_collection_modifyitems(config, items):
    if is_quick(config):
        config.hook.pytest_deselected(items=list(filter(needs_outside, items)))
        items[:] = [each for each in items if not needs_outside(each)]


def needs_outside(item):
    return item.get_closest_marker("outside") or OUTSIDE_FIXTURES.intersection(item.fixturenames)


def pytest_terminal_summary(terminalreporter, config):
    if is_quick(config):
        terminalreporter.line(
            "`make test FULL=1` adds the tests that need Java, a server or a browser, and makes "
            "the seeded searches ten times as long"
        )


@pytest.fixture(scope="module", autouse=True)
def frozen_heap():
    """Thousands of tests and their modules would otherwise be walked by each full collection."""
    gc.collect()
    gc.freeze()


def pytest_make_parametrize_id(val, argname):
    """All processes must find the same ids, and compressed bytes hold the time of their making."""
    return argname if isinstance(val, bytes) else None


def require(what, missing):
    if missing:
        stop = pytest.fail if os.environ.get("FYKE_REQUIRE_SERVERS") else pytest.skip
        stop(f"{what} needs programs that were not found: {', '.join(missing)}")


def running(kind):
    require(kind.__name__, [name for name in kind.needs if not servers.program(name)])
    with kind() as server:
        yield server


@pytest.fixture(scope="session")
def java():
    require("Drools", maven.missing_tools())


@pytest.fixture(scope="session")
def kafka():
    yield from running(servers.Kafka)


@pytest.fixture(scope="session")
def mosquitto():
    yield from running(servers.Mosquitto)


@pytest.fixture(scope="session")
def postgres():
    yield from running(servers.Postgres)

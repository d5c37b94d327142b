"""How much is tested: all of it with `make test FULL=1`, as in CI, or else what is quick."""

import os

import pytest

FULL = bool(os.environ.get("FYKE_FULL"))

of_the_full_search = pytest.mark.skipif(not FULL, reason="counts what the full search covers")


def examples(count, variable=None):
    """A seeded search goes a tenth of the way, unless it is full or that variable says how far."""
    return int(os.environ.get(variable or "") or (count if FULL else -(-count // 10)))


def seeds(count):
    return range(examples(count))

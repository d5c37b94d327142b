"""How long a seeded search goes on: in full with `make test FULL=1`, as in CI, or else a tenth."""

import os

FULL = bool(os.environ.get("FYKE_FULL"))


def examples(count, variable=None):
    """An environment variable of that name, if it is set, has the last word."""
    return int(os.environ.get(variable or "") or (count if FULL else -(-count // 10)))


def seeds(count):
    return range(examples(count))

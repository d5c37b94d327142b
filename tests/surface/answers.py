"""What each question gives on the starter that `fyke init` writes, for the keys of its JSON."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import fyke
import fyke.cli
import fyke.testing

STARTER = Path(fyke.cli.__file__).with_name("starter")
USERS_OWN = ("data", "values", "where", "added", "removed", "changed")
"""Below these, the keys are the user's fields, or those of a record."""


@cache
def answers():
    rules, inputs = fyke.load(STARTER / "rules.py"), {"Payment": STARTER / "payments.csv"}
    with rules.session(runtime="rete") as session:
        session.insert("Payment", inputs["Payment"])
        results = session.poll()
    return {
        "rules": rules,
        "session": session,
        "results": results,
        "check": rules.check(rate=10),
        "plan": rules.plan(),
        "why": session.why(next(iter(results)).id),
        "why --not": session.why_not("burst"),
        "diff": fyke.diff(rules, rules, inputs, runtime="rete"),
        "test": fyke.testing.run(STARTER, runtime="rete"),
        "run --profile": rules.run(inputs, runtime="rete", profile=True).profile,
    }


def keys_in(value, owner=""):
    """Each is named with the key that holds it, so a tree's keys do not depend on its depth."""
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield f"{owner}.{key}"
            if key not in USERS_OWN:
                yield from keys_in(each, key)
    elif isinstance(value, list):
        for each in value:
            yield from keys_in(each, owner)

"""Runs one DRL text with flat rules and without them."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import fyke
from fyke.session.ruleset import plan_of
from tests.languages.drl.running import as_productions


def load(text, flat=True):
    with TemporaryDirectory() as folder:
        path = Path(folder, "rules.drl")
        path.write_text(text)
        rules = fyke.load(path)
    rules = rules if flat else as_productions(rules)
    assert flat or not plan_of(rules).program.rules
    return rules


def reasons(rules):
    """For each rule, why it is a production; empty if it is flat."""
    program = plan_of(rules).program
    return {r.name: "" for r in program.rules} | {p.name: p.reason for p in program.productions}


def play(rules, steps, runtime="rete"):
    """The changes, and the rules that raised.

    A step is a list of changes, each a type and its fields or an id to retract; or else a time.
    """
    changes, rejects = [], []
    with rules.session(runtime=runtime) as session:
        for number, step in enumerate(steps):
            if isinstance(step, int):
                session.advance(datetime.fromtimestamp(step / 1000, UTC))
            else:
                with session.packet():
                    for change in step:
                        session.retract(change) if isinstance(change, str) else session.insert(
                            *change
                        )
            if number % 7 == 6 or number == len(steps) - 1:
                results = session.poll()
                changes += results
                rejects += results.rejects
    return changes, rejects


def shown(changes):
    """All but the ids. `repr` tells 1 from 1.0, and lets NaN equal NaN."""
    return [(c.op, c.rule, c.type, repr(dict(c.data)), c.start, c.end, c.causes) for c in changes]


def check(text, steps, runtimes=("rete", "batch")):
    """Asserts that being flat does not show. Gives the changes, and why each rule is not flat."""
    wanted, _ = play(load(text, flat=False), steps)
    rules = load(text)
    for runtime in runtimes:
        found, _ = play(rules, steps, runtime)
        assert shown(found) == shown(wanted), f"on {runtime}:\n{text}\n{steps}"
    return found, reasons(rules)

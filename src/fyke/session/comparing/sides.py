"""One of the two runs of a comparison. It makes no call, and writes nowhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from fyke.analysis.diff import Outcome
from fyke.languages.python import Definitions
from fyke.model.changes import Output, PendingCall
from fyke.model.errors import RunError, UsageError
from fyke.model.rehearsal import Originals, rehearsal
from fyke.network.nodes import Network
from fyke.session.engine import Engine
from fyke.session.options import Options

EXAMPLES = 3
_Rules = TypeVar("_Rules")


def both(
    run: Callable[[_Rules], Outcome], old: _Rules, new: _Rules, originals: Originals | None = None
) -> tuple[Outcome, Outcome]:
    outcomes = []
    for whose, rules in (("old", old), ("new", new)):
        try:
            with rehearsal(originals):
                outcomes.append(run(rules))
        except UsageError as error:
            raise UsageError(f"with the {whose} rules: {error}") from None
        except RunError as error:
            raise RunError(f"with the {whose} rules: {error}") from None
    return outcomes[0], outcomes[1]


def harmless(options: Options) -> Options:
    """A rehearsal holds only for the thread that began it."""
    return replace(options, store=None, retention=None, history=0, threads=1)


class _Rehearsed(Engine):
    outcome: Outcome

    def call(self, call: PendingCall) -> None:
        """The outcome has it as a result."""

    def noted(self, output: Output) -> Output:
        self.outcome.take(output)
        return super().noted(output)


@contextmanager
def engine_for(
    outcome: Outcome, rules: Definitions, network: Network, options: Options, expected: int | None
) -> Iterator[Engine]:
    """All that it gives goes into the outcome."""
    engine = _Rehearsed(rules, network, harmless(options), outcome.reject, expected, None, False)
    engine.outcome = outcome
    try:
        yield engine
        stats = engine.stats()
        outcome.read, outcome.pending = stats.read, stats.pending
        outcome.learn(network.program, engine.sizes().firings)
    finally:
        engine.close()

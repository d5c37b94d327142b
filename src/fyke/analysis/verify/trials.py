"""Compares all that a real runtime shows with what a judge showed of the same steps."""

import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fyke.analysis.verify.feeds import Feed
from fyke.analysis.verify.findings import UNSTEADY, Comparison, Finding
from fyke.analysis.verify.inputs.streams import Input
from fyke.analysis.verify.outcomes import Observed, Outcome, combined, differing, observe
from fyke.model.rehearsal import rehearsal
from fyke.model.rules import Program
from fyke.model.steps import Step
from fyke.model.times import DAWN
from fyke.network.nodes import Network
from fyke.runtime.reference.ration import SpentError

MOST_ROWS = 3_000


class Trial:
    def __init__(self, network: Network, judge: str, start: Callable[[], Observed]) -> None:
        self.comparison, self._start = Comparison(judge), start
        self._program, self._networks = network.program, {False: network, True: replace(network)}

    def look(self, given: Input, feeds: Sequence[Feed]) -> tuple[Feed, Finding] | None:
        """The first of the feeds that differs, and how."""
        steps, total = steps_of(given, self._program), self.comparison
        wanted = self._judged(steps)
        total.shortened += len(wanted) < len(steps)
        total.steps += len(wanted)
        total.results += sum(len(each.rows) + len(each.calls) for each in wanted)
        for feed in feeds if wanted else ():
            total.runs += 1
            try:
                lines = self._difference(feed, steps[: len(wanted)], wanted)
            except Exception as error:
                return feed, Finding(f"{feed}, fails", _failure(error))
            if lines:
                what = f"the output differs: {feed}, against {total.judge}"
                if [*map(self._shown, self._judged(steps))] != [*map(self._shown, wanted)]:
                    what = UNSTEADY
                return feed, Finding(what, lines)
        return None

    def _judged(self, steps: Sequence[Step]) -> list[Outcome]:
        """Of as many steps as end, and can be afforded."""
        outcomes, rows = [], 0
        with rehearsal(), suppress(SpentError):
            judge = self._start()
            for step in steps:
                rows += len((outcome := observe(judge, [step])).rows)
                if outcome.pending is None or rows > MOST_ROWS:
                    break
                outcomes.append(outcome)
        return outcomes

    def _difference(
        self, feed: Feed, steps: Sequence[Step], wanted: Sequence[Outcome]
    ) -> tuple[str, ...]:
        with feed.started(self._networks[feed.eager]) as runtime:
            for part in feed.batches(len(steps)):
                got = observe(runtime, steps[part])
                if lines := differing(self._shown(combined(wanted[part])), self._shown(got)):
                    return lines
        return ()

    def _shown(self, outcome: Outcome) -> list[str]:
        return outcome.lines()


def steps_of(given: Input, program: Program) -> list[Step]:
    """With the facts of the rule files, and without the types that the program lacks."""
    stated = [Step(DAWN, program.facts)] if program.facts else []
    return stated + [
        Step(clock, [each for each in changes if each.type in program.types])
        for clock, changes in given.own_steps()
    ]


def _failure(error: Exception) -> tuple[str, ...]:
    last = traceback.extract_tb(error.__traceback__)[-1]
    return (f"{type(error).__name__}: {error}", f"at {Path(last.filename).name}:{last.lineno}")

"""Rewrites a history as if late events had come on time, and retracted ones never.

Replaying that gives the results that were left standing, with no corrections to explain.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import merge
from itertools import islice
from typing import NamedTuple

from fyke.analysis.explain.recording import Era, Recording
from fyke.model.steps import Fact, Retraction, Step


class Revised(NamedTuple):
    eras: Sequence[Era]
    retracted: Sequence[tuple[Fact, int]]
    """The events that are left out, each with the clock of its retraction."""


def revised(recording: Recording) -> Revised:
    """Of the eras that are replayed. One that continues another repeats its last steps."""
    eras, retracted = list(recording.unbroken), list[tuple[Fact, int]]()
    if recording.revise_within is not None:
        for number, (era, after) in enumerate(zip(eras, [*eras[1:], None], strict=True)):
            steps = _worked_in(era.each_step(), retracted)
            if after and after.base:
                steps = [each for each in steps if each.clock < after.base.clock]
                steps.append(Step(after.base.clock))
            eras[number] = replace(era, steps=[steps])
    return Revised(eras, retracted)


def until(recording: Recording, count: int) -> Recording:
    """With only so many of the last era's steps."""
    *earlier, last = recording.eras
    steps = list(islice(last.each_step(), count))
    return replace(recording, eras=[*earlier, replace(last, steps=[steps])], drains=False)


def _worked_in(history: Iterator[Step], retracted: list[tuple[Fact, int]]) -> list[Step]:
    steps, late = list[Step](), list[Step]()
    events: dict[tuple[str | None, str, int], Fact] = {}
    gone: set[Fact] = set()
    for step in history:
        kept = []
        for change in step.changes:
            if change.end is None:
                kept.append(change)
            elif isinstance(change, Retraction):
                if event := events.pop((change.type, change.id, change.end), None):
                    gone.add(event)
                    retracted.append((event, step.clock))
            else:
                events[change.type, change.id, change.end] = change
                if change.end < step.clock:
                    late.append(Step(change.end, (change,)))
                else:
                    kept.append(change)
        steps.append(step if len(kept) == len(step.changes) else Step(step.clock, kept))
    late.sort(key=lambda each: each.clock)
    return [
        step
        if gone.isdisjoint(step.changes)
        else Step(step.clock, [each for each in step.changes if each not in gone])
        for step in merge(steps, late, key=lambda each: each.clock)
    ]

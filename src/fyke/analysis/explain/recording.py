"""What an engine took, as data that later steps do not change. Any thread may replay it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from fyke.analysis.explain.words import time_text
from fyke.ingress import Reject, Steps
from fyke.model.prose import counted
from fyke.model.rehearsal import Originals
from fyke.model.rules import Program
from fyke.model.steps import Fact, Step
from fyke.model.times import DAWN
from fyke.runtime.protocol import FIRING_LIMIT, MATCH_LIMIT

if TYPE_CHECKING:
    from fyke.runtime.snapshots.contents import Snapshot


class TurnedAway(NamedTuple):
    reject: Reject
    fact: Fact | None = None
    """What a late record would have been."""


@dataclass(frozen=True, slots=True)
class Era:
    """Steps that were taken under one program."""

    program: Program
    steps: Sequence[Steps]
    """As they were released, revisions too. They begin with the plain facts of any dropped ones."""
    base: "Snapshot | None" = None
    """The working memory before them, under this program."""
    now: int | None = None
    """The clock's first reading, if the steps do not give it."""
    continues: bool = False
    """Whether `base` is what the era before left. If not, a replay can start here."""
    since: int | None = None
    """If earlier events are lacking, the clock up to which they are."""
    gap: str = ""
    """What else lacks, and why, for people."""
    originals: Originals | None = None

    def each_step(self) -> Iterator[Step]:
        for steps in self.steps:
            yield from steps if isinstance(steps, Sequence) else steps.steps()


@dataclass(frozen=True, slots=True)
class Recording:
    eras: Sequence[Era]
    """At least one, the oldest first. The last has the rules as they are now."""
    rejects: Sequence[TurnedAway] = ()
    place_of: Callable[[Fact], tuple[str, int] | None] = lambda fact: None
    """The source and position of an input, if it was read from one."""
    revise_within: int | None = None
    held: int = 0
    """How many records `max_delay` was still holding back."""
    firing_limit: int = FIRING_LIMIT
    match_limit: int = MATCH_LIMIT
    drains: bool = False
    """Whether the timers that are pending after the last step run too."""

    @property
    def program(self) -> Program:
        return self.eras[-1].program

    @property
    def unbroken(self) -> Sequence[Era]:
        """The last eras that continue each other. These are what is replayed."""
        first = max(n for n, era in enumerate(self.eras) if not (n and era.continues))
        return self.eras[first:]

    def earlier(self) -> "Recording | None":
        """As it was before the last change of rules."""
        return replace(self, eras=self.eras[:-1]) if self.eras[1:] else None

    def notes(self) -> list[str]:
        """What a replay cannot know."""
        first, found = self.unbroken[0], []
        if first.since is not None:
            reach = "" if first.since == DAWN else f"the past begins at {time_text(first.since)}: "
            found.append(reach + first.gap)
        if self.held:
            found.append(f"max_delay still holds back {counted(self.held, 'record')}")
        return found

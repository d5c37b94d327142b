"""A stretch of the past under one set of rules: where a replay starts, and the steps from there."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from fyke.ingress import Steps
from fyke.model.rehearsal import Originals
from fyke.model.rules import Program
from fyke.model.times import DAWN
from fyke.runtime.protocol import MATCH_LIMIT
from fyke.session.options import Options
from fyke.session.past.events import Events
from fyke.session.past.folding import Fold

if TYPE_CHECKING:
    from fyke.analysis.explain.recording import Era
    from fyke.runtime.snapshots.contents import Snapshot

_DROPPED = (
    "older input is no longer kept (history=), so what rests on it cannot be explained, and "
    "matches near that time may differ from the real ones"
)
RESUMED = "the run was resumed there, and of the input before that it has only what rules held"
CHANGED = "the rules were changed there; of earlier input only plain facts and live packets count"
REBASED = "of older input (history=) there is only what the rules still held"


@dataclass(slots=True)
class KeptEra:
    """A replay takes the `base`, then the `fold` if anything `is_folded`, then the `chunks`."""

    program: Program
    fold: Fold
    base: "Snapshot | None" = None
    continues: bool = False
    """Whether the base is just where the era before it ends."""
    began: int = DAWN
    gap: str = ""
    """What lacks if a replay starts here."""
    chunks: "deque[tuple[Steps | Events, int]]" = field(default_factory=deque)
    """Each with its weight, which is what counts against `history=`."""
    weight: int = 0
    is_folded: bool = False
    rebases: bool = False
    """Whether it is never folded, but followed in time by an era with a new base."""
    originals: Originals | None = None

    def keep(self, steps: "Steps | Events", weight: int) -> None:
        if len(steps):
            self.chunks.append((steps, weight))
            self.weight += weight

    def fold_oldest(self) -> "tuple[Steps | Events, int]":
        """Gives the chunk, which is no longer kept."""
        steps, weight = self.chunks.popleft()
        _fold(self.fold, steps)
        self.is_folded, self.weight = True, self.weight - weight
        return steps, weight

    def all_folded(self) -> Fold:
        """The era itself stays as it is."""
        fold = self.fold.under(self.program)
        for steps, _ in self.chunks:
            _fold(fold, steps)
        return fold

    def recorded(self, options: Options) -> "Era":
        from fyke.analysis.explain.recording import Era

        steps = [each.steps() if isinstance(each, Events) else each for each, _ in self.chunks]
        if options.match_limit < MATCH_LIMIT:
            # The limit is for a batch, and a chunk can hold many of those that the run took.
            steps = [part for each in steps for part in _one_by_one(each)]
        base, now = self.base, options.now
        since, gap = (self.began if self.gap else None), self.gap
        if self.is_folded:
            steps[:0] = folded = self.fold.steps(has_clock=base is not None)
            if self.fold.has_lost and gap != CHANGED:
                since, gap, now = self.fold.clock, _DROPPED, None
            if base:  # Its events have lost their partners.
                first = next(iter(folded[-1])).clock  # type: ignore[arg-type]
                base = replace(base, clock=first, events=[], rules={}, distinct=[], members=())
        continues = self.continues and not self.is_folded
        return Era(self.program, steps, base, now, continues, since, gap, self.originals)


def _one_by_one(steps: Steps) -> Sequence[Steps]:
    return [[step] for step in steps] if isinstance(steps, list) else [steps]


def _fold(fold: Fold, steps: "Steps | Events") -> None:
    """Of events, a fold keeps only the newest time."""
    fold.take(steps.steps(only_last=True) if isinstance(steps, Events) else steps)

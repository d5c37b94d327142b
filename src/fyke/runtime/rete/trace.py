"""Where in the order of firing each piece of output belongs, for a caller that merges outputs."""

from typing import NamedTuple, TypeAlias

from fyke.model.changes import Output

Place: TypeAlias = tuple[int, int, int]
"""The clock, the index of the step or -1 for a timer's, and a rank.

The rank is the highest that has fired so far from the step's MAIN group; a production has that of
the first rule that it goes before. For a withdrawal that directly follows the step's changes it is
that of the withdrawal's rule, less the number of rules. A timer that runs when the clock reaches
an instant is placed last among those of the microsecond before.
"""

TIMER_STEP = -1
LAST_RANK = 2**40
"""After every rule."""


class Trace(NamedTuple):
    """Parallel to the lists of an `Output`."""

    changes: list[Place]
    faults: list[Place]
    calls: list[Place]

    def catch_up(self, output: Output, place: Place) -> None:
        """Gives this place to all the output that has none yet."""
        for places, items in zip(self, (output.changes, output.faults, output.calls), strict=True):
            places += [place] * (len(items) - len(places))

"""Where in the order of firing each piece of output belongs, for a caller that merges outputs."""

from typing import NamedTuple, TypeAlias

from fyke.model.changes import Output

Place: TypeAlias = tuple[int, int, int]
"""The clock, the index of the step or -1 for a timer's, and a rank.

The rank is the highest that has fired so far in the step. For a withdrawal that directly follows
the step's changes it is that of the withdrawal's rule, less the number of rules.
"""

TIMER_STEP = -1


class Trace(NamedTuple):
    """Parallel to the lists of an `Output`."""

    changes: list[Place]
    faults: list[Place]
    calls: list[Place]

    def catch_up(self, output: Output, place: Place) -> None:
        """Gives this place to all the output that has none yet."""
        for places, items in zip(self, (output.changes, output.faults, output.calls), strict=True):
            places += [place] * (len(items) - len(places))

"""A bound on the reference's work, counted in combinations tried, so the same on any machine."""

import math


class SpentError(Exception):
    """The ration is used up. Whatever was spending it is of no use afterwards."""


class Ration:
    def __init__(self, combinations: float = math.inf) -> None:
        self._left = combinations

    def spend(self, combinations: int) -> None:
        self._left -= combinations
        if self._left < 0:
            raise SpentError

"""What a change of rules does to their output. `fyke.session.comparing` makes the two runs."""

from fyke.analysis.diff.outcomes import Outcome
from fyke.analysis.diff.pairing import compared
from fyke.analysis.diff.report import Diff

__all__ = ["Diff", "Outcome", "compared"]

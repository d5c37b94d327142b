"""Raw records in, ordered steps and rejects out."""

from fyke.ingress.entrance import Ingress, Progress
from fyke.ingress.rejects import Counts, Reject
from fyke.ingress.sequencer import Steps
from fyke.io.sources import Source, is_table

__all__ = ["Counts", "Ingress", "Progress", "Reject", "Source", "Steps", "is_table"]

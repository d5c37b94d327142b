"""Raw records in, ordered steps and rejects out. `Ingress` is the way in.

A `Decoder` makes facts of a source's records, `Arrivals` gives each its clock, and the `Sequencer`
releases them in stream order. A `Feed` takes one source along that way, the `Intake` drives the
feeds of a run, and the `Door` takes the records of a session.

| word | meaning |
| --- | --- |
| position | a record's number in its source: mostly its line |
| piece, stretch | some records of one source, before and after they are decoded |
| place | an index into a batch, which has one for each change |
| rank | a clock, a source's number and a position: what stream order sorts by |
| bound | a rank that nothing still to come is below |
| doubt | the rows that columns may not read rightly, and that are decoded one by one |
"""

from fyke.ingress.entrance import Ingress
from fyke.ingress.guard import MAX_DEPTH, MAX_HELD, MAX_RECORD_SIZE
from fyke.ingress.intake import Progress
from fyke.ingress.rejects import Counts
from fyke.ingress.sequencer import Steps
from fyke.io.sources import Source, is_table
from fyke.model.rejects import Reject

__all__ = [
    "MAX_DEPTH",
    "MAX_HELD",
    "MAX_RECORD_SIZE",
    "Counts",
    "Ingress",
    "Progress",
    "Reject",
    "Source",
    "Steps",
    "is_table",
]

"""`exists` and `absent` of facts that have come. A token stops looking at its first find."""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.column import Messages, failing, raised, rows_where
from fyke.runtime.batch.search import Search
from fyke.runtime.batch.tokens import Tokens


def quantify(search: Search, tokens: Tokens, negated: bool) -> tuple[Tokens, Ints]:
    """The tokens that go on, marked as failed if they are in doubt, and their rows."""
    found = np.zeros(len(tokens), np.bool_)
    doubts: Messages | None = None
    for ranges in search.ranges(tokens, any_pool=True) if len(search.memory) else ():
        if search.is_exact:
            found |= ranges.stops > ranges.firsts
            continue
        for some in ranges.in_rounds(found, 4, newest_first=True):
            for pairs in search.find(tokens, some):
                found[pairs.plain_owners()] = True
                if pairs.doubts is not None:
                    doubts = np.full(len(tokens), None) if doubts is None else doubts
                    where = raised(pairs.doubts)
                    doubts[pairs.owners[where]] = pairs.doubts[where]
    keep = ~found if negated else found
    if doubts is not None:
        in_doubt = raised(doubts) & ~found
        keep, tokens = keep | in_doubt, tokens.failing(failing(in_doubt, doubts))
    rows = rows_where(keep)
    return tokens if len(rows) == len(tokens) else tokens.take(rows), rows

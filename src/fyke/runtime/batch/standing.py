"""Works out which standing matches start and stop, from the candidates that the paths give.

Nothing is stored of a match. It is judged on the facts as they stood before its step and after it.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from fyke.columns.arrays import Mask
from fyke.runtime.batch.facts import facts_at
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.moments import sorted_rows
from fyke.runtime.batch.stages import Stages
from fyke.runtime.batch.tokens import Tokens, gathered


def standing_changes(
    candidates: Sequence[Tokens],
    joined: Mapping[str, Memory],
    stages: Stages,
    memories: Mapping[int, Memory],
) -> tuple[Tokens, Tokens]:
    """The matches that stop holding, and those that start. `joined` has each variable's memory."""
    tokens = _distinct(
        gathered([Tokens(c.arrival, {v: c.facts[v] for v in joined}) for c in candidates])
    )

    def judged(later: int) -> tuple[Tokens, Mask]:
        """All the tokens, marked where they fail, and which of them hold or fail."""
        step = tokens.now(later)
        live = np.ones(len(tokens), np.bool_)
        for var, memory in joined.items():
            facts = tokens.facts[var]
            assert facts.rows is not None
            live &= facts.moments().precede(step.steps(1)) & memory.still_there(facts.rows, step)
        rows = np.flatnonzero(live)
        holds, failed = np.zeros(len(tokens), np.bool_), None
        if len(rows):
            matches, kept = stages.run(Tokens(facts_at(step), tokens.facts).take(rows), memories)
            rows = rows if kept is None else rows[kept]
            if matches.failed is not None:
                failed = np.full(len(tokens), None)
                failed[rows] = matches.failed
        holds[rows] = True
        return tokens.failing(failed), holds

    (before, held), (after, holds) = judged(-1), judged(0)
    return before.take(np.flatnonzero(held & ~holds)), after.take(np.flatnonzero(holds & ~held))


def _distinct(tokens: Tokens) -> Tokens:
    keys = np.array([*tokens.now(), *(each.rows for each in tokens.facts.values())])
    order = sorted_rows(list(keys))
    keys = keys[:, order]
    return tokens.take(order[np.concatenate([[True], (keys[:, 1:] != keys[:, :-1]).any(axis=0)])])

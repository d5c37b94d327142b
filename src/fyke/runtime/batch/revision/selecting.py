"""Adapts a selection's `Rollback`, which knows a revision by its step, to flows and epochs."""

from collections.abc import Mapping
from dataclasses import replace

from fyke.runtime.batch.consumption.rollback import Rollback
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.moments import Moments
from fyke.runtime.batch.revision.epochs import BORN, DIED, Epochs, Flow, as_of
from fyke.runtime.batch.tokens import Tokens, gathered


def select(
    rollback: Rollback, flows: Mapping[int, Flow], batch: Epochs, clock: int
) -> tuple[Tokens | None, Tokens | None]:
    """The matches of the batch's own steps, and those on only one side of a revision.

    `flows` are by alpha node.
    """

    def steps(events: Facts, column: str) -> Moments:
        return batch.steps.take(batch.revisions(events.ints(column)))

    fired, lost, gained = rollback.run(
        {id: each.come for id, each in flows.items() if each.come},
        {id: (e.late, steps(e.late, BORN)) for id, e in flows.items() if e.late},
        {id: (e.gone.moments(), steps(e.gone, DIED)) for id, e in flows.items() if e.gone},
        clock,
    )
    sides = [
        replace(side[0], arrival=as_of(side[0].arrival.moments(), batch.at(side[1]) - back))
        for side, back in ((lost, 2), (gained, 1))
        if side
    ]
    return fired, gathered(sides) if sides else None

"""What passes between the parts of a network, in an order that no batching changes.

A *turn* is one step of the producers, with all that it leads to in every rule set. Within a turn
the timers' results come first, by their instants; then the step itself, and then the results of
each rule set, upstream first. Turns are counted from 0 in each batch.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fyke.ingress import Steps
from fyke.io.writers import Changes
from fyke.model.changes import ChangeRow, Output
from fyke.model.times import DAWN
from fyke.model.types import FactType
from fyke.session.changes import rows_of

if TYPE_CHECKING:
    from fyke.columns.arrays import Ints

RANK = 1 << 44
"""An order is the number of the rule set, from 1, times this, plus a number among its results."""


class Keys(NamedTuple):
    """For each step or result. The last one sorts first."""

    order: "Ints"
    time: "Ints"
    turn: "Ints"

    def take(self, rows: Any) -> "Keys":
        return Keys(self.order[rows], self.time[rows], self.turn[rows])

    @staticmethod
    def joined(parts: "Sequence[Keys]") -> "Keys":
        return Keys(*map(np.concatenate, zip(*parts, strict=True)))


class Flow(NamedTuple):
    """Steps for one rule set, each with its place."""

    steps: Steps
    keys: Keys


class Placed(NamedTuple):
    """Some of one rule set's, each with its place."""

    changes: Changes
    keys: Keys


def flow_of(steps: Steps) -> Flow:
    """For the steps of the producers."""
    if isinstance(steps, Sequence):
        time = np.array([each.clock for each in steps], np.int64)
    else:
        time = steps.clock if steps.continues is None else steps.clock[~steps.continues]
    return Flow(steps, Keys(np.zeros(len(time), np.int64), time, np.arange(len(time))))


def merged(flows: Sequence[Flow], types: Mapping[str, FactType]) -> Flow:
    """There is at least one. If any is in columns, all go on in columns."""
    flows = [each for each in flows if len(each.steps)] or flows[:1]
    if len(flows) == 1:
        return flows[0]
    keys, listed = Keys.joined([each.keys for each in flows]), [each.steps for each in flows]
    if all(isinstance(each, Sequence) for each in listed):
        steps = [step for each in listed if isinstance(each, Sequence) for step in each]
        order = np.lexsort(keys)
        return Flow([steps[at] for at in order.tolist()], keys.take(order))
    from fyke.columns.arranging import arranged
    from fyke.columns.batches import batch_of

    batches = [batch_of(each, types) if isinstance(each, Sequence) else each for each in listed]
    keys = Keys.joined([f.keys.take(b.step_numbers()) for f, b in zip(flows, batches, strict=True)])
    batch = arranged(batches, order := np.lexsort(keys))
    return Flow(batch, keys.take(order if batch.continues is None else order[~batch.continues]))


def placed(output: Output, taken: Keys, clocks: "Ints", first: int) -> Placed:
    """The output of the steps with these keys. `clocks` are those of the turns.

    Output that no step gave, or that a failure cut short, is placed with the last step.
    """
    count = len(output.changes)
    order = np.arange(first, first + count)
    if output.places is None or len(output.places) != count or not count:
        return Placed(output.changes, taken.take(np.full(count, -1))._replace(order=order))
    instant, step = np.asarray(output.places, np.int64).T
    _, time, turn = taken.take(step)
    if (timed := step < 0).any():
        # A timer that runs when the clock reaches an instant has to pass the microsecond before.
        instant, ends = instant[timed], _ends(output.changes)[timed]
        time[timed] = instant + (ends == instant + 1)
        turn[timed] = clocks.searchsorted(instant, "right").clip(max=len(clocks) - 1)
    keys = Keys(order, np.maximum.accumulate(time), np.maximum.accumulate(turn))
    return Placed(output.changes, keys)


def _ends(changes: Changes) -> "Ints":
    if isinstance(changes, list):
        return np.array([DAWN if each.end is None else each.end for each in changes], np.int64)
    from fyke.columns.blocks import blocks_of

    ends = np.empty(len(changes), np.int64)
    for block in blocks_of(changes).blocks:
        ends[block.position] = block.end.fill_null(DAWN).to_numpy()
    return ends


class Routed:
    """The results of a network for one batch, by rule set. As `Changes`, it is all of them."""

    def __init__(self) -> None:
        self.results: dict[str, list[Placed]] = {}

    def __len__(self) -> int:
        return sum(len(each.changes) for own in self.results.values() for each in own)

    def rows(self) -> list[ChangeRow]:
        return rows_of(self.chosen(lambda origin, name: True))

    def chosen(self, carries: Callable[[str, str], bool]) -> Changes:
        """Those that pass, by the names of their rule set and their type."""
        parts = [(name, each) for name, own in self.results.items() for each in own if each.changes]
        rows, keys = [], []
        for origin, (changes, own) in parts:
            if not isinstance(changes, list):
                return _chosen_columns(parts, carries)
            kept = [at for at, row in enumerate(changes) if carries(origin, row.type.name)]
            rows += [changes[at] for at in kept]
            keys.append(own.take(kept))
        return [rows[at] for at in np.lexsort(Keys.joined(keys)).tolist()] if rows else []


def _chosen_columns(
    parts: Sequence[tuple[str, Placed]], carries: Callable[[str, str], bool]
) -> Changes:
    from fyke.columns.blocks import Blocks, blocks_of

    blocks, keys = [], []
    for origin, (changes, own) in parts:
        for block in blocks_of(changes).blocks:
            passes = np.array([carries(origin, name) for name in block.origins.type_names])
            if (kept := passes[block.type_numbers()]).any():
                blocks.append(block if kept.all() else block.take(np.flatnonzero(kept)))
                keys.append(own.take(blocks[-1].position))
    if not blocks:
        return []
    order = np.lexsort(Keys.joined(keys))
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    shares = np.split(position, np.cumsum([len(each) for each in blocks[:-1]], dtype=np.int64))
    return Blocks([replace(b, position=p) for b, p in zip(blocks, shares, strict=True)])

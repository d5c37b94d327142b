"""Makes the steps of one rule set from the results of others. Each result is a step of its own."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fyke.ingress import Reject
from fyke.ingress.catalogue import Catalogue
from fyke.ingress.triples import RECORD
from fyke.model.changes import ChangeRow
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN, format_duration, format_instant
from fyke.session.networks.fits import Fit
from fyke.session.networks.flows import RANK, Flow, Keys, Placed
from fyke.session.networks.inlet import Inlet
from fyke.store.checkpoints import Parts

if TYPE_CHECKING:
    from fyke.columns.arrays import Ints
    from fyke.columns.blocks import Block

_HELD = "held"
_LAST = 1 << 62


class Relay:
    def __init__(self, horizon: int | None) -> None:
        self._horizon = horizon
        self.held: dict[tuple[int, str, str], Fact] = {}
        """The events that end after they were derived, until the clock has passed their ends."""

    def flows(self, inlet: Inlet, results: Placed) -> Iterator[Flow]:
        changes, keys = results
        if isinstance(changes, list):
            yield self._of_rows(inlet, changes, keys)
            return
        from fyke.columns.blocks import blocks_of

        rows: list[tuple[int, ChangeRow]] = []
        for block in blocks_of(changes).blocks:
            numbers, kinds = block.type_numbers(), {k.name: k for _, k in block.origins.pairs}
            for number in np.flatnonzero(np.bincount(numbers)).tolist():
                if fit := inlet.fit(kinds[block.origins.type_names[number]]):
                    own = (
                        block if len(kinds) == 1 else block.take(np.flatnonzero(numbers == number))
                    )
                    if inlet.is_plain(fit) and (flow := _of_block(fit, own, keys)):
                        yield flow
                    else:
                        rows += zip(own.position.tolist(), own.rows(), strict=True)
        rows.sort(key=lambda pair: pair[0])
        yield self._of_rows(inlet, [row for _, row in rows], keys.take([at for at, _ in rows]))

    def due(self, clocks: "Ints") -> Flow:
        """The held events that these turns pass. They come as the results of timers do."""
        passed = sorted(each for each in self.held if each[0] < clocks[-1])
        time = np.array([each[0] for each in passed], np.int64)
        keys = Keys(np.arange(len(time)) + _LAST, time, clocks.searchsorted(time, "right"))
        return Flow([Step(each[0], (self.held.pop(each),)) for each in passed], keys)

    def export(self, catalogue: Catalogue) -> Parts:
        own = sorted(key for key in self.held if key[1] in catalogue.read)
        if not own:
            return {}
        from fyke.columns.batches import batch_of
        from fyke.ingress.stored import steps_as_parts

        steps = [Step(key[0], (self.held[key],)) for key in own]
        return steps_as_parts(_HELD, batch_of(steps, catalogue.types))

    def restore(self, parts: Mapping[str, bytes], catalogue: Catalogue) -> None:
        """It may be for other rules. If it raises UsageError, nothing has changed."""
        steps: Iterable[Step] = ()
        if any(name.startswith(f"{_HELD}/") for name in parts):
            from fyke.ingress.stored import steps_in

            steps = steps_in(parts, _HELD, catalogue)[0].steps()
        facts = ((s.clock, each) for s in steps for each in s.changes if isinstance(each, Fact))
        self.held = {(end, fact.type, fact.id): fact for end, fact in facts}

    def _of_rows(self, inlet: Inlet, rows: Sequence[ChangeRow], keys: Keys) -> Flow:
        steps, kept = [], []
        placed = zip(rows, keys.time.tolist(), (keys.order % RANK + 1).tolist(), strict=True)
        for at, (row, clock, position) in enumerate(placed):
            if (fit := inlet.fit(row.type)) is None:
                continue
            change = self._change(inlet, fit, row, clock, position)
            if isinstance(change, Reject):
                inlet.reject(replace(change, record=_record(row)))
            elif change is not None:
                steps.append(Step(clock, (change,)))
                kept.append(at)
        return Flow(steps, keys.take(kept))

    def _change(
        self, inlet: Inlet, fit: Fit, row: ChangeRow, clock: int, position: int
    ) -> Fact | Retraction | Reject | None:
        name, origin, is_packet = fit.wanted.name, inlet.origin, fit.wanted is RECORD
        start, end = row.start, row.end
        if start is None or end is None or is_packet:
            # What stands has no time. As an event it is its coming to stand, which is not undone.
            if row.op == "-" and is_packet:
                return Retraction(row.id, name, origin, position)
            if fit.wanted.is_event and row.op == "-":
                return None
            if fit.wanted.is_event and clock == DAWN:
                fix = "declare it as a plain fact there, or give --now"
                message = f"{name} holds before any event has set the clock, and so has no time"
                return Reject("invalid", f"{message}; {fix}", origin, position, None)
            start = end = 0 if clock == DAWN else clock
        fact = inlet.fact(fit, row.id, row.values, start, end, position)
        if not isinstance(fact, Fact):
            return fact if row.op == "+" else None
        if fact.end is not None:
            key = fact.end, name, row.id
            if row.op == "-" and key in self.held:
                del self.held[key]
                return None
            if row.op == "+" and fact.end > clock:
                self.held[key] = fact
                return None
            behind = clock - fact.end
            if (behind or row.op == "-") and (self._horizon is None or behind > self._horizon):
                return _too_late(row, fact.end, behind, origin, position)
        return fact if row.op == "+" else Retraction(row.id, name, origin, position, fact.end)


def _of_block(fit: Fit, block: "Block", all_keys: Keys) -> Flow | None:
    """None unless all are additions, and each event ends when it is derived."""
    from fyke.columns.batches import Batch, Ids, Inserts

    keys, start = all_keys.take(block.position), None
    if block.withdrawn.any() or (columns := fit.columns(block.columns, len(block))) is None:
        return None
    if fit.wanted.is_event:
        if block.end.null_count or (block.end.to_numpy() != keys.time).any():
            return None
        if (start := fit.starts(columns, block.start.to_numpy(), keys.time)) is None:
            return None
    place = np.arange(len(block))
    inserts = Inserts(fit.wanted, place, Ids(("",), None, place, block.id), columns, start)
    return Flow(Batch(keys.time, [inserts]), keys)


def _too_late(row: ChangeRow, end: int, behind: int, origin: str, position: int) -> Reject:
    needed = f'set revise_within = "{format_duration(max(behind, 1_000_000))}" or more in [options]'
    if row.op == "-":
        message = f"the event is withdrawn, and it cannot be retracted there; {needed}"
        return Reject("unknown_id", message, origin, position, None)
    message = (
        f"the event ends at {format_instant(end)}, {format_duration(behind)} before it was "
        f"derived; declare it there with no time field, so that it keeps its interval, or {needed}"
    )
    return Reject("late", message, origin, position, None)


def _record(row: ChangeRow) -> dict[str, object]:
    record: dict[str, object] = {"@type": row.type.name, "@op": row.op, "@id": row.id}
    if row.start is not None and row.end is not None:
        record |= {"@start": format_instant(row.start), "@end": format_instant(row.end)}
    return record | dict(zip((each.name for each in row.type.fields), row.values, strict=True))

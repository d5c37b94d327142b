"""Takes one rule set's share of the producers' steps. Of the others it keeps the clock."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fyke.ingress import Reject
from fyke.ingress.catalogue import ANY_TYPE
from fyke.model.dependencies import can_halt
from fyke.model.rules import Program
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN, to_datetime
from fyke.model.types import FactType
from fyke.model.views import PACKET
from fyke.session.networks.fits import Fit
from fyke.session.networks.flows import Flow
from fyke.session.networks.inlet import Inlet

if TYPE_CHECKING:
    from fyke.columns.arrays import Ints, Mask
    from fyke.columns.batches import Batch, Inserts


class Share:
    def __init__(self, entrance: Program, program: Program, inlets: Mapping[str, Inlet]) -> None:
        """`inlets` are by producer."""
        self._types, self._inlets, self._is_own = entrance.types, inlets, entrance is program
        # As on the batch runtime, a step that only moves the clock matters to few rules.
        self._needs_every_step = bool(program.productions or program.views or can_halt(program))
        self._same: dict[int, bool] = {}

    def of(self, given: Flow, sources: "Ints", producers: Sequence[str | None]) -> Flow:
        """`sources` has a number for each step, and `producers` the name for each number."""
        inlets = [self._inlets.get(each or "") for each in producers]
        steps, kept = given.steps, np.full(len(sources), self._needs_every_step)
        first = min(int(given.keys.time.searchsorted(DAWN, "right")), len(kept) - 1)
        kept[[first, -1]] = True  # The first reading of the clock starts schedules.
        if not self._inlets:
            keys = given.keys.take(kept)
            return Flow(list(map(Step, keys.time.tolist())), keys)
        if not isinstance(steps, Sequence):
            if (batch := self._of_batch(steps, sources, inlets, kept)) is not None:
                return Flow(batch, given.keys.take(kept))
            steps = list(steps.steps())
        own = []
        for at, (step, source) in enumerate(zip(steps, sources.tolist(), strict=True)):
            inlet = inlets[source]
            changes = [self._change(inlet, each) for each in step.changes] if inlet else ()
            if (taken := [each for each in changes if each]) or kept[at]:
                own.append(Step(step.clock, taken))
                kept[at] = True
        return Flow(own, given.keys.take(kept))

    def _change(self, inlet: Inlet, change: Fact | Retraction) -> Fact | Retraction | None:
        if change.type is None:
            return change
        kind = self._types[change.type]
        if isinstance(change, Retraction):
            fit = inlet.fit(kind)
            return replace(change, type=fit.wanted.name) if fit else None
        if kind.name == ANY_TYPE and type(change.subject) is dict:
            is_read = inlet.catalogue.reads_any and inlet.carries(change.subject.get("@type", ""))
            return change if is_read else None
        if (fit := inlet.fit(kind)) is None:
            return None
        return change if self._is_same(inlet, fit) else self._converted(inlet, fit, change)

    def _is_same(self, inlet: Inlet, fit: Fit) -> bool:
        if (same := self._same.get(id(fit))) is None:
            given, wanted = fit.given, fit.wanted
            alike = _shape(given) == _shape(wanted) and wanted.name not in inlet.catalogue.exact
            same = self._same[id(fit)] = self._is_own or given.name == PACKET.name or alike
        return same

    def _converted(self, inlet: Inlet, fit: Fit, fact: Fact) -> Fact | None:
        wanted, start = fit.wanted, fact.start
        entry = fact.entry or wanted.entry if wanted.entries else None
        if wanted.entries and (entry or "") not in wanted.entries:
            return None
        if inlet.is_plain(fit) and None not in fact.values:
            made: Fact | Reject | None = Fact(wanted.name, fact.id, fit.values(fact.values))
        else:
            record = fit.record(fact.values, start or 0, fact.end or 0)
            record |= fact.subject if fit.given.open and type(fact.subject) is dict else {}
            times = {"@start": start, "@end": fact.end} if start is not None else {}
            record |= {key: to_datetime(time or 0) for key, time in times.items()}
            made = inlet.decoded({**record, "@type": fact.type, "@id": fact.id}, 0)
        if isinstance(made, Reject):
            inlet.reject(made)
        if not isinstance(made, Fact):
            return None
        made.start, made.end = (start, fact.end) if wanted.is_event else (None, None)
        made.entry = entry
        return made

    def _of_batch(
        self, batch: "Batch", sources: "Ints", inlets: Sequence[Inlet | None], kept: "Mask"
    ) -> "Batch | None":
        """Marks the steps that it keeps. None if the batch has to go a row at a time."""
        from fyke.columns.batches import Batch

        step, wanted = batch.step_numbers(), np.zeros(len(batch), np.bool_)
        inserts = []
        for each in batch.inserts:
            fits = [own.fit(self._types[each.type.name]) if own else None for own in inlets]
            passes = np.array([fit is not None for fit in fits])[sources[step[each.place]]]
            if each.type.name == ANY_TYPE:
                return None
            if passes.any():
                inlet, fit = next((i, f) for i, f in zip(inlets, fits, strict=True) if i and f)
                own = each if passes.all() else each.take(np.flatnonzero(passes))
                if (fitted := self._fitted(inlet, fit, own)) is None:
                    return None
                inserts.append(fitted)
                wanted[own.place] = True
        if gone := batch.retractions:
            aims = zip(gone.type.to_pylist(), sources[step[gone.place]].tolist(), strict=True)
            pairs = [(name, inlets[source]) for name, source in aims]
            taken = [bool(i and (n is None or i.fit(self._types[n]))) for n, i in pairs]
            gone = gone.take(np.flatnonzero(taken))
            wanted[gone.place] = True
        if len({each.type.name for each in inserts}) < len(inserts):
            return None
        has_change = np.zeros(len(kept), np.bool_)
        has_change[step[wanted]] = True
        wanted[step.searchsorted(np.flatnonzero(kept & ~has_change))] = True
        kept |= has_change
        if wanted.all():
            return replace(batch, inserts=inserts, retractions=gone)
        moved, step = np.cumsum(wanted) - 1, step[wanted]
        continues = np.append(False, step[1:] == step[:-1])
        return Batch(
            batch.clock[wanted],
            [replace(each, place=moved[each.place]) for each in inserts],
            replace(gone, place=moved[gone.place]),
            continues if continues.any() else None,
        )

    def _fitted(self, inlet: Inlet, fit: Fit, inserts: "Inserts") -> "Inserts | None":
        if self._is_same(inlet, fit):
            return inserts if fit.given.name == PACKET.name else replace(inserts, type=fit.wanted)
        if inserts.whole is not None or not inlet.is_plain(fit):
            return None
        columns = fit.columns(inserts.columns, len(inserts.place))
        is_alike = fit.given.is_event == fit.wanted.is_event and len(fit.wanted.entries) < 2
        if columns is None or not is_alike or fit.given.entry not in (None, fit.wanted.entry):
            return None
        return replace(inserts, type=fit.wanted, columns=columns)


def _shape(kind: FactType) -> object:
    return kind.name, kind.fields, kind.is_event, kind.open, kind.entries

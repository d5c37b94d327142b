"""Keeps as many of the newest steps and rejects as `history=` asks for, and lets go of the rest.

Old steps are folded into the plain facts that they left. Where rules change plain facts, only the
runtime knows those, so there the past starts again from a snapshot every so often.
"""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

from fyke.ingress import Reject, Steps
from fyke.ingress.places import IN_COLUMNS, Places
from fyke.model.dependencies import writes
from fyke.model.packets import PacketRun
from fyke.model.rehearsal import Earlier, originals_of
from fyke.model.rules import Emit, Program
from fyke.model.steps import Fact, Step
from fyke.session.options import Options
from fyke.session.past.eras import CHANGED, REBASED, RESUMED, KeptEra
from fyke.session.past.events import Events
from fyke.session.past.folding import Fold

if TYPE_CHECKING:
    from fyke.analysis.explain.recording import Recording
    from fyke.runtime.rete.source import Source
    from fyke.runtime.snapshots.contents import Snapshot

_CHUNK = 256
_MOST_ERAS = 8
_STEPS_PER_FACT = 8
"""A snapshot is taken once in so many steps for each fact in it, which makes its cost small."""


class Past:
    def __init__(
        self, program: Program, options: Options, export: "Callable[[], Snapshot] | None"
    ) -> None:
        """`export` gives the runtime's working memory between two steps, if it can."""
        self._limit, self._options, self._export = options.history, options, export
        self.places = Places(2 * self._limit)
        self._rejects: deque[tuple[Reject, Fact | None]] = deque(maxlen=self._limit)
        self._late: Fact | None = None
        self._open: list[Step] = []
        self._events = Events()
        """These follow the open steps."""
        self._spare: list[Events] = []
        """Emptied lists. Python's collector would search a new one, and all that is in it."""
        self._chunk = self._room = min(_CHUNK, self._limit)
        """`_room` is the size of a chunk, less the open steps and events."""
        self._eras: deque[KeptEra] = deque(maxlen=_MOST_ERAS)
        self._begin(KeptEra(program, Fold(program, self._limit)))

    def append(self, steps: Steps) -> None:
        """Before the runtime takes them."""
        if self._events:
            self._open += self._events.steps()
            self._events.clear()
        if self._room <= 0 or not isinstance(steps, list):
            self._make_room()
            if not isinstance(steps, Sequence):
                self._eras[-1].keep(steps, 1 + len(steps) // IN_COLUMNS)
                return
            if type(steps) is PacketRun:
                self._eras[-1].keep(steps, len(steps))
                return
        self._open += map(self._with_copies, steps) if self._mutable else steps
        self._room -= len(steps)

    def write_making_room(self, source: "Source", first: str) -> None:
        """Writes what comes before `write_event`. The statement `first` readies the runtime for an
        export."""
        own = source.bind(self)
        source.line(f"if {own}._room <= 0: {first}; {own}._make_room()")

    def write_event(self, source: "Source", row: str) -> None:
        """Writes `append` for a step of one event, which is no packet and of no open type.

        `row` is the source of a tuple, laid out as in `Events`.
        """
        own = source.bind(self)
        source.line(f"{own}._room -= 1; {own}._events.extend({row})")

    def turned_away(self, event: Fact) -> None:
        """The next reject is of this late event."""
        self._late = event

    def reject(self, reject: Reject) -> None:
        self._rejects.append((reject, self._late if reject.reason == "late" else None))
        self._late = None

    def resume(self, snapshot: "Snapshot", clock: int, is_changed: bool) -> None:
        program = self._eras.pop().program
        if is_changed and program.productions:  # The snapshot shares objects with the runtime.
            self._begin(KeptEra(program, Fold(program, self._limit), began=clock, gap=RESUMED))
        else:
            self._restart(program, snapshot, clock, RESUMED)

    def change(self, program: Program, snapshot: "Snapshot", clock: int) -> None:
        """`snapshot` is the working memory as the new rules take it over."""
        self._seal()
        old = self._eras[-1]
        if _is_flat(program) and _is_flat(old.program):
            self._restart(program, snapshot, clock, REBASED, continues=True)
            return
        fold = old.all_folded()
        gap = CHANGED if fold.has_lost or old.base or old.gap else ""
        self._begin(KeptEra(program, fold.under(program), began=clock, gap=gap, is_folded=True))
        if snapshot.knowledge and program.views:
            self._eras[-1].fold.hold(snapshot.knowledge.packets, clock)

    def recording(self, held: int = 0) -> "Recording":
        """It stays as it is, so it can be replayed while the engine goes on."""
        from fyke.analysis.explain.recording import Recording, TurnedAway

        self._seal()
        options = self._options
        return Recording(
            [each.recorded(options) for each in self._eras],
            [TurnedAway(*each) for each in self._rejects],
            self.places.finder(),
            options.revise_within,
            held,
            options.firing_limit,
            options.match_limit,
        )

    def _restart(
        self,
        program: Program,
        snapshot: "Snapshot",
        clock: int,
        gap: str,
        continues: bool = False,
    ) -> None:
        size = sum(len(each.rows) for each in (*snapshot.plain, *snapshot.events))
        if knowledge := snapshot.knowledge:
            size += len(knowledge.packets)
            self._open.append(Step(snapshot.clock))  # Views are only read at the end of a step.
            self._room -= 1
        base, fold = replace(snapshot, history={}), Fold(program, self._limit, size)
        self._begin(KeptEra(program, fold, base, continues, clock, gap))
        self._rebase_at = max(self._limit, _STEPS_PER_FACT * size)
        if snapshot.history:
            from fyke.session.horizon.recorded import steps_in

            for batch in steps_in(snapshot.history, program):
                self._eras[-1].keep(batch, 1 + len(batch) // IN_COLUMNS)

    def _begin(self, era: KeptEra) -> None:
        era.rebases = bool(self._export) and _is_flat(era.program) and _keeps_state(era.program)
        self._rebase_at, program = self._limit, era.program
        era.originals = originals_of(program.objects.owned()) if program.objects else None
        modifies = any(each.effects.modifies != frozenset() for each in program.productions)
        self._mutable = {name for name, kind in program.types.items() if modifies and kind.open}
        self._eras.append(era)

    def _with_copies(self, step: Step) -> Step:
        """Nothing else has the fields of these objects as they were before a rule modified them."""
        changes = list(step.changes)
        for at, each in enumerate(changes):
            if isinstance(each, Fact) and each.type in self._mutable:
                with suppress(Exception):  # Copying runs the user's code.
                    item, saved = each.subject, copy(each.subject)
                    is_plain = saved is item or isinstance(item, dict)
                    changes[at] = replace(each, subject=saved if is_plain else Earlier(item, saved))
        return Step(step.clock, changes)

    def _seal(self) -> None:
        events, self._room = self._chunk - self._room - len(self._open), self._chunk
        if steps := self._open:
            self._open = []
            self._eras[-1].keep(steps, max(len(steps), sum([len(changes) for _, changes in steps])))
        if events:
            self._eras[-1].keep(self._events, events)
            self._events = self._spare.pop() if self._spare else Events()

    def _make_room(self) -> None:
        self._seal()
        eras, newest = self._eras, self._eras[-1]
        if newest.rebases and newest.weight >= self._rebase_at and self._export:
            snapshot = self._export()
            self._restart(newest.program, snapshot, snapshot.clock, REBASED, continues=True)
        spare = sum(each.weight for each in eras) - self._limit
        while len(eras) > 1 and eras[0].weight <= spare:
            spare -= eras.popleft().weight
        oldest = eras[0]
        while oldest.chunks and oldest.chunks[0][1] <= spare and not oldest.rebases:
            steps, weight = oldest.fold_oldest()
            spare -= weight
            if isinstance(steps, Events):
                steps.clear()
                self._spare.append(steps)


def _is_flat(program: Program) -> bool:
    return not (program.productions or program.views)


def _keeps_state(program: Program) -> bool:
    """Whether the plain facts are more than follows from those of the input that are left."""
    return any(
        not program.types[name].is_event
        for rule in program.rules
        if not (program.is_standing(rule) and all(isinstance(c, Emit) for c in rule.consequences))
        for name in writes(rule)
    )

"""The operator after the gates: holds a group's events until every source has passed them, and
runs its buckets on them in stream order."""

import json
from collections.abc import Sequence

import numpy as np

from fyke.cluster.parcels import numbered
from fyke.cluster.streaming.crew import Crew
from fyke.cluster.streaming.envelopes import Envelope, opened, out_of, within
from fyke.cluster.streaming.frontier import Frontier, Heartbeat
from fyke.cluster.streaming.handover import Derived, derived_in, handed_on, joined
from fyke.cluster.streaming.letters import GATES, Letter, Outbox
from fyke.cluster.streaming.overtaken import caught_up, late_event, late_events
from fyke.cluster.streaming.roster import Seat, roster_of
from fyke.cluster.streaming.setup import Setup, setting_of
from fyke.columns.arranging import cut, whole_steps
from fyke.columns.arrays import Ints
from fyke.columns.batches import Batch, batch_of
from fyke.ingress import Reject, holdings, stored
from fyke.ingress.revisions import unknown
from fyke.ingress.runs import Run
from fyke.ingress.sequencer import Rank, Sequencer
from fyke.model.changes import Output
from fyke.model.steps import Step
from fyke.model.times import DAWN, LATEST
from fyke.planner.stages import HOME
from fyke.runtime.batch.moments import earliest
from fyke.runtime.batch.shards import ShardRuntime
from fyke.session.faults import Faults

_NONE = np.arange(0)
_MANY = 1 << 24


def tick(now: int, by_wall_clock: bool = False, end: int | None = None) -> bytes:
    """For every group, in a micro-batch of time `now`. With `end`, the input is over, and the clock
    goes on at least so far."""
    return Envelope({"now": now, "by_wall_clock": by_wall_clock, "end": end}).sealed()


class Group:
    def __init__(self, setup: Setup, seat: Seat, saved: Envelope | None) -> None:
        self._setup, self._seat, self._deployment = setup, seat, setup.job.deployed()
        program, roster = self._deployment.program, roster_of(self._deployment)
        self._is_home = seat == (GATES + 1, HOME)
        self._takes_all = self._is_home and roster.takes_all
        self._faults = Faults(program)
        self._setting = setting_of(self._deployment, lambda e: self._outbox.rejects.append(e))
        self._sequencer = Sequencer(self._setting, batch_size=1 << 62)
        self._has_begun, self._clock, self._step = saved is not None, DAWN, 1
        if saved:
            holdings.restore_held(out_of("held", saved.parts), self._sequencer)
            self._clock, self._sequencer.clock = saved.note["clocks"]
        kinds = (program.types.get(each.type or "") for each in setup.inputs)
        timed = (kind is None or kind.is_event for kind in kinds)
        self._frontier = Frontier(timed, setup.idle_after, saved and saved.note["frontier"])
        self._crew = Crew(self._deployment, seat, out_of("buckets", saved.parts) if saved else {})
        self.can_replay = True

    def take(self, bodies: Sequence[bytes], quietly: bool = False) -> list[Letter]:
        self._outbox = Outbox(self._deployment, self._seat[1], self._setup.as_lines)
        self._is_quiet, self.can_replay, frontier = quietly, True, self._frontier
        counts = self._setting.counts
        counts.read = counts.redelivered = 0
        if not self._has_begun:
            self._begin()
        letters = list(map(opened, bodies))
        notes = [each.note for each in letters if "now" in each.note]
        sent = [(Heartbeat.of(e.note["heartbeat"]), e) for e in letters if "heartbeat" in e.note]
        is_alone = self._takes_all and self._deployment.layout.is_whole
        shared = DAWN if is_alone else frontier.clock
        by_wall_clock = any(each.get("by_wall_clock") for each in notes)
        frontier.hear((beat for beat, _ in sent), notes[0]["now"], by_wall_clock)
        if ends := [each["end"] for each in notes if each.get("end") is not None]:
            frontier.end(ends[0])
        for beat, letter in sorted(sent, key=lambda each: each[0].origin):
            self._admit(letter, frontier.number(beat.origin), shared)
        derived = [self._in_time(each) for each in letters if "derived" in each.note]
        self._release(derived, must_follow=bool(ends))
        self._pass_overdue_timers()
        self._setting.guard.check_held(self._sequencer.size)
        if ends:
            for pending in (each.pending() for each in self._crew.runtimes):
                self._outbox.totals.count("pending", pending.matches)
                self._outbox.totals.note_timer(pending.last)
        return [] if quietly else self._outbox.closed(counts)

    def export(self) -> Envelope:
        note = {"clocks": (self._clock, self._sequencer.clock), "frontier": self._frontier.saved()}
        held = within("held", holdings.held_parts(self._sequencer, ()))
        return Envelope(note, held | within("buckets", self._crew.export()))

    def close(self) -> None:
        for each in self._crew.runtimes:
            each.close()

    def _begin(self) -> None:
        program, reference = self._deployment.program, opened(self._setup.reference)
        if program.facts:
            self._apply(batch_of([Step(DAWN, program.facts)], program.types))
        self._apply(stored.steps_in(reference.parts, "steps", self._setting.catalogue)[0])
        if self._is_home:
            self._setting.counts.read += reference.note["read"]
            self._outbox.rejects += (Reject(**json.loads(e)) for e in reference.note["rejects"])
        self._has_begun = True

    def _admit(self, letter: Envelope, source: int, shared: int) -> None:
        """`shared` is the clock that all groups have reached. Timers may take this one on."""
        label, clock = letter.note["label"], max(shared, self._clock)
        if "filtered" in letter.parts:
            columns = stored.read(letter.parts["filtered"])[0]
            ends, positions = (stored.numbers(columns[name]) for name in ("clock", "position"))
            late = zip(ends[ends < shared].tolist(), positions[ends < shared].tolist(), strict=True)
            self._outbox.rejects += (late_event(end, shared, label, at, None) for end, at in late)
        if "claimed" not in letter.parts:
            return
        batch, position = stored.steps_in(letter.parts, "steps", self._setting.catalogue)
        run = Run(source, position, batch)
        if batch.clock[0] < clock:
            answers = np.frombuffer(letter.parts["claimed"], np.bool_) | (batch.clock >= shared)
            sent, (run, is_late) = run, caught_up(run, clock, self._setting)
            self._outbox.rejects += late_events(sent, is_late & answers, label, clock)
        self._sequencer.add_run(run)

    def _in_time(self, letter: Envelope) -> Derived:
        derived = derived_in(letter, self._setting.catalogue)
        is_late = derived.batch.clock < self._clock
        if not is_late.any():
            return derived
        run = Run(0, np.zeros(len(is_late), np.int64), derived.batch)
        self._outbox.rejects += late_events(run, is_late, "rules", self._clock)
        return derived.take(np.flatnonzero(~is_late))

    def _release(self, derived: Sequence[Derived], must_follow: bool) -> None:
        """A group that is given every step needs no word of the clock, unless it `must_follow`."""
        frontier, sequencer = self._frontier, self._sequencer
        if frontier.clock > self._clock and (must_follow or not self._takes_all):
            assert frontier.first is not None
            times = {frontier.first if self._clock == DAWN else frontier.clock, frontier.clock}
            sequencer.add_run(Run(0, np.full(len(times), -1), Batch(np.array(sorted(times)), [])))
        # What was given this group's own clock must not wait for the sources to get so far.
        bound = (self._clock + 1, -1, 0) if self._clock > frontier.bound[0] else frontier.bound
        arrival = self._arrivals(bound) if self._deployment.layout.handed_on else _NONE
        batch = next(iter(sequencer.release(bound)), Batch(_NONE, []))
        assert isinstance(batch, Batch)
        self._apply(*joined(batch, arrival, [each for each in derived if len(each.batch)]))

    def _arrivals(self, bound: Rank) -> Ints:
        """Of the places that are about to be released."""
        runs = self._sequencer.waiting(())[1]
        runs = [each.cut(0, each.before(bound)) for each in runs]
        arrival = np.concatenate([_NONE, *(each.arrival for each in runs)])
        clock = np.concatenate([_NONE, *(each.batch.clock for each in runs)])
        return arrival[np.lexsort((arrival, clock))]

    def _pass_overdue_timers(self) -> None:
        """The clock goes just past each, so that as few events as can be are late."""
        while self._frontier.overdue > self._clock:
            timer = earliest(each.next_timer() for each in self._crew.runtimes)
            if timer is None or not self._clock <= timer < min(self._frontier.overdue, LATEST):
                return
            self._apply(Batch(np.array([timer + 1]), []))

    def _apply(self, batch: Batch, arrival: Ints = _NONE) -> None:
        """Steps are counted from the start of some instant, so that their ties stay in range."""
        deployment, done = self._deployment, 0
        at = int(batch.clock.searchsorted(self._clock, "right"))
        if self._step > _MANY and 0 < at < len(batch):
            self._apply(cut(batch, 0, at), arrival[:at])
            batch, arrival = cut(batch, at, len(batch)), arrival[at:]
        for piece in whole_steps(batch, deployment.options.batch_size) if len(batch) else ():
            self._step = 1 if piece.clock[0] > self._clock else self._step
            steps, self._step = numbered(piece, self._step, deployment.program.types)
            own, done = arrival[done : done + len(piece)], done + len(piece)
            for bucket, runtime, output in self._crew.apply(steps):
                if self._is_quiet:
                    continue
                self._report(output, bucket)
                if len(own) and isinstance(runtime, ShardRuntime):
                    self._outbox.letters += handed_on(
                        deployment, self._seat[0], runtime.reports, steps, own
                    )
            self._clock = int(piece.clock[-1])
            self.can_replay = not (deployment.program.productions or deployment.program.views)

    def _report(self, output: Output, bucket: int) -> None:
        outbox = self._outbox
        outbox.write(output.changes)
        if bucket == HOME:
            self._setting.counts.redelivered += output.redelivered
            for each in output.unknown:
                self._setting.reject(unknown(each, self._setting))
        outbox.rejects += map(self._faults.reject, output.faults)
        outbox.rejects += filter(None, map(self._faults.call, output.calls))

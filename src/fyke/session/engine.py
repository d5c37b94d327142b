"""One working memory: ingress feeding a runtime. Whatever goes wrong on one record is a reject."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from time import perf_counter
from typing import TYPE_CHECKING

from fyke.ingress import Reject, Source, Steps
from fyke.io.writers import Changes
from fyke.languages.python import Definitions
from fyke.model.changes import Output, PendingCall
from fyke.model.errors import UsageError
from fyke.model.rules import Program
from fyke.model.steps import Step
from fyke.model.times import DAWN
from fyke.network.nodes import Network
from fyke.runtime.protocol import FiringLimitError
from fyke.runtime.snapshots.signature import signature_of
from fyke.session.bindings import check_bound
from fyke.session.entrance import ingress_for
from fyke.session.faults import Faults
from fyke.session.options import Options
from fyke.session.portions import in_portions, reading_wide
from fyke.session.records import Records
from fyke.session.resuming import Header, Owed, header_in
from fyke.session.running import Running
from fyke.session.runtimes import ChosenRuntime
from fyke.session.stats import Stats, Tally
from fyke.session.storing import Storing, widened
from fyke.store.checkpoints import Parts, StateDirectory

if TYPE_CHECKING:
    from fyke.analysis.explain.recording import Recording
    from fyke.analysis.profile import Profile
    from fyke.runtime.rete import ReteRuntime
    from fyke.runtime.sizes import Sizes
    from fyke.runtime.snapshots.contents import Snapshot
    from fyke.session.past import Past


class Engine(Running):
    """Not safe to call from two threads at once."""

    runtime: ChosenRuntime

    def __init__(
        self,
        definitions: Definitions,
        network: Network,
        options: Options,
        on_reject: Callable[[Reject], object],
        expected: int | None = None,
        state: StateDirectory | None = None,
        replaceable: bool = True,
        wide: bool = False,
    ) -> None:
        """`expected` is roughly how many records will come, if that is known. With no `state`, and
        rules that are not `replaceable`, less has to be kept. If `wide`, see `portions`."""
        self._started, self._options, self._on_reject = perf_counter(), options, on_reject
        self._learn(network.program)
        self.records = Records(definitions, network.program)
        self._tally = Tally()
        self._turns = 0
        self._lasting_parts: dict[str, bytes] = {}
        self._has_begun = False
        self._owed: Owed | None = None
        self._wide = wide
        lasting = replaceable or state is not None
        self.past: Past | None = None
        if options.history:
            from fyke.session import past

            export = (lambda: self.runtime.export(carry=True)) if lasting else None
            self.past = past.Past(network.program, options, export)
        with ExitStack() as stack:
            self._storing = None
            if options.store is not None:
                self._storing = Storing(network.program, options, state)
                stack.callback(self._storing.close)
            reading = reading_wide(options) if wide else options
            self.ingress = ingress_for(
                self._fed(), self._reject, self.records, reading, state, past=self.past
            )
            snapshot = self._resume(network, state) if state else None
            self.runtime = ChosenRuntime(network, options, expected, lasting, snapshot)
            stack.pop_all()

    def begin(self, facts: Sequence[Source]) -> Iterator[tuple[Output, FiringLimitError | None]]:
        """What comes before all input: the facts in the rule files, and then those given.

        After a resume those are there already, and it is the change of rules, if there is one.
        """
        if self._owed:
            output, self._owed = self._owed.output, None
            yield self.noted(output), None
        if not self._has_begun:
            if self._program.facts:
                yield self.apply([Step(DAWN, self._program.facts)])
            outcome, self._has_begun = self.apply(self.ingress.reference(facts)), True
            yield outcome

    def apply(self, steps: Steps) -> tuple[Output, FiringLimitError | None]:
        """Leaves the output's changes and calls to the caller, who then raises any failure."""
        if self._storing:
            steps = self._storing.record(steps)
        if self.past:
            self.past.append(steps)
        if self.observer:
            self.observer.read(steps)
        try:
            return self.noted(self.runtime.apply(steps)), None
        except FiringLimitError as error:
            return self.noted(error.output), error

    def noted(self, output: Output) -> Output:
        """Counts and records what the runtime has given, and reports its faults."""
        self._turns += 1
        if output.changes:
            self._tally.count(output.changes)
            if self.observer:
                self.observer.write(output.changes)
            if self._storing:
                self._storing.write(output.changes)
        for retraction in output.unknown:
            self.ingress.reject_unknown(retraction)
        for fault in output.faults:
            self.ingress.reject(self._faults.reject(fault))
        if output.redelivered:
            self.ingress.counts.redelivered += output.redelivered
        return output

    def for_events(self) -> "ReteRuntime | None":
        """The runtime, if single events may go to it and the past directly, and their output be
        `noted`. That holds until the rules change. There may be none, or none yet."""
        return None if self._storing or self.observer else self.runtime.for_events()

    def checkpoint(self) -> Parts:
        """All that has been released must have been matched, and its calls made."""
        from fyke.runtime.snapshots.stored import parts_of

        parts = dict(self._storing.prepare() if self._storing else {})
        if self._owed:
            return {**self._owed.parts, **parts}
        if self._has_begun:
            horizon = self._options.revise_within
            header = Header(self._signature(), horizon, self.records.count, self._is_drained())
            parts |= {**header.parts(), **self.ingress.export()}
            parts |= parts_of(self.runtime.export(), self._lasting_parts)
        return parts

    def progress(self) -> object:
        """Differs whenever a checkpoint would."""
        return self._turns, self.ingress.progress()

    def flush(self) -> None:
        if self._storing:
            self._storing.flush()

    def acknowledge(self) -> None:
        """Tells live sources that what they have delivered so far is not needed again."""
        if self._storing:
            self._storing.commit()
        self.ingress.acknowledge()

    def replace_rules(self, definitions: Definitions, network: Network) -> Iterable[Changes]:
        """As `change_rules`. The calls are made once the changes have been taken."""
        return self._delivered(self.change_rules(definitions, network), None)

    def change_rules(self, definitions: Definitions, network: Network) -> Output:
        """Where a checkpoint could be made. If it raises, the old rules carry on as they were."""
        from fyke.session.succession import succeed

        program, options = network.program, self._options
        check_bound(program)
        change_ingress = self.ingress.prepare_change(widened(program) if self._storing else program)
        old, new = self._signature(), signature_of(program)
        if not self._has_begun:  # The facts in the rule files have yet to enter.
            old = old._replace(facts=new.facts)
        snapshot = self.runtime.export(carry=True)
        snapshot, output = succeed(snapshot, old, new, network, options, self._program)
        runtime = self.runtime.successor(network, snapshot)

        self.runtime.close()
        self.runtime = runtime
        self._learn(program)
        self.records.change(definitions, program)
        change_ingress()
        if self.past:
            self.past.change(program, snapshot, self.ingress.clock)
        if self._storing:
            self._storing.change_program(program)
        if self._owed:
            self._owed.add(output)
            return Output()
        return self.noted(output)

    def call(self, call: PendingCall) -> None:
        if reject := self._faults.call(call):
            self.ingress.reject(reject)

    def past_last_timer(self) -> Sequence[Steps]:
        """What moves the clock just past the last deadline that is pending now."""
        return self._advance_past(self.runtime.pending().last)

    def next_timer(self) -> int | None:
        return self.runtime.next_timer()

    def sizes(self) -> "Sizes":
        """Cheap enough to ask between any two batches. A query fires once for each addition."""
        sizes, views = self.runtime.sizes(), self._program.views
        for name in (each.name for each in views.outlets) if views else ():
            sizes.firings[name] = self._tally.added[name]
        return sizes

    def profile(self) -> "Profile | None":
        """If the options ask for one. It begins anew at a change of rules."""
        if (meter := self.runtime.meter) is None:
            return None
        seconds = perf_counter() - self._started
        from fyke.analysis.profile import Profile

        return Profile(self.runtime.network, meter, self.sizes().firings, seconds)

    def recording(self) -> "Recording":
        """The past, for `analysis.explain.questions`. Raises UsageError if none is kept."""
        if self.past is None:
            raise UsageError("no past is kept to explain from; give history= a number of records")
        return self.past.recording(self.ingress.held)

    def stats(self, complete: bool = True) -> Stats:
        """Unless `complete`, the runtime was stopped inside a step, and is not asked for timers."""
        counts = self.ingress.counts
        return Stats(
            read=counts.read,
            added=dict(sorted(self._tally.added.items())),
            withdrawn=dict(sorted(self._tally.withdrawn.items())),
            rejected=dict(sorted(counts.rejected.items())),
            skipped=dict(sorted(counts.skipped.items())),
            skipped_lines=counts.skipped_lines,
            redelivered=counts.redelivered,
            held=self.ingress.held,
            pending=self.runtime.pending().matches if complete else 0,
            runtime="batch" if self.runtime.on_columns else "rete",
            seconds=perf_counter() - self._started,
        )

    def close(self) -> None:
        self.ingress.close()
        self.runtime.close()
        if self._storing:
            self._storing.close()

    def _start(self, facts: Sequence[Source]) -> Iterator[Changes]:
        for outcome in self.begin(facts):
            yield from self._delivered(*outcome)

    def _take(self, steps: Steps) -> Iterator[Changes]:
        size = self._options.batch_size if self._wide else len(steps)
        for outcome in in_portions(self.apply, steps, size, self.runtime):
            yield from self._delivered(*outcome)

    def _drain(self) -> Iterator[Steps]:
        self._note_drained()
        yield from self.past_last_timer()

    def _learn(self, program: Program) -> None:
        check_bound(program)
        self._faults = Faults(program)
        self._program, self._signature = program, cache(partial(signature_of, program))

    def _fed(self) -> Program:
        return widened(self._program) if self._storing else self._program

    def _resume(self, network: Network, state: StateDirectory) -> "Snapshot | None":
        if (header := header_in(state, self._options)) is None:
            self._signature()  # Now, before the user's functions fill any cache that it takes in.
            return None
        from fyke.runtime.snapshots.stored import snapshot_in
        from fyke.session.succession import succeed

        parts, old, new = state.restored, header.signature, self._signature()
        snapshot, output = succeed(snapshot_in(parts), old, new, network, self._options)
        self.ingress.restore(parts)
        self._has_begun, self.records.count = True, header.objects
        if self.past:
            self.past.resume(snapshot, self.ingress.clock, old != new)
        if old != new:
            self._owed = Owed(output, parts)
        elif header.drained:
            self._note_drained()
        return snapshot

    def _delivered(self, output: Output, failure: FiringLimitError | None) -> Iterator[Changes]:
        yield output.changes
        for call in output.calls:
            self.call(call)
        if failure:
            raise failure

    def _reject(self, reject: Reject) -> None:
        if self._storing:
            self._storing.reject(reject)
        if self.past:
            self.past.reject(reject)
        if self.observer:
            self.observer.reject(reject)
        self._on_reject(reject)

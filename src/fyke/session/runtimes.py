"""Chooses and starts a runtime. The choice changes how long a run takes, and never its output."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

from fyke.ingress import Steps
from fyke.model.changes import Output
from fyke.model.dependencies import writes
from fyke.model.rules import Program
from fyke.model.steps import Fact
from fyke.model.types import Value
from fyke.network.nodes import Network
from fyke.planner import plan
from fyke.runtime.protocol import Answers, Pending, Resumable
from fyke.runtime.queries import Queries
from fyke.runtime.sizes import Sizes
from fyke.session.options import BATCH_SIZE, Options
from fyke.session.racing import Pace, is_worth_sampling, keeps_up, may_scan, repays_loading

if TYPE_CHECKING:
    from fyke.runtime.meter import Meter
    from fyke.runtime.rete.views.answers import Answer
    from fyke.runtime.rete.views.sleep import Sleep
    from fyke.runtime.snapshots.contents import Snapshot

_LARGE_INPUT = BATCH_SIZE
"""The records from which on the batch runtime repays the time that Numba takes to load."""
_LARGE_BATCH = 512
"""The records that must come at a time for columns to beat rows."""
_PATIENCE = 256
"""After this many deliveries that were not a large input, the input is taken to trickle."""
_WATCHED = 4 * _LARGE_INPUT
"""The records after which the choice stands."""


class ChosenRuntime:
    """The runtime that the options ask for, or that suits the input.

    On input of unknown size `auto` starts on rows, and moves to columns if much comes at a time.
    It moves to rows if columns turn out slow, and rows take the input so far in less time. Output
    depends on the steps alone, so a replay brings the other runtime to the same state.
    """

    _current: Resumable
    _apply: Callable[[Steps], Output]

    def __init__(
        self,
        network: Network,
        options: Options,
        expected: int | None,
        lasting: bool = False,
        snapshot: "Snapshot | None" = None,
    ) -> None:
        """`expected` is roughly how many records will come, if that is known. Only a `lasting`
        runtime can `export`. It carries on from the `snapshot`, which is of the same rules."""
        self.network, self._options = network, options
        self._lasting, self._snapshot, self._expected = lasting, snapshot, expected
        program = network.program
        suits_columns = not (snapshot and _has_orphans(snapshot, program))
        free = (
            options.runtime == "auto"
            and options.batch_size >= _LARGE_BATCH
            and (bool(program.queries) or any(c.runtime == "batch" for c in network.components))
        )
        # A replay would run the consequences of productions twice, or change views' tables twice.
        can_replay = not (program.productions or program.views)
        may_move = free and suits_columns and can_replay
        self._may_sample = may_move and may_scan(network)
        may_move = may_move and (expected is None or (self._may_sample and expected < _LARGE_INPUT))
        self._records, self._earlier_firings = 0, Counter[str]()
        self.on_columns = suits_columns and (
            options.runtime == "batch" or (free and (expected or 0) >= _LARGE_INPUT)
        )
        is_measured = options.profile or options.max_state
        self._may_race = free and can_replay and not (program.queries or is_measured)
        self._pace = Pace(options.threads)
        is_open = may_move or (self.on_columns and self._may_race)
        self._history: list[Steps] | None = [] if is_open else None
        self._start(self._made(self.on_columns))

    def successor(self, network: Network, snapshot: "Snapshot") -> "ChosenRuntime":
        """For other rules, on the same input."""
        expected = _LARGE_INPUT if self.on_columns else self._expected
        successor = ChosenRuntime(network, self._options, expected, True, snapshot)
        successor._earlier_firings = self.sizes().firings
        return successor

    def apply(self, steps: Steps) -> Output:
        if self._history is not None:
            self._consider(steps, self._history)
        if self._history is not None and self.on_columns and len(steps) >= _LARGE_BATCH // 2:
            return self._pace.timed(self._apply, steps)
        return self._apply(steps)

    def for_events(self) -> Callable[[Fact], Output | None] | None:
        """`ReteRuntime.for_events`, once it is settled that nothing else has to see each step."""
        options = self._options
        if self._history is None and not (options.profile or options.max_state or options.placed):
            runtime: Any = self._current
            return runtime.for_events() if hasattr(runtime, "for_events") else None
        return None

    @property
    def is_brisk(self) -> bool:
        """`BatchRuntime.is_brisk`, once the choice stands."""
        return self._history is None and getattr(self._current, "is_brisk", False)

    @property
    def queries(self) -> Queries:
        return self._current.queries

    def query(self, name: str, arguments: Sequence[Mapping[str, Value]]) -> list[Answers]:
        return self._current.query(name, arguments)

    def answers(self) -> "Mapping[str, Answer]":
        """Of the outlets, by name. Only on the RETE runtime, and after its first step."""
        from fyke.runtime.rete import ReteRuntime

        assert isinstance(self._current, ReteRuntime)
        knowledge = self._current.knowledge
        return knowledge.circuit.answers if knowledge and knowledge.circuit else {}

    def sleep(self) -> "Sleep | None":
        """What tells which packets can give no output, if anything does."""
        return getattr(self._current, "sleep", None)

    def pending(self) -> Pending:
        return self._current.pending()

    def next_timer(self) -> int | None:
        return self._current.next_timer()

    def sizes(self, matches: bool = False) -> Sizes:
        sizes = self._current.sizes(matches)
        sizes.firings.update(self._earlier_firings)
        return sizes

    def export(self, carry: bool = False) -> "Snapshot":
        assert self._lasting
        return self._current.export(carry)

    def close(self) -> None:
        self._current.close()

    def _consider(self, steps: Steps, history: list[Steps]) -> None:
        self._records += len(steps)
        is_early = len(history) < _PATIENCE
        if self.on_columns:
            goes_on = is_early and self._records <= _WATCHED and not self._pace.is_slow
            if self._pace.is_slow:
                self._race(history)
        elif self._records < _LARGE_INPUT and is_early and not self._is_slow(steps, history):
            goes_on = True
        elif len(steps) >= _LARGE_BATCH:
            self._current.close()
            self.on_columns, goes_on = True, self._may_race
            self._start(self._made(on_columns=True))
            for earlier in history:
                self._apply(earlier)
        else:
            goes_on = False
        if goes_on:
            history.append(steps)
        else:
            self._history = self._snapshot = None

    def _is_slow(self, steps: Steps, history: list[Steps]) -> bool:
        """Of rows, by a sample of the first large delivery, on a runtime that is thrown away."""
        if not (self._may_sample and is_worth_sampling(steps)):
            return False
        self._may_sample = False
        with closing(self._rival()) as rival:
            for earlier in history:
                rival.apply(earlier)
            return repays_loading(rival.apply, steps, max(self._expected or 0, len(steps)))

    def _rival(self) -> Resumable:
        rival = self._made(on_columns=False)
        if self._snapshot:
            rival.restore(self._snapshot)
        return rival

    def _race(self, history: list[Steps]) -> None:
        rival = self._rival()
        if keeps_up(rival.apply, history, self._pace.cost):
            self.on_columns, self._apply = False, rival.apply
            self._current, rival = rival, self._current
        rival.close()

    def _made(self, on_columns: bool) -> Resumable:
        network, options, snapshot = self.network, self._options, self._snapshot
        now = (
            options.now
            if not snapshot or snapshot.first_reading is None
            else snapshot.first_reading
        )
        make = partial(_batch, self._lasting) if on_columns else _rete
        runtime = make(options, network, now)
        if self._lasting and network.revise_within is not None:
            from fyke.session.recorded import Recorded

            def muted(first_reading: int | None) -> Resumable:
                return make(options, plan(network.program), first_reading)

            runtime = Recorded(runtime, muted, network, now, options.batch_size)
        return runtime

    def _start(self, runtime: Resumable) -> None:
        options, snapshot = self._options, self._snapshot
        self._current = runtime
        self._apply = runtime.apply
        self.meter: Meter | None = None
        if options.profile or options.max_state:
            from fyke.session.watching import watch

            self.meter, self._apply = watch(runtime, options.profile, options.max_state)
        if snapshot:
            runtime.restore(snapshot)
        if self._history is None:
            self._snapshot = None


def _has_orphans(snapshot: "Snapshot", program: Program) -> bool:
    """Whether a fact was output by a rule that makes no such facts any more.

    Its withdrawal is still due when it goes, which only the RETE runtime would know.
    """
    written = {name for rule in program.rules for name in writes(rule)}
    return any(e.maker and e.type.declared and e.type.name not in written for e in snapshot.plain)


def _rete(options: Options, network: Network, now: int | None) -> Resumable:
    from fyke.runtime.rete import ReteRuntime

    make = ReteRuntime
    if options.placed:
        from fyke.runtime.rete.placing import PlacingReteRuntime

        make = PlacingReteRuntime
    return make(network, options.firing_limit, now=now, match_limit=options.match_limit)


def _batch(lasting: bool, options: Options, network: Network, now: int | None) -> Resumable:
    from fyke.runtime.batch import BatchRuntime, is_compiled

    if sys.stderr and sys.stderr.isatty() and not is_compiled():
        print("fyke: compiling the batch kernels; later runs will reuse them", file=sys.stderr)
    make = BatchRuntime
    if options.placed:
        from fyke.runtime.batch.placing import PlacingBatchRuntime

        make = PlacingBatchRuntime
    return make(
        network,
        threads=options.threads,
        firing_limit=options.firing_limit,
        ordered=options.ordered,
        now=now,
        match_limit=options.match_limit,
        lasting=lasting,
    )

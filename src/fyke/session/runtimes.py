"""Chooses and starts a runtime. The choice changes how long a run takes, and never its output."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from fyke.ingress import Steps
from fyke.model.changes import Output
from fyke.model.dependencies import writes
from fyke.model.garbage import CollectorPause
from fyke.model.rules import Program
from fyke.model.types import Value
from fyke.network.nodes import Network
from fyke.planner import plan
from fyke.runtime.protocol import Answers, Pending, Resumable
from fyke.runtime.queries import Queries
from fyke.runtime.sizes import Sizes
from fyke.session import racing
from fyke.session.options import Options
from fyke.session.racing import Race, Runner

if TYPE_CHECKING:
    from fyke.runtime.batch import BatchRuntime
    from fyke.runtime.meter import Meter
    from fyke.runtime.rete import ReteRuntime
    from fyke.runtime.rete.views.answers import Answer
    from fyke.runtime.rete.views.steps import ViewStepper
    from fyke.runtime.snapshots.contents import Snapshot


class ChosenRuntime:
    """The runtime that the options ask for, or that suits the input.

    Under `auto`, a `Race` may change it early on.
    """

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
        self._lasting, self._expected = lasting, expected
        self._earlier_firings = Counter[str]()
        start = partial(_started, network, options, lasting, snapshot)
        suits_columns = not (snapshot and _has_orphans(snapshot, network.program))
        self._race: Race | None = None
        if suits_columns and racing.is_free(network, options):
            self._run_on(start(racing.starts_on_columns(network, options, lasting, expected)))
            race = Race(network, options, lasting, expected, self._runner, start)
            self._race = race if race.is_open else None
        else:
            self._run_on(start(suits_columns and options.runtime == "batch"))

    def successor(self, network: Network, snapshot: "Snapshot") -> "ChosenRuntime":
        """For other rules, on the same input."""
        expected = racing.HUGE_INPUT if self.on_columns else self._expected
        successor = ChosenRuntime(network, self._options, expected, True, snapshot)
        successor._earlier_firings = self.sizes().firings
        return successor

    def apply(self, steps: Steps) -> Output:
        if not (race := self._race):
            return self._apply(steps)
        try:
            return race.apply(steps)
        finally:
            self._run_on(race.runner)
            self._race = race if race.is_open else None

    def for_events(self) -> "ReteRuntime | None":
        """One that `takes_events`, once it is settled that nothing else has to see each step."""
        options, rows = self._options, self._runner.rows
        if rows and not (self._race or options.profile or options.max_state or options.placed):
            return rows if rows.takes_events else None
        return None

    @property
    def is_brisk(self) -> bool:
        """`BatchRuntime.is_brisk`, once the choice stands."""
        columns = self._runner.columns
        return columns is not None and not self._race and columns.is_brisk

    @property
    def queries(self) -> Queries:
        return self._current.queries

    def query(self, name: str, arguments: Sequence[Mapping[str, Value]]) -> list[Answers]:
        return self._current.query(name, arguments)

    def answers(self) -> "Mapping[str, Answer]":
        """Of the outlets, by name. Only on the RETE runtime, and after its first step."""
        assert self._runner.rows
        knowledge = self._runner.rows.knowledge
        return knowledge.circuit.answers if knowledge and knowledge.circuit else {}

    def view_stepper(self) -> "ViewStepper | None":
        """What takes the steps, if the network has only views."""
        return self._runner.rows.view_stepper if self._runner.rows else None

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

    def _run_on(self, runner: Runner) -> None:
        self._runner, self._current, self._apply = runner, runner.runtime, runner.apply
        self.on_columns = runner.on_columns
        self.meter: Meter | None = runner.meter


def _started(
    network: Network, options: Options, lasting: bool, snapshot: "Snapshot | None", on_columns: bool
) -> Runner:
    def made(network: Network, now: int | None) -> Resumable:
        return (
            _batch(lasting, options, network, now) if on_columns else _rete(options, network, now)
        )

    now = options.now if not snapshot or snapshot.first_reading is None else snapshot.first_reading
    runtime: Resumable
    rows = columns = None
    if lasting and network.revise_within is not None:
        from fyke.session.horizon.recorded import Recorded

        def muted(first_reading: int | None) -> Resumable:
            return made(plan(network.program), first_reading)

        runtime = Recorded(made(network, now), muted, network, now, options.batch_size)
    elif on_columns:
        runtime = columns = _batch(lasting, options, network, now)
    else:
        runtime = rows = _rete(options, network, now)
    runner = Runner(runtime, runtime.apply, on_columns, rows, columns)
    if options.profile or options.max_state:
        from fyke.session.watching import watch

        meter, apply = watch(runtime, options.profile, options.max_state)
        runner = runner._replace(apply=apply, meter=meter)
    if snapshot:
        runtime.restore(snapshot)
    return runner


def _has_orphans(snapshot: "Snapshot", program: Program) -> bool:
    """Whether a fact was output by a rule that makes no such facts any more.

    Its withdrawal is still due when it goes, which only the RETE runtime would know.
    """
    written = {name for rule in program.rules for name in writes(rule)}
    return any(e.maker and e.type.declared and e.type.name not in written for e in snapshot.plain)


def _rete(options: Options, network: Network, now: int | None) -> "ReteRuntime":
    from fyke.runtime.rete import ReteRuntime

    make = ReteRuntime
    if options.placed:
        from fyke.runtime.rete.placing import PlacingReteRuntime

        make = PlacingReteRuntime
    return make(network, options.firing_limit, now=now, match_limit=options.match_limit)


def _batch(lasting: bool, options: Options, network: Network, now: int | None) -> "BatchRuntime":
    with CollectorPause():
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

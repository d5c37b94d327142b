"""How `auto` chooses: by the size of the input, and by timing the runtimes where that may mislead.

Columns take a while to load, and are slow on thousands of unlike rules that join. Rows are slow,
even on a small input, where each event is tried against many. Output depends on the steps alone, so
a replay of the input so far brings the other runtime to the same state.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from fyke.ingress import Steps
from fyke.model.changes import Output
from fyke.model.times import DAWN
from fyke.network.nodes import Network
from fyke.runtime.protocol import MATCH_LIMIT, Resumable
from fyke.session.options import BATCH_SIZE, Options
from fyke.session.paces import BehindError, ColumnPace, RowPace, keeps_up

if TYPE_CHECKING:
    from fyke.runtime.batch import BatchRuntime
    from fyke.runtime.meter import Meter
    from fyke.runtime.rete import ReteRuntime

LARGE_INPUT = BATCH_SIZE
"""The records from which on most rules repay the time that Numba takes to load."""
HUGE_INPUT = 4 * LARGE_INPUT
"""The records from which on all do, and after which the choice stands."""
_LARGE_BATCH = 512
"""The records that must come at a time for columns to beat rows."""
_WORTH_TIMING = 2_048
_FOR_EACH_RULE = 128
"""The further records that it takes for each rule that runs apart from the others."""
_PATIENCE = 256
"""After this many deliveries that were not a large input, the input is taken to trickle."""
_LOADING, _LOADING_A_RULE = 0.6, 0.0005
"""About the seconds that it takes to load Numba and the kernels, and to prepare each rule.

Compiling them takes far longer, but only once. To count that would keep every later run on rows.
"""


class Runner(NamedTuple):
    """A runtime that is ready for the first step of the input."""

    runtime: Resumable
    apply: Callable[[Steps], Output]
    on_columns: bool
    rows: "ReteRuntime | None"
    columns: "BatchRuntime | None"
    """One of the two is the runtime itself, unless something stands in for that."""
    meter: "Meter | None" = None


def is_free(network: Network, options: Options) -> bool:
    """Whether there is a choice to make."""
    uses_columns = network.program.queries or any(c.runtime == "batch" for c in network.components)
    return options.runtime == "auto" and options.batch_size >= _LARGE_BATCH and bool(uses_columns)


def starts_on_columns(
    network: Network, options: Options, lasting: bool, records: int | None
) -> bool:
    """For so many. Far fewer will do once the process has loaded kernels, or has lacked them."""
    if records is None or records < _LARGE_BATCH:
        return False
    is_warm = _is_loaded() or Race.seconds_on_rows >= _LOADING / 2
    if records >= LARGE_INPUT:
        # Rows can be stopped only between steps, and one step can make all standing matches.
        stands = any(each.standing for c in network.components for each in c.terminals)
        is_timed = _may_time_rows(network, options, lasting) and not stands
        return records >= HUGE_INPUT or is_warm or not is_timed
    if _is_limited(options) or not is_warm:
        return False
    from fyke.runtime.batch.compiled import compiled

    components = compiled(network, lasting and network.revise_within is None).components
    return records >= _LARGE_BATCH + _FOR_EACH_RULE * sum(len(e.terminals) for e in components)


def _is_limited(options: Options) -> bool:
    """Each runtime meets these limits in its own way, and that must not depend on chance."""
    return options.max_state is not None or options.match_limit != MATCH_LIMIT


def _may_replay(network: Network) -> bool:
    """A replay would run the consequences of productions twice, or change views' tables twice."""
    return not (network.program.productions or network.program.views)


def _may_time_rows(network: Network, options: Options, lasting: bool) -> bool:
    is_recorded = lasting and network.revise_within is not None
    return _may_replay(network) and not (is_recorded or _is_limited(options))


def _is_loaded() -> bool:
    if "fyke.runtime.batch" not in sys.modules:
        return False
    from fyke.runtime.batch import seconds_compiling

    return seconds_compiling() > 0


class Race:
    """Keeps the input for as long as the choice is open.

    It moves to columns if much comes at a time, or rows would take longer than loading columns. It
    moves to rows if columns turn out slow, and rows take the input so far in less time.
    """

    seconds_on_rows = 0.0
    """What the process has spent there on inputs of known size. Once that is a good part of the
    loading, more such runs are likely to come, and together they repay it."""

    def __init__(
        self,
        network: Network,
        options: Options,
        lasting: bool,
        expected: int | None,
        runner: Runner,
        start: Callable[[bool], Runner],
    ) -> None:
        """`start` makes another runner, on columns or not."""
        self.runner, self._start, self._expected = runner, start, expected
        self._history: list[Steps] = []
        self._records = self._untimed = 0
        self._loading = _LOADING + _LOADING_A_RULE * len(network.program.rules)
        may_leave_columns = not (network.program.queries or options.profile or options.max_state)
        self._columns = ColumnPace(options.threads) if may_leave_columns else None
        self._rows = RowPace(self._is_behind) if _may_time_rows(network, options, lasting) else None
        if runner.on_columns:
            self.is_open = may_leave_columns and _may_replay(network)
        elif expected is None:
            self.is_open = _may_replay(network)
        else:
            self.is_open = self._rows is not None and expected >= _WORTH_TIMING

    def apply(self, steps: Steps) -> Output:
        """The `runner` may be another afterwards, even if it raises. Any other has been closed."""
        self._records += len(steps)
        is_early, is_large = len(self._history) < _PATIENCE, len(steps) >= _LARGE_BATCH
        if self.runner.on_columns:
            assert self._columns
            self.is_open = is_early and self._records <= HUGE_INPUT and not self._columns.is_slow
            if self._columns.is_slow:
                self._try_rows(self._columns.cost)
        elif self._is_much(steps) or not is_early:
            self.is_open = False
            if is_large and is_early:
                self._move_to_columns()
        elif is_large and self._rows:
            with suppress(BehindError):
                output = self._on_timed_rows(self._rows, steps)
                self._history.append(steps)
                return output
            self._move_to_columns()
        self._history.append(steps)
        if self._columns and self.runner.on_columns and len(steps) >= _LARGE_BATCH // 2:
            return self._columns.timed(self.runner.apply, steps)
        return self.runner.apply(steps)

    def _is_much(self, steps: Steps) -> bool:
        """An input of unknown size is likely to go on. Plain facts may all come in one step."""
        if self._expected is None:
            return self._records >= LARGE_INPUT
        is_plain = not isinstance(steps, Sequence) and len(steps) > 0 and steps.clock[-1] == DAWN
        return bool(self._records >= (LARGE_INPUT if is_plain else HUGE_INPUT))

    def _on_timed_rows(self, pace: RowPace, steps: Steps) -> Output:
        rows, before = self.runner.rows, pace.seconds
        assert rows
        rows.steps_of, self._untimed = pace.steps_of, self._records - len(steps) - pace.records
        try:
            return self.runner.apply(steps)
        finally:
            rows.steps_of = None
            if self._expected is not None:
                Race.seconds_on_rows += pace.seconds - before

    def _is_behind(self) -> bool:
        """By what is left to do. With no size, or one far too low, by what has been done too."""
        assert self._rows
        left = max(self._expected or 0, self._records) - self._untimed - self._rows.records
        is_sized = self._expected is not None and self._records <= 2 * self._expected
        return self._rows.cost * left + (0 if is_sized else self._rows.seconds) > self._loading

    def _move_to_columns(self) -> None:
        self.is_open = self._columns is not None
        self.runner.runtime.close()
        self.runner = self._start(True)
        for earlier in self._history:
            self.runner.apply(earlier)

    def _try_rows(self, cost: float) -> None:
        rival = self._start(False)
        if keeps_up(rival.apply, self._history, cost):
            self.runner, rival = rival, self.runner
        rival.runtime.close()

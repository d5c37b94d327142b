"""Takes what a session is given through its engine, and the output to its backlog and listeners.

Two things are put off, for speed: the bookkeeping of events that took a shortcut (the `Lull`), and
steps for the batch runtime, which are gathered. So `_check_open` must come before any use of
ingress, and `_catch_up` before any look at the runtime. Both need the lock.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from copy import copy
from dataclasses import replace
from functools import partial
from threading import RLock
from typing import TYPE_CHECKING, Any

from fyke.ingress import Reject, Source, Steps
from fyke.ingress.lull import Lull
from fyke.languages.python import Definitions
from fyke.model.changes import Output
from fyke.model.dependencies import looping_rules
from fyke.model.errors import RunError, UsageError
from fyke.model.rules import Call
from fyke.model.steps import Fact, Step
from fyke.runtime.protocol import FiringLimitError
from fyke.session.backlog import Backlog
from fyke.session.engine import Engine
from fyke.session.listeners import Listeners
from fyke.session.options import Options
from fyke.session.outputs import OutputCatalogue
from fyke.session.sources import sources_of
from fyke.session.stats import Stats
from fyke.store.checkpoints import StateDirectory

if TYPE_CHECKING:
    from fyke.analysis.explain.recording import Recording
    from fyke.runtime.rete import ReteRuntime
    from fyke.session.ruleset import Planned, RuleSet
    from fyke.session.shortcuts import Shortcut

NO_DATA: Any = object()
"""Stands for the second argument of `insert`, where there is none."""


class Driver:
    """The private half of a `Session`."""

    def __init__(
        self,
        rules: "RuleSet",
        plan_for: "Callable[[RuleSet], Planned]",
        options: Options,
        facts: Sequence[Source],
        state: str | os.PathLike[str] | None = None,
    ) -> None:
        self._plan_for, plan = plan_for, plan_for(rules)
        self._catalogue: OutputCatalogue = plan.catalogue
        self._lock = RLock()
        self._backlog = Backlog()
        self._packets = 0
        self._in_step = False
        self._last_stats: Stats | None = None
        self._closed = False
        self._batch_size = options.batch_size
        self._gathered: list[Step] = []
        with ExitStack() as stack:
            self._state = None
            if state is not None:
                self._state = stack.enter_context(closing(StateDirectory(state)))
                self._backlog.restore(self._state.restored)
            self._engine = Engine(rules, plan.network, options, self._on_reject, state=self._state)
            stack.callback(self._engine.close)
            self._ingress = self._engine.ingress
            self._door, self._name_of = self._ingress.door, self._engine.records.name_of
            self._lull = Lull(self._door, self._move_clock)
            self._listeners = self._new_listeners()
            if self._state and options.store is not None:
                self._save(self._state)  # A restart takes the store back to its last checkpoint.
            for outcome in self._engine.begin(facts):
                self._keep(*outcome)
            self._learn(rules, plan)
            self._listeners.deliver()
            self._resources = stack.pop_all()

    def _new_listeners(self) -> Listeners:
        return Listeners(self._engine.call)

    def _insert(self, first: Any, data: Any, entry: str | None) -> str | None:
        """The general path of `insert`. It leaves a shortcut for the next record of this kind."""
        self._check_open()
        name = None
        key: type | tuple[object] | None = None
        if data is not NO_DATA:
            name, key = self._name_of(first), (first,) if type(data) is dict else None
        elif not isinstance(data := first, Mapping) and self._program.objects is None:
            key = type(first)
        if (record := self._engine.records.inserted(name, data)) is None:
            given = sources_of(self._name_of, {name: data} if name else data)
            sources = (replace(each, entry=entry) for each in given)
            self._take(steps for each in sources for steps in self._door.insert_table(each))
            return None
        name, data = record
        if entry is not None:
            data = copy(data) if isinstance(data, dict) else dict(data)
            data["@entry"] = entry
        id = self._door.insert(name, data)
        if key and entry is None and key not in self._shortcuts and self._door.is_direct:
            self._find_shortcut(key, name, data)
        self._take(self._door.release())
        return id

    def _find_shortcut(self, key: type | tuple[object], name: str, fields: Iterable[str]) -> None:
        if runtime := self._engine.for_events():
            from fyke.session.shortcuts import shortcut_for

            attributes = None if isinstance(key, tuple) else list(fields)
            take = partial(self._take_event, runtime)
            shortcut = shortcut_for(self._engine, runtime, self._lull, name, attributes, take)
            self._shortcuts[key] = shortcut

    def _move_clock(self, clock: int) -> None:
        """For idle events. A step that is under way sets the clock itself."""
        if not self._in_step and (runtime := self._engine.for_events()):
            runtime.memory.clock = clock

    def _take_event(self, runtime: "ReteRuntime", event: Fact) -> None:
        """`_take`, for an event that came by a shortcut and is not idle."""
        self._in_step, failure = True, None
        try:
            if (output := runtime.take_event(event)) is None:
                self._in_step = False
                return
        except FiringLimitError as error:
            output, failure = error.output, error
        if self._listeners.subscribers:
            self._backlog.trim()
        self._keep(self._engine.noted(output), failure)
        self._listeners.deliver()

    def _stats(self) -> Stats:
        self._catch_up()
        return self._engine.stats(complete=not self._in_step)

    def _recording(self) -> "Recording":
        with self._lock:
            self._catch_up()
            return self._engine.recording()

    def _stop(self) -> None:
        if not self._closed:
            self._closed = True
            self._shortcuts.clear()
            try:
                self._last_stats = self._stats()
            finally:
                self._resources.close()

    def _learn(self, definitions: Definitions, plan: "Planned") -> None:
        """Takes up the rules that the engine now has."""
        self._definitions, self._program = definitions, plan.program
        self._catalogue = plan.catalogue
        if self._state and self._state.restored:
            self._catalogue = plan.catalogue.including(self._backlog.types())
        self._shortcuts: dict[type | tuple[object], Shortcut | None] = {}
        """By the class of an object, or by the type that is given with a dict, in a tuple."""

        # The batch runtime is slow on one step at a time, so steps are gathered while nothing could
        # tell: no call, production or subscriber, and no loop that might reach the firing limit.
        program = plan.program
        calls = any(isinstance(c, Call) for rule in program.rules for c in rule.consequences)
        self._may_gather = not (
            calls or program.productions or looping_rules(program) or self._listeners.subscribers
        )

    def _on_reject(self, reject: Reject) -> None:
        self._backlog.rejects.append(reject)

    def _save(self, state: StateDirectory) -> None:
        self._catch_up()
        state.save({**self._engine.checkpoint(), **self._backlog.export()})
        self._engine.acknowledge()

    def _check_open(self) -> None:
        self._lull.end()
        if self._closed:
            raise UsageError("the session is closed")
        if self._in_step:
            raise RunError(
                "the session is inside a step: either that step failed, and a new session is "
                "needed, or this is an `opaque` function, which must not use the session"
            )

    def _check_outside_packet(self, method: str) -> None:
        if self._packets:
            raise UsageError(f"{method} cannot be part of a packet; call it after the `with` block")

    def _take(self, released: Iterable[Steps]) -> None:
        """Listeners run after all of it, so what they insert has one place at any batch size."""
        if self._listeners.subscribers:
            self._backlog.trim()
        for steps in released:
            if self._may_gather and self._engine.runtime.on_columns and isinstance(steps, Sequence):
                self._gathered += steps
                if len(self._gathered) >= self._batch_size:
                    self._catch_up()
            else:
                self._catch_up()
                self._apply(steps)
        self._listeners.deliver()

    def _catch_up(self) -> None:
        """Does the work that has been put off."""
        self._lull.end()
        if self._gathered:
            steps, self._gathered = self._gathered, []
            self._apply(steps)

    def _apply(self, steps: Steps) -> None:
        self._in_step = True
        self._keep(*self._engine.apply(steps))

    def _keep(self, output: Output, failure: FiringLimitError | None) -> None:
        """Ends a step. One that failed never ends, so that the session refuses further use."""
        self._in_step = failure is not None
        if output.changes:
            self._backlog.add(output.changes)
        if output.changes or output.calls:
            self._listeners.queue(output)
        if failure:
            self._listeners.deliver()
            raise failure

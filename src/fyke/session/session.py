"""A working memory that Python code feeds. One lock orders everything that is done to it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain
from threading import RLock
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, overload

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
from fyke.session.listeners import Listeners, check_subscriber
from fyke.session.options import Options
from fyke.session.queries import answer
from fyke.session.results import Catalogue, Change, Results
from fyke.session.sources import Table, sources_of
from fyke.session.stats import Stats
from fyke.store.checkpoints import StateDirectory

if TYPE_CHECKING:
    from fyke.analysis.explain.answers import Reason, WhyNot
    from fyke.analysis.explain.recording import Recording
    from fyke.runtime.rete import ReteRuntime
    from fyke.session.ruleset import Planned, RuleSet
    from fyke.session.shortcuts import Shortcut

_NO_DATA: Any = object()
_NAMES = (str, type)


class Session:
    """Made by `RuleSet.session`. It may be called from several threads, and from its own
    subscribers and calls.
    """

    def __init__(
        self,
        rules: "RuleSet",
        plan_for: "Callable[[RuleSet], Planned]",
        options: Options,
        facts: Sequence[Source],
        state: str | os.PathLike[str] | None = None,
    ) -> None:
        self._plan_for, plan = plan_for, plan_for(rules)
        self._catalogue: Catalogue = plan.catalogue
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
            self._listeners = Listeners(self._engine.call)
            if self._state and options.store is not None:
                self._save(self._state)  # A restart takes the store back to its last checkpoint.
            for outcome in self._engine.begin(facts):
                self._keep(*outcome)
            self._learn(rules, plan)
            self._listeners.deliver()
            self._resources = stack.pop_all()

    @overload
    def insert(  # type: ignore[overload-overlap]
        self, type: str | type, record: Mapping[str, object], /, *, entry: str | None = None
    ) -> str: ...
    @overload
    def insert(self, type: str | type, table: Table, /, *, entry: str | None = None) -> None: ...
    @overload
    def insert(self, record: object, /, *, entry: str | None = None) -> str: ...

    def insert(
        self, first: Any, data: Any = _NO_DATA, /, *, entry: str | None = None
    ) -> str | None:
        """Inserts an object of a declared class, or a record or a table of the type given first.

        Gives the id of a single record. A bad record is a reject in the next `poll`. `entry` is the
        name of a DRL entry point.
        """
        with self._lock:
            if data is _NO_DATA:
                shortcut, record = self._shortcuts.get(type(first)), first
            else:
                is_usual = type(data) is dict and isinstance(first, _NAMES)
                shortcut, record = self._shortcuts.get((first,)) if is_usual else None, data
            if shortcut and entry is None and not self._in_step and (id := shortcut(record)):
                return id
        return self._insert(first, data, entry)

    def retract(self, id: str) -> None:
        """Takes away the plain fact, or the event within `revise_within`, that has this id.

        If there is none, that is a reject.
        """
        if not isinstance(id, str):
            raise UsageError(f"retract takes the id that insert gave, not a {type(id).__name__}")
        with self._lock:
            self._check_open()
            self._door.retract(id)
            self._take(self._door.release())

    def advance(self, when: datetime | str | float) -> None:
        """Moves the clock forward to a datetime, an ISO 8601 text or a number.

        A number is in the unit of the event types: seconds unless they say, milliseconds for DRL.
        """
        with self._lock:
            self._check_open()
            self._door.advance(when)
            self._take(self._door.release())

    @contextmanager
    def packet(self) -> Iterator[None]:
        """Makes the changes in a `with` block one step. If the block raises, none is applied."""
        with self._lock:
            self._check_open()
            self._packets += 1
            try:
                with self._door.packet():
                    yield
            finally:
                self._packets -= 1
            self._take(self._door.release())

    def drain(self) -> None:
        """Releases held events, then moves the clock just past the last pending timer."""
        with self._lock:
            self._check_open()
            self._check_outside_packet("drain")
            self._take(self._ingress.flush())
            self._catch_up()
            self._take(self._engine.past_last_timer())

    def subscribe(self, type: str | type, subscriber: Callable[[Change], object]) -> None:
        """Has each later change of this type passed to a function, once its step is complete."""
        name = self._catalogue.name_of(type)
        if complaint := self._catalogue.complaint(name):
            raise UsageError(complaint)
        check_subscriber(subscriber)
        with self._lock:
            self._check_open()
            self._catch_up()
            self._may_gather = False
            self._listeners.subscribers.setdefault(name, []).append(subscriber)

    def poll(self) -> Results:
        """The changes and rejects since the last poll. A closed session still gives its last."""
        with self._lock:
            self._catch_up()
            if not self._closed:
                self._engine.flush()
            return Results(self._catalogue, *self._backlog.take())

    def query(self, name: str | Callable[..., object], /, *args: object, **kwargs: object) -> Any:
        """The answers of a query over the facts as they stand.

        They are a list of dicts, or a `pyarrow.Table` if the one argument is a table of arguments.
        """
        with self._lock:
            self._check_open()
            self._check_outside_packet("query")
            self._catch_up()
            runtime = self._engine.runtime
            return answer(self._definitions, self._program, runtime, name, args, kwargs)

    def why(self, id: str) -> "Reason":
        """The tree of rules and facts behind a result. The start of its id will do.

        It is found by replaying the newest `history` records, even once the session is closed.
        """
        from fyke.analysis.explain.questions import why

        return why(self._recording(), id)

    def why_not(self, rule: str | type | Callable[..., object], /, **where: object) -> "WhyNot":
        """The nearest misses of a rule, or of the rules that make a type, and what failed in each.

        The keywords narrow the question to values of fields of the result, or of the rule's facts.
        """
        from fyke.analysis.explain.questions import why_not

        name = self._name_of(rule) if isinstance(rule, type) else getattr(rule, "__name__", rule)
        return why_not(self._recording(), str(name), where)

    def stats(self) -> Stats:
        """The counts since the session began."""
        with self._lock:
            self._catch_up()
            return self._last_stats or self._engine.stats(complete=not self._in_step)

    def checkpoint(self) -> None:
        """Saves the session in its `state` folder, with the output that no poll has taken yet."""
        with self._lock:
            self._check_open()
            self._check_outside_packet("checkpoint")
            if self._state is None:
                raise UsageError(
                    'the session keeps no state; start it with session(state="folder")'
                )
            if self._listeners.has_calls:
                raise UsageError(
                    "a checkpoint now would leave out calls that have yet to be made; make it "
                    "outside subscribers and calls"
                )
            self._save(self._state)

    def replace_rules(self, rules: "RuleSet") -> None:
        """Carries on with other rules. Plain facts stay, and unchanged rules keep their state.

        If that cannot be done it raises, and the old rules carry on.
        """
        if not isinstance(rules, Definitions):
            raise UsageError(f"replace_rules takes a RuleSet, not a {type(rules).__name__}")
        with self._lock:
            self._check_open()
            self._check_outside_packet("replace_rules")
            self._catch_up()
            plan, earlier = self._plan_for(rules), self._catalogue.types
            self._keep(self._engine.change_rules(rules, plan.network), None)
            self._learn(rules, plan)
            self._catalogue = self._catalogue.including(chain.from_iterable(earlier.values()))
            self._listeners.deliver()

    def close(self) -> None:
        """Ends the input: held events are released, and the clock moves no further.

        With a `state` the input is only interrupted: they stay held, and a checkpoint is made.
        """
        with self._lock:
            self._check_outside_packet("close")
            self._lull.end()
            try:
                if not self._closed and not self._in_step:
                    if self._state:
                        self.checkpoint()
                    else:
                        self._take(self._ingress.flush())
            finally:
                self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        if kind is None:
            self.close()
        else:
            with self._lock:
                self._stop()

    def _insert(self, first: Any, data: Any, entry: str | None) -> str | None:
        name = None
        key: type | tuple[object] | None = None
        if data is not _NO_DATA:
            name, key = self._name_of(first), (first,) if type(data) is dict else None
        elif not isinstance(data := first, Mapping) and self._program.objects is None:
            key = type(first)
        if (record := self._engine.records.inserted(name, data)) is None:
            sources = sources_of(self._name_of, {name: data} if name else data)
            self._insert_tables([replace(each, entry=entry) for each in sources])
            return None
        name, data = record
        if entry is not None:
            data = copy(data) if isinstance(data, dict) else dict(data)
            data["@entry"] = entry
        with self._lock:
            self._check_open()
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

    def _recording(self) -> "Recording":
        with self._lock:
            self._catch_up()
            return self._engine.recording()

    def _stop(self) -> None:
        if not self._closed:
            self._closed = True
            self._shortcuts.clear()
            try:
                self._last_stats = self.stats()
            finally:
                self._resources.close()

    def _learn(self, definitions: Definitions, plan: "Planned") -> None:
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

    def _insert_tables(self, sources: Sequence[Source]) -> None:
        with self._lock:
            self._check_open()
            self._take(steps for each in sources for steps in self._door.insert_table(each))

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
        self._lull.end()
        if self._gathered:
            steps, self._gathered = self._gathered, []
            self._apply(steps)

    def _apply(self, steps: Steps) -> None:
        self._in_step = True
        self._keep(*self._engine.apply(steps))

    def _keep(self, output: Output, failure: FiringLimitError | None) -> None:
        self._in_step = failure is not None
        if output.changes:
            self._backlog.add(output.changes)
        if output.changes or output.calls:
            self._listeners.queue(output)
        if failure:
            self._listeners.deliver()
            raise failure

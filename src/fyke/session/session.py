"""A working memory that Python code feeds. One lock orders everything that is done to it.

These are its public methods; `driver` has what they share.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from itertools import chain
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, overload

from fyke.languages.python import Definitions
from fyke.model.errors import UsageError
from fyke.session.changes import Change
from fyke.session.driver import NO_DATA, Driver
from fyke.session.listeners import check_subscriber
from fyke.session.queries import answer
from fyke.session.results import Results
from fyke.session.sources import Table
from fyke.session.stats import Stats

if TYPE_CHECKING:
    from fyke.analysis.explain.answers import Reason, WhyNot
    from fyke.session.ruleset import RuleSet

_NAMES = (str, type)


class Session(Driver):
    """Made by `RuleSet.session`. It may be called from several threads, and from its own
    subscribers and calls.
    """

    @overload
    def insert(  # type: ignore[overload-overlap]
        self, type: str | type, record: Mapping[str, object], /, *, entry: str | None = None
    ) -> str: ...
    @overload
    def insert(self, type: str | type, table: Table, /, *, entry: str | None = None) -> None: ...
    @overload
    def insert(self, record: object, /, *, entry: str | None = None) -> str: ...

    def insert(self, first: Any, data: Any = NO_DATA, /, *, entry: str | None = None) -> str | None:
        """Inserts an object of a declared class, or a record or a table of the type given first.

        Gives the id of a single record. A bad record is a reject in the next `poll`. `entry` is the
        name of a DRL entry point.
        """
        with self._lock:
            if data is NO_DATA:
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
            return self._last_stats or self._stats()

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

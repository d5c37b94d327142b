"""A session whose queries come and go.

Each change of the rules plans all the queries again. So once there are many, one that nothing else
depends on is only checked when it is registered, and starts with the session's next use.
"""

from collections.abc import Callable, Container
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fyke.model.errors import FykeError, UsageError
from fyke.model.rejects import Reject
from fyke.model.types import FactType
from fyke.model.views import Row
from fyke.session.listeners import Subscriber, check_subscriber
from fyke.session.packets import PacketSession
from fyke.session.ruleset import RuleSet, makings_of, remade
from fyke.session.sparql import Sparql

if TYPE_CHECKING:
    from fyke.languages.sparql import ParsedQuery

MANY = 16


class QuerySession(PacketSession):
    def __init__(self, rules: RuleSet, *arguments: Any, **named: Any) -> None:
        self._rules, self._sparql = rules, _sparql_of(rules)
        self.queries = {each.name: each for each in self._sparql.queries}
        self._waiting: dict[str, list[Subscriber]] = {}
        """The queries that have yet to start, each with its subscribers."""
        super().__init__(rules, *arguments, **named)

    def register(self, parse: "Callable[[Container[str]], ParsedQuery]") -> "ParsedQuery":
        """`parse` is given the names that are taken."""
        with self._lock:
            super()._check_open()
            query = parse(self.queries)
            if query.name in self.queries:
                raise UsageError(
                    f"a query named {query.name!r} is registered already; unregister that, or "
                    "give this another name="
                )
            if self._can_wait(query):
                self._sparql.check(query)
                self.queries[query.name], self._waiting[query.name] = query, []
                self._is_stale = True
            else:
                self._check_open()
                self._change(self.queries | {query.name: query})
        return query

    def unregister(self, query: "ParsedQuery") -> None:
        with self._lock:
            if self._closed or self.queries.get(query.name) is not query:
                return
            super()._check_open()
            self._listeners.forget(query.name)
            self._waiting.pop(query.name, None)
            del self.queries[query.name]
            self._is_stale = True
            if not self._can_wait(query):
                self._check_open()

    def follow(self, query: "ParsedQuery", subscriber: Subscriber) -> None:
        with self._lock:
            super()._check_open()
            self._check_registered(query)
            check_subscriber(subscriber)
            own = self._waiting if query.name in self._waiting else self._listeners.subscribers
            own.setdefault(query.name, []).append(subscriber)

    def answer(self, query: "ParsedQuery") -> tuple[FactType, list[Row]]:
        with self._lock:
            self._check_open()
            self._check_registered(query)
            self._catch_up()
            answer = self._engine.runtime.answers()[query.name]
            return answer.outlet.type, [values for values, _ in answer.records()]

    def _can_wait(self, query: "ParsedQuery") -> bool:
        is_read = query.stream is not None or query.name in self._program.types
        return len(self.queries) >= MANY and not is_read

    def _check_registered(self, query: "ParsedQuery") -> None:
        if self.queries.get(query.name) is not query:
            raise UsageError(
                f"the query {query.name} is not registered any more; register it again"
            )

    def _check_open(self) -> None:
        super()._check_open()
        if not self._is_stale:
            return
        self._is_stale, wanted = False, self.queries
        try:
            self._change(wanted)
        except FykeError:
            if not self._waiting:
                raise
            self._start_each(wanted)

    def _start_each(self, wanted: "dict[str, ParsedQuery]") -> None:
        """One has too many matches to start. By now there is no `register` to raise that from."""
        waiting, self._waiting = self._waiting, {}
        self._change({name: each for name, each in wanted.items() if name not in waiting})
        for name, subscribers in waiting.items():
            self._waiting = {name: subscribers}
            try:
                self._change(self.queries | {name: wanted[name]})
            except FykeError as error:
                message = f"the query {name} could not start: {error}"
                self._ingress.reject(Reject("rule_error", message, name, 0, {"@rule": name}))
        self._waiting = {}

    def _change(self, queries: "dict[str, ParsedQuery]") -> None:
        sparql = replace(self._sparql, queries=tuple(queries.values()))
        self.replace_rules(with_sparql(self._rules, sparql))

    def _learn(self, *arguments: Any) -> None:
        """By now the answers that the new queries start with have been passed over."""
        super()._learn(*arguments)
        rules = self._definitions
        assert isinstance(rules, RuleSet)
        self._rules, self.queries = rules, {each.name: each for each in _sparql_of(rules).queries}
        self._listeners.subscribers |= {name: own for name, own in self._waiting.items() if own}
        self._waiting = {}


def with_sparql(rules: RuleSet, sparql: Sparql) -> RuleSet:
    """A rule set like this one, which is left as it is."""
    return remade(rules, replace(makings_of(rules), sparql=sparql))


def _sparql_of(rules: RuleSet) -> Sparql:
    return makings_of(rules).sparql or Sparql()

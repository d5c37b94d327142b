"""A memory area: background, live packets, and the queries that stand over them."""

import os
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeAlias, Unpack

from rdflib import Graph, URIRef
from rdflib.term import Node

from fyke.ingress.rejects import Invalid
from fyke.ingress.triples import stream_term
from fyke.io.rdf.background import loaded
from fyke.languages.sparql import ParsedQuery, parse_query
from fyke.model.errors import UsageError
from fyke.model.rejects import Reject
from fyke.rdf.facts import sources_of
from fyke.rdf.nodes import Terms, check_unicode
from fyke.rdf.solutions import announcement_for, converter_for, solution_of
from fyke.session import Change, RuleSet, Stats
from fyke.session.idle import OF_LIVE_INPUT, warn_of_idle
from fyke.session.loading import Regime, check_regime, load
from fyke.session.options import HISTORY, Settings, options_of
from fyke.session.registry import QuerySession, with_sparql
from fyke.session.ruleset import makings_of, plan_of
from fyke.session.sparql import Sparql, text_in

if TYPE_CHECKING:
    from fyke.analysis.explain.answers import Reason, WhyNot

_File: TypeAlias = str | os.PathLike[str]
_Triples: TypeAlias = Iterable[tuple[Node, Node, Node]]
_Time: TypeAlias = datetime | str | float


class Query:
    """A standing query, as `Session.register` gives it."""

    def __init__(self, session: QuerySession, parsed: ParsedQuery) -> None:
        self._session, self._parsed = session, parsed

    def __repr__(self) -> str:
        return f"<fyke.rdf.Query {self.name}>"

    @property
    def name(self) -> str:
        """The type of its changes."""
        return self._parsed.name

    def subscribe(self, subscriber: Callable[[Change], object]) -> None:
        """Has each later change of the answer passed to a function, once its step is complete."""
        self._session.follow(self._parsed, subscriber)

    def solutions(self) -> list[dict[str, Any]]:
        """The answer as it stands, in `ORDER BY` order. An unbound variable is left out."""
        kind, rows = self._session.answer(self._parsed)
        names = [each.name for each in kind.fields]
        return [solution_of(names, each) for each in rows]

    def unregister(self) -> None:
        """Ends the query. Its subscribers hear no more, and its name is free again."""
        self._session.unregister(self._parsed)


class Session:
    """A background, the packets that are live, and the queries that stand over both.

    It may be called from several threads, and from its own subscribers.
    """

    def __init__(
        self,
        facts: Graph | _File | Iterable[Graph | _File] | _Triples | None = None,
        *,
        rules: RuleSet | _File | Iterable[_File] = (),
        entail: Regime | None = None,
        state: _File | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        """`facts` is the background: graphs, datasets, RDF files, or triples. `rules` are files in
        any of fyke's languages. With `state`, a folder, the session carries on from the last
        checkpoint there. The settings are those of `RuleSet.session`.
        """
        options = options_of({"history": HISTORY, **settings})
        idle = ["threads", "follow", *OF_LIVE_INPUT, *["runtime"] * (options.runtime == "batch")]
        warn_of_idle(options, "in an RDF session", *idle)
        options = replace(options, runtime="rete")
        if not isinstance(rules, RuleSet):
            paths = [rules] if isinstance(rules, str | os.PathLike) else list(rules)
            rules = load(*paths) if paths else RuleSet()
        check_regime(entail)
        own = makings_of(rules).sparql or Sparql()
        own = replace(own, entail=entail or own.entail, shows_inferences=False)
        background = loaded(sources_of(facts))
        plan_for = partial(plan_of, revise_within=options.revise_within, facts=background)
        self._stream: tuple[object, str | None] = None, None
        """The stream of the last packet, as it was given and as a term."""
        self._terms = Terms()
        self._iris = self._terms.iris
        self._session = QuerySession(
            with_sparql(rules, own),
            plan_for,
            options,
            background,
            state,
            converter_for=converter_for,
            announcement_for=announcement_for,
        )
        self._add_triple = self._session.add_triple

    @property
    def queries(self) -> Mapping[str, Query]:
        """Those that are registered, by name; the `.rq` files among `rules` too."""
        return {name: Query(self._session, each) for name, each in [*self._session.queries.items()]}

    @property
    def rejects(self) -> Sequence[Reject]:
        """The latest 10,000: late packets, removals of unknown ones, and errors of rules."""
        return tuple(self._session.rejects)

    def register(self, query: _File, /, *, name: str | None = None) -> Query:
        """Starts a query, given as its text or its file. It sees all that is held now.

        The name is by default the file's stem. If this raises, nothing has changed.
        """
        if not isinstance(query, str | os.PathLike):
            raise UsageError(f"a query is its text or its file, not a {type(query).__name__}")
        if name is not None and not (isinstance(name, str) and name):
            raise UsageError(f"the name of a query is a text, not {name!r}")
        if isinstance(query, str) and not _is_path(query):
            text, file = query, ""
        else:
            file = os.path.abspath(query)
            text, name = text_in(file), name or Path(file).stem
        check_unicode(name or "")
        check_unicode(text)

        def parsed(taken: Container[str]) -> ParsedQuery:
            free = (each for n in count(1) if (each := f"query{n}") not in taken)
            return parse_query(text, name or next(free), file)

        return Query(self._session, self._session.register(parsed))

    def add(
        self,
        triples: Graph | _Triples,
        /,
        *,
        stream: URIRef | str | None = None,
        time: _Time | None = None,
        id: str | None = None,
    ) -> str:
        """Adds a packet, in one step, and gives its id. Its blank nodes are its own.

        `time` is a datetime, an ISO 8601 text or a number of seconds; by default the clock's. A bad
        term raises UsageError, and nothing is added.
        """
        last, term = self._stream
        if stream is not last:
            self._stream = stream, (term := _stream_term(stream))
        match triples:
            case [(s, p, o)] if type(o) is URIRef:  # The usual packet is worth saving a call for.
                iris = self._iris
                try:
                    first, second, third = iris[s], iris[p], iris[o]
                except (KeyError, TypeError):
                    pass
                else:
                    if id is None:
                        add = self._add_triple  # Quicker than as a method.
                        return add(time, term, first, second, third)
                    return self._session.add(_id_of(id), time, term, (first, second, third), False)
        if id is not None:
            id = _id_of(id)
        if type(triples) is not list and (
            isinstance(triples, str | bytes) or not isinstance(triples, Iterable)
        ):
            raise UsageError(f"a packet is a Graph or triples, not a {type(triples).__name__}")
        terms = tuple(self._terms.of(triples))
        blanks = len(terms) != 3 or terms[0][0] == "_" or terms[2][0] == "_"
        if id is None and not blanks:
            return self._session.add_triple(time, term, *terms)
        return self._session.add(id, time, term, terms, blanks)

    def remove(self, id: str) -> None:
        """Ends the packet with this id. If there is none, that is a reject."""
        self._session.retract(_id_of(id))

    def advance(self, when: _Time) -> None:
        """Moves the clock forward, which is what makes time windows move between packets."""
        self._session.advance(when)

    def drain(self) -> None:
        """Releases held packets, then moves the clock past the timers that are pending by then."""
        self._session.drain()

    def subscribe(self, type: str | type, subscriber: Callable[[Change], object]) -> None:
        """For the output of rules, such as `Inconsistent`, or what a Python rule emits."""
        self._session.subscribe(type, subscriber)

    def why(self, id: str) -> "Reason":
        """The triples, packets and rules behind the change with this id, or this start of one."""
        return self._session.why(id)

    def why_not(self, query: Query | str, /, **where: object) -> "WhyNot":
        """The nearest misses of a query or a rule, and what failed in each.

        The keywords give variables their terms: rdflib's, numbers, or texts such as `":ann"`.
        """
        return self._session.why_not(query.name if isinstance(query, Query) else query, **where)

    def stats(self) -> Stats:
        """The counts since the session began."""
        return self._session.stats()

    def checkpoint(self) -> None:
        """Saves the session in its `state` folder."""
        self._session.checkpoint()

    def close(self) -> None:
        """Releases held packets; or with a `state`, leaves them held and makes a checkpoint."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self._session.__exit__(kind, error, trace)


def _stream_term(stream: object) -> str | None:
    if not isinstance(stream, str | None):
        raise UsageError(f"a stream is an IRI, not a {type(stream).__name__}")
    try:
        return None if stream is None else stream_term(str.__str__(stream))
    except Invalid as error:
        raise UsageError(str(error)) from None


def _is_path(given: str) -> bool:
    is_bare = "\n" not in given and (given.lower().endswith(".rq") or len(given.split()) == 1)
    return os.path.isfile(given) or (is_bare and "{" not in given)


def _id_of(given: object) -> str:
    if not (isinstance(given, str) and given):
        raise UsageError(f"the id of a packet is a text, not {given!r}")
    if not given.isascii():
        check_unicode(given)
    return str.__str__(given)

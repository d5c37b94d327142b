"""The graphs that patterns are matched against. A view's name follows from what it holds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fyke.languages.sparql.reasoning.closures import SPO, Closures, copy_of, view_of
from fyke.languages.sparql.reasoning.regimes import ABOUT, REGIMES
from fyke.languages.sparql.reasoning.rules import FALSE, RuleFile
from fyke.model.errors import NOWHERE, Span, UsageError, suggestion
from fyke.model.terms import is_iri, is_literal
from fyke.model.types import STRING, FactType, Field
from fyke.model.views import (
    Atom,
    Cell,
    Computed,
    Derivation,
    Derived,
    Extent,
    Given,
    Outlet,
    Part,
    Row,
    Term,
    Test,
    Unwindowed,
    Variable,
    View,
    Windowed,
)

_TRIPLE = FactType("Triple", tuple(Field(e, STRING) for e in ("subject", "predicate", "object")))
_INCONSISTENT = FactType(
    "Inconsistent",
    (Field("rule", STRING), *(Field(f"term{n + 1}", STRING, optional=True) for n in range(ABOUT))),
)


@dataclass(frozen=True, slots=True)
class Graph:
    view: str
    is_generalised: bool = False
    """Whether the view may have literal subjects, or predicates that are not IRIs."""

    def match(self, s: Term, p: Term, o: Term, span: Span = NOWHERE) -> tuple[Part, ...]:
        """An atom, then the tests that hide what is no RDF triple."""
        parts: list[Part] = [Atom(self.view, (s, p, o), span=span)]
        for test, term in ((_is_subject, s), (is_iri, p)) if self.is_generalised else ():
            if isinstance(term, Variable) or not test(term):
                parts.append(Test(Computed(test, (term,)), span))
        return tuple(parts)


def _is_subject(term: Cell) -> bool:
    return not is_literal(term)


class _Default(NamedTuple):
    given: str
    fixed: str
    asserted: str


class Graphs:
    """Makes the views of each graph that a query asks for, once for all queries."""

    def __init__(
        self,
        rule_files: Sequence[RuleFile],
        entail: str | None,
        ontology: Callable[[], Iterable[Row]],
    ) -> None:
        if entail is not None and entail not in REGIMES:
            raise UsageError(f"there is no regime {entail!r}; {suggestion(entail, REGIMES)}")
        asked = {entail, *(each for file in rule_files for each in file.regimes)}
        self._regime = regime = next((each for each in reversed(REGIMES) if each in asked), None)
        rules = list(dict.fromkeys(each for file in rule_files for each in file.rules))
        self._closures = Closures(rules, regime, ontology) if rule_files or regime else None
        self._fingerprint = " ".join([str(regime), *sorted(each.digest for each in rule_files)])
        self._views: dict[str, View] = {}
        self._defaults: dict[str, _Default] = {}
        self._closed: set[str] = set()

    def default(self, sources: frozenset[str | None], windowed: frozenset[str]) -> Graph:
        given = self._add(Given(f"given({_listed(sources)})", sources))
        name = f"default({_listed(sources)}; without {_listed(windowed)})"
        asserted = self._add(Unwindowed(name, windowed, given))
        if not self._closures:
            return Graph(asserted)
        own = _Default(given, f"closure({given})", asserted)
        if own.fixed not in self._views:
            self._views |= {each.name: each for each in self._closures.fixed(own.fixed, given)}
        self._defaults[name := self._close(own)] = own
        return Graph(name, is_generalised=True)

    def window(self, stream: str, extent: Extent, default: Graph) -> tuple[Graph, str]:
        """With the name of its `Windowed`."""
        name = f"window({stream} {extent.kind} {extent.size} {extent.step})"
        self._add(Windowed(name, stream, extent))
        if not self._closures:
            return Graph(name), name
        both = self._close(self._defaults[default.view], name)
        body = (Atom(both, SPO), Atom(default.view, SPO, negated=True))
        follows = Derivation(SPO, body, closed=True, rule="reasoning")
        seen = self._add(Derived(f"{both}/seen", (copy_of(name), follows), is_set=True))
        return Graph(seen, is_generalised=True), name

    def named(self, names: frozenset[str] | None) -> str:
        name = f"named({'all' if names is None else _listed(names)})"
        return self._add(Given(name, names, labelled=True))

    def outlets(self, shows_inferences: bool) -> tuple[Outlet, ...]:
        """`Inconsistent` is about the graphs asked for so far, or if none the plain one."""
        outlets = []
        if self._closures and (shows_inferences or not self._closed):
            graph = self.default(frozenset({None}), frozenset())
            if shows_inferences:
                asserted = Atom(self._defaults[graph.view].asserted, SPO, negated=True)
                inferred = Derivation(SPO, (*graph.match(*SPO), asserted), rule=_TRIPLE.name)
                outlets.append(self._outlet(_TRIPLE, [inferred]))
        if self._regime == "owl-rl":
            row = tuple(Variable(each.name) for each in _INCONSISTENT.fields)
            atoms = (Atom(view_of(each, FALSE), row) for each in sorted(self._closed))
            found = [Derivation(row, (each,), rule=_INCONSISTENT.name) for each in atoms]
            outlets.append(self._outlet(_INCONSISTENT, found))
        return tuple(outlets)

    def views(self) -> tuple[View, ...]:
        return tuple(self._views.values())

    def _close(self, default: _Default, *windows: str) -> str:
        assert self._closures
        sources = (default.asserted, *windows)
        if (name := f"closure({' and '.join(sources)})") not in self._closed:
            self._closed.add(name)
            views = self._closures.live(name, default.fixed, default.given, sources)
            self._views |= {each.name: each for each in views}
        return name

    def _outlet(self, kind: FactType, derivations: Sequence[Derivation]) -> Outlet:
        view = self._add(Derived(f"reasoning({kind.name})", tuple(derivations), is_set=True))
        return Outlet(kind, view, fingerprint=self._fingerprint)

    def _add(self, view: View) -> str:
        return self._views.setdefault(view.name, view).name


def _listed(names: Iterable[str | None]) -> str:
    return " ".join(sorted(each or "default" for each in names))

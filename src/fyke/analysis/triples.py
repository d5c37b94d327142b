"""Terms, patterns and windows as a SPARQL user would write them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from fyke.analysis.origins import own_rules
from fyke.model import views as v
from fyke.model.terms import WELL_KNOWN_PREFIXES
from fyke.model.times import format_duration

_DECLARATION = re.compile(r"\bprefix\s+([\w.-]*):\s*<([^<>\s]+)>", re.IGNORECASE)
_IRI = re.compile(r"<([^<>\"]*[/#:])([\w.-]*)>$")
_KINDS = {"packets": "COUNT", "triples": "TRIPLES"}


class _Shortened(str):
    short = ""

    def __repr__(self) -> str:
        return self.short


def shortened(term: str, short: str) -> str:
    """The term in full, which people see as `short` wherever values are shown."""
    shown = _Shortened(term)
    shown.short = short
    return shown


class Wording:
    """Uses the prefixes that these files and texts declare."""

    def __init__(
        self, files: Iterable[str], views: Mapping[str, v.View], texts: Iterable[str] = ()
    ) -> None:
        self._views, sources = views, list(texts)
        for file in dict.fromkeys(files):
            with suppress(OSError, ValueError):  # A query may have come as text.
                sources.append(Path(file).read_text(encoding="utf-8"))
        self.namespaces = dict(WELL_KNOWN_PREFIXES)
        for prefix, iri in (each for text in sources for each in _DECLARATION.findall(text)):
            self.namespaces.setdefault(prefix, iri)
        self._prefixes = {iri: prefix for prefix, iri in self.namespaces.items()}

    def term(self, term: v.Term) -> str:
        if isinstance(term, v.Variable):
            return f"?{term.name.strip('? ')}"
        if not isinstance(term, str):
            return "UNDEF" if term is None else str(term).lower()
        if (found := _IRI.search(term)) and found[1] in self._prefixes:
            return f"{term[: found.start()]}{self._prefixes[found[1]]}:{found[2]}"
        return term

    def terms(self, terms: Iterable[v.Term]) -> str:
        return " ".join(map(self.term, terms))

    def window(self, view: v.Windowed) -> str:
        extent = view.extent
        if extent.kind != "time":
            text = "ALL" if extent.kind == "all" else f"{_KINDS[extent.kind]} {extent.size}"
        elif extent.step:
            text = f"RANGE {format_duration(extent.size)} STEP {format_duration(extent.step)}"
        else:
            text = f"RANGE {format_duration(extent.size)}" if extent.size else "NOW"
        return f"{self.term(view.stream)} [{text}]"

    def atom(self, atom: v.Atom) -> str:
        view, terms = self._views[atom.view], atom.terms
        if isinstance(view, v.Given) and view.labelled:
            return f"GRAPH {self.term(terms[0])} {{ {self.terms(terms[1:])} }}"
        if isinstance(view, v.Clock):
            return f"NOW() as {self.terms(terms)}"
        if window := self._window_of(view):
            return f"{self.window(window)} {{ {self.terms(terms)} }}"
        if len(terms) == 3 and (isinstance(view, v.Given) or v.base_of(view)):
            return self.terms(terms)
        return f"{self.name(view.name)}({self.terms(terms)})"

    def name(self, view: str) -> str:
        """Reasoning's views are named after all that they are made from, in brackets."""
        return view.rpartition(")/")[2]

    def _window_of(self, view: v.View) -> v.Windowed | None:
        """Under reasoning, a window is seen through a set that first of all copies it."""
        if isinstance(view, v.Derived) and view.derivations and not view.base:
            first = view.derivations[0]
            view = self._views[first.atoms[0].view] if first.closed and first.atoms else view
        return view if isinstance(view, v.Windowed) else None


def wording_of(views: v.Views, planned: Mapping[str, v.View] | None = None) -> Wording:
    files = [each.span.file for each in views.outlets] + [s.file for _, s in own_rules(views)]
    return Wording(files, planned or {each.name: each for each in views.views})

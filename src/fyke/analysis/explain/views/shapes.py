"""What each view is to a user: a graph, a window, a path, or a part of a query that has no name."""

from functools import cache
from itertools import chain

from fyke.model import views as v
from fyke.planner.views import stratify


def is_copy(derivation: v.Derivation) -> bool:
    """Whether it is no rule, and only hands rows from one graph to another."""
    return derivation.closed and not derivation.span.line


class Shapes:
    def __init__(self, views: v.Views) -> None:
        strata = stratify(views)
        self.outlets = {each.name: each for each in views.outlets}
        self.views = {
            each.name: each
            for stratum in strata
            for each in stratum.members
            if not isinstance(each, v.Outlet)
        }
        """Those that some outlet needs."""
        self.recursive = {each.name for own in strata if own.recursive for each in own.members}
        own = (d for e in self.views.values() if isinstance(e, v.Derived) for d in e.derivations)
        self._matched = {(e.view, e.span) for each in own for e in each.atoms if not e.negated}
        self.window_of = cache(self._window_of)
        self.is_demanded = cache(self._is_demanded)

    def is_inferred(self, name: str) -> bool:
        """Whether rules fill it: a graph under reasoning, or a relation that helps them."""
        view = self.views[name]
        own = view.derivations if isinstance(view, v.Derived) else None
        return own is not None and name.partition("/")[0] not in self.outlets and "closure(" in name

    def is_graph(self, name: str) -> bool:
        """Whether its rows are triples, perhaps after the name of their graph."""
        view = self.views[name]
        if not isinstance(view, v.Derived):
            return isinstance(view, v.Given | v.Unwindowed | v.Windowed)
        return any(map(is_copy, view.derivations)) or bool(view.base and self.is_graph(view.base))

    def is_path(self, name: str) -> bool:
        return name in self.recursive and not self.is_inferred(name)

    def is_helper(self, name: str) -> bool:
        """Whether it is a part of a query, which its user knows only by what is in it."""
        is_known = self.is_graph(name) or self.is_inferred(name) or self.is_path(name)
        return not (is_known or isinstance(self.views[name], v.Clock))

    def rules_behind(self, name: str) -> list[v.Derivation]:
        """Each rule that infers rows of this view from the live ones, once."""
        view = self.views[name]
        if not (isinstance(view, v.Derived) and self.is_inferred(name)):
            return []
        below = (self.rules_behind(e.atoms[0].view) for e in view.derivations if is_copy(e))
        own = [*(each for each in view.derivations if not is_copy(each)), *chain(*below)]
        return list({(e.rule, e.span, e.head): e for e in reversed(own)}.values())[::-1]

    def is_optional(self, atom: v.Atom) -> bool:
        """Whether it is negated only for the case that an OPTIONAL has no match."""
        return atom.negated and (atom.view, atom.span) in self._matched

    def _is_demanded(self, name: str) -> bool:
        """Whether it has rows only for what the rest of its query asks for."""
        if not (self.is_helper(name) or self.is_path(name)):
            return False
        views = v.needed_for([name], self.views).values()
        derivations = (d for each in views if isinstance(each, v.Derived) for d in each.derivations)
        return any(atom.is_demand for each in derivations for atom in each.atoms)

    def _window_of(self, name: str) -> v.Windowed | None:
        """Under reasoning, a window is seen through views that copy it."""
        view = self.views[name]
        if not isinstance(view, v.Derived):
            return view if isinstance(view, v.Windowed) else None
        copied = (each.atoms[0].view for each in view.derivations if is_copy(each))
        return next(filter(None, map(self.window_of, copied)), None)

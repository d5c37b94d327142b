"""The views in the text of `fyke plan`, as they would start out on some background."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from fyke.analysis.phrases import counted
from fyke.analysis.triples import Wording
from fyke.model import views as v
from fyke.model.errors import Span
from fyke.model.steps import Fact
from fyke.planner.views.joins import Joins, key_columns
from fyke.runtime.protocol import FIRING_LIMIT, MATCH_LIMIT
from fyke.runtime.rete.timers import Timers
from fyke.runtime.rete.views.assembly import BULK, Setting, assemble
from fyke.runtime.rete.views.circuit import Circuit
from fyke.runtime.rete.views.nodes import Limits
from fyke.runtime.rete.views.packets import Packets
from fyke.runtime.rete.views.routes import Measured

WRITES = {
    "changes": "additions and withdrawals",
    "added": "what is added, as events",
    "withdrawn": "what is withdrawn, as events",
    "whole": "the whole answer, as events",
}
_MOST_ROUTES = 12
_PACKAGE = str(Path(__file__).parents[1])
"""The rules of the regimes are in files there."""


def describe_views(views: v.Views, background: Sequence[Fact], only: Collection[str]) -> list[str]:
    """Some blocks of lines: of all queries, or `only` of some."""
    limits, packets = Limits(FIRING_LIMIT, MATCH_LIMIT), Packets(views.transient)
    setting = Setting(background, packets, Timers(), 0, limits, True, lambda *_: None, (), {})
    text = _Text(views, assemble(views, setting, None))
    size = sum(len(each.values[1]) for each in background) // 3
    heading = (
        f"background: {counted(size, 'triple')}; joins are ordered by it, and again as packets come"
        if background
        else "no background: give it with --facts to see the order of joins that it leads to"
    )
    outlets = (each for each in views.outlets if not only or each.name in only)
    blocks = [text.reasoning(), *map(text.query, outlets)]
    return [heading, *filter(None, map("\n".join, blocks))]


def own_rules(views: v.Views) -> list[tuple[str, Span]]:
    """The rules of `.rules` files, by name and place."""
    derivations = (d for e in views.views if isinstance(e, v.Derived) for d in e.derivations)
    return list(dict.fromkeys((each.rule, each.span) for each in derivations if is_users(each)))


def wording_of(views: v.Views, planned: Mapping[str, v.View] | None = None) -> Wording:
    files = [each.span.file for each in views.outlets] + [s.file for _, s in own_rules(views)]
    return Wording(files, planned or {each.name: each for each in views.views})


class _Text:
    def __init__(self, views: v.Views, circuit: Circuit) -> None:
        self._circuit, self._statistics = circuit, Measured(circuit.relations)
        self._words = wording_of(views, circuit.views)
        self._shown: set[str] = set()
        self._owned: dict[str, list[v.View]] = {}
        for name, view in circuit.views.items():
            self._owned.setdefault(name.partition("/")[0], []).append(view)

    def reasoning(self) -> Iterator[str]:
        circuit = self._circuit
        closures = [e for e in circuit.views.values() if isinstance(e, v.Derived) and e.base]
        for view in closures:
            if isinstance(circuit.views[view.base or ""], v.Given) and self._is_fixed(view.name):
                gained = self._size(view.name) - self._size(view.base or "")
                left = {
                    e.rule for e in view.derivations if (view.name, e) not in circuit.on_columns
                }
                where = f"rete runtime (recursion over {BULK:,} or more goes to the batch one)"
                if len(left) < len({each.rule for each in view.derivations}):
                    where = f"batch runtime{', but for ' * bool(left)}{', '.join(sorted(left))}"
                triples = counted(gained, "triple")
                yield f"reasoning adds {triples} to the background, on the {where}"
        seen = set()
        for view in (each for each in closures if not self._is_fixed(each.name)):
            for each in view.derivations:
                if is_users(each) and (key := (each.rule, each.span, each.head)) not in seen:
                    seen.add(key)
                    yield f"  rule {each.rule} ({each.span}) gives {self._words.terms(each.head)}"
                    yield from _indented(self._derivation(each), 2)

    def query(self, outlet: v.Outlet) -> Iterator[str]:
        words, views = self._words, self._circuit.views
        text = f"query {outlet.name} ({outlet.span})" if outlet.span.file else outlet.name
        text += f": rete runtime; writes {WRITES[outlet.writes]}"
        text += f"; is the stream {words.term(outlet.stream)}" if outlet.stream else ""
        yield text + (f"; feeds the type {outlet.feed.type}" if outlet.feed else "")
        for window in map(views.__getitem__, outlet.windows):
            assert isinstance(window, v.Windowed)
            yield f"  window {words.window(window)}"
        for view in self._owned.get(outlet.name, ()):
            if view.name not in self._circuit.precomputed:
                yield from _indented(self._view(view))

    def _view(self, view: v.View) -> Iterator[str]:
        name, size = self._words.name(view.name), counted(self._size(view.name), "row")
        if isinstance(view, v.Grouped):
            yield f"{name}: the groups of {view.source}, each summed up again when it changes"
        elif isinstance(view, v.Sliced):
            last = "" if view.limit is None else f" to {view.offset + view.limit:,}"
            yield f"{name}: rows from {view.offset + 1:,}{last} of {view.source}, kept sorted"
        elif self._is_fixed(view.name):
            yield f"{name}: worked out once, {size}"
        elif isinstance(view, v.Derived):
            for each in view.derivations:
                yield f"{name}({self._words.terms(each.head)}){', a set' * view.is_set}: {size} now"
                yield from _indented(self._derivation(each))

    def _derivation(self, derivation: v.Derivation) -> Iterator[str]:
        body, views = derivation.body, self._circuit.views
        for atom in derivation.atoms:
            if atom.view in self._circuit.precomputed and atom.view not in self._shown:
                self._shown.add(atom.view)
                view = views[atom.view]
                assert isinstance(view, v.Derived)
                [ready] = view.derivations
                size = counted(self._size(view.name), "row")
                yield f"precomputed {self._words.atom(v.Atom(view.name, ready.head))}: {size}"
                yield from _indented(self._steps(ready.body, Joins(ready.body), None))
        atoms = {n: e for n, e in enumerate(body) if isinstance(e, v.Atom)}
        starts = [n for n, each in atoms.items() if not self._is_fixed(each.view)]
        starts.sort(key=lambda n: self._statistics.fan_out(atoms[n], ()) > 0)
        joins = Joins(body)
        for start in starts[:_MOST_ROUTES]:
            yield f"on {self._words.atom(atoms[start])}"
            yield from _indented(self._steps(body, joins, start))
        if len(starts) > _MOST_ROUTES:
            yield f"and likewise on {counted(len(starts) - _MOST_ROUTES, 'more pattern')}"

    def _steps(self, body: Sequence[v.Part], joins: Joins, start: int | None) -> Iterator[str]:
        bound = set() if start is None else set(v.mentioned_by(body[start]))
        # Under reasoning each pattern has tests of its own, which hide what is no triple.
        patterns = {e.span for e in body if isinstance(e, v.Atom) and len(e.terms) == 3}
        for part in (body[number] for number in joins.order(start, self._statistics)):
            if not (isinstance(part, v.Test) and part.span in patterns):
                yield self._step(part, bound)
            bound |= v.bound_by(part)

    def _step(self, part: v.Part, bound: set[v.Variable]) -> str:
        words = self._words
        if not isinstance(part, v.Atom):
            read = words.terms(dict.fromkeys(v.variables_in(part.formula))) or "constants"
            what = f"bind {words.term(part.variable)} from" if isinstance(part, v.Let) else "filter"
            return f"{what} {read}{f' (line {part.span.line})' * bool(part.span.line)}"
        if bound.issuperset(v.mentioned_by(part)):
            return f"{'unless' if part.negated else 'check'} {words.atom(part)}"
        columns, size = key_columns(part, bound), round(self._statistics.fan_out(part, ()))
        key = words.terms(dict.fromkeys(part.terms[at] for at in columns))
        found = counted(size, "row") if size else "no rows yet"
        if size and columns:
            found += f", about {self._statistics.fan_out(part, columns):,.1f} for a key"
        return f"join {words.atom(part)}{f' by {key}' if key else ', with no key'}: {found}"

    def _is_fixed(self, view: str) -> bool:
        return self._circuit.relations[view].table.is_fixed

    def _size(self, view: str) -> int:
        return sum(self._circuit.relations[view].table.copies().values())


def is_users(derivation: v.Derivation) -> bool:
    file = derivation.span.file
    return file.lower().endswith(".rules") and not file.startswith(_PACKAGE)


def _indented(lines: Iterator[str], levels: int = 1) -> Iterator[str]:
    return ("  " * levels + each for each in lines)

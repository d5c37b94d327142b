"""Views as a part of the RETE graph: a box for each, as they are before any background."""

from collections.abc import Iterator

from fyke.analysis.description.views import WRITES
from fyke.analysis.drawing.graph import Graph
from fyke.analysis.origins import is_users
from fyke.analysis.triples import Wording, wording_of
from fyke.model import views as v


def add_views(graph: Graph, views: v.Views) -> list[tuple[str, str]]:
    """Gives the id of the last box of each query and each rule, with its name."""
    named, words = {each.name: each for each in views.views}, wording_of(views)
    roots = [name for each in views.outlets for name in (each.view, *each.windows)]
    ends, needed = [], v.needed_for(roots, named)
    for view in (each for each in views.views if each.name in needed):
        id = graph.add(("view", view.name), *_described(view, words))
        for source in (each for each in v.sources_of(view) if each != view.name):
            graph.connect(graph.id_of(("view", source)), id)
        own = filter(is_users, view.derivations) if isinstance(view, v.Derived) else ()
        ends += [(id, each.rule) for each in own]
    for outlet in views.outlets:
        writes = f"writes {WRITES[outlet.writes]}"
        id = graph.add(("outlet", outlet.name), "rule", outlet.name, writes, span=outlet.span)
        graph.connect(graph.id_of(("view", outlet.view)), id)
        ends.append((id, outlet.name))
        for view in needed.values() if outlet.stream else ():
            if isinstance(view, v.Windowed) and view.stream == outlet.stream:
                graph.connect(id, graph.id_of(("view", view.name)), "derives")
    return ends


def _described(view: v.View, words: Wording) -> tuple[str, ...]:
    """Its kind, its label and its lines."""
    match view:
        case v.Given(labelled=labelled):
            return "type", "named graphs" if labelled else "background"
        case v.Unwindowed():
            return "memory", "default graph", "packets, until they are removed"
        case v.Windowed():
            return "memory", "window", words.window(view)
        case v.Clock():
            return "type", "NOW()"
        case v.Grouped(keys=keys):
            return "view", "groups" if keys else "one group"
        case v.Sliced(offset=offset, limit=limit):
            last = "" if limit is None else f" to {offset + limit:,}"
            return "view", "slice", f"rows from {offset + 1:,}{last}"
    if view.base or not any(each.span.file for each in view.derivations):
        names = dict.fromkeys(each.rule for each in view.derivations if each.span.file)
        if view.base and names:
            return "view", "reasoning", f"by {', '.join(names)}"
    return "view", words.name(view.name), *_bodies(view, words)


def _bodies(view: v.Derived, words: Wording) -> Iterator[str]:
    for number, derivation in enumerate(view.derivations):
        yield "or" * bool(number)
        yield from ("unless " * each.negated + words.atom(each) for each in derivation.atoms)
        tests = (each.formula for each in derivation.body if isinstance(each, v.Test))
        if read := dict.fromkeys(v.variables_in(*tests)):
            yield f"filter {words.terms(read)}"

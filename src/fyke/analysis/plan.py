"""What `fyke plan` and `RuleSet.plan` give: the networks in words, as data, and as a picture."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from fyke.analysis.description.components import describe
from fyke.analysis.drawing.dot import dot_of, has_graphviz, svg_of
from fyke.analysis.drawing.dress import dress_graph
from fyke.analysis.drawing.graph import Graph
from fyke.analysis.drawing.rete import rete_graph
from fyke.analysis.origins import own_rules
from fyke.model.dependencies import positions
from fyke.model.errors import Span, UsageError, suggestion
from fyke.model.steps import Fact
from fyke.network.nodes import Network

_MOST_DRAWN = 1_000
"""More nodes than this take Graphviz minutes, and nobody could read the picture."""


class Placed(NamedTuple):
    """A rule, a production or a query, and where the batch runtime runs it."""

    name: str
    span: Span
    runtime: str
    reason: str = ""


def rules_in(network: Network) -> list[Placed]:
    """Each name once, in the order of definition."""

    def all_of() -> Iterator[Placed]:
        for own in network.components:
            for rule in (each.rule for each in own.terminals):
                yield Placed(rule.name, rule.span, own.runtime, own.reason)
            for production in (each.production for each in own.productions):
                yield Placed(production.name, production.span, "rete", production.reason)
        if views := network.program.views:
            yield from (Placed(each.name, each.span, "rete") for each in views.outlets)
            yield from (Placed(name, span, "rete") for name, span in own_rules(views))

    found, order = dict[str, Placed](), positions(network.program)
    for each in all_of():
        found.setdefault(each.name, each)
    return sorted(found.values(), key=lambda each: order.get(each.name, len(order)))


class Plan:
    """Made by `RuleSet.plan`. `str()` gives it in words, and a notebook shows the picture."""

    def __init__(
        self,
        network: Network,
        runtime: str = "auto",
        background: Sequence[Fact] = (),
        rules: Sequence[str] = (),
    ) -> None:
        """If `rules` are named, it has only what they need."""
        self._network, self._runtime, self._background = network, runtime, background
        known = {each.name: each for each in rules_in(network)}
        for name in (each for each in rules if each not in known):
            raise UsageError(f"there is no rule {name!r}; {suggestion(name, known)}")
        self._chosen = frozenset(rules)
        self._rules = [each for each in known.values() if not rules or each.name in self._chosen]

    def __str__(self) -> str:
        return describe(self._network, self._runtime, self._background, self._chosen).rstrip()

    def __repr__(self) -> str:
        return str(self)

    def to_dict(self) -> dict[str, Any]:
        """As `--format json` gives it."""
        rules = []
        for name, span, runtime, reason in self._rules:
            rule: dict[str, Any] = {"name": name}
            rule |= {"file": span.file, "line": span.line} if span.file else {}
            rule["runtime"] = "rete" if self._runtime == "rete" else runtime
            rule |= {"reason": reason} if reason and self._runtime != "rete" else {}
            rules.append(rule)
        graphs = {title.lower(): graph.to_dict() for title, graph in self._graphs.items()}
        return {"rules": rules, **graphs}

    def to_dot(self) -> str:
        """The picture, in the language of Graphviz."""
        return dot_of(self._drawn)

    def to_svg(self) -> str:
        """The picture. It needs the program `dot`, or the extra `svg`."""
        if self._size > _MOST_DRAWN:
            raise UsageError(
                f"a picture of {self._size:,} nodes is too large to read; name the rules to draw "
                "(--rule), or lay out --format dot yourself"
            )
        return svg_of(self.to_dot())

    def _repr_svg_(self) -> str | None:
        return self.to_svg() if 0 < self._size <= _MOST_DRAWN and has_graphviz() else None

    @property
    def _size(self) -> int:
        return sum(len(each.boxes) for each in self._drawn.values())

    @property
    def _drawn(self) -> dict[str, Graph]:
        """Unless it is asked for, a DRESS network that only hands its input on is left out."""
        graphs = self._graphs
        if self._runtime == "batch":
            return {"DRESS": graphs["DRESS"]}
        on_columns = "DRESS" in graphs and any(each.runtime == "batch" for each in self._rules)
        return graphs if on_columns else {"RETE": graphs["RETE"]}

    @cached_property
    def _graphs(self) -> dict[str, Graph]:
        graphs = {"RETE": rete_graph(self._network)}
        if self._runtime != "rete":
            graphs["DRESS"] = dress_graph(self._network)
        return {
            t: graph.only(self._chosen) if self._chosen else graph for t, graph in graphs.items()
        }

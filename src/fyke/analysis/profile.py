"""What `fyke run --profile` and `Results.profile` give: time, rows and state, by rule and node."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from fyke.analysis.drawing.graph import Box, Graph
from fyke.analysis.drawing.rete import rete_graph
from fyke.analysis.plan import rules_in
from fyke.io.writers.terminal import printable
from fyke.network.nodes import Network, join_nodes
from fyke.runtime.meter import Meter, Reading
from fyke.runtime.sizes import Place

_STATEFUL = ("memory", "wait", "view")
_MOST_SHOWN, _WIDEST = 20, 64


@dataclass(frozen=True, slots=True)
class RuleFigures:
    name: str
    seconds: float
    """A node's time is shared equally between the rules that need it."""
    rows: int
    """The facts that passed one of its filters."""
    firings: int | None
    """A rule over triples has no count."""
    state: int
    """The most facts that it held."""
    matches: int
    """The most partial matches of a production, or rows in a query's views."""


@dataclass(frozen=True, slots=True)
class NodeFigures:
    id: str
    """As in the plan's RETE network."""
    kind: str
    label: str
    details: tuple[str, ...]
    rules: tuple[str, ...]
    seconds: float
    rows: int
    """Those that it passed on, or took in if it is a memory."""
    state: int | None


class Profile:
    """Rules and nodes come slowest first. `str()` gives two tables, of the first of each."""

    seconds: float
    """Of the whole run."""
    matching_seconds: float
    state: int
    """The most facts held in all."""
    rules: list[RuleFigures]
    nodes: list[NodeFigures]

    def __init__(
        self, network: Network, meter: Meter, firings: Mapping[str, int], seconds: float
    ) -> None:
        self.seconds, self.matching_seconds = seconds, meter.seconds
        graph, readings, peaks = rete_graph(network), meter.readings(), meter.peaks
        self.state = peaks.facts
        fused = _joins_of_selections(network)
        rows = _rows(graph, readings, firings)
        self.nodes = [
            NodeFigures(
                *(id, box.kind, box.label, box.lines, tuple(graph.rules.get(id, ()))),
                readings[box.place].seconds,
                rows[id],
                peaks.nodes[box.place] or (0 if box.kind in _STATEFUL else None),
            )
            for id, box in graph.boxes.items()
            if box.place is not None and (box.place not in fused or readings[box.place].seconds)
        ]
        spent, reached = defaultdict[str, float](float), Counter[str]()
        for node in self.nodes:
            for name in node.rules:
                spent[name] += node.seconds / len(node.rules)
                reached[name] += node.rows * _is_entrance(graph.boxes[node.id])
        self.rules = [
            RuleFigures(n, spent[n], reached[n], firings.get(n), peaks.rules[n], peaks.matches[n])
            for n in (each.name for each in rules_in(network))
        ]
        self.rules.sort(key=lambda each: -each.seconds)
        self.nodes.sort(key=lambda each: -each.seconds)

    def __str__(self) -> str:
        rules = [(e.name, e.seconds, e.rows, e.firings, e.state, e.matches) for e in self.rules]
        nodes = [(_named(e), e.seconds, e.rows, e.state, _listed(e.rules)) for e in self.nodes]
        heading = ["rule", "time", "rows", "firings", "state", "matches"]
        width = len(heading) - (not any(each.matches for each in self.rules))
        lines = [
            f"{_cell(self.seconds)} in all, {_cell(self.matching_seconds)} of it in the runtime; "
            f"at most {self.state:,} facts held",
            "",
            *_table(heading[:width], [each[:width] for each in rules]),
            "",
            *_table(["node", "time", "rows", "state", "rules"], nodes),
        ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return str(self)

    def to_dict(self) -> dict[str, Any]:
        """As `--format json` gives it."""
        nodes = (asdict(e) | {"details": [*e.details], "rules": [*e.rules]} for e in self.nodes)
        return {
            "seconds": self.seconds,
            "matching_seconds": self.matching_seconds,
            "state": self.state,
            "rules": [*map(asdict, self.rules)],
            "nodes": [*nodes],
        }


def _rows(graph: Graph, readings: dict[Place, Reading], firings: Mapping[str, int]) -> Counter[str]:
    """By box. What follows from other figures is not counted during the run."""
    boxes = graph.boxes
    rows = Counter({id: readings[e.place].rows for id, e in boxes.items() if e.place is not None})
    for source, target, role in graph.arrows:
        if (
            role == "flow"
            and boxes[target].kind == "memory"
            and isinstance(boxes[target].place, int)
        ):
            rows[target] = rows[source]
        elif boxes[target].kind == "alpha":  # A type that rules make is counted as it passes.
            rows[source] = max(rows[source], rows[target])
    for source, target, role in graph.arrows:
        if role == "derives" and boxes[source].kind == "rule":  # A stage has no count of firings.
            rows[source] = rows[target]
    for id, box in boxes.items():
        if box.kind == "rule":
            rows[id] = firings.get(box.label, rows[id])
    return rows


def _joins_of_selections(network: Network) -> set[Place]:
    """Mostly the rule walks their memories itself, and then they have no figures."""
    terminals = (e for own in network.components for e in own.terminals if e.rule.selection)
    return {join.id for e in terminals for path in e.paths for join in join_nodes(network, path)}


def _is_entrance(box: Box) -> bool:
    return box.kind == "alpha" or (box.kind == "memory" and not isinstance(box.place, int))


def _named(node: NodeFigures) -> str:
    label = f"{node.kind} {node.label}" if node.kind in ("rule", "type", "view") else node.label
    details = "" if node.kind == "rule" else "; ".join(node.details)
    return f"{node.id} {label}{': ' * bool(details)}{details}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 2 else f"{len(names):,} rules"


def _table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [list(heading), *([*map(_cell, row)] for row in rows[:_MOST_SHOWN])]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    signs = ["<" if each in ("rule", "node", "rules") else ">" for each in heading]
    for row in cells:
        yield "  ".join(map("{:{}{}}".format, row, signs, widths)).rstrip()
    if rest := rows[_MOST_SHOWN:]:
        yield f"and {len(rest):,} more; JSON has them all"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value * 1000:,.1f} ms"
    if isinstance(value, int):
        return f"{value:,}"
    text = printable(str(value or ""))
    return text if len(text) <= _WIDEST else f"{text[: _WIDEST - 3]}..."

"""A network as boxes and arrows, in words that need no knowledge of the model."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fyke.model.errors import NOWHERE, Span
from fyke.runtime.sizes import Place


@dataclass(frozen=True, slots=True)
class Box:
    id: str
    kind: str
    label: str
    lines: tuple[str, ...]
    place: Place | None
    """Under which a runtime reports its figures."""
    span: Span


class Arrow(NamedTuple):
    source: str
    target: str
    role: str
    """`flow`; or `lookup` from a memory, `partner` to a wait, and `derives` back to a type."""


@dataclass(slots=True)
class Graph:
    boxes: dict[str, Box] = field(default_factory=dict)
    arrows: dict[Arrow, None] = field(default_factory=dict)
    rules: dict[str, dict[str, None]] = field(default_factory=dict)
    """By a box's id, the names of the rules that need it."""
    _ids: dict[Place, str] = field(default_factory=dict)

    def id_of(self, place: Place) -> str:
        """It has none of the user's text."""
        if isinstance(place, int):
            return f"n{place}"
        return self._ids.setdefault(place, f"{place[0]}{len(self._ids)}")

    def add(
        self, place: Place | str, kind: str, label: str, *lines: str, span: Span = NOWHERE
    ) -> str:
        """A text is the id of a box that has no figures. Gives the id."""
        id, own = (place, None) if isinstance(place, str) else (self.id_of(place), place)
        self.boxes.setdefault(id, Box(id, kind, label, tuple(filter(None, lines)), own, span))
        return id

    def connect(self, source: str, target: str, role: str = "flow") -> None:
        self.arrows[Arrow(source, target, role)] = None

    def assign(self, ends: Iterable[tuple[str, str]]) -> None:
        """Takes the id of each rule's last box, with its name, and follows the arrows back."""
        sources: dict[str, list[str]] = {}
        for each in self.arrows:
            if each.role != "derives":
                sources.setdefault(each.target, []).append(each.source)
        for end, name in ends:
            unvisited = [end]
            while unvisited:
                if name not in (own := self.rules.setdefault(id := unvisited.pop(), {})):
                    own[name] = None
                    unvisited += sources.get(id, ())

    def only(self, rules: Collection[str]) -> "Graph":
        kept = {id for id, own in self.rules.items() if not own.keys().isdisjoint(rules)}
        return Graph(
            {id: each for id, each in self.boxes.items() if id in kept},
            {each: None for each in self.arrows if {each.source, each.target} <= kept},
            self.rules,
        )

    def to_dict(self) -> dict[str, list[dict[str, Any]]]:
        nodes = [
            {"id": id, "kind": box.kind, "label": box.label, "details": list(box.lines)}
            | {"rules": list(self.rules.get(id, ()))}
            | ({"file": box.span.file, "line": box.span.line} if box.span.file else {})
            for id, box in self.boxes.items()
        ]
        edges = [{"from": e.source, "to": e.target, "role": e.role} for e in self.arrows]
        return {"nodes": nodes, "edges": edges}

"""Coloured Petri nets in which a place holds at most one token, and their reachability graphs.

A transition takes a token from each of its input places, and its action says what it gives.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

Marking: TypeAlias = tuple[Hashable, ...]
"""The token of each place, or None."""
Firings: TypeAlias = tuple[tuple[str, int], ...]
"""Transitions by name, each with the number of the way in which it fired."""


class Transition(NamedTuple):
    name: str
    takes: tuple[int, ...]
    gives: tuple[str, ...]
    action: Callable[..., Any]
    """From a token for each of `takes` to one for each of `gives`."""
    chooses: bool
    """If so, the action gives a list of such results: any number of ways to fire."""


class Net:
    """Transitions are joined by named *wires*. A wire has a place for each transition that takes
    from it, and all get its tokens; but a `shared` one is a single place that they compete for."""

    def __init__(self, name: str, shared: Iterable[str] = ()) -> None:
        self.name, self._shared = name, frozenset(shared)
        self.places: list[str] = []
        """The wire of each."""
        self.wires: dict[str, list[int]] = defaultdict(list)
        self.transitions: list[Transition] = []
        self.initial: dict[str, Hashable] = {}

    def add(
        self,
        name: str,
        takes: Sequence[str],
        gives: Sequence[str],
        action: Callable[..., Any],
        chooses: bool = False,
    ) -> None:
        places = tuple(map(self._place, takes))
        self.transitions.append(Transition(name, places, tuple(gives), action, chooses))

    def _place(self, wire: str) -> int:
        if not (wire in self._shared and self.wires[wire]):
            self.wires[wire].append(len(self.places))
            self.places.append(wire)
        return self.wires[wire][-1]


class End(NamedTuple):
    """A marking in which nothing can fire, and the choices on one way to it."""

    tokens: Mapping[str, Any]
    choices: Firings


@dataclass(slots=True)
class Graph:
    states: int = 1
    ends: list[End] = field(default_factory=list)
    is_whole: bool = True


def explore(net: Net, most: int) -> Graph:
    """Finds every end that can be reached, unless that takes more than `most` states.

    A transition that has no choice, and competes for no place, commutes with all others. So it is
    fired at once, and its other interleavings are left out: that loses no end (a persistent set).
    """
    graph, takers = Graph(), Counter(place for t in net.transitions for place in t.takes)
    branching = [t for t in net.transitions if t.chooses or any(takers[p] > 1 for p in t.takes)]
    eager = {place: t for t in net.transitions if t not in branching for place in t.takes}

    def settled(marking: list[Hashable], given: Iterable[tuple[str, Hashable]]) -> Marking:
        news = list(given)
        while news:
            wire, token = news.pop()
            for place in net.wires.get(wire, ()):
                assert marking[place] is None, f"{wire} gets a second token"
                marking[place] = token
                if (t := eager.get(place)) and all(marking[p] is not None for p in t.takes):
                    news += zip(t.gives, t.action(*_taken(t, marking)), strict=True)
                    graph.states += 1
        return tuple(marking)

    first = settled([None] * len(net.places), net.initial.items())
    seen: dict[Marking, Firings] = {first: ()}
    unvisited = [first]
    while unvisited:
        marking, is_end = unvisited.pop(), True
        choices = seen[marking]
        for t in (t for t in branching if all(marking[p] is not None for p in t.takes)):
            left = list(marking)
            results = t.action(*_taken(t, left))
            for number, result in enumerate(results if t.chooses else [results]):
                following, is_end = settled(left.copy(), zip(t.gives, result, strict=True)), False
                graph.states += 1
                if graph.states > most:
                    graph.is_whole = False
                    return graph
                if following not in seen:
                    seen[following] = (*choices, (t.name, number))
                    unvisited.append(following)
        if is_end:
            tokens = {w: t for w, t in zip(net.places, marking, strict=True) if t is not None}
            graph.ends.append(End(tokens, choices))
    return graph


def _taken(transition: Transition, marking: list[Hashable]) -> list[Hashable]:
    tokens = [marking[place] for place in transition.takes]
    for place in transition.takes:
        marking[place] = None
    return tokens

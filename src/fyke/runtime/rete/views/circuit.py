"""The tables and nodes of all views. Nodes are in such an order that each needs one turn."""

from collections.abc import Callable, Mapping
from functools import partial
from heapq import heappop, heappush
from typing import NamedTuple

from fyke.model.views import Clock, Derivation, View
from fyke.runtime.rete.views.answers import Answer
from fyke.runtime.rete.views.background import Intrusions
from fyke.runtime.rete.views.nodes import Bag, Node
from fyke.runtime.rete.views.relations import Relation
from fyke.runtime.rete.views.tables import Table
from fyke.runtime.rete.views.windows import Inlet, Sliding, Window


class Stock(NamedTuple):
    """What a circuit leaves to the next one, which takes over the tables of unchanged views."""

    background: tuple[str, ...]
    """The ids of its facts."""
    tables: Mapping[str, tuple[View, Table]]
    intrusions: Intrusions


class Circuit:
    """A node's number is its place in `nodes`. `due` is a heap of those that want a turn."""

    def __init__(self, background: tuple[str, ...], intrusions: Intrusions) -> None:
        self._background, self.intrusions = background, intrusions
        self.nodes: list[Node] = []
        self.due: list[int] = []
        self.views: dict[str, View] = {}
        """As planned, each after those that it is made from."""
        self.relations: dict[str, Relation] = {}
        self.answers: dict[str, Answer] = {}
        self.inlets: dict[str, Inlet] = {}
        """The views of packets, windows among them."""
        self.windows: dict[str, Window] = {}
        self.clocks: list[tuple[Clock, Bag]] = []
        self.precomputed: set[str] = set()
        self.on_columns: set[tuple[str, Derivation]] = set()
        """Those that were closed over the background on the batch runtime, each with its view."""

    def waker(self) -> Callable[[], None]:
        """For the node that is added next."""
        return partial(heappush, self.due, len(self.nodes))

    def streamline(self) -> None:
        """Between steps, saves the turns that only a profile or an explanation has a use for."""
        for window in self.windows.values():
            # Whether a step of timers sets the clocks depends on whether a window wants a turn.
            if isinstance(window, Sliding) and not (window.watchers or self.clocks):
                window.is_prompt = True
        for at, node in enumerate(self.nodes):
            match node:
                case Bag(followers=[Answer() as answer]) if answer.absorb(node):
                    self.nodes[at] = answer

    def settle(self) -> None:
        due, nodes = self.due, self.nodes
        while due:
            nodes[heappop(due)].take_turn()

    def set_clock(self, clock: int) -> None:
        for view, node in self.clocks:
            for row in node.relation.table.rows:
                node.note(row, -1)
            node.note((view.function(clock),), 1)

    def stock(self) -> Stock:
        tables = {name: (view, self.relations[name].table) for name, view in self.views.items()}
        return Stock(self._background, tables, self.intrusions)

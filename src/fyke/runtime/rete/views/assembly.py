"""Plans views against the background, gives them their tables and nodes, and fills those."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from fyke.model import views as v
from fyke.model.steps import Fact
from fyke.planner.views import Stratum, isolate_negations, precompute, stratify
from fyke.runtime.rete.timers import Timers
from fyke.runtime.rete.views.answers import Answer, Report
from fyke.runtime.rete.views.background import BackgroundStatistics, Intrusions, given_rows
from fyke.runtime.rete.views.circuit import Circuit, Stock
from fyke.runtime.rete.views.groups import Groups
from fyke.runtime.rete.views.joins import Target
from fyke.runtime.rete.views.nodes import Bag, CountedSet, Limits, Node
from fyke.runtime.rete.views.packets import Packets, Tallies
from fyke.runtime.rete.views.queues import Packet
from fyke.runtime.rete.views.recursion import Recursion
from fyke.runtime.rete.views.relations import Relation
from fyke.runtime.rete.views.routes import Measured, Routes
from fyke.runtime.rete.views.slices import Slice
from fyke.runtime.rete.views.tables import Fixed, Table
from fyke.runtime.rete.views.windows import Hopping, Inlet, Window, window_kind

BULK = 50_000
"""The rows from which on a closure on columns repays the time that Numba takes to load."""


class Setting(NamedTuple):
    """All that a circuit is made from, but for its views."""

    background: Sequence[Fact]
    packets: Packets
    timers: Timers
    clock: int
    limits: Limits
    optimises: bool
    reporter: Callable[[v.Outlet], Callable[[Report], None]]
    live: Sequence[Packet]
    """The packets that came before, which `packets` does not have yet."""
    newest: Tallies


def assemble(views: v.Views, setting: Setting, stock: Stock | None) -> Circuit:
    """Changes no table of the `stock`. The outlets have had no turn yet."""
    assembler = _Assembler(setting, stock)
    circuit, views = assembler.circuit, isolate_negations(views)
    for stratum in (strata := stratify(views)):
        if stratum.fixed:
            assembler.add(stratum)
    ready: list[v.Derived] = []
    if setting.optimises and setting.background:
        known = BackgroundStatistics(views, circuit.relations, setting.live, circuit.intrusions)
        views, ready = precompute(views, known)
    for stratum in stratify(views) if ready else strata:
        if isinstance(outlet := stratum.members[0], v.Outlet):
            assembler.add_outlet(outlet)
        elif outlet.name not in circuit.views:
            assembler.add(stratum)
    circuit.precomputed.update(each.name for each in ready)
    atoms = (atom for each in ready for atom in each.derivations[0].atoms)
    for view, constants in dict.fromkeys((each.view, v.constants_of(each)) for each in atoms):
        readers = circuit.relations[view].alpha(constants).readers
        readers.append(partial(circuit.intrusions.note, (view, constants)))
    return circuit


class _Assembler:
    def __init__(self, setting: Setting, stock: Stock | None) -> None:
        ids = tuple(each.id for each in setting.background)
        self.circuit = Circuit(ids, stock.intrusions if stock else Intrusions())
        self._setting, self._relations = setting, self.circuit.relations
        self._statistics = Measured(self._relations) if setting.optimises else None
        self._stock = stock.tables if stock and stock.background == ids else {}
        self._inherited: set[str] = set()
        self._bags: dict[str, Bag] = {}

    def add(self, stratum: Stratum, in_bulk: bool = False) -> None:
        circuit = self.circuit
        views = [each for each in stratum.members if not isinstance(each, v.Outlet)]
        names = {each.name for each in views}
        below = {name for each in views for name in v.sources_of(each)} - names
        is_old = below <= self._inherited and all(
            each.name in self._stock and self._stock[each.name][0] == each for each in views
        )
        size = sum(len(base.rows) for name in below if (base := self._relations[name].table.base))
        is_closure = stratum.fixed and stratum.recursive
        in_bulk |= is_closure and size >= BULK
        if is_old:
            self._inherited |= names
            tables = {name: self._stock[name][1] for name in names}
        else:
            tables = self._new_tables(views, below, in_bulk)
        for view in views:
            circuit.views[view.name], self._relations[view.name] = view, Relation(tables[view.name])
        if is_old and stratum.fixed:
            return
        node = self._node(views, stratum.recursive)
        for view in views:
            self._connect(view, node, names if stratum.recursive else (), is_old)
        if isinstance(node, Recursion) and is_closure and not in_bulk:
            # A small background can have a large closure, in which each row has many derivations.
            if not node.settle(BULK // 5 + 2 * size):
                circuit.due.clear()
                self.add(stratum, in_bulk=True)
                return
        elif not is_old:
            node.take_turn()
        node.pending.clear()
        circuit.due.clear()
        if not stratum.fixed:
            circuit.nodes.append(node)
            if isinstance(node, Bag):
                self._bags[views[0].name] = node
            return
        for name, table in tables.items():
            table.fix()
            self._relations[name] = Relation(table)

    def add_outlet(self, outlet: v.Outlet) -> None:
        circuit, table = self.circuit, self._relations[outlet.view].table
        width = v.width_of(outlet.view, circuit.views)
        answer = Answer(circuit.waker(), outlet, table, width, self._setting.reporter(outlet))
        self._follow(outlet.view, answer)
        windows = [circuit.windows[name] for name in outlet.windows if outlet.writes == "whole"]
        for window in [each for each in windows if isinstance(each, Hopping)] or windows:
            window.watchers.append(answer.close)
        circuit.answers[outlet.name] = answer
        circuit.nodes.append(answer)

    def _new_tables(
        self, views: Sequence[v.View], below: Collection[str], in_bulk: bool
    ) -> dict[str, Table]:
        bases, setting = {}, self._setting
        for view in views:
            if isinstance(view, v.Given):
                bases[view.name] = Fixed(given_rows(view, setting.background))
            elif (base := v.base_of(view)) and (rows := self._relations[base].table.base):
                bases[view.name] = rows
        given = {name: fixed.rows for name in below if (fixed := self._relations[name].table.base)}
        if in_bulk:
            from fyke.runtime.batch.closure import close

            sets = [each for each in views if isinstance(each, v.Derived)]
            closed, done = close(sets, given, setting.limits.matches)
            bases |= {name: Fixed(rows) for name, rows in closed.items()}
            self.circuit.on_columns.update(done)
        return {each.name: Table(v.is_set(each), bases.get(each.name)) for each in views}

    def _node(self, views: Sequence[v.View], recursive: bool) -> Node:
        wake, setting = self.circuit.waker(), self._setting
        relations = [self._relations[each.name] for each in views]
        if recursive:
            return Recursion(wake, relations, setting.limits)
        match views[0]:
            case v.Grouped() as grouped:
                return Groups(wake, relations[0], grouped)
            case v.Sliced() as sliced:
                return Slice(wake, relations[0], sliced)
            case v.Unwindowed():
                return Inlet(wake, relations[0])
            case v.Windowed(extent=extent):
                kind = window_kind(extent)
                return kind(wake, relations[0], extent, setting.timers)
            case v.Derived(is_set=True):
                return CountedSet(wake, relations[0])
        return Bag(wake, relations[0])

    def _connect(self, view: v.View, node: Node, peers: Collection[str], is_old: bool) -> None:
        """Has the node hear of changes, and unless it `is_old`, of all that is there by now."""
        packets, clock, live = self._setting.packets, self._setting.clock, self._setting.live
        if isinstance(node, Inlet):
            self.circuit.inlets[view.name] = node
        if isinstance(view, v.Derived):
            target = Target(view.name, node, self._relations, peers, self._setting.limits)
            for each in view.derivations:
                routes = Routes(each, target, self._statistics)
                if not (is_old or self._adds_nothing(view, each)):
                    routes.derive_all()
        elif isinstance(view, v.Grouped | v.Sliced):
            self._follow(view.source, node)
            if not is_old:
                node.pending = self._relations[view.source].table.copies()
        elif isinstance(view, v.Windowed) and isinstance(node, Window):
            self.circuit.windows[view.name] = node
            packets.windows.setdefault(view.stream, []).append(node)
            if own := [each for each in live if each.stream == view.stream]:
                node.resume(own, self._setting.newest[view.stream], clock)
        elif isinstance(view, v.Unwindowed) and isinstance(node, Inlet):
            packets.unwindowed.append((view.without, node))
            if not is_old:
                node.admit([e for e in live if e.id is not None and e.stream not in view.without])
        elif isinstance(view, v.Clock) and isinstance(node, Bag):
            self.circuit.clocks.append((view, node))
            node.note((view.function(clock),), 1)

    def _follow(self, source: str, node: Node) -> None:
        if source in self._bags:
            self._bags[source].followers.append(node)
        elif not (relation := self._relations[source]).table.is_fixed:
            relation.alpha(()).readers.append(node.note)

    def _adds_nothing(self, view: v.View, derivation: v.Derivation) -> bool:
        is_known = derivation.closed or (view.name, derivation) in self.circuit.on_columns
        return is_known and not any(self._relations[e.view].table.rows for e in derivation.atoms)

"""What the batch runtime works out from a network alone. Its sessions share it, unchanged."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from weakref import WeakKeyDictionary

from fyke.model.dependencies import ObjectFlows, can_halt, emits, fed_types, reads, writes
from fyke.model.expressions import Expr
from fyke.model.garbage import CollectorPause
from fyke.model.queries import queried_types
from fyke.model.rules import Emit
from fyke.model.types import FactType
from fyke.model.views import Clock
from fyke.network.dress import AlphaDCluster, BetaDCluster, TerminalDCluster, transform
from fyke.network.families import join_families
from fyke.network.levels import split
from fyke.network.merging import JoinFamily
from fyke.network.nodes import AlphaNode, Component, Memory, Network
from fyke.network.readers import needed
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.family import Family, table_of
from fyke.runtime.batch.fanning import FannedStages
from fyke.runtime.batch.fences import with_fences
from fyke.runtime.batch.gate import gate_for
from fyke.runtime.batch.inlets import Inlet
from fyke.runtime.batch.instants import of_one_instant
from fyke.runtime.batch.selection import Selector
from fyke.runtime.batch.stages import Stages
from fyke.runtime.snapshots.places import holders_of

_Alphas = dict[str, dict[int, tuple[Expr, ...]]]
"""By type, then by id, the tests of alpha nodes."""


class CompiledComponent:
    def __init__(self, network: Network, component: Component, level: int, lasting: bool) -> None:
        self.level, self.lasting = level, lasting
        self.network = transform(network, component, whole=lasting)
        self.holders = holders_of(network, component.terminals)
        elements = self.network.elements
        self.joins = {each.output.id: each for each in elements if isinstance(each, BetaDCluster)}
        self.in_turn = [each for each in elements if not isinstance(each, BetaDCluster)]
        """What each batch goes through. Joins run only when asked for."""
        self.terminals = terminals = [e for e in elements if isinstance(e, TerminalDCluster)]
        self.rules = [each.node.rule for each in terminals]
        self.tests = {e.output.id: e.tests for e in elements if isinstance(e, AlphaDCluster)}
        self.inputs = {id: id for id in self.tests}
        """For each alpha node, the id that its facts go by when they are selected."""
        gated = terminals if network.revise_within is None else []
        self.gates = {each.node.id: gate_for(each, self.joins) for each in gated}
        self.joins |= with_fences(self.joins, gated)
        self.stages = {each.node.id: Stages(each) for each in terminals}
        self.families = {e.node.id: Family([e.node], network.program.types) for e in terminals}
        alphas: _Alphas = defaultdict(dict)
        for each in elements:
            if isinstance(each, AlphaDCluster) and each.input.derived:
                alphas[each.input.type.name][each.output.id] = each.tests
        self.derived = {name: Selector(tests) for name, tests in alphas.items()}
        """For each type that its rules both derive and read."""
        self.readers = {id: e.node.rule.name for e in terminals for id in self._read_by(e)}
        """By the id of a DStream or a DState, the name of a rule that reads it."""
        self.of_one_instant = set() if lasting or level else self._of_one_instant(network)
        """The DStates that need no event which has its instant to itself."""

    def _of_one_instant(self, network: Network) -> set[int]:
        """Gates and selections read memories in ways of their own."""
        if any(self.gates.values()) or any(each.selection for each in self.rules):
            return set()
        alphas = (each.input for each in self.in_turn if isinstance(each, AlphaDCluster))
        kinds = (each.type for each in alphas if each.type.is_event and not each.derived)
        inputs = {each.name for each in kinds if not (each.schedule or each.queued)}
        return of_one_instant(self.joins.values(), self.terminals, inputs)

    def _read_by(self, cluster: TerminalDCluster) -> Iterator[int]:
        states, streams = list(cluster.states.values()), list(cluster.inputs)
        for stream in streams:  # It grows meanwhile.
            if join := self.joins.get(stream.id):
                streams.append(join.left)
                states.append(join.right)
        streams += (each.input for each in states)
        yield from (each.id for each in streams)
        yield from (each.id for each in states)

    def keeps(self, kind: FactType) -> bool:
        """Whether the facts of that type that its rules emit are needed after the output."""
        return kind.declared and (kind.name in self.derived or (self.lasting and not kind.is_event))

    def select(self, name: str, facts: Facts | None) -> Mapping[int, Facts]:
        return self.derived[name].select(facts).passed if facts else {}


class CompiledFamily(CompiledComponent):
    """Rules that join, as one. Its `rules` and `holders` are those of all the members."""

    def __init__(
        self, network: Network, family: JoinFamily, lasting: bool, inlet_ids: Iterator[int]
    ) -> None:
        super().__init__(family.network, family.component, 0, lasting)
        self.types, self.own = network.program.types, family.own
        self.rules = [each.rule for each in family.terminals]
        self.holders = holders_of(network, family.terminals if lasting else ())
        (terminal,) = family.component.terminals
        self.families[terminal.id] = Family(
            family.terminals, self.types, terminal.rule, family.carrier
        )
        self.constants = table_of(family.constants)
        self.fanned = family.fan and FannedStages(
            self.terminals[0], family.fan, self.constants, len(self.rules)
        )
        self.inlets = {
            id: Inlet(next(inlet_ids), self.own[id], self.constants)
            for id in self.tests
            if id in self.own
        }
        self.inputs = {id: self.inlets[id].id if id in self.own else id for id in self.tests}
        alphas = (network.nodes[id] for each in self.inlets.values() for id in each.alphas)
        self.filters = {each.id: each.tests for each in alphas if isinstance(each, AlphaNode)}
        """The tests of the members' own alpha nodes."""
        memories = (
            (node, family.network.nodes[first])
            for first, own in self.own.items()
            for id in own
            if isinstance(node := network.nodes[id], Memory)
        )
        self.shorter = {
            own.id: own.lifetime.span
            for own, merged in memories
            if isinstance(merged, Memory) and own.lifetime.span != merged.lifetime.span
        }
        """The spans of the members' memories that need events for less long than the family's."""


class Level:
    """What a batch needs on its way through the components of one level."""

    def __init__(self, network: Network, components: Sequence[Component]) -> None:
        alphas: _Alphas = defaultdict(dict)
        for id in sorted({id for each in components for id in each.nodes}):
            if isinstance(node := network.nodes[id], AlphaNode):
                alphas[node.type][id] = node.tests
        self.selectors = {name: Selector(tests) for name, tests in alphas.items()}
        self.queued: set[str] = set()
        """The types that a later level reads, and of which this one has the last emitters."""


class Compiled:
    def __init__(self, network: Network, lasting: bool) -> None:
        """If `lasting`, all is kept that a snapshot needs."""
        types = network.program.types
        self.on_rows = [each for each in network.components if each.runtime == "rete"]
        on_columns = [each for each in network.components if each.runtime == "batch"]
        placed = [pair for each in on_columns for pair in enumerate(split(network, each))]
        members: dict[int, list[Component]] = defaultdict(list, {0: [*self.on_rows]})
        for level, component in placed:
            members[level].append(component)
        self.levels = [Level(network, members[level]) for level in range(len(members))]
        self.selectors = self.levels[0].selectors
        self._note_types(network, placed)

        filters = defaultdict(list)
        for component in (each for each in on_columns if _is_filter(each, lasting)):
            filters[component.terminals[0].rule.patterns[0].type].append(component.terminals[0])
        adopted = {
            id for name, own in filters.items() for id in self.selectors[name].adopt(own, types)
        }
        placed = [(level, each) for level, each in placed if each.terminals[0].id not in adopted]
        self.components = list(_components(network, placed, lasting))

        self.by_alpha: dict[int, list[int]] = defaultdict(list)
        self.by_type: dict[str, set[int]] = defaultdict(set)
        """The positions of the components that read each."""
        self._connect()

        rules = [terminal.rule for each in self.on_rows for terminal in each.terminals]
        self.written_on_rows = {name for rule in rules for name in writes(rule)}
        productions = network.program.productions
        by_productions = map(ObjectFlows(network.program).writes, productions)
        self.written_on_rows |= set().union(*by_productions) & types.keys()
        self.written_on_rows |= fed_types(network.program)
        self.alphas_on_rows = {
            id: node.type
            for each in self.on_rows
            for id in each.nodes
            if isinstance(node := network.nodes[id], AlphaNode)
        }
        self.used_on_rows = self.written_on_rows.union(
            self.alphas_on_rows.values(), *map(reads, rules)
        )
        if any(rule.goals for rule in rules):
            self.used_on_rows |= queried_types(network.program)
        views = network.program.views.views if network.program.views else ()
        self.rows_need_every_step = (
            bool(can_halt(network.program))
            or any(each.timer and each.timer.then for each in productions)
            or any(isinstance(each, Clock) for each in views)
        )
        """Any step ends a halt, and the firing limit counts a timer's repeats between two."""
        for selector in self.selectors.values():
            selector.serve_only({**self.by_alpha, **self.alphas_on_rows})

    def _connect(self) -> None:
        inlets = defaultdict(list)
        for position, component in enumerate(self.components):
            for each in (e for e in component.in_turn if isinstance(e, AlphaDCluster)):
                id, name = each.output.id, each.input.type.name
                self.by_alpha[component.inputs[id]].append(position)
                self.by_type[name].add(position)
                if isinstance(component, CompiledFamily) and id in component.inlets:
                    inlets[name].append(component.inlets[id])
        for name, own in inlets.items():
            self.selectors[name].connect(own)

    def _note_types(self, network: Network, placed: Sequence[tuple[int, Component]]) -> None:
        types = network.program.types
        placed = sorted(placed, key=lambda pair: pair[0])
        rules = [(level, each.rule) for level, own in placed for each in own.terminals]
        readers = {name: rule.name for _, rule in rules for name in reads(rule)}
        self.tick_readers = {name: rule for name, rule in readers.items() if types[name].schedule}
        made = (c for _, r in rules for c in r.consequences if isinstance(c, Emit))
        self.distinct = {each.type.name for each in made if each.type.distinct}
        for name, level in {name: level for level, rule in rules for name in emits(rule)}.items():
            if types[name].queued and name in readers:
                self.levels[level].queued.add(name)


def _components(
    network: Network, placed: Sequence[tuple[int, Component]], lasting: bool
) -> Iterator[CompiledComponent]:
    """The families, and what they leave of each component."""
    inlet_ids, taken = count(-1, -1), set[int]()
    for family in join_families(network, [each for _, each in placed], lasting):
        taken.update(each.id for each in family.terminals)
        yield CompiledFamily(network, family, lasting, inlet_ids)
    for level, component in placed:
        if left := tuple(each for each in component.terminals if each.id not in taken):
            if len(left) < len(component.terminals):
                component = replace(component, terminals=left, nodes=needed(network, left))
            yield CompiledComponent(network, component, level, lasting)


def _is_filter(component: Component, lasting: bool) -> bool:
    """Whether it is one rule of one fact, with only an alpha node, and nothing to keep."""
    terminal = component.terminals[0]
    made = (each.type for each in terminal.rule.consequences if isinstance(each, Emit))
    keeps = any(terminal.standing or (lasting and k.declared and not k.is_event) for k in made)
    if terminal.rule.selection or terminal.rule.throttle or terminal.rule.goals:
        return False
    return len(component.nodes) == 2 and len(terminal.paths) == 1 and not keeps


_COMPILED: WeakKeyDictionary[Network, dict[bool, Compiled]] = WeakKeyDictionary()


def compiled(network: Network, lasting: bool = False) -> Compiled:
    known = _COMPILED.setdefault(network, {})
    if lasting not in known:
        with CollectorPause():
            known[lasting] = Compiled(network, lasting)
    return known[lasting]

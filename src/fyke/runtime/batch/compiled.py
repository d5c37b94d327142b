"""What the batch runtime works out from a network alone. Its sessions share it, unchanged."""

from collections import defaultdict
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from fyke.model.dependencies import ObjectFlows, can_halt, reads, writes
from fyke.model.expressions import Expr
from fyke.model.rules import Emit
from fyke.network.dress import AlphaDCluster, BetaDCluster, TerminalDCluster, transform
from fyke.network.nodes import AlphaNode, Component, Network
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.family import Family
from fyke.runtime.batch.selection import Selector
from fyke.runtime.batch.stages import Stages

_Alphas = dict[str, dict[int, tuple[Expr, ...]]]
"""By type, then by id, the tests of alpha nodes."""


class CompiledComponent:
    def __init__(self, network: Network, component: Component) -> None:
        self.network = transform(network, component)
        elements = self.network.elements
        self.joins = {each.output.id: each for each in elements if isinstance(each, BetaDCluster)}
        terminals = [each for each in elements if isinstance(each, TerminalDCluster)]
        self.stages = {each.node.id: Stages(each) for each in terminals}
        self.families = {e.node.id: Family([e.node], network.program.types) for e in terminals}
        alphas: _Alphas = defaultdict(dict)
        for each in elements:
            if isinstance(each, AlphaDCluster) and each.input.derived:
                alphas[each.input.type.name][each.output.id] = each.tests
        self.derived = {name: Selector(tests) for name, tests in alphas.items()}
        """For each type that its rules both derive and read."""

    def select(self, name: str, facts: Facts | None) -> Mapping[int, Facts]:
        return self.derived[name].select(facts).passed if facts else {}


class Compiled:
    def __init__(self, network: Network) -> None:
        types = network.program.types
        alphas: _Alphas = defaultdict(dict)
        for node in network.nodes:
            if isinstance(node, AlphaNode):
                alphas[node.type][node.id] = node.tests
        self.selectors = {name: Selector(tests) for name, tests in alphas.items()}

        on_columns = [each for each in network.components if each.runtime == "batch"]
        filters = defaultdict(list)
        for component in filter(_is_filter, on_columns):
            filters[component.terminals[0].rule.patterns[0].type].append(component.terminals[0])
        adopted = {
            id for name, own in filters.items() for id in self.selectors[name].adopt(own, types)
        }
        on_columns = [each for each in on_columns if each.terminals[0].id not in adopted]
        self.components = [CompiledComponent(network, each) for each in on_columns]

        self.by_alpha: dict[int, list[int]] = defaultdict(list)
        self.by_type: dict[str, set[int]] = defaultdict(set)
        """The positions of the components that read each."""
        for position, component in enumerate(on_columns):
            for node in map(network.nodes.__getitem__, component.nodes):
                if isinstance(node, AlphaNode):
                    self.by_alpha[node.id].append(position)
                    self.by_type[node.type].add(position)

        self.on_rows = [each for each in network.components if each.runtime == "rete"]
        rules = [terminal.rule for each in self.on_rows for terminal in each.terminals]
        self.written_on_rows = {name for rule in rules for name in writes(rule)}
        productions = network.program.productions
        by_productions = map(ObjectFlows(network.program).writes, productions)
        self.written_on_rows |= set().union(*by_productions) & types.keys()
        self.alphas_on_rows = {
            id: node.type
            for each in self.on_rows
            for id in each.nodes
            if isinstance(node := network.nodes[id], AlphaNode)
        }
        self.used_on_rows = self.written_on_rows.union(
            self.alphas_on_rows.values(), *map(reads, rules)
        )
        self.rows_need_every_step = bool(can_halt(network.program)) or any(
            each.timer and each.timer.then for each in productions
        )
        """Any step ends a halt, and the firing limit counts a timer's repeats between two."""
        for selector in self.selectors.values():
            selector.serve_only({**self.by_alpha, **self.alphas_on_rows})


def _is_filter(component: Component) -> bool:
    """Whether it is one rule of one fact, with only an alpha node, and nothing to withdraw."""
    terminal = component.terminals[0]
    withdraws = terminal.standing and any(isinstance(c, Emit) for c in terminal.rule.consequences)
    return len(component.nodes) == 2 and len(terminal.paths) == 1 and not withdraws


_COMPILED: WeakKeyDictionary[Network, Compiled] = WeakKeyDictionary()


def compiled(network: Network) -> Compiled:
    if network not in _COMPILED:
        _COMPILED[network] = Compiled(network)
    return _COMPILED[network]

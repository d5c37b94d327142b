"""The indexes that lookups need, and the source that reads them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from fyke.model.dependencies import derived_types
from fyke.model.expressions import Before, Expr
from fyke.model.functions import can_fail
from fyke.model.types import FactType
from fyke.network.nodes import SELF, AlphaNode, Bound, Lookup, Memory, Network, join_nodes
from fyke.runtime.rete.bands import Narrowing, write_limits
from fyke.runtime.rete.entries import ARRIVAL, ORDER, STEP
from fyke.runtime.rete.intervals import write_narrowing
from fyke.runtime.rete.links import link_test
from fyke.runtime.rete.memory import EventIndex, Index, KeyOf, PlainIndex, Watch
from fyke.runtime.rete.scope import Scope
from fyke.runtime.rete.source import Source
from fyke.runtime.rete.spendable import Spendable, SpendableIndex

_RAISED = object()
"""Stands for the parts of a key that can raise, where one did."""
_MISSING = object()
"""Stands for them where one is null or NaN. No lookup asks for it."""

_PARTS = {"order": ORDER, "step": STEP, "arrival": ARRIVAL}

_Parts = tuple[Expr, ...]


class Found(NamedTuple):
    """The locals that hold what an index gave. The facts have yet to pass `tests`."""

    store: Index
    key: str
    bucket: str
    low: str
    high: str
    """For events, the range of the bucket that is within the lookup's bounds."""
    tests: tuple[Expr, ...]
    narrowing: Narrowing | None = None

    @property
    def all(self) -> str:
        if isinstance(self.store, PlainIndex):
            return f"{self.bucket}.values()"
        return self._narrowed("all", f"{self.bucket}[{self.low}:{self.high}]")

    def lazily(self, newest_first: bool = False) -> str:
        """The same facts with no copy made, for a search that may stop early."""
        if isinstance(self.store, PlainIndex):
            return self.all
        steps = (
            f"{self.high} - 1, {self.low} - 1, -1" if newest_first else f"{self.low}, {self.high}"
        )
        scan = f"map({self.bucket}.__getitem__, range({steps}))"
        return self._narrowed("lazily", scan, str(newest_first))

    def _narrowed(self, method: str, scan: str, *more: str) -> str:
        if not self.narrowing:
            return scan
        bands, limits = self.narrowing
        given = ", ".join((self.key, self.bucket, self.low, self.high, limits, *more))
        return f"({bands}.{method}({given}) if {limits} else {scan})"


class Lookups:
    def __init__(self, network: Network, connect: Callable[[int, Index], None]) -> None:
        """`connect` is to feed a new index from the node with the given id."""
        self.watch = Watch()
        self._network, self._connect = network, connect
        self._written = derived_types(network.program)
        self._spendable = {
            join.lookup.memory
            for component in network.components
            for terminal in component.terminals
            for path in (terminal.paths if terminal.rule.selection else ())
            for join in join_nodes(network, path)
        }
        self._indexes: dict[tuple[int, _Parts, _Parts], Index] = {}

    def indexes(self) -> list[tuple[int, Index]]:
        """Each after the id of its memory."""
        return [(name[0], index) for name, index in self._indexes.items()]

    def type_of(self, lookup: Lookup) -> FactType:
        return self._network.program.types[self.memory_of(lookup).type]

    def can_change(self, lookup: Lookup) -> bool:
        """Whether a firing can change what the lookup finds for a token."""
        closed = lookup.before or lookup.through or lookup.earlier_step
        kind = self.type_of(lookup)
        return kind.name in self._written and not (kind.queued or (kind.is_event and closed))

    def prepare(self, lookup: Lookup) -> tuple[Index, Index]:
        """The index on the whole key, and the one for a token whose own key raises."""
        sure, unsure = _split(lookup, lookup.index_key)
        whole = self._index(lookup, sure, unsure)
        return whole, self._index(lookup, sure) if any(map(can_fail, lookup.token_key)) else whole

    def find(self, scope: Scope, lookup: Lookup, watched: bool, if_none: str = "") -> Found:
        """Writes the lookup, which can read the locals `now` and `step`.

        The statement `if_none` is a short cut for an empty bucket.
        """
        source, (index, coarse) = scope.source, self.prepare(lookup)
        sure, unsure = _split(lookup, lookup.token_key)
        key, bucket = source.let(scope.key(sure)), source.local()

        def read(index: Index, *keys: str) -> None:
            if watched and self.can_change(lookup):
                for each in keys:
                    source.line(
                        f"{source.bind(self.watch.read)}.append(({source.bind(index)}, {each}))"
                    )
            if len(keys) > 1:
                source.line(f"{bucket} = {source.bind(index.either)}({', '.join(keys)})")
            elif isinstance(index, PlainIndex):
                source.line(f"{bucket} = {source.bind(index.find)}({keys[0]}, {source.bind({})})")
            else:
                empty = source.bind(Spendable())
                source.line(f"{bucket} = {source.bind(index.buckets)}.get({keys[0]}, {empty})")

        if unsure:
            with source.block("try"):
                whole = source.let(f"({key}, {scope.key(unsure)})")
                read(index, whole, f"({key}, {source.bind(_RAISED)})")
            with source.block("except EvaluationError"):
                read(coarse, key)
        else:
            read(index, key)
        if if_none:
            source.line(f"if not {bucket}: {if_none}")
        if isinstance(index, PlainIndex):
            write_narrowing(scope, lookup, self.type_of(lookup), key, bucket)
            return Found(index, key, bucket, "0", f"len({bucket})", _with_order(lookup))
        head = f"{bucket}.head" if isinstance(index, SpendableIndex) else "0"
        low, high = _bisect(scope, lookup, bucket, head)
        narrowing = None
        if lookup.tests and not unsure and self._is_in_order(lookup):
            narrowing = write_limits(scope, lookup, self.type_of(lookup), index, f"{high} - {low}")
        return Found(index, key, bucket, low, high, lookup.tests, narrowing)

    def memory_of(self, lookup: Lookup) -> Memory:
        memory = self._network.nodes[lookup.memory]
        assert isinstance(memory, Memory)
        return memory

    def _is_in_order(self, lookup: Lookup) -> bool:
        """Whether its buckets are in stream order, which a wait does not keep."""
        return isinstance(self._network.nodes[self.memory_of(lookup).source], AlphaNode)

    def _index(self, lookup: Lookup, sure: _Parts, unsure: _Parts = ()) -> Index:
        index = self._indexes.get(name := (lookup.memory, sure, unsure))
        if index is None:
            memory, kind = self.memory_of(lookup), self.type_of(lookup)
            assert not memory.lifetime.newest or memory.lifetime.key == sure
            key = key_of(kind, sure, unsure)
            index = self._event_index(memory, kind, key) if kind.is_event else PlainIndex(key)
            self._indexes[name] = index
            self._connect(memory.source, index)
        return index

    def _event_index(self, memory: Memory, kind: FactType, key: KeyOf) -> EventIndex:
        lifetime, horizon = memory.lifetime, self._network.revise_within
        if horizon and lifetime.span is not None:
            lifetime = replace(lifetime, span=lifetime.span + horizon)
        if memory.id in self._spendable:
            return SpendableIndex(key, lifetime)
        linked = link_test(lifetime.link, SELF, kind) if lifetime.link else None
        return EventIndex(key, lifetime, linked)


def key_of(kind: FactType, sure: Sequence[Expr], unsure: Sequence[Expr] = ()) -> KeyOf:
    """The function that files a fact. Only the `unsure` parts of its key can raise."""
    source = Source("entry")
    scope = Scope(source)
    scope.bind(SELF, kind, "entry")
    key = scope.key(sure, "return None")
    if unsure:
        with source.block("try"):
            parts = scope.key(unsure, f"return {key}, {source.bind(_MISSING)}")
            source.line(f"return {key}, {parts}")
        source.line(f"except EvaluationError: return {key}, {source.bind(_RAISED)}")
    else:
        source.line(f"return {key}")
    return source.build()


def _split(lookup: Lookup, parts: _Parts) -> tuple[_Parts, _Parts]:
    """The parts of a key that cannot raise on either side of their equality, and the others."""
    sure: list[Expr] = []
    unsure: list[Expr] = []
    for part, *sides in zip(parts, lookup.index_key, lookup.token_key, strict=True):
        (unsure if any(map(can_fail, sides)) else sure).append(part)
    return tuple(sure), tuple(unsure)


def _with_order(lookup: Lookup) -> tuple[Expr, ...]:
    return (
        *(Before(other, lookup.var) for other in lookup.after),
        *(Before(lookup.var, other) for other in lookup.before),
        *(Before(lookup.var, other, or_same=True) for other in lookup.through),
        *lookup.tests,
    )


def _bisect(scope: Scope, lookup: Lookup, bucket: str, head: str) -> tuple[str, str]:
    """Stream order, step and arrival all ascend in a bucket, wherever a lookup can bound them."""
    source = scope.source

    def instant(bound: Bound) -> str:
        return f"{scope.instant(bound.edge)} + {source.bind(bound.offset)}"

    floors = [("left", "arrival", instant(bound)) for bound in lookup.earliest]
    floors += [("right", "order", scope.facts[var].order) for var in lookup.after]
    if lookup.span is not None:
        floors.append(("left", "arrival", f"now - {source.bind(lookup.span)}"))
    ceilings = [("right", "arrival", instant(bound)) for bound in lookup.latest]
    ceilings += [("left", "order", scope.facts[var].order) for var in lookup.before]
    ceilings += [("right", "order", scope.facts[var].order) for var in lookup.through]
    if lookup.earlier_step:
        ceilings.append(("left", "step", "step"))

    low, high = source.let(head), source.let(f"len({bucket})")
    for limits, name, edge, signs in (
        (ceilings, high, f"{high} - 1", {"left": ">=", "right": ">"}),
        (floors, low, low, {"left": "<", "right": "<="}),
    ):
        for side, part, limit in limits:
            outside = f"{bucket}[{edge}][{_PARTS[part]}] {signs[side]} {limit}"
            search = f"bisect_{side}({bucket}, {limit}, {low}, {high}, key={part}_of)"
            source.line(f"if {low} < {high} and {outside}: {name} = {search}")
    return low, high

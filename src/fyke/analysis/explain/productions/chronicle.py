"""Notes each version of each object, and each firing. Every replay gives them the same numbers."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from fyke.analysis.explain.answers import Reason, SourcePlace
from fyke.analysis.explain.trees import shown
from fyke.analysis.explain.words import at_text, value_text
from fyke.model.objects import ObjectType
from fyke.model.productions import Match, Production
from fyke.model.steps import Fact
from fyke.model.types import FactType, Value
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.inspection import Inspection
from fyke.runtime.rete.productions.listener import Listener
from fyke.runtime.rete.productions.tokens import Token


@dataclass(slots=True, eq=False)
class Version:
    number: int
    first: int
    """The number of the object's first version."""
    fact: Fact
    kind: ObjectType
    shape: FactType
    values: tuple[Value, ...]
    interval: tuple[int, int] | None
    before: "Version | None" = None
    readers: Sequence[Collection[str]] = ()
    """For each pattern whose own tests it passed, the rules that have it."""
    maker: "Firing | None" = None
    is_logical: bool = False
    fate: str | None = None
    """How the object went, if this was its last version."""

    @property
    def data(self) -> dict[str, Value]:
        return {e.name: value for e, value in zip(self.shape.fields, self.values, strict=False)}

    def suits(self, match: Match) -> bool:
        return match.type == self.kind.name or match.type in self.kind.supertypes

    def changes(self) -> dict[str, Value]:
        """The fields that differ from the version before, as they were."""
        old = self.before.data if self.before else self.data
        return {n: old.get(n) for n, value in self.data.items() if old.get(n) != value}

    def shown(self, source: SourcePlace | None = None) -> Reason:
        start, end = self.interval or (None, None)
        return shown(self.shape, self.fact.id, self.data, start, end, source)

    def history(self) -> str:
        """To follow what is `shown`."""
        if self.before is None:
            return ", inserted logically" * self.is_logical
        was = ", ".join(f"{name} was {value_text(old)}" for name, old in self.changes().items())
        return f", modified: {was}" if was else ", modified"


@dataclass(slots=True, eq=False)
class Firing:
    number: int
    production: Production
    joined: Sequence[Version]
    clock: int
    made: list[Version] = field(default_factory=list)


class Chronicle(Listener):
    state: Inspection

    def __init__(self) -> None:
        self.versions: list[Version] = []
        self.firings: list[Firing] = []
        self.current: dict[Handle, Version] = {}

    def attach(self, runtime: ReteRuntime) -> None:
        self.state = Inspection(runtime, self)

    @property
    def clock(self) -> int:
        return self.state.store.context.memory.clock

    @property
    def step(self) -> int:
        return self.state.store.context.memory.step

    def version_of(self, handle: Handle) -> Version:
        if not self.versions:  # Those of a checkpoint are there unannounced.
            for each in self.state.store.handles.values():
                self._add(each, None)
        known = self.current.get(handle)
        return known if known and known.fact is handle.fact else self._add(handle, known)

    def enters(self, handle: Handle) -> None:
        self.version_of(handle)

    def leaves(self, handle: Handle) -> None:
        expires, firer, when = handle.kind.expires, self.state.agenda.firer, at_text(self.clock)
        if handle.supports is not None and not (handle.supports and firer):
            fate = f"withdrawn{when}, when it lost its support"
        elif firer:
            fate = f"deleted{when} by rule {firer.name}"
        elif expires is not None and handle.end + expires <= self.clock:
            fate = f"expired{when} (@expires)"
        else:
            fate = f"retracted or replaced{when}"
        self.version_of(handle).fate = fate

    def fires(self, production: Production, match: Token) -> None:
        joined = list(map(self.version_of, match.handles()))
        self.firings.append(Firing(len(self.firings), production, joined, self.clock))

    def made(self, handle: Handle) -> None:
        version = self.version_of(handle)
        origin = handle.held and handle.held.origin
        version.maker, version.is_logical = self.firings[-1], bool(origin and origin.emits)
        self.firings[-1].made.append(version)

    def _add(self, handle: Handle, before: Version | None) -> Version:
        version = self.current[handle] = version_of(handle, len(self.versions), before)
        self.versions.append(version)
        return version


def version_of(handle: Handle, number: int, before: Version | None = None) -> Version:
    kind = handle.kind
    record: tuple[FactType, tuple[Value, ...]] | None = None
    with suppress(Exception):  # It runs the user's getters.
        record = kind.snapshot(handle.item) if kind.snapshot else None
    shape, values = record or (FactType(kind.name, ()), ())
    first, readers = before.first if before else number, [each.users for each in handle.alphas]
    interval = (handle.start, handle.end) if kind.is_event else None
    return Version(number, first, handle.fact, kind, shape, values, interval, before, readers)

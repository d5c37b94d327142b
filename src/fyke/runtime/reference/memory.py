"""The live facts and the clock. An event stays for ever, and every list is in stream order."""

from collections.abc import Collection
from copy import copy
from dataclasses import dataclass

from fyke.model.steps import Fact
from fyke.model.times import DAWN
from fyke.model.types import FactType, Value
from fyke.model.values import value_key
from fyke.runtime.reference.ration import Ration


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A fact, and when it entered."""

    fact: Fact
    type: FactType
    order: int
    """Its place in stream order."""
    step: int
    first: int
    """The `order` of its first version."""
    entered: int = DAWN
    """The clock at that moment."""
    carried: "tuple[Entry, ...]" = ()
    """The causes of a partial match."""

    def __getitem__(self, field: str) -> Value:
        return self.fact.values[self.type.position(field)]

    def edge(self, side: str) -> int:
        instant = self.fact.start if side == "start" else self.fact.end
        assert instant is not None, "only an event has an interval"
        return instant

    @property
    def listed(self) -> "tuple[Entry, ...]":
        """What stands for it in a list of causes."""
        return self.carried if self.type.partial or self.type.schedule else (self,)


class Memory:
    def __init__(self, types: dict[str, FactType], ration: Ration | None = None) -> None:
        self.types, self.ration = types, ration or Ration()
        self.clock = DAWN
        self.step = 0
        """Each round counts as one."""
        self.timer_step: int | None = None
        """If a timer began this step, the number of its first round."""
        self._entered = 0
        self._live: dict[str, tuple[Entry, ...]] = dict.fromkeys(types, ())

    def begin_step(self, clock: int, *, timer: bool) -> None:
        self.step += 1
        self.clock, self.timer_step = clock, self.step if timer else None

    def begin_round(self) -> None:
        self.step += 1

    def __getitem__(self, type_name: str) -> tuple[Entry, ...]:
        return self._live[type_name]

    def __contains__(self, entry: Entry) -> bool:
        return entry in self._live[entry.fact.type]

    def add(self, fact: Fact, succeeds: Entry | None, carried: tuple[Entry, ...]) -> Entry:
        self._entered += 1
        first = succeeds.first if succeeds else self._entered
        kind = self.types[fact.type]
        entry = Entry(fact, kind, self._entered, self.step, first, self.clock, carried)
        self._live[fact.type] += (entry,)
        return entry

    def remove(self, entry: Entry) -> None:
        name = entry.fact.type
        self._live[name] = tuple(each for each in self._live[name] if each is not entry)

    def without(self, entries: Collection[Entry]) -> "Memory":
        """The memory as it would be with these facts gone."""
        other = copy(self)
        other._live = {
            name: tuple(each for each in live if each not in entries)
            for name, live in self._live.items()
        }
        return other

    def at(self, clock: int) -> "Memory":
        """The memory as it would be if only the clock moved."""
        other = copy(self)
        other.clock = clock
        return other

    def with_id(self, type_name: str, id: str) -> list[Entry]:
        return [each for each in self._live[type_name] if each.fact.id == id]

    def with_key_of(self, fact: Fact) -> Entry | None:
        """The live fact that this one would replace."""
        kind = self.types[fact.type]

        def key(of: Fact) -> list[object]:
            return [value_key(of.values[kind.position(name)]) for name in kind.key]

        if not kind.key:
            return None
        return next((each for each in self[fact.type] if key(each.fact) == key(fact)), None)

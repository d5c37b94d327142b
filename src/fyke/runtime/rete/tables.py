"""The live plain facts of each type, and what is known of where each came from."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple, Protocol

from fyke.model import types as t
from fyke.model.changes import ChangeRow
from fyke.model.steps import Fact
from fyke.model.types import FactType, Value
from fyke.model.values import value_key
from fyke.runtime.rete.alpha import Alpha, Selector
from fyke.runtime.rete.entries import ORDER, Entry, Token

if TYPE_CHECKING:
    from fyke.columns.batches import Inserts
    from fyke.runtime.rete.standing import Match

_WITHDRAWN = ("-",)
_OWN_KEYS = (t.BOOL, t.INT, t.DECIMAL, t.STRING, t.BYTES, t.TIMESTAMP, t.DURATION)


class Origin(NamedTuple):
    """The consequence that made a fact."""

    rank: int
    number: int
    emits: bool
    is_member: bool = False
    """Whether it emits a recursive type, whose facts are a set."""
    maker: tuple[str, int] | None = None
    width: int = 0
    """The name and branch of its rule, and how many facts that joins; not for a production."""


class Keeper(Protocol):
    """Holds the input facts of a type that nothing else reads, which spares each its `Held`."""

    def admit(self, fact: Fact, order: int) -> bool:
        """False if it has a live fact with that id."""

    def admit_table(self, rows: "Inserts", orders: Iterator[int]) -> bool:
        """False if it must be given them one by one."""

    def retract(self, id: str) -> bool:
        """False if it has none."""


class Table:
    """The live facts of one plain type."""

    def __init__(self, kind: FactType, select: Selector) -> None:
        self.select = select
        self.keeper: Keeper | None = None
        self.by_id: dict[str, Held] = {}
        self.namesakes: dict[str, list[Held]] = {}
        """The further facts with an id. Only `emit` can repeat one."""
        self.by_key: dict[Hashable, Held] = {}
        self.key_of: Callable[[tuple[Value, ...]], Hashable] | None = None
        if positions := [kind.position(name) for name in kind.key]:
            if all(kind.fields[each].type in _OWN_KEYS for each in positions):
                self.key_of = itemgetter(*positions)
            else:
                self.key_of = lambda values: tuple(value_key(values[each]) for each in positions)

    def with_id(self, id: str) -> Sequence["Held"]:
        return (self.by_id[id], *self.namesakes.get(id, ())) if id in self.by_id else ()


class Held:
    """A plain fact, or a result of an undeclared type that may yet be withdrawn."""

    __slots__ = (
        *("alphas", "dependents", "entry", "first", "founder", "lineage"),
        *("origin", "row", "spares", "table", "token"),
    )

    def __init__(
        self,
        table: Table | None,
        entry: Entry,
        row: ChangeRow | None,
        origin: Origin | None,
        token: Token,
        lineage: tuple[int, ...],
    ) -> None:
        self.table, self.entry = table, entry
        self.first = entry[ORDER]
        """The stream order of its first version."""
        self.alphas: Sequence[Alpha] = ()
        self.lineage = lineage
        """The stream order of the first of the facts that it succeeds, within its own step."""
        self.dependents: Match | dict[Match, None] | None = None
        """The standing matches that join it. Most facts have one, and do without a dict."""
        self.row, self.origin, self.token = row, origin, token
        """Its addition, and the consequence and match that made it, unless it came from input."""
        self.founder: Match | None = None
        """The standing match that keeps it. Following founders never leads in a circle."""
        self.spares: dict[Match, None] | None = None
        """For a member of a set: the other matches that derive it."""

    @property
    def is_emitted(self) -> bool:
        return self.origin is not None and self.origin.emits

    def joined_by(self) -> "Iterable[Match]":
        dependents = self.dependents
        if dependents is None:
            return ()
        return dependents if isinstance(dependents, dict) else (dependents,)

    def withdrawal(self) -> ChangeRow:
        assert self.row
        return tuple.__new__(ChangeRow, _WITHDRAWN + self.row[1:])

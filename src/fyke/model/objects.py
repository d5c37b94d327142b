"""How the engine handles the objects that productions match, which it never looks into itself."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from fyke.model.errors import Span
from fyke.model.steps import Fact
from fyke.model.types import FactType, Value

DEFAULT_ENTRY = ""


@dataclass(frozen=True, slots=True, eq=False)
class ObjectType:
    """If `Program.types` has its name too, its facts can come from input and from flat rules."""

    name: str
    supertypes: frozenset[str] = frozenset()
    """All the other names by which a pattern matches it, however far up."""
    make: Callable[[Fact], Any] | None = None
    """The object of a fact that no production made. Needed if `Program.types` has the type."""
    of_values: Callable[..., Any] | None = None
    """If it is as simple as that: gives a new object of its own class, and cannot fail, when it is
    handed the values of a fact that has no `subject`."""
    snapshot: Callable[[Any], tuple[FactType, tuple[Value, ...]]] | None = None
    """The object as a record of held values, sharing nothing that can change. Without this it is
    not output. The type must be the one in `Program.types` if flat rules read it or it has a key;
    otherwise it can differ from object to object, and equal types should be one object."""
    is_event: bool = False
    interval: Callable[[Any, int], tuple[int, int]] | None = None
    """The start and end of an event that a rule inserts, given the clock. Without this, both are
    the clock."""
    expires: int | None = None
    """An event goes, with no withdrawal, when the clock reaches its end plus this."""


class Packer(Protocol):
    """Turns the values of one checkpoint into JSON. What they share stays shared."""

    def pack(self, value: Any, owner: str) -> Any:
        """Raises UsageError, which names `owner`, if some part of the value cannot be stored."""

    def finish(self) -> Any:
        """What the packed values refer to, and whatever else the front end keeps."""


@dataclass(frozen=True, slots=True, eq=False)
class ObjectModel:
    types: Mapping[str, ObjectType]
    """By name: at least every event type, and every type of `Program.types` that can be matched."""
    type_of: Callable[[Any], ObjectType]
    """For any object that becomes a fact. It must give the same object for the same type."""
    key: Callable[[Any], Hashable]
    """For any value, null too: equal just where the values are equal now, and never changing. The
    engine keeps the value alive as long as the key, so the key may be made from its `id`."""
    export: Callable[[Any], Value]
    """Any value as a held one, for the answer to a query from outside the rules."""
    packer: Callable[[Iterable[Any], list[Any] | None], Packer] | None = None
    """Takes the objects that are facts, which keep their identity even if they are scalars."""
    unpacker: Callable[[Any, list[Any] | None], Callable[[Any], Any]] | None = None
    """Takes what `Packer.finish` gave, and gives the inverse of `pack`. If both are handed a list,
    the user's own objects travel in that, as they are."""
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    """Of the source of each rule, flat or not, by its name; and of each query, by `?name`."""
    disabled: Mapping[str, Span] = field(default_factory=dict)
    """The rules that are left out, since they say that they are not enabled."""
    owned: Callable[[], Iterable[object]] = tuple
    """The user's objects, facts aside, that consequences change."""


@dataclass(frozen=True, slots=True)
class Effects:
    """The most that a consequence can do. The defaults are always right; less is faster.

    The sets are of type names, each of which stands for its subtypes too. None is any type.
    """

    inserts: frozenset[str] | None = None
    modifies: frozenset[str] | None = None
    deletes: frozenset[str] | None = None
    logical: bool = True
    """Whether it may insert logically."""
    halts: bool = True
    unannounced: bool = True
    """Whether it may change what some condition reads (a field, a collection, a global) with no
    `modify` that the condition listens to. Until such a consequence runs, a rule's later matches
    need not even be joined."""


class Actions(Protocol):
    """What a consequence is handed, beside its row. Each action takes effect at once."""

    @property
    def rule(self) -> str:
        """The name of the rule that is firing."""

    @property
    def clock(self) -> int:
        """In microseconds; the epoch until something has set it."""

    def insert(self, item: Any, entry: str = DEFAULT_ENTRY) -> None:
        """An object that is a fact already stays one fact."""

    def insert_logical(self, item: Any) -> None:
        """The fact, or an equal logical one, lasts while this match or another supports it."""

    def modify(self, item: Any, fields: frozenset[str] | None = None) -> None:
        """Tells that these fields, or any if None, have been set. An error unless it is a fact."""

    def delete(self, item: Any) -> None:
        """Does nothing unless it is a fact."""

    def focus(self, group: str) -> None:
        """Puts the agenda group on top of the stack."""

    def clear(self, group: str) -> None:
        """Cancels the waiting matches of the agenda group's productions."""

    def halt(self) -> None:
        """Ends the step after this firing. What is on the agenda waits for the next."""

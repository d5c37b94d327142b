"""Rules as immutable data. docs/semantics.md says what they mean.

Whatever a language takes for granted is spelled out here: a Python `sequence`, for one, arrives as
`Before` and `Gap` conditions. A condition holds if its value is True.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from fyke.model.errors import NOWHERE, Span
from fyke.model.expressions import Expr
from fyke.model.schedules import Grid
from fyke.model.steps import Fact
from fyke.model.types import FactType
from fyke.model.wording import Written

if TYPE_CHECKING:
    from fyke.model.objects import ObjectModel
    from fyke.model.productions import Production, ProductionQuery
    from fyke.model.queries import Goal, Query
    from fyke.model.views import Views

MAIN = "MAIN"
"""The agenda group at the bottom of the focus stack."""


@dataclass(frozen=True, slots=True)
class Controls:
    """How a rule or a production stands on the agenda, salience apart."""

    group: str = MAIN
    """It fires only while this agenda group has the focus."""
    activation_group: str | None = None
    """A firing first cancels all other waiting matches of the rules with this name here."""
    no_loop: bool = False
    """Its own firings give it no new match."""
    lock_on_active: bool = False
    """No firing of a rule of its agenda group gives it a new match."""
    auto_focus: bool = False
    """A new match gives its agenda group the focus."""


UNCONTROLLED = Controls()


@dataclass(frozen=True, slots=True)
class Pattern:
    """A variable, unique in its rule, and the name of the declared type that it ranges over."""

    var: str
    type: str


@dataclass(frozen=True, slots=True)
class Deadline:
    """The events after `anchor` in stream order that end at most `within` after it does."""

    anchor: str
    within: int
    grid: Grid | None = None
    """If given, each of its instants in that time is a deadline, and an occurrence, of its own.
    The quantifier is then an `absent`, and the only one of its rule that has a deadline, and the
    anchor is the rule's only joined event."""
    field: str | None = None
    """If given, this int field of the anchor holds the time, and `within` only bounds it. The rule
    then joins only the anchor, and its one quantifier is an `absent` of a type with no events."""


@dataclass(frozen=True, slots=True)
class Quantifier:
    """`exists`, or `absent` if negated. With a deadline, it waits for events yet to come.

    Its conditions may read its own variable, the joined ones and aggregates.
    """

    negated: bool
    pattern: Pattern
    conditions: tuple[Expr, ...] = ()
    deadline: Deadline | None = None


@dataclass(frozen=True, slots=True)
class Link:
    """What must hold between neighbours in a window. It reads only the two of them."""

    previous: str
    """The variable of the older one. The newer one is the window's."""
    conditions: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Window:
    """Events up to and including `anchor`: those of the last `duration`, or the newest `count`.

    Its conditions may read its own variable, the joined ones and aggregates of earlier windows.
    The arguments of its aggregates may read its own variable and the joined ones.
    """

    pattern: Pattern
    conditions: tuple[Expr, ...]
    anchor: str
    duration: int | None = None
    count: int | None = None
    from_clock: bool = False
    """Whether `duration` counts back from the clock of the occurrence, not the anchor's end."""
    link: Link | None = None
    """Keeps only the newest unbroken run of those. There need then be no `duration` or `count`.
    Each condition reads the member alone, or equates a value of it with one of the anchor."""


@dataclass(frozen=True, slots=True)
class Selection:
    """Which partners an event is matched with. A firing spends them, for this rule only.

    The *arrival* of a match is its newest joined event; the other joined events are its partners.
    """

    policy: Literal["recent", "chronological", "all"]
    spends_arrival: bool = False


@dataclass(frozen=True, slots=True)
class Throttle:
    """Drops an occurrence that comes at most `duration` after a firing with an equal key."""

    key: tuple[Expr, ...]
    """Over the joined variables. Nulls are equal here."""
    duration: int
    extends: bool = False
    """Whether an occurrence that is dropped starts that time again."""


@dataclass(frozen=True, slots=True)
class Emit:
    """Derives a fact, which lasts as long as a standing match does. One value for each field.

    Values may also read `MATCH`, whose edges are the interval of the result.
    """

    type: FactType
    values: tuple[Expr, ...]
    causes: tuple[str, ...] | None = None
    """For a partial type: the joined variables whose causes it carries on, if not all."""


@dataclass(frozen=True, slots=True)
class Insert:
    """As `Emit`, but the fact stays when the match stops holding."""

    type: FactType
    values: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Update:
    """Replaces a joined plain fact with its next version, in which these fields differ."""

    var: str
    fields: tuple[str, ...]
    values: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Retract:
    """Takes away a joined plain fact."""

    var: str
    values: tuple[()] = ()


@dataclass(frozen=True, slots=True)
class Call:
    """Calls user code with these held values once the step is complete."""

    function: Callable[..., object]
    values: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Focus:
    """Puts an agenda group on top of the focus stack, unless it is there."""

    group: str
    values: tuple[()] = ()


@dataclass(frozen=True, slots=True)
class Halt:
    """Ends the step after this firing."""

    values: tuple[()] = ()


Consequence: TypeAlias = Emit | Insert | Update | Retract | Call | Focus | Halt

MATCH = "@match"
"""The variable whose `Edge`s are the start and end of an occurrence, in consequences only."""


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    patterns: tuple[Pattern, ...]
    """The joined variables: at least one."""
    conditions: tuple[Expr, ...]
    consequences: tuple[Consequence, ...]
    quantifiers: tuple[Quantifier, ...] = ()
    windows: tuple[Window, ...] = ()
    salience: int = 0
    span: Span = field(default=NOWHERE, compare=False)
    controls: Controls = UNCONTROLLED
    branch: int = 0
    """Tells apart rules of one name. In ids, its consequences are numbered on from those before."""
    goals: "tuple[Goal, ...]" = ()
    """Only in a rule that joins an event. Arguments read the joined variables and earlier goals;
    conditions, consequences and quantifiers with no deadline may read the answers."""
    selection: Selection | None = None
    throttle: Throttle | None = None
    """Like a selection, only in a rule that joins an event."""
    written: tuple[Written, ...] = field(default=(), compare=False, repr=False)

    @property
    def is_final(self) -> bool:
        """False for a stage of a rule, which only makes partial matches for a later one."""
        return not any(isinstance(c, Emit) and c.type.partial for c in self.consequences)

    def all_patterns(self) -> Iterator[Pattern]:
        yield from self.patterns
        yield from (each.pattern for each in self.quantifiers)
        yield from (each.pattern for each in self.windows)

    def expressions(self) -> Iterator[Expr]:
        yield from self.conditions
        for quantifier in self.quantifiers:
            yield from quantifier.conditions
        for window in self.windows:
            yield from window.conditions
            yield from window.link.conditions if window.link else ()
        for goal in self.goals:
            yield from (value for _, value in goal.arguments)
        yield from self.throttle.key if self.throttle else ()
        for consequence in self.consequences:
            yield from consequence.values

    def type_of(self, var: str) -> str:
        return next(each.type for each in self.all_patterns() if each.var == var)


@dataclass(frozen=True, slots=True)
class Program:
    """The declared types by name, and the rules in the order of their definition."""

    types: dict[str, FactType]
    rules: tuple[Rule, ...]
    productions: "tuple[Production, ...]" = ()
    production_queries: "tuple[ProductionQuery, ...]" = ()
    objects: "ObjectModel | None" = None
    """Needed if there is a production or a production query."""
    order: tuple[str, ...] = ()
    """The names of rules and productions together, as defined. If empty, the rules come first."""
    unbound: tuple[tuple[str, Span], ...] = ()
    """The host names that nothing was bound to, each with its first use. No run can start."""
    queries: "tuple[Query, ...]" = ()
    facts: tuple[Fact, ...] = ()
    """The plain facts that the rule files state. They begin the packet of reference facts."""
    kept: frozenset[str] = frozenset()
    """Types whose records ingress passes on even if no rule reads them, for a store."""
    views: "Views | None" = None
    """If there are any, `types` has `PACKET` and `GRAPH`."""

    def is_standing(self, rule: Rule) -> bool:
        """Whether the rule joins plain facts alone. Its quantifiers are then over plain facts."""
        return not any(self.types[each.type].is_event for each in rule.patterns)

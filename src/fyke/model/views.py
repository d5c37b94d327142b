"""Views as immutable data: standing relations that are kept up to date, and output as differences.

A view is a bag or a set of rows. It is given, or holds the triples of live packets, or is made from
other views. Unlike the facts of a `Rule`, its rows have no identity: cells match if they are equal,
None included, and only the net change of a whole step is ever seen.

Every function here is pure, never raises, and compares equal to itself in another lowering: it is
defined in a module, or is a frozen dataclass.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias

from fyke.model.errors import NOWHERE, Span
from fyke.model.types import STRING, FactType, Field, ListOf, Timing, Value

Cell: TypeAlias = str | bool | None
Row: TypeAlias = tuple[Cell, ...]

PACKET = FactType(
    "Packet",
    (Field("stream", STRING, optional=True), Field("terms", ListOf(STRING))),
    Timing(clocked=True),
)
"""Some triples that come as one event, and go as one. `terms` has three cells for each in turn."""
GRAPH = FactType("@Graph", (Field("name", STRING, optional=True), Field("terms", ListOf(STRING))))
"""A part of a graph of the background. The default graph has no name."""


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


Term: TypeAlias = Variable | Cell


@dataclass(frozen=True, slots=True)
class Computed:
    function: Callable[..., Any]
    arguments: tuple["Formula", ...]


Formula: TypeAlias = Term | Computed


@dataclass(frozen=True, slots=True)
class Atom:
    """Matches each row of a view that has these cells; if `negated`, requires that there is none.

    In a negated atom, a variable that nothing else in the derivation binds stands for any cell.
    """

    view: str
    terms: tuple[Term, ...]
    negated: bool = False
    span: Span = field(default=NOWHERE, compare=False)
    is_demand: bool = field(default=False, compare=False)
    """Whether it only narrows its view to the rows that others ask for, and so explains nothing."""


@dataclass(frozen=True, slots=True)
class Test:
    """Holds if the formula's value is True."""

    formula: Formula
    span: Span = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, slots=True)
class Let:
    """Binds a variable to a value, None included. If something else binds it too, both must agree.

    It reads only what atoms and earlier `Let`s bind.
    """

    variable: Variable
    formula: Formula
    span: Span = field(default=NOWHERE, compare=False)


Part: TypeAlias = Atom | Test | Let


@dataclass(frozen=True, slots=True)
class Derivation:
    """Gives `head` once for each match of `body`, in which order means nothing but for `Let`s.

    A row that a bag has twice matches twice. An empty body has one match.
    """

    head: tuple[Term, ...]
    body: tuple[Part, ...] = ()
    closed: bool = False
    """Whether, from the bases of the views that it reads, it gives only rows of its own base."""
    rule: str = field(default="", compare=False)
    """The user's name for the rule or query that it belongs to."""
    span: Span = field(default=NOWHERE, compare=False)

    @property
    def atoms(self) -> list[Atom]:
        return [each for each in self.body if isinstance(each, Atom)]


@dataclass(frozen=True, slots=True)
class Given:
    """The set of the triples in these `GRAPH`s; if `graphs` is None, in all that have a name."""

    name: str
    graphs: frozenset[str | None] | None = frozenset({None})
    labelled: bool = False
    """Whether a row has the graph's name before its triple."""


@dataclass(frozen=True, slots=True)
class Unwindowed:
    """The set of the triples of the live packets from input, but for those of some streams."""

    name: str
    without: frozenset[str] = frozenset()
    base: str | None = None
    """A fixed set whose rows it has too. A view is *fixed* if it rests on `Given` ones alone."""


@dataclass(frozen=True, slots=True)
class Extent:
    """Which packets of a stream a window holds. A packet that was removed keeps its place."""

    kind: Literal["time", "packets", "triples", "all"]
    size: int = 0
    """Microseconds before the clock, both ends included; or the newest so many packets; or the
    fewest newest packets that have so many triples."""
    step: int | None = None
    """For time: it holds `(T - size, T]`, and *closes* when the clock passes each multiple T."""


@dataclass(frozen=True, slots=True)
class Windowed:
    """The set of the triples of the live packets in a window."""

    name: str
    stream: str
    extent: Extent


@dataclass(frozen=True, slots=True)
class Clock:
    """One row, of one cell: a function of the step's clock, in microseconds."""

    name: str
    function: Callable[[int], Cell]


@dataclass(frozen=True, slots=True)
class Derived:
    """All that its derivations give. Only a set can be recursive, and not through a negation."""

    name: str
    derivations: tuple[Derivation, ...]
    is_set: bool = False
    base: str | None = None
    """For a set: a fixed set whose rows it has too."""


class Accumulator(Protocol):
    """Its result depends only on the values that it has now, not on how it came by them."""

    def change(self, value: Any, weight: int) -> None:
        """Adds so many copies, or takes them away."""

    def result(self) -> Cell: ...


@dataclass(frozen=True, slots=True)
class Summary:
    accumulator: Callable[[], Accumulator]
    column: int | None
    """Whose cells it is given; None for whole rows."""


@dataclass(frozen=True, slots=True)
class Grouped:
    """A row for each group: its keys, then its summaries. With no keys there is always one."""

    name: str
    source: str
    keys: tuple[int, ...]
    summaries: tuple[Summary, ...]


@dataclass(frozen=True, slots=True)
class Ordering:
    """Rows that no ordering tells apart are in the order of their cells as text, None first."""

    column: int
    key: Callable[[Cell], Any]
    descending: bool = False


@dataclass(frozen=True, slots=True)
class Sliced:
    """The rows of a view at some places of an order."""

    name: str
    source: str
    order: tuple[Ordering, ...]
    offset: int = 0
    limit: int | None = None


View: TypeAlias = Given | Unwindowed | Windowed | Clock | Derived | Grouped | Sliced


@dataclass(frozen=True, slots=True)
class Feed:
    """Makes facts of a declared type from an outlet's records, for rules to match.

    An addition is an event, or a plain fact that lasts until it is withdrawn.
    """

    type: str
    values: tuple[tuple[int | None, Callable[[Cell], Value]], ...]
    """For each field, a column (None gives None) and what converts it. These alone may raise
    EvaluationError."""


@dataclass(frozen=True, slots=True)
class Outlet:
    """Outputs a view: its *answer* is the bag of the rows, cut down to the fields of `type`."""

    type: FactType
    """Not declared. It has the outlet's name. Further columns of the view serve only `order`."""
    view: str
    order: tuple[Ordering, ...] = ()
    writes: Literal["changes", "added", "withdrawn", "whole"] = "changes"
    """All but `changes` write events, which are never withdrawn."""
    windows: tuple[str, ...] = ()
    """Those that it has, read or not. `whole` is written when one closes; if none has a step, when
    a packet enters or leaves one; and if there are none, when the answer changes."""
    stream: str | None = None
    """What a step adds to the output is a packet of this stream, for windows only. The fields are
    then those of a triple."""
    feed: Feed | None = None
    fingerprint: str = field(default="", compare=False)
    """Differs if the outlet has come to mean something else."""
    span: Span = field(default=NOWHERE, compare=False)
    text: str = field(default="", compare=False, repr=False)
    """Of its query, which may have come from no file."""

    @property
    def name(self) -> str:
        return self.type.name


@dataclass(frozen=True, slots=True)
class Views:
    views: tuple[View, ...]
    """With distinct names, in any order. Those that no outlet needs cost nothing."""
    outlets: tuple[Outlet, ...]
    """In the order of their output within a step."""
    transient: frozenset[str] = frozenset()
    """The streams whose packets end once they are past all their windows."""

    def fed_types(self) -> frozenset[str]:
        return frozenset(each.feed.type for each in self.outlets if each.feed)


def variables_in(*formulas: Formula) -> Iterator[Variable]:
    for each in formulas:
        if isinstance(each, Variable):
            yield each
        elif isinstance(each, Computed):
            yield from variables_in(*each.arguments)


def value_of(formula: Formula, binding: Mapping[Variable, Cell]) -> Any:
    """The `binding` has every variable of the formula."""
    if isinstance(formula, Computed):
        return formula.function(*(value_of(each, binding) for each in formula.arguments))
    return binding[formula] if isinstance(formula, Variable) else formula


def mentioned_by(part: Part) -> list[Variable]:
    if isinstance(part, Atom):
        return list(variables_in(*part.terms))
    return list(variables_in(part.formula, part.variable if isinstance(part, Let) else None))


def bound_by(*parts: Part) -> set[Variable]:
    bound = {each.variable for each in parts if isinstance(each, Let)}
    atoms = (each for each in parts if isinstance(each, Atom) and not each.negated)
    return bound.union(*map(mentioned_by, atoms))


def constants_of(atom: Atom) -> tuple[tuple[int, Cell], ...]:
    """Each with its column."""
    return tuple((at, term) for at, term in enumerate(atom.terms) if not isinstance(term, Variable))


def base_of(view: View) -> str | None:
    return view.base if isinstance(view, Derived | Unwindowed) else None


def sources_of(view: View) -> list[str]:
    """The views that it is made from."""
    names = [base] if (base := base_of(view)) else []
    if isinstance(view, Derived):
        names += (atom.view for each in view.derivations for atom in each.atoms)
    elif isinstance(view, Grouped | Sliced):
        names.append(view.source)
    return list(dict.fromkeys(names))


def needed_for(names: Iterable[str], views: Mapping[str, View]) -> dict[str, View]:
    """Those of the views that have these names, or that such a view is made from."""
    needed, unseen = dict[str, View](), list(names)
    while unseen:
        if (name := unseen.pop()) in views and name not in needed:
            needed[name] = views[name]
            unseen += sources_of(views[name])
    return needed


def width_of(name: str, views: Mapping[str, View]) -> int:
    """How many cells each of its rows has."""
    match view := views[name]:
        case Derived():
            heads = (len(each.head) for each in view.derivations)
            return max(heads, default=width_of(view.base, views) if view.base else 0)
        case Grouped():
            return len(view.keys) + len(view.summaries)
        case Sliced():
            return width_of(view.source, views)
        case Clock():
            return 1
    return 4 if isinstance(view, Given) and view.labelled else 3


def is_set(view: View) -> bool:
    return view.is_set if isinstance(view, Derived) else not isinstance(view, Sliced)

"""A query as data, with no trace of its syntax. Names that no user can write start with `#`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from fyke.model.errors import NOWHERE, Span
from fyke.model.views import Extent, Formula, Summary, Variable, variables_in

Node: TypeAlias = Variable | str

NOW, IDENTITY = Variable("#now"), Variable("#identity")
"""In a formula: the step's clock, and a text that tells one solution from another."""


@dataclass(frozen=True, slots=True)
class Link:
    """One step along a predicate, or along any but those of a set."""

    predicate: Node | frozenset[str]
    inverse: bool = False


@dataclass(frozen=True, slots=True)
class Chain:
    paths: tuple["Path", ...]


@dataclass(frozen=True, slots=True)
class Choice:
    paths: tuple["Path", ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    path: "Path"
    times: str
    """`?`, `*` or `+`."""


Path: TypeAlias = Link | Chain | Choice | Repeat


@dataclass(frozen=True, slots=True)
class Triple:
    subject: Node
    predicate: Node | frozenset[str]
    object: Node
    span: Span = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, slots=True)
class Reach:
    """A path that matches each pair of ends once, however many ways lead from one to the other."""

    subject: Node
    path: Repeat
    object: Node
    span: Span = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, slots=True)
class Exists:
    pattern: "Group"
    negated: bool


@dataclass(frozen=True, slots=True)
class Expression:
    formula: Formula
    patterns: tuple[tuple[Variable, Exists], ...] = ()
    """Each with the variable that stands for its truth in the formula."""
    span: Span = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, slots=True)
class Among:
    """Holds if the variable is one of these very terms."""

    variable: Variable
    terms: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Same:
    """Holds if both are one term; but two literals are left to `by_value`, if there is that."""

    variables: tuple[Variable, Variable]
    by_value: Expression | None


Filter: TypeAlias = Expression | Exists | Among | Same


@dataclass(frozen=True, slots=True)
class Group:
    elements: tuple["Element", ...]
    filters: tuple[Filter, ...] = ()


@dataclass(frozen=True, slots=True)
class Union:
    branches: tuple[Group, ...]


@dataclass(frozen=True, slots=True)
class Values:
    names: tuple[str, ...]
    rows: tuple[tuple[str | None, ...], ...]


@dataclass(frozen=True, slots=True)
class Window:
    stream: str
    extent: Extent


@dataclass(frozen=True, slots=True)
class Within:
    """A pattern in a window, or in a named graph."""

    graph: Window | Node
    pattern: Group


@dataclass(frozen=True, slots=True)
class Aggregation:
    pattern: Group
    keys: tuple[str, ...]
    summaries: tuple[tuple[str, Summary, str | None], ...]
    """Each between the name of its result and that of its argument."""
    compared: tuple[str, ...] = ()
    """The variables by which `COUNT(DISTINCT *)` tells solutions apart."""


@dataclass(frozen=True, slots=True)
class Select:
    pattern: Group
    names: tuple[str, ...]
    distinct: bool = False
    order: tuple[tuple[str, bool], ...] = ()
    """Variables, each with whether it descends."""
    order_is_projected: bool = True
    """Whether `names` decide the values in `order`."""
    offset: int = 0
    limit: int | None = None
    span: Span = field(default=NOWHERE, compare=False)

    @property
    def is_sliced(self) -> bool:
        return bool(self.offset) or self.limit is not None


@dataclass(frozen=True, slots=True)
class Optional:
    pattern: Group


@dataclass(frozen=True, slots=True)
class Minus:
    pattern: Group


@dataclass(frozen=True, slots=True)
class Bind:
    name: str
    expression: Expression


Pattern: TypeAlias = Triple | Reach | Group | Union | Values | Within | Aggregation | Select
"""What is joined with its neighbours, in any order."""
Element: TypeAlias = Pattern | Optional | Minus | Bind
Writes: TypeAlias = Literal["changes", "added", "withdrawn", "whole"]


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    name: str
    form: Literal["select", "ask", "construct"]
    select: Select
    template: tuple[tuple[Node, Node, Node], ...]
    """Its blank nodes are terms."""
    default_graphs: frozenset[str | None]
    named_graphs: frozenset[str] | None
    """None for all that are loaded."""
    windows: tuple[Window, ...]
    writes: Writes
    stream: str | None
    fingerprint: str
    span: Span = field(default=NOWHERE, compare=False)
    text: str = field(default="", compare=False, repr=False)


def is_visible(name: str) -> bool:
    return not name.startswith("#")


def inverted(path: Path) -> Path:
    match path:
        case Link(predicate, inverse):
            return Link(predicate, not inverse)
        case Chain(paths):
            return Chain(tuple(map(inverted, reversed(paths))))
        case Choice(paths):
            return Choice(tuple(map(inverted, paths)))
    return Repeat(inverted(path.path), path.times)


def in_scope(*elements: Element) -> list[str]:
    """The variables that a solution may bind, as in section 18.2.1 of SPARQL 1.1."""
    names: list[str] = []
    for each in elements:
        if isinstance(each, Select):
            names += each.names
        elif isinstance(each, Aggregation):
            names += (*each.keys, *(name for name, _, _ in each.summaries))
        elif not isinstance(each, Minus):
            names += (*_own_names(each), *in_scope(*_children(each)))
    return list(dict.fromkeys(names))


def mentioned(*items: Element | Filter) -> set[str]:
    """The variables whose values, if they are given from outside, make a difference."""
    names: set[str] = set()
    for each in items:
        match each:
            case Expression(formula, patterns):
                names.update(variable.name for variable in variables_in(formula))
                names |= mentioned(*(pattern for _, pattern in patterns))
            case Exists(pattern):
                names |= mentioned(pattern)
            case Among(variable):
                names.add(variable.name)
            case Same(variables):
                names.update(variable.name for variable in variables)
            case Bind(name, expression):
                names |= {name, *mentioned(expression)}
            case Group(elements, filters):
                names |= mentioned(*elements, *filters)
            case Select() | Aggregation():
                names.update(in_scope(each))
            case _:
                names |= {*_own_names(each), *mentioned(*_children(each))}
    return names


def reaches_in(element: Element) -> Iterator[Reach]:
    if isinstance(element, Reach):
        yield element
    for each in _children(element):
        yield from reaches_in(each)


def _children(element: Element) -> tuple[Element, ...]:
    match element:
        case Group(children) | Union(children):
            return children
        case Within() | Optional() | Minus() | Select() | Aggregation():
            return (element.pattern,)
    return ()


def _own_names(element: Element) -> list[str]:
    nodes: tuple[object, ...] = ()
    match element:
        case Triple(subject, middle, end) | Reach(subject, middle, end):
            nodes = (subject, middle, end)
        case Within(graph):
            nodes = (graph,)
        case Values(names):
            return list(names)
        case Bind(name):
            return [name]
    return [each.name for each in nodes if isinstance(each, Variable)]

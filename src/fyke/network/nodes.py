"""The RETE network as immutable data. Nodes refer to each other by id; state belongs to a runtime.

    facts -> alpha -> [wait] -> memory
                 \\________\\____> join -> join -> terminal: windows, quantifiers, consequences

Join nodes are activated from the left only. A rule has one path of joins for each pattern whose
arrival can complete it (Miranker's TREAT), so partial matches are never stored: all state is facts,
which is what a checkpoint or a revision needs. A production is the exception; see `ProductionNode`.

A fact *arrives* at an alpha node in its own step, and at what follows a wait node in the step that
releases it. "Now" is the clock of the step in which the first fact of a path arrives.
"""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from fyke.model.expressions import Edge, Expr, Gap, rename
from fyke.model.productions import Production, ProductionQuery
from fyke.model.queries import Goal
from fyke.model.rules import Link, Pattern, Program, Rule
from fyke.model.schedules import Grid

SELF = "_"
"""The variable of the one fact that an alpha test or an index key reads."""
MEMBER = "@member"
"""Where rules run as one family: what says which of them a token is for."""


def slot(position: int) -> str:
    """The variable of a token's nth fact in join nodes, which rules share whatever their names."""
    return f"${position}"


@dataclass(frozen=True, slots=True)
class AlphaNode:
    """Passes the facts of a type for which all tests hold. No test can raise."""

    id: int
    type: str
    tests: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Partner:
    """What ends a wait: a later event, in stream order, from an alpha node of an input-only type.

    Keys and tests cannot raise. Keys read SELF; in tests, `slot(0)` waits and `slot(1)` comes.
    """

    alpha: int
    releases: bool
    """True for `exists`: a partner releases the event, and the deadline drops it. False for
    `absent`: a partner drops it."""
    waiting_key: tuple[Expr, ...]
    partner_key: tuple[Expr, ...]
    tests: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class WaitNode:
    """Holds each event until `delay` after its end, then releases it in that instant's step."""

    id: int
    alpha: int
    delay: int
    partner: Partner | None = None
    grid: Grid | None = None
    """If given, the event is released at each of its instants in that time instead."""
    position: int | None = None
    """If given, each event has its own delay, of at most `delay`, at this place in its values."""


@dataclass(frozen=True, slots=True)
class Lifetime:
    """How long a memory needs an event. A plain fact stays until it is retracted."""

    span: int | None
    """An event is needed until the clock is more than this past its arrival; None is for ever."""
    newest: int = 0
    """Of the events older than that, this many for each value of `key` are needed too."""
    key: tuple[Expr, ...] = ()
    link: Link | None = None
    """If given, over SELF: the newest unbroken run of each key's older events is needed too."""
    idle: int | None = None
    """A run that nothing has joined for this long, after `span`, is not needed."""


@dataclass(frozen=True, slots=True)
class Memory:
    """The facts that came from an alpha or wait node, in order of arrival."""

    id: int
    source: int
    type: str
    lifetime: Lifetime


@dataclass(frozen=True, slots=True)
class Bound:
    """An instant: an edge of one of the token's events, plus microseconds."""

    edge: Edge
    offset: int


@dataclass(frozen=True, slots=True)
class Lookup:
    """Finds, for a token, the facts of a memory that `var` can bind: those that meet all below."""

    memory: int
    var: str
    index_key: tuple[Expr, ...] = ()
    """Over SELF."""
    token_key: tuple[Expr, ...] = ()
    """Of the same types, and equal by `value_key`. A null or NaN part finds nothing. If a key can
    raise, its equality is among the tests too, and a key that does raise equals every other."""
    span: int | None = None
    """Arrived at most this long before now."""
    earliest: tuple[Bound, ...] = ()
    latest: tuple[Bound, ...] = ()
    """Ends at or after, and at or before, each of these. Never set for a wait node's memory."""
    after: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    through: tuple[str, ...] = ()
    """Strictly after, strictly before, and not after these variables in stream order. Never set
    for a wait node's memory."""
    earlier_step: bool = False
    """Arrived in an earlier step. So two paths never find one match when facts arrive together."""
    tests: tuple[Expr, ...] = ()
    """Over the token and `var`. They can raise in a window or quantifier node, not in a join."""

    def gaps(self) -> list[Gap]:
        """`earliest` and then `latest`, as conditions."""
        end = Edge(self.var, "end")
        earliest = [Gap(each.edge, end, -each.offset) for each in self.earliest]
        return earliest + [Gap(end, each.edge, each.offset) for each in self.latest]

    def renamed(self, names: dict[str, str]) -> "Lookup":
        """Over other variables. `names` has every one that it reads."""

        def bounds(each: tuple[Bound, ...]) -> tuple[Bound, ...]:
            return tuple(Bound(Edge(names[b.edge.var], b.edge.side), b.offset) for b in each)

        return replace(
            self,
            var=names[self.var],
            token_key=tuple(rename(each, names) for each in self.token_key),
            earliest=bounds(self.earliest),
            latest=bounds(self.latest),
            after=tuple(names[var] for var in self.after),
            before=tuple(names[var] for var in self.before),
            through=tuple(names[var] for var in self.through),
            tests=tuple(rename(each, names) for each in self.tests),
        )


@dataclass(frozen=True, slots=True)
class JoinNode:
    """Extends each token of `left` by each fact found. An alpha or wait node gives `slot(0)`."""

    id: int
    left: int
    lookup: Lookup


@dataclass(frozen=True, slots=True)
class Path:
    """One way into a terminal: a node's tokens, and the rule's name for each of their slots."""

    node: int
    variables: tuple[str, ...]
    start: int
    """The alpha or wait node that the path begins at."""


@dataclass(frozen=True, slots=True)
class FilterNode:
    """Drops a match if a test is not True. A test that raises marks the match as failed instead."""

    tests: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class WindowNode:
    """Gives the aggregates over `lookup.var` their members: all found, or the newest `count`.

    A fact for which one test raises and none is false is a member, and makes the aggregates raise.
    """

    lookup: Lookup
    count: int | None
    link: Link | None = None
    """If given, only the newest unbroken run. The memory is then this node's own."""


@dataclass(frozen=True, slots=True)
class GoalNode:
    """Extends a match by each answer of a query, in their order; if negated, requires none.

    An error in an argument or in the query keeps the match, once, marked as failed. It then skips
    the later goals, and every test and quantifier that reads an answer which it lacks.
    """

    goal: Goal


@dataclass(frozen=True, slots=True)
class QuantifierNode:
    """Keeps a match if the lookup finds a fact, or, if negated, if it finds none.

    If it finds none, but a test raised and none was false for some fact, the match is kept and
    marked as failed.
    """

    lookup: Lookup
    negated: bool


Stage: TypeAlias = FilterNode | WindowNode | GoalNode | QuantifierNode


@dataclass(frozen=True, slots=True)
class TerminalNode:
    """One rule. Tokens from its paths go through its stages; what is left fires, or is a fault.

    For an occurrence the paths give each match once, and may bind further variables, which are no
    causes. For a standing rule they give candidates, perhaps repeatedly, and there is a path from
    each quantifier's variable too: the matches that such a fact's coming or going may change.

    If the rule has a selection, the memories of its joined events and the joins on them are its
    own, so a runtime may take a spent event out of them.
    """

    id: int
    rule: Rule
    rank: int
    """Its place in the order of firing."""
    standing: bool
    paths: tuple[Path, ...]
    stages: tuple[Stage, ...]
    """Over the rule's own variable names."""
    unbounded: tuple[Pattern, ...] = ()
    """The patterns for which this rule needs events kept for ever."""


@dataclass(frozen=True, slots=True)
class ProductionNode:
    """One production. Its elements are its nodes: unlike a rule, it stores its partial matches."""

    production: Production
    index: int
    """Its place among the program's productions."""
    horizons: tuple[int | None, ...]
    """For each pattern, in the order of `walk`: how long after its end an event can still matter.
    None is until it goes."""


Node: TypeAlias = AlphaNode | WaitNode | Memory | JoinNode | TerminalNode


@dataclass(frozen=True, slots=True)
class Component:
    """Rules with a working memory of their own, woken only by their alpha nodes and timers.

    Components share alpha nodes, which hold no state, and nothing else. No rule of one changes
    what another reads.
    """

    terminals: tuple[TerminalNode, ...]
    """By rank."""
    nodes: tuple[int, ...]
    """Every node that they need, alpha nodes too, each after those it reads."""
    runtime: Literal["batch", "rete"]
    """Where the batch runtime runs it. The RETE runtime runs every component itself."""
    reason: str = ""
    """Why it cannot run on columns."""
    partition: tuple[tuple[int, Expr], ...] = ()
    """For each alpha node of events, a key over SELF that cannot raise. Events whose keys differ by
    `value_key` have no bearing on each other, and a derived event has the key of its match. Nulls
    are one key, and so are NaNs. Where rules feed each other, it is given only under revision."""
    productions: tuple[ProductionNode, ...] = ()
    queries: tuple[ProductionQuery, ...] = ()
    inlets: tuple[int, ...] = ()
    """The alpha nodes, among `nodes`, that pass every fact of a type on to those two."""
    views: tuple[int, ...] = ()
    """If it has the program's views: the alpha nodes that pass them packets and the background."""


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Network:
    """Equal only to itself, so that a runtime can remember what it compiled from it."""

    program: Program
    nodes: tuple[Node, ...]
    """By id. A node comes after those it reads."""
    components: tuple[Component, ...]
    revise_within: int | None = None
    """How long after its end an event can be revised. Lifetimes do not include it."""
    optimised: bool = True
    """Whether views, which are planned as they run, have their joins ordered and kept ready."""
    merges: bool = True
    """Whether rules that join may run as families. Not where alpha nodes are shared out by id."""


def join_nodes(network: Network, path: Path) -> list[JoinNode]:
    """From the start of the path to its end."""
    found, node = [], network.nodes[path.node]
    while isinstance(node, JoinNode):
        found.append(node)
        node = network.nodes[node.left]
    return found[::-1]

"""Tells from an event's bare values that its step would do nothing but move the clock.

So it is if no timer or rule is due, and each alpha node either turns the event away or would only
start joins that have no partner for it. The test may wake the runtime for nothing.
"""

from collections.abc import Iterable

from fyke.model import types as t
from fyke.model.expressions import Apply, Attr, Const, Expr, walk
from fyke.model.functions import can_fail
from fyke.network.nodes import SELF, join_nodes, slot
from fyke.runtime.rete.alpha import Alpha
from fyke.runtime.rete.entries import ARRIVAL
from fyke.runtime.rete.route import Route
from fyke.runtime.rete.scope import Access, Scope
from fyke.runtime.rete.source import Source
from fyke.runtime.rete.wiring import Wiring

_MOST = 8
"""For more nodes or routes than this, their own indexes are quicker."""


def write_waking(source: Source, wiring: Wiring, type_name: str, values: str, end: str) -> str:
    """The source of a test that is true unless the event is idle. Its times may be in any zone."""
    alphas = wiring.by_type[type_name]
    if len(alphas) > _MOST or not all(_are_simple(each.tests) for each in alphas):
        return "True"
    scope, kind = Scope(source), wiring.context.network.program.types[type_name]
    scope.facts[SELF] = scope.facts[slot(0)] = Access(kind, "", values, "")
    agenda, heap = source.bind(wiring.context.agenda), source.bind(wiring.timers.heap)
    wakers = [_write_use(scope, wiring, each, end) for each in alphas]
    wakers += f"{agenda}.main", f"{agenda}.interrupted", f"{heap} and {heap}[0][0] < {end}"
    return " or ".join(wakers)


def _write_use(scope: Scope, wiring: Wiring, alpha: Alpha, end: str) -> str:
    tests, routes = list(map(scope.truth, alpha.tests)), wiring.joined_at_once.get(alpha, ())
    if 0 < len(routes) == len(alpha.arrivals) <= _MOST:
        tests.append(f"({' or '.join(_write_partner(scope, wiring, e, end) for e in routes)})")
    return " and ".join(tests) or "True"


def _write_partner(scope: Scope, wiring: Wiring, route: Route, end: str) -> str:
    """Whether the first join has an event with the key, and the newest is not too old."""
    source, joins = scope.source, join_nodes(wiring.context.network, route.path)
    if not joins:
        return "True"
    lookup = joins[0].lookup
    if not _are_simple(lookup.token_key) or any(map(can_fail, lookup.index_key + lookup.token_key)):
        return "True"
    buckets, bucket = source.bind(wiring.context.lookups.prepare(lookup)[0].buckets), source.local()
    found = f"({bucket} := {buckets}.get({scope.key(lookup.token_key)}))"
    offsets = [each.offset for each in lookup.earliest]
    offsets += [] if lookup.span is None else [-lookup.span]
    if not offsets:
        return found
    return f"{found} and {bucket}[-1][{ARRIVAL}] >= {end} + {source.bind(max(offsets))}"


def _are_simple(expressions: Iterable[Expr]) -> bool:
    """Whether they need no `Fact`, read no time, and run none of the user's code."""
    return all(
        isinstance(part, Apply | Attr | Const) and part.type is not t.TIMESTAMP
        for each in expressions
        for part in walk(each)
    )

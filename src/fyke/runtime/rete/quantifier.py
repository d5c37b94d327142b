"""Quantifier nodes: `absent` and `exists`, looked up afresh whenever a match is judged."""

from collections.abc import Container

from fyke.model.functions import can_fail
from fyke.network.nodes import QuantifierNode
from fyke.runtime.rete.entries import ORDER
from fyke.runtime.rete.lookups import Lookups
from fyke.runtime.rete.scope import Scope


def write_quantifier(
    scope: Scope,
    node: QuantifierNode,
    lookups: Lookups,
    watched: bool,
    hidden: Container[int] | None = None,
) -> None:
    """Returns None from the function if the match does not hold; doubt goes to `failure`.

    It does not see the facts whose stream order is in `hidden`.
    """
    source = scope.source
    found = lookups.find(scope, node.lookup, watched)
    if not found.tests and hidden is None:
        source.line(f"if {found.low} {'<' if node.negated else '>='} {found.high}: return None")
        return

    doubt = source.let("None")
    entry = scope.bind(node.lookup.var, lookups.type_of(node.lookup))
    with source.block(f"for {entry} in {found.lazily()}"):
        if hidden is not None:
            source.line(f"if {entry}[{ORDER}] in {source.bind(hidden)}: continue")
        if any(map(can_fail, found.tests)):
            own = source.let("None")
            scope.require(found.tests, "continue", own)
            with source.block(f"if {own} is not None"):
                source.line(f"if {doubt} is None: {doubt} = {own}")
                source.line("continue")
        else:
            scope.require(found.tests, "continue")
        source.line("return None" if node.negated else "break")
    with source.block("else"):
        if not node.negated:
            source.line(f"if {doubt} is None: return None")
        source.line(f"if failure is None: failure = {doubt}")

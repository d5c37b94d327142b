"""The warnings of `fyke check`: rules that are valid, but probably not what their author wants.

A warning that is often wrong gets ignored, so each check keeps quiet where it is in doubt.
"""

from fyke.analysis.checks import dead, duplicates, growth, loops, products, views
from fyke.analysis.checks.findings import Finding
from fyke.analysis.checks.sketches import sketches_of
from fyke.network.nodes import Network

__all__ = ["Finding", "findings"]


def findings(network: Network) -> list[Finding]:
    """In the order of the text. Of a rule that never fires, nothing else is said."""
    program, sketches = network.program, sketches_of(network.program)
    silent = list(dead.never_firing(network, sketches))
    names = {each.rule for each in silent}
    live = [each for each in sketches if each.rule.name not in names]
    found = [
        *silent,
        *duplicates.duplicates(live),
        *loops.loops(program, live),
        *products.cross_products(program, live),
        *(each for each in growth.growing(network, live) if each.rule not in names),
        *(views.of_views(program.views) if program.views else ()),
    ]
    return sorted(dict.fromkeys(found), key=lambda each: (each.span.file, each.span.line))

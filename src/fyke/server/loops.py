"""Keeps out a draft that would fire without end, since that ends the run for every sender.

A loop that its text proves is an error. A draft that closes a circle of types is tried on
the past first.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from fyke.analysis.checks import Finding, findings
from fyke.languages.errors import RuleErrors
from fyke.model.errors import FykeError, RuleError
from fyke.network.nodes import Network
from fyke.runtime.protocol import FiringLimitError
from fyke.server.links import links_of

if TYPE_CHECKING:
    from fyke.analysis.explain.recording import Recording


def check_proven(found: Sequence[Finding], running: Network) -> None:
    """Raises RuleError. A loop that the running rules have too does not hold up other changes."""
    if loops := [each for each in found if each.kind == "loop"]:
        known = {each.rule for each in findings(running) if each.kind == "loop"}
        if new := [each for each in loops if each.rule not in known]:
            raise RuleErrors(RuleError(each.message, each.span, each.rule) for each in new)


def may_loop(network: Network, rules: Collection[str]) -> bool:
    """Whether what one of these rules makes can lead to what it reads."""
    links, following = links_of(network), defaultdict[str, set[str]](set)
    for each in links.values():
        for name in each.reads if each.kind != "query" else ():
            following[name].update(each.makes)
    for rule in rules:
        if rule not in links:
            return True
        reached, fresh = set[str](), set(links[rule].makes)
        while fresh:
            reached |= fresh
            fresh = {made for name in fresh for made in following[name]} - reached
        if not reached.isdisjoint(links[rule].reads):
            return True
    return False


def check_on(past: "Recording", network: Network) -> None:
    """Raises RuleError. Whatever else keeps the past from being replayed is no fault of a draft."""
    from fyke.session.comparing.recordings import try_on

    try:
        try_on(past, network.program)
    except FiringLimitError as error:
        raise RuleError(f"on recent events, {error}") from None
    except FykeError:
        return

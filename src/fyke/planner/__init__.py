"""Turns a program into a RETE network, by a list of small passes over each rule.

A pass marked as an optimisation never changes the output, so `optimise=False` checks them all.
"""

from collections.abc import Callable

from fyke.model.dependencies import derived_types, firing_order
from fyke.model.revision import check_revisable
from fyke.model.rules import Program
from fyke.network.nodes import Network
from fyke.planner.alternatives import split_alternatives
from fyke.planner.constants import fold_constants
from fyke.planner.deadlines import lower_deadlines, pair_waits
from fyke.planner.filters import drop_distinctness, push_filters
from fyke.planner.gaps import imply_gaps
from fyke.planner.indexes import choose_indexes
from fyke.planner.lifetimes import bound_lifetimes, measure_partials
from fyke.planner.objects import ObjectOutline, outline_objects, outline_views
from fyke.planner.outline import Outline, outline_of
from fyke.planner.routes import drop_empty_routes, make_routes, order_joins
from fyke.planner.sharing import build_network
from fyke.planner.views import stratify

PASSES: tuple[Callable[[Outline], Outline], ...] = (
    fold_constants,
    imply_gaps,
    pair_waits,
    lower_deadlines,
    push_filters,
    drop_distinctness,
    make_routes,
    drop_empty_routes,
    order_joins,
    split_alternatives,
    choose_indexes,
    bound_lifetimes,
)
_ESSENTIAL = (lower_deadlines, make_routes)


def plan(program: Program, optimise: bool = True, revise_within: int | None = None) -> Network:
    """Raises RuleError if a rule's result would change its own `absent` or window, or if events
    are to be revised and it cannot be undone."""
    outlines, others = outline_all(program, optimise, revise_within)
    return build_network(program, outlines, others, optimise, revise_within)


def outline_all(
    program: Program, optimise: bool, revise_within: int | None
) -> tuple[list[Outline], list[ObjectOutline]]:
    """The rules by rank, after all passes; and whatever else has a place in the network."""
    if revise_within is not None:
        check_revisable(program)
    derived = derived_types(program)
    outlines = [
        outline_of(rule, rank, program, derived) for rank, rule in enumerate(firing_order(program))
    ]
    for step in PASSES if optimise else _ESSENTIAL:
        if step is pair_waits and revise_within is not None:
            continue  # A partner can be retracted, so it must be remembered.
        if step is split_alternatives and revise_within is not None:
            continue  # A revision finds what it changes by the keys of one route.
        if step is bound_lifetimes:  # The one pass that looks across rules.
            outlines = measure_partials(outlines)
        outlines = list(map(step, outlines))
    if program.views:
        stratify(program.views)
    return outlines, outline_objects(program, optimise) + outline_views(program)

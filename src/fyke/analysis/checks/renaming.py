"""Gives things that are equal but for the names of their variables one key."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import chain, islice, permutations, product
from typing import TypeAlias

Form: TypeAlias = Callable[[Mapping[str, Hashable]], Hashable]
"""Spells the thing with other names for its variables. Order must not show where it is free."""

_MOST_TRIED = 120


def canonical(variables: Sequence[str], form: Form) -> Hashable:
    """Variables are told apart by the part that they play. Those that tie are tried in each order.

    Equal keys always mean equal things. With very many ties, equal things can have other keys.
    """
    ties: dict[int, list[str]] = defaultdict(list)
    for var in variables:
        ties[hash(form({each: each == var for each in variables}))].append(var)
    orders = product(*(islice(permutations(ties[part]), _MOST_TRIED) for part in sorted(ties)))
    return frozenset(
        form({var: number for number, var in enumerate(chain(*order))})
        for order in islice(orders, _MOST_TRIED)
    )

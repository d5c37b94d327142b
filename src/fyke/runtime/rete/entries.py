"""The form in which facts travel through the network.

These are bare tuples, which cost a fifth of an object to make. Stream order comes first, so tokens
sort into the order of firing as they are.
"""

from collections.abc import Callable
from operator import itemgetter
from typing import Final, TypeAlias

from fyke.model.steps import Fact
from fyke.model.types import Value

Entry: TypeAlias = tuple[int, int, int, tuple[Value, ...], Fact]

ORDER: Final = 0
"""The fact's place in stream order. No other fact, nor another version, has the same."""
STEP: Final = 1
ARRIVAL: Final = 2
"""The number and the clock of the step in which it entered, or in which a wait released it."""
VALUES: Final = 3
FACT: Final = 4

Token: TypeAlias = tuple[Entry, ...]
Sink: TypeAlias = Callable[[Entry], None]

order_of, step_of, arrival_of = map(itemgetter, (ORDER, STEP, ARRIVAL))


def orders_of(token: Token) -> tuple[int, ...]:
    """What stands for the token in a set, where its values cannot."""
    return tuple(map(order_of, token))

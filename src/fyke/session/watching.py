"""Measures a runtime after its batches, for a profile and for the limit on state."""

from collections.abc import Callable
from time import perf_counter

from fyke.ingress import Steps
from fyke.model.changes import Output
from fyke.model.errors import RunError
from fyke.runtime.meter import Meter
from fyke.runtime.protocol import Resumable
from fyke.runtime.sizes import Sizes

_NAMED = 3
_MOST_UNCHECKED = 256
"""To measure costs something for each node, which is too much for each single record."""


class StateLimitError(RunError):
    """The runtime is of no use afterwards."""

    def __init__(self, sizes: Sizes, limit: int) -> None:
        largest = [f"{name} ({size:,})" for name, size in sizes.rules.most_common(_NAMED) if size]
        blame = f"the largest rules are {', '.join(largest)}" if largest else "no rule holds them"
        super().__init__(
            f"{sizes.facts:,} facts are held, which is more than {limit:,}; {blame}; see what can "
            "grow with `fyke check --rate`, or raise --max-state (max_state=)"
        )


def watch(
    runtime: Resumable, profile: bool, limit: int | None
) -> tuple[Meter | None, Callable[[Steps], Output]]:
    """Before any step. Gives the meter of a `profile`, and what takes the place of `apply`."""
    if meter := Meter() if profile else None:
        runtime.measure(meter)
    apart, unchecked = min(_MOST_UNCHECKED, (limit or 0) // 16), 0

    def apply(steps: Steps) -> Output:
        nonlocal unchecked
        started = perf_counter()
        output = runtime.apply(steps)
        if meter:
            meter.seconds += perf_counter() - started
            meter.sample(runtime.sizes(matches=True))
        if limit is not None and (unchecked := unchecked + len(steps)) > apart:
            unchecked = 0
            if (sizes := runtime.sizes()).facts > limit:
                raise StateLimitError(sizes, limit)
        return output

    return meter, apply

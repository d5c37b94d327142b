"""Lets a run on tables in memory read wide batches, and cuts them up again where they could harm.

A batch has a fixed cost, which on cheap rules is a third of all. But `auto` chooses a runtime by
timing batches of the usual size, the limit on matches is for each batch, and the RETE runtime makes
an object of every row. So a wide batch goes to the runtime whole only once that `is_brisk`. If
it then meets a limit after all, the run starts again, so that no limit is easier to meet.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from fyke.ingress import Source, Steps
from fyke.io.sources import estimated_records, is_resident
from fyke.model.errors import RunError
from fyke.model.rules import Call
from fyke.network.nodes import Network
from fyke.session.options import Options
from fyke.session.runtimes import ChosenRuntime

WIDE_BATCH = 524_288

_Outcome = TypeVar("_Outcome")


class TooWide(Exception):
    """A batch of more than the usual size failed. Each limit on columns is for one batch."""


def may_widen(
    sources: Sequence[Source], facts: Sequence[Source], network: Network, options: Options
) -> bool:
    """For a run whose user has named no batch size. It must be able to start again, unnoticed."""
    consequences = (each for rule in network.program.rules for each in rule.consequences)
    return (
        all(is_resident(each.data) for each in sources)
        and all(is_resident(each.data) or isinstance(each.data, list) for each in facts)
        and sum(estimated_records(each) or 0 for each in sources) > options.batch_size
        and not any(isinstance(each, Call) for each in consequences)
        and all(each.runtime == "batch" for each in network.components)
        and options.runtime != "rete"
        and options.max_state is None
        and options.store is None
    )


def reading_wide(options: Options) -> Options:
    return replace(options, batch_size=WIDE_BATCH)


def in_portions(
    apply: Callable[[Steps], _Outcome], steps: Steps, size: int, runtime: ChosenRuntime
) -> Iterator[_Outcome]:
    """What `apply` gives for each portion. `size` is the usual one."""
    for part in _portions(steps, size, runtime):
        is_wide = len(part) > size and runtime.is_brisk
        try:
            outcome = apply(part)
        except RunError as error:
            if is_wide:
                raise TooWide from error
            raise
        yield outcome


def _portions(steps: Steps, size: int, runtime: ChosenRuntime) -> Iterator[Steps]:
    """At most `size` steps at a time, and all the rest once the runtime is brisk."""
    if len(steps) <= size or runtime.is_brisk:
        yield steps
    elif isinstance(steps, Sequence):
        yield from (steps[at : at + size] for at in range(0, len(steps), size))
    else:
        from fyke.columns.arranging import cut, whole_steps

        done = 0
        for part in whole_steps(steps, size):
            if done and runtime.is_brisk:
                yield cut(steps, done, len(steps))
                return
            yield part
            done += len(part)

"""Lets a run on tables in memory read wide batches, and cuts them up again where they could harm.

A batch has a fixed cost, which on cheap rules is a third of all. But `auto` chooses a runtime by
timing batches of the usual size, the limit on matches is for each batch, and the RETE runtime makes
an object of every row. So a wide batch goes to the runtime whole only once that `is_brisk`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fyke.ingress import Source, Steps
from fyke.io.sources import estimated_records, is_resident
from fyke.model.rules import Call
from fyke.network.nodes import Network
from fyke.session.options import Options
from fyke.session.runtimes import ChosenRuntime

WIDE_BATCH = 524_288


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


def widened_batches(options: Options) -> Options:
    return replace(options, batch_size=WIDE_BATCH)


def portions(steps: Steps, size: int, runtime: ChosenRuntime) -> Iterator[Steps]:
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

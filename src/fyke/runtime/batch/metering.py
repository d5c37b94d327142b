"""Notes the time and rows of each DCluster. It costs something for each batch, and not each row."""

from collections.abc import Callable, Collection, Iterable, Iterator

import numpy as np

from fyke.columns.batches import Batch
from fyke.network.dress import AlphaDCluster, DState, Element, TerminalDCluster, WaitDCluster
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.family import Family
from fyke.runtime.batch.report import Report
from fyke.runtime.batch.selection import Selected, Selector
from fyke.runtime.batch.streams import Streams
from fyke.runtime.batch.tokens import Tokens
from fyke.runtime.meter import Meter


def in_turn(
    meter: Meter, elements: Iterable[Element], come: Streams, is_first_shard: bool
) -> Iterator[Element]:
    """Each one's time runs until the next is asked for. Only the first shard counts plain facts."""
    watch = come.watch = meter.stopwatch()
    for element in elements:
        if isinstance(element, TerminalDCluster):
            id = element.node.id
        else:
            id = element.id if isinstance(element, DState) else element.output.id
        with watch.timing(id) as reading:
            yield element
        is_derived = isinstance(element, AlphaDCluster) and element.input.derived
        if isinstance(element, WaitDCluster | AlphaDCluster) and (tokens := come.starts.get(id)):
            is_own = is_first_shard or element.output.type.is_event
            reading.rows += len(tokens) * (is_own and (is_derived or element.output.delayed))


def count_input(meter: Meter, batch: Batch, uncounted: Collection[str]) -> None:
    for each in (each for each in batch.inserts if each.type.name not in uncounted):
        meter.stopwatch().readings["type", each.type.name].rows += len(each.place)


def select(
    meter: Meter, name: str, selector: Selector, facts: Facts, uncounted: Collection[int]
) -> Selected:
    """The alpha nodes of a type are searched together, so their time is the type's."""
    watch = meter.stopwatch()
    with watch.timing(("type", name)):
        selected = selector.select(facts, passes := dict[int, int]())
    for id in passes.keys() - uncounted:
        watch.readings[id].rows += passes[id]
    return selected


def fire_family(meter: Meter, family: Family, tokens: Tokens, job: Callable[[], Report]) -> Report:
    """Its members share its time by their rows."""
    watch = meter.stopwatch()
    first = watch.readings[family.ids[0]]
    before = first.seconds
    report = watch.timed(family.ids[0], job)()
    spent, first.seconds = first.seconds - before, before
    for id, rows in zip(family.ids, np.bincount(family.members(tokens)).tolist(), strict=False):
        watch.readings[id].seconds += spent * rows / len(tokens)
    return report

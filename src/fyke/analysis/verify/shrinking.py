"""Makes a failing case smaller for as long as it still fails."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeVar

from fyke.analysis.verify.inputs.streams import Input, as_read
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.views import GRAPH, PACKET

_Case = TypeVar("_Case")
_Item = TypeVar("_Item")
_Change = TypeVar("_Change", bound=Fact | Retraction)

_MOST_TRIES = 600


def shrink(
    case: _Case,
    fails: Callable[[_Case], object],
    ways: Sequence[Callable[[_Case], Iterable[_Case]]],
    may_go_on: Callable[[], bool],
) -> _Case:
    """Each of the `ways` gives smaller cases. It ends when none of those fails."""
    before = None
    while case is not before:
        before = case
        for smaller in ways:
            tried = 0
            while tried < len(candidates := list(smaller(case))) and may_go_on():
                if fails(candidates[tried]):
                    case = candidates[tried]
                else:
                    tried += 1
    return case


def without_some(items: Sequence[_Item]) -> Iterator[tuple[_Item, ...]]:
    """The items less one half, one quarter and so on, down to each single one."""
    size = len(items)
    while size:
        size = (size + 1) // 2
        for start in range(0, len(items), size):
            yield (*items[:start], *items[start + size :])
        size -= size == 1


def with_each_changed(
    items: Sequence[_Item], variants: Callable[[_Item], Iterable[_Item]]
) -> Iterator[tuple[_Item, ...]]:
    for at, item in enumerate(items):
        for variant in variants(item):
            yield (*items[:at], variant, *items[at + 1 :])


def smallest(
    given: Input, finding: _Item, look: Callable[[Input], _Item | None]
) -> tuple[Input, _Item]:
    """An input from which no fact, step or triple can be taken, and what `look` finds on it."""
    findings, tries = [finding], count()

    def fails(smaller: Input) -> bool:
        findings.extend(found := [*filter(None, [look(smaller)])])
        return bool(found)

    ways = (_fewer_steps, _fewer_facts, _fewer_triples)
    return shrink(given, fails, ways, lambda: next(tries) < _MOST_TRIES), findings[-1]


def _fewer_steps(given: Input) -> Iterator[Input]:
    return (as_read(given.facts, steps) for steps in without_some(given.steps))


def _fewer_facts(given: Input) -> Iterator[Input]:
    return (as_read(facts, given.steps) for facts in without_some(given.facts))


def _fewer_triples(given: Input) -> Iterator[Input]:
    def thinner(change: _Change) -> Iterator[_Change]:
        if isinstance(change, Fact) and change.type in (PACKET.name, GRAPH.name):
            name, terms = change.values
            triples = [terms[at : at + 3] for at in range(0, len(terms), 3)]
            for fewer in filter(None, without_some(triples)):
                yield replace(change, values=(name, [term for each in fewer for term in each]))

    def of_step(step: Step) -> Iterator[Step]:
        return (Step(step.clock, each) for each in with_each_changed(step.changes, thinner))

    yield from (Input(facts, given.steps) for facts in with_each_changed(given.facts, thinner))
    yield from (Input(given.facts, steps) for steps in with_each_changed(given.steps, of_step))

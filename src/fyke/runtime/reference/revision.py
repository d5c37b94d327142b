"""How a revision changes the history, and what is then output to correct the old one."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from fyke.model.changes import ChangeRow, Fault, Output, PendingCall
from fyke.model.ids import encode
from fyke.model.steps import Fact, Retraction, Step

_Item = TypeVar("_Item")


def revised(history: Sequence[Step], revision: Fact | Retraction) -> list[Step]:
    assert revision.end is not None
    if isinstance(revision, Fact):
        earlier = sum(step.clock <= revision.end for step in history)
        return [*history[:earlier], Step(revision.end, [revision]), *history[earlier:]]

    def stays(change: Fact | Retraction) -> bool:
        return (change.type, change.id, change.end) != (revision.type, revision.id, revision.end)

    return [Step(step.clock, list(filter(stays, step.changes))) for step in history]


def correction(old: Output, new: Output, places: Mapping[str, int]) -> Output:
    """Between the whole outputs of two histories. `places` is by the name of the rule."""

    def of_record(row: ChangeRow) -> tuple[int, int, str]:
        assert row.end is not None, "no event leads to the result of a standing match"
        return row.end, places[row.rule], row.id

    def of_match(each: Fault | PendingCall) -> tuple[int, tuple[str, ...]]:
        return places[each.rule], each.facts

    before, after = net(old.rows()), net(new.rows())
    gone = sorted(_less(before, after, _record), key=of_record)
    come = sorted(_less(after, before, _record), key=of_record)
    return Output(
        [row._replace(op="-") for row in gone] + come,
        sorted(_less(new.faults, old.faults, _fault), key=of_match),
        sorted(_less(new.calls, old.calls, _call), key=of_match),
    )


def net(rows: Sequence[ChangeRow]) -> list[ChangeRow]:
    """The additions that were not withdrawn."""
    withdrawn = (row for row in rows if row.op == "-")
    return _less((row for row in rows if row.op == "+"), withdrawn, _record)


def _record(row: ChangeRow) -> Hashable:
    return row.id, row.rule, row.start, row.end, row.causes


def _fault(fault: Fault) -> Hashable:
    return fault.rule, fault.facts


def _call(call: PendingCall) -> Hashable:
    return call.rule, call.facts, call.function, *map(encode, call.arguments)


def _less(
    items: Iterable[_Item], others: Iterable[_Item], identity: Callable[[_Item], Hashable]
) -> list[_Item]:
    """Each of the others takes away the first item that is the same."""
    owed, left = Counter(map(identity, others)), []
    for item in items:
        owed[identity(item)] -= 1
        if owed[identity(item)] < 0:
            left.append(item)
    return left

"""Accounts for the producers' records once the rule sets have had them. None goes unseen."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from fyke.ingress import Ingress, Steps
from fyke.ingress.catalogue import ANY_TYPE
from fyke.model.steps import Fact, Retraction
from fyke.session.networks.member import Member
from fyke.session.networks.topology import Agent, Producer
from fyke.session.networks.wiring import Wiring

if TYPE_CHECKING:
    from fyke.columns.arrays import Ints


class Traffic:
    def __init__(self, ingress: Ingress) -> None:
        self._ingress = ingress
        self._given = Counter[tuple[str, str]]()
        """By producer and type."""

    def note(
        self,
        steps: Steps,
        sources: "Ints",
        producers: Sequence[str | None],
        members: Mapping[str, Member],
        wiring: Wiring,
    ) -> None:
        def readers(source: int, name: str | None) -> int:
            inlets = (each.producers.get(producers[source] or "") for each in members.values())
            kind = wiring.entrance.types.get(name or "")
            is_any = kind is None or name == ANY_TYPE
            return sum(1 for each in inlets if each and (is_any or (kind and each.fit(kind))))

        for (source, name), count in _counted(steps, sources).items():
            self._given[producers[source] or "", name] += count
            if not readers(source, name):
                self._ingress.counts.skipped[name] += count
        if not any(each.unknown for each in members.values()):
            return
        # What a rule set upstream withdraws may have been replaced by its key, which is no error.
        unknown = Counter(_place(each) for member in members.values() for each in member.unknown)
        for member in members.values():
            member.unknown = []
        for source, each in _retractions(steps, sources):
            if (count := unknown[_place(each)]) and count >= readers(source, each.type):
                self._ingress.reject_unknown(each)

    def counts(self, members: Mapping[str, Member], wiring: Wiring) -> dict[str, dict[str, int]]:
        """By part, how many records it has `received` and `sent` since the run began."""
        given = Counter(self._given)
        for name, member in members.items():
            stats = member.stats(complete=False)
            for own in (stats.added, stats.withdrawn):
                given.update({(name, kind): count for kind, count in own.items()})
        found = {}
        for part in wiring.topology:
            made = sum(count for (origin, _), count in given.items() if origin == part.name)
            came = sum(count for key, count in given.items() if wiring.route(*key, part.name))
            came = made if isinstance(part, Producer) else came
            found[part.name] = {"received": came, "sent": made if isinstance(part, Agent) else came}
        return found


def _counted(steps: Steps, sources: "Ints") -> Counter[tuple[int, str]]:
    if isinstance(steps, Sequence):
        pairs = zip(sources.tolist(), steps, strict=True)
        return Counter((n, c.type) for n, step in pairs for c in step.changes if type(c) is Fact)
    counts, source = Counter[tuple[int, str]](), sources[steps.step_numbers()]
    for each in steps.inserts:
        own = enumerate(np.bincount(source[each.place]).tolist())
        counts.update({(number, each.type.name): count for number, count in own if count})
    return counts


def _retractions(steps: Steps, sources: "Ints") -> Iterator[tuple[int, Retraction]]:
    if isinstance(steps, Sequence):
        pairs = zip(sources.tolist(), steps, strict=True)
        return ((n, c) for n, step in pairs for c in step.changes if isinstance(c, Retraction))
    source = sources[steps.step_numbers()]
    return ((int(source[place]), each) for place, each in steps.retractions)


def _place(retraction: Retraction) -> tuple[str, str, int]:
    return retraction.id, retraction.source, retraction.position

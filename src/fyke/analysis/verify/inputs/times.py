"""Gives drafts times that keep some bounds. A time only ever moves later, and by the least that
will do, so bounds tend to be met exactly."""

from collections.abc import Mapping, Sequence

from fyke.analysis.verify.inputs.drafts import LONGEST, Draft
from fyke.model.expressions import Edge, Gap


def not_after(first: Edge, second: Edge, by: int = 0) -> Gap:
    """`second` is at least `by` later."""
    return Gap(first, second, -by)


def settle(drafts: Mapping[str, Draft], gaps: Sequence[Gap]) -> bool:
    """False, with nothing changed, if the gaps contradict each other."""
    places = {var: 2 * number for number, var in enumerate(drafts)}
    grains = [draft.grain for draft in drafts.values() for _ in range(2)]
    edges = (at for draft in drafts.values() for at in (draft.start, draft.end))
    times = [at + -at % grain for at, grain in zip(edges, grains, strict=True)]

    def place(edge: Edge) -> int:
        return places[edge.var] + (edge.side == "end")

    limits = [(place(e.left), place(e.right), e.limit) for e in gaps if abs(e.limit) < LONGEST]
    for start, draft in zip(places.values(), drafts.values(), strict=True):
        limits.append((start, start + 1, 0))
        if draft.kind.timing and (draft.kind.timing.is_point or draft.kind.schedule):
            limits.append((start + 1, start, 0))
    for _ in range(len(times) + 2):
        before = times.copy()
        for left, right, limit in limits:
            if (least := times[left] - limit) > times[right]:
                times[right] = least + -least % grains[right]
        if times == before:
            for start, draft in zip(places.values(), drafts.values(), strict=True):
                draft.start, draft.end = times[start : start + 2]
            return True
    return False

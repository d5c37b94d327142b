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
    grains = {var: each.grain for var, each in drafts.items()}
    times, every = dict[Edge, int](), [each for each in gaps if abs(each.limit) < LONGEST]
    for var, draft in drafts.items():
        start, end = Edge(var, "start"), Edge(var, "end")
        times[start], times[end] = (at + -at % grains[var] for at in (draft.start, draft.end))
        every.append(not_after(start, end))
        if draft.kind.timing and (draft.kind.timing.is_point or draft.kind.schedule):
            every.append(not_after(end, start))
    for _ in range(len(times) + 2):
        broken = False
        for gap in every:
            if (least := times[gap.left] - gap.limit) > times[gap.right]:
                times[gap.right], broken = least + -least % grains[gap.right.var], True
        if not broken:
            for edge, instant in times.items():
                setattr(drafts[edge.var], edge.side, instant)
            return True
    return False

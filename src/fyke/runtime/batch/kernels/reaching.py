"""`fyke.runtime.queries.labels`, compiled. The arrays are those of `Arcs` and `Labels`."""

import numpy as np
from numba.extending import register_jitable

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.jit import IntsOut, kernel, part
from fyke.runtime.queries import labels
from fyke.runtime.queries.labels import Arcs, Labels

for _each in (labels.label, labels.components, labels.number, labels.search):
    register_jitable(_each)
for _part in (labels.glance, labels.count_below):  # As `part`s: they make no array.
    register_jitable(forceinline=True, _nrt=False)(_part)
_glance = part(labels.glance)


@kernel
def label_graph(
    source: Ints, target: Ints, born: Ints, died: Ints,
    place: IntsOut, stop: IntsOut, above: IntsOut, rank: IntsOut, low: IntsOut,
    seen: IntsOut, marks: IntsOut, counts: IntsOut,
    since: int,
) -> int:  # fmt: skip
    arcs = Arcs(source, target, born, died)
    return labels.label(arcs, Labels(place, stop, above, rank, low, seen, marks, counts), since)


@kernel
def search_graph(
    source: Ints, target: Ints, born: Ints, died: Ints,
    place: IntsOut, stop: IntsOut, above: IntsOut, rank: IntsOut, low: IntsOut,
    seen: IntsOut, marks: IntsOut, counts: IntsOut,
    firsts: Ints, lasts: Ints, times: Ints,
) -> Mask:  # fmt: skip
    """For each pair of nodes, whether a path joins them at that time. Below 0 is no node."""
    arcs = Arcs(source, target, born, died)
    known = Labels(place, stop, above, rank, low, seen, marks, counts)
    found = np.zeros(len(firsts), np.bool_)
    for each in range(len(firsts)):
        if firsts[each] >= 0 and lasts[each] >= 0:
            at, goal = place[firsts[each]], place[lasts[each]]
            verdict = _glance(known, at, goal)
            if verdict == labels.MAYBE:
                found[each] = labels.search(arcs, known, at, goal, times[each])
            else:
                found[each] = verdict == labels.YES
    return found

"""Groups the nodes of a graph. It knows nothing of rules, and no depth exhausts the stack."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def connected(items: Sequence[_Item], links: Iterable[Iterable[Hashable]]) -> list[list[_Item]]:
    """The items, in order, in the smallest groups that keep together any two that share a link."""
    leader = list(range(len(items)))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = index = leader[leader[index]]
        return index

    first: dict[Hashable, int] = {}
    for index, own in enumerate(links):
        for link in own:
            leader[find(index)] = find(first.setdefault(link, index))
    groups: dict[int, list[_Item]] = defaultdict(list)
    for index, item in enumerate(items):
        groups[find(index)].append(item)
    return list(groups.values())


def strongly_connected(
    roots: Iterable[int], successors: Callable[[int], list[int]]
) -> Iterator[list[int]]:
    """Each component after those that it leads to. This is Gabow's path-based search."""
    places: dict[int, int | None] = {}
    stack, boundaries = list[int](), list[int]()
    path: list[tuple[int | None, Iterator[int]]] = [(None, iter(roots))]
    while path:
        node, untried = path[-1]
        if (following := next(untried, None)) is None:
            path.pop()
            if node is not None and boundaries[-1] == places[node]:
                first = boundaries.pop()
                component, stack[first:] = stack[first:], []
                places |= dict.fromkeys(component)
                yield component
        elif following not in places:
            places[following] = len(stack)
            boundaries.append(len(stack))
            stack.append(following)
            path.append((following, iter(successors(following))))
        elif (place := places[following]) is not None:
            while boundaries[-1] > place:
                boundaries.pop()

"""Puts views and outlets in an order in which each follows all that it is made from."""

from dataclasses import dataclass

from fyke.model.errors import RuleError
from fyke.model.graphs import strongly_connected
from fyke.model.views import (
    Clock,
    Derived,
    Outlet,
    Unwindowed,
    View,
    Views,
    Windowed,
    sources_of,
)


@dataclass(frozen=True, slots=True)
class Stratum:
    """One view or outlet, or the sets that are made from each other."""

    members: tuple[View | Outlet, ...]
    recursive: bool
    fixed: bool
    """Whether it rests on the background alone."""


def stratify(views: Views) -> list[Stratum]:
    """Leaves out what no outlet needs. Raises RuleError if a stream is made from itself."""
    nodes: list[View | Outlet] = [*views.outlets, *views.views]
    numbers = {each.name: n for n, each in enumerate(views.views, len(views.outlets))}
    writers: dict[str | None, list[int]] = {}
    for number, outlet in enumerate(views.outlets):
        writers.setdefault(outlet.stream, []).append(number)

    def sources(number: int) -> list[int]:
        node = nodes[number]
        if isinstance(node, Outlet):
            return [numbers[name] for name in (node.view, *node.windows)]
        if isinstance(node, Windowed):
            return writers.get(node.stream, [])
        return [numbers[name] for name in sources_of(node)]

    strata, changing = [], set[int]()
    for group in strongly_connected(range(len(views.outlets)), sources):
        members = tuple(nodes[n] for n in sorted(group))
        read = {source for n in group for source in sources(n)}
        if recursive := not read.isdisjoint(group):
            _check_recursion(members)
        if read & changing or isinstance(members[0], Outlet | Windowed | Unwindowed | Clock):
            changing.update(group)
        strata.append(Stratum(members, recursive, group[0] not in changing))
    return strata


def _check_recursion(members: tuple[View | Outlet, ...]) -> None:
    if outlets := [each for each in members if isinstance(each, Outlet)]:
        names = " and ".join(each.name for each in outlets)
        raise RuleError(
            f"the stream {outlets[0].stream} is made from itself, by way of {names}; "
            "register the query under another stream's name",
            outlets[0].span,
        )
    own = {each.name for each in members}
    for view in members:
        assert isinstance(view, Derived)
        assert view.is_set
        for derivation in view.derivations:
            if any(atom.negated and atom.view in own for atom in derivation.atoms):
                message = "its result would change what it requires to be absent"
                raise RuleError(message, derivation.span, derivation.rule)

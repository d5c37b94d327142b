"""The values for which a part of a query is wanted. A demand may have too many, never too few."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from fyke.languages.sparql.lowering.bodies import KEY, Body, certain_in
from fyke.languages.sparql.lowering.drafts import Draft
from fyke.model.views import Atom, Let, Part, Test, Variable, bound_by, mentioned_by, variables_in


@dataclass(frozen=True, slots=True)
class Hints:
    """Solutions that are incompatible with one of these sources will be thrown away."""

    sources: tuple[list[Body], ...] = ()

    def adding(self, *sources: list[Body]) -> "Hints":
        kept = list(self.sources)
        for bodies in sources:
            if names := [each for each in certain_in(bodies) if not each.startswith(KEY)]:
                kept.append([each.keeping(names) for each in bodies])
        return Hints(tuple(kept))

    def only(self, names: Collection[str], tag: str) -> "Hints":
        """For a scope in which other variables are not those of these names."""

        def hidden(body: Body) -> Body:
            cells = {n if n in names else f"#{tag}{n}": term for n, term in body.cells.items()}
            return replace(body, cells=cells)

        return Hints(tuple([*map(hidden, bodies)] for bodies in self.sources))

    def knows(self, name: str) -> bool:
        return any(name in bodies[0].cells for bodies in self.sources)

    def values(self, name: str, draft: Draft) -> list[Body]:
        """The demand for a variable that it `knows`."""
        joined, names, left = [Body()], {name}, sorted(self.sources, key=len)
        while near := [each for each in left if not names.isdisjoint(each[0].cells)]:
            left.remove(near[0])
            joined = draft.join(joined, near[0])
            names.update(near[0][0].cells)
        return [loosened(each, [name], draft) for each in joined]


def loosened(body: Body, names: Sequence[str], draft: Draft) -> Body:
    """Without the parts that cost more than they are likely to tell about these variables."""
    wanted = set(variables_in(*body.row(names)))
    binders = [each for each in body.parts if bound_by(each)]
    needed = wanted.union(*(mentioned_by(e) for e in binders if _extension(e, draft) is None))
    kept: list[Part] = []
    for part in reversed(binders):
        added = _extension(part, draft)
        if added is None or not needed.isdisjoint(added):
            kept.insert(0, part)
            needed.update(mentioned_by(part))
    kept = linked(kept, wanted)
    bound = bound_by(*kept)
    tests = [e for e in body.parts if isinstance(e, Test) and bound.issuperset(mentioned_by(e))]
    return replace(body.keeping(names), parts=(*kept, *tests))


def _extension(part: Part, draft: Draft) -> Iterable[Variable] | None:
    """What it binds, if it only adds to solutions."""
    if isinstance(part, Let):
        return [part.variable]
    if isinstance(part, Atom) and part.view in draft.lookups:
        return list(variables_in(*part.terms[draft.lookups[part.view] :]))
    return None


def linked(parts: list[Part], variables: set[Variable]) -> list[Part]:
    """Those that a chain of shared variables ties to these."""
    reached, size = set(variables), -1
    while size != len(reached):
        size = len(reached)
        for own in map(mentioned_by, parts):
            if not reached.isdisjoint(own):
                reached.update(own)
    return [each for each in parts if not reached.isdisjoint(mentioned_by(each))]


@dataclass(frozen=True, slots=True)
class Question:
    """The distinct values that some solutions have for some variables."""

    names: Sequence[str]
    keys: list[str]
    """The names under which `seed` has them a second time, where no join fills them in."""
    seed: Body

    def answered(self, body: Body, view: str, *more: Variable, negated: bool = False) -> Body:
        """One of the solutions that asked, with its row of a view that starts with the keys."""
        return body.adding(Atom(view, (*body.row(self.names), *more), negated))


def question_of(bodies: Sequence[Body], names: Sequence[str], draft: Draft) -> Question:
    if not names:
        return Question(names, [], Body())
    demand = draft.view("demand", [loosened(each, names, draft) for each in bodies], names, True)
    seed, tag = draft.read(demand, names, certain_in(bodies)).as_demand(), draft.tag()
    keys = [f"{KEY}{tag}{name}" for name in names]
    return Question(names, keys, seed.naming(dict(zip(keys, seed.row(names), strict=True))))

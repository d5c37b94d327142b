"""Tells which facts and firings of a production have the values that `why_not` was asked about."""

from collections.abc import Iterable, Sequence

from fyke.analysis.explain.productions.chronicle import Firing, Version
from fyke.analysis.explain.where import Where
from fyke.model import productions as p
from fyke.model.rules import Program
from fyke.model.values import value_key

_ID = "@id"


class Wishes:
    """A consequence is code, so where it takes a result's field from is not known.

    The value of a field that no joined fact has is therefore looked for in all of their fields.
    """

    def __init__(
        self,
        where: Where,
        branches: Sequence[p.Production],
        program: Program,
        versions: Sequence[Version],
    ) -> None:
        """Raises UsageError for a field that the rule has nowhere."""
        self.given = where.given
        rule, joined = branches[0].name, [each for e in branches for each in joined_patterns(e)]
        shapes = list({(id(each.shape), each.kind): each for each in versions}.values())

        def fields(name: str) -> list[str]:
            seen = [e.shape for e in shapes if name in (e.kind.name, *e.kind.supertypes)]
            own = [program.types[name], *seen] if name in program.types else seen
            return [each.name for kind in own for each in kind.fields]

        self._places: dict[str, tuple[str, list[p.Match]]] = {}
        """For each name, a field and the patterns that have it."""
        for match in joined:
            names = match.variable, match.variable.lstrip("$"), match.type
            labels = {f"{each}." for each in names if each}
            for label, name in ((label, n) for n in fields(match.type) for label in ("", *labels)):
                self._places.setdefault(label + name, (name, []))[1].append(match)
        others = [each for name in _types_of(branches, program, versions) for each in fields(name)]
        self._places |= {n: (_ID, joined) for n in (_ID, "id") if n not in (*self._places, *others)}
        where.check(rule, [*self._places, *others])
        self._keys = {name: list(map(value_key, where.readings(name))) for name in self.given}
        self._where = where

    def met_by(self, version: Version, match: p.Match) -> frozenset[str]:
        if not self.given:
            return frozenset()
        data, met = {**version.data, _ID: version.fact.id}, []
        for name in self.given:
            if name in self._places:
                field, matches = self._places[name]
                if field in data and any(each is match for each in matches):
                    met += [name] * self._where.matches(name, data[field])
            elif any(value_key(each) in self._keys[name] for each in version.values):
                met.append(name)
        return frozenset(met)

    def admit(self, firing: Firing) -> bool:
        """By its results if they have the field, or else by its facts."""
        pairs = zip(firing.joined, joined_patterns(firing.production), strict=True)
        met = set[str]().union(*(self.met_by(*each) for each in pairs))
        for name in self.given:
            results = [data[name] for each in firing.made if name in (data := each.data)]
            is_result = any(self._where.matches(name, each) for each in results)
            if not (is_result or (name in met and (name in self._places or not results))):
                return False
        return True

    def of_facts(self, names: Iterable[str]) -> list[str]:
        """Those that are fields of the facts that the rule joins."""
        return [each for each in names if each in self._places]

    def patterns(self, name: str) -> Sequence[p.Match]:
        return self._places[name][1]


def joined_patterns(production: p.Production) -> list[p.Match]:
    """Those whose facts it joins."""
    return [each for each in production.elements if isinstance(each, p.Match)]


def _types_of(
    branches: Sequence[p.Production], program: Program, versions: Sequence[Version]
) -> set[str]:
    """Those that the rule reads anywhere, may insert, or was seen to make."""
    rule, inserts = branches[0].name, [each.effects.inserts for each in branches]
    read = (e.type for b in branches for e in p.walk(b.elements) if isinstance(e, p.Match))
    made = (name for each in inserts for name in (program.types if each is None else each))
    seen = (e.kind.name for e in versions if e.maker and e.maker.production.name == rule)
    return {*read, *made, *seen}

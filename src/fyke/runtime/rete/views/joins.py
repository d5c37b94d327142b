"""Generates the function that joins a change of one atom's view with the rest of its derivation."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import NamedTuple

from fyke.model.views import (
    Atom,
    Computed,
    Derivation,
    Formula,
    Let,
    Test,
    Variable,
    constants_of,
    variables_in,
)
from fyke.planner.views.joins import key_columns
from fyke.runtime.protocol import MatchLimitError
from fyke.runtime.rete.source import Source, tuple_of
from fyke.runtime.rete.views.nodes import Limits, Node
from fyke.runtime.rete.views.recursion import Recursion
from fyke.runtime.rete.views.relations import Reader, Relation
from fyke.runtime.rete.views.tables import Columns, Constants, Fixed

_DEEPEST = 16
"""Python nests only twenty loops, so a longer chain of joins goes on in another function."""


class Target(NamedTuple):
    """The view that a derivation belongs to."""

    view: str
    node: Node
    relations: Mapping[str, Relation]
    peers: Collection[str]
    """The views of its stratum, if that recurses."""
    limits: Limits


def write_joins(
    derivation: Derivation, start: int | None, order: Sequence[int], target: Target
) -> Reader:
    """With no `start` it finds all matches, whatever row it is given."""
    writer = _Writer(derivation, start, target, {}, [])
    if start is not None:
        writer.begin(derivation.body[start])
    return writer.finish(order)


class _Writer:
    """Writes a loop for each atom that binds a variable, and a guard for any other part."""

    def __init__(
        self,
        derivation: Derivation,
        start: int | None,
        target: Target,
        names: dict[Variable, str],
        ranks: list[str],
    ) -> None:
        """The function takes a row, a weight, and what `names` and `ranks` name."""
        self._derivation, self._start, self._target = derivation, start, target
        self._body, self._source = derivation.body, Source("row", "weight", *names.values(), *ranks)
        self._blocks = ExitStack()
        self._names, self._weights, self._ranks = names, ["weight"], ranks
        self._skip, self._depth = "return", 0

    def begin(self, atom: object) -> None:
        assert isinstance(atom, Atom)
        self._unpack(atom, "row", ())
        if atom.negated:
            self._weights = ["-weight"]
        elif atom.view in self._target.peers:
            self._rank(atom, "row")

    def finish(self, order: Sequence[int]) -> Reader:
        with self._blocks:
            for at, number in enumerate(order):
                if self._depth == _DEEPEST:
                    self._hand_over(order[at:])
                    break
                match part := self._body[number]:
                    case Test(formula):
                        self._require(f"{self._value(formula)} is True")
                    case Let(variable, formula):
                        self._bind(variable, self._source.let(self._value(formula)))
                    case Atom() if all(e in self._names for e in variables_in(*part.terms)):
                        self._check(part, number)
                    case Atom():
                        self._join(part, number)
            else:
                self._conclude()
        return self._source.build()

    def _hand_over(self, order: Sequence[int]) -> None:
        names = {variable: f"p{number}" for number, variable in enumerate(self._names)}
        ranks = ["rank"] if self._ranks else []
        rest = _Writer(self._derivation, self._start, self._target, names, ranks).finish(order)
        given = [self._weight(), *self._names.values(), *(self._highest_rank() for _ in ranks)]
        self._source.line(f"{self._source.bind(rest)}(row, {', '.join(given)})")

    def _weight(self) -> str:
        return " * ".join(self._weights)

    def _highest_rank(self) -> str:
        ranks = self._ranks or ["0"]
        return ranks[0] if len(ranks) == 1 else f"max({', '.join(ranks)})"

    def _check(self, atom: Atom, number: int) -> None:
        table, source = self._target.relations[atom.view].table, self._source
        row = source.let(tuple_of(list(map(self._value, atom.terms))))
        holders = [table.base.rows] if table.base else []
        holders += [] if table.is_fixed else [table.rows]
        there = " or ".join(f"{row} in {source.bind(each)}" for each in holders) or "False"
        self._require(f"not ({there})" if atom.negated else there)
        if not atom.negated:
            self._weigh(atom, number, row)

    def _join(self, atom: Atom, number: int) -> None:
        relation, source = self._target.relations[atom.view], self._source
        constants, columns = constants_of(atom), key_columns(atom, self._names)
        cells = [self._value(atom.terms[at]) for at in columns]
        key = cells[0] if len(cells) == 1 else source.let(tuple_of(cells))
        found = []
        if (base := relation.table.base) and base.having(constants):
            found.append(self._in_base(base, constants, columns, key))
        if not relation.table.is_fixed:
            alpha = relation.alpha(constants)
            lookup = f"{source.bind(alpha.index(columns).get)}({key}, ())" if cells else ""
            found.append(lookup or source.bind(alpha.rows))
        if len(found) == 2:
            fixed, live = map(source.let, found)
            found = [f"{source.bind(chain)}({fixed}, {live}) if {live} else {fixed}"]
        row = source.local()
        self._blocks.enter_context(source.block(f"for {row} in ({''.join(found)})"))
        self._skip, self._depth = "continue", self._depth + 1
        self._unpack(atom, row, columns)
        self._weigh(atom, number, row)

    def _in_base(self, base: Fixed, constants: Constants, columns: Columns, key: str) -> str:
        source = self._source
        if not columns:
            return source.bind(base.having(constants))
        if not (index := base.reserved(constants, columns)):  # Many a join is never reached.
            fill = source.bind(partial(base.index, constants, columns))
            source.line(f"if not {source.bind(index)}: {fill}()")
        return f"{source.bind(index.get)}({key}, ())"

    def _unpack(self, atom: Atom, row: str, matched: Collection[int]) -> None:
        for at, term in enumerate(atom.terms):
            if isinstance(term, Variable) and at not in matched:
                self._bind(term, self._source.let(f"{row}[{at}]"))

    def _weigh(self, atom: Atom, number: int, row: str) -> None:
        """A view that is read twice changes for the later atom first, so each match counts once."""
        table, source = self._target.relations[atom.view].table, self._source
        is_behind = self._start is not None and number < self._start and self._overlaps(atom)
        if table.is_set:
            if is_behind:
                self._require(f"{row} != row")
            if atom.view in self._target.peers:
                self._rank(atom, row)
            return
        weight = source.let(f"{source.bind(table.base.rows if table.base else table.rows)}[{row}]")
        if is_behind:
            source.line(f"if {row} == row: {weight} -= abs(weight)")
            self._require(weight)
        self._weights.append(weight)

    def _overlaps(self, atom: Atom) -> bool:
        start = self._body[self._start or 0]
        assert isinstance(start, Atom)
        fixed = dict(constants_of(start))
        return atom.view == start.view and all(fixed.get(c, v) == v for c, v in constants_of(atom))

    def _rank(self, atom: Atom, row: str) -> None:
        ranks = self._source.bind(self._target.relations[atom.view].table.rows.get)
        self._ranks.append(self._source.let(f"{ranks}({row}, 0)"))

    def _conclude(self) -> None:
        target, source = self._target, self._source
        derivation, node = self._derivation, target.node
        head = source.let(tuple_of(list(map(self._value, derivation.head))))
        weight = self._weight()
        if isinstance(node, Recursion):
            invents = bool(self._ranks) and any(isinstance(each, Let) for each in self._body)
            derive = node.deriver(target.relations[target.view], derivation.rule, invents)
            source.line(f"{source.bind(derive)}({head}, {weight}, {self._highest_rank()})")
            return
        pending, limit = source.bind(node.pending), target.limits.matches
        source.line(f"if not {pending}: {source.bind(node.wake)}()")
        error = source.bind(partial(MatchLimitError, derivation.rule, limit))
        source.line(f"elif len({pending}) > {source.bind(limit)}: raise {error}()")
        source.line(f"{pending}[{head}] = {pending}.get({head}, 0) + {weight}")

    def _bind(self, variable: Variable, name: str) -> None:
        if self._names.setdefault(variable, name) != name:
            self._require(f"{name} == {self._names[variable]}")

    def _require(self, condition: str) -> None:
        self._source.line(f"if not ({condition}): {self._skip}")

    def _value(self, formula: Formula) -> str:
        if isinstance(formula, Variable):
            return self._names[formula]
        if isinstance(formula, Computed):
            arguments = ", ".join(self._arguments(formula))
            return f"{self._source.bind(formula.function)}({arguments})"
        return self._source.bind(formula)

    def _arguments(self, formula: Computed) -> Iterator[str]:
        """Python nests only so many brackets, too."""
        for each in formula.arguments:
            value = self._value(each)
            yield self._source.let(value) if isinstance(each, Computed) else value

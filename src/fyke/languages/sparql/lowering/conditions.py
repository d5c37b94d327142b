"""FILTER and BIND, and the patterns that their expressions ask about."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from hashlib import blake2b

from fyke.languages.sparql import algebra as a
from fyke.languages.sparql.functions.values import FALSE, TRUE, date_time_of
from fyke.languages.sparql.lowering.bodies import KEY, Body, substituted
from fyke.languages.sparql.lowering.demands import Hints, Question, question_of
from fyke.languages.sparql.lowering.equalities import keyed_by_value, resources_in
from fyke.languages.sparql.lowering.negation import lacking, shared_by
from fyke.languages.sparql.lowering.scopes import Scope
from fyke.model.views import (
    Atom,
    Cell,
    Clock,
    Computed,
    Formula,
    Let,
    Term,
    Test,
    Variable,
    variables_in,
)

CLOCK = Clock("clock", date_time_of)


class Conditions:
    def __init__(self, scope: Scope, lower: Callable[[a.Group, Scope], list[Body]]) -> None:
        self._scope, self._draft, self._lower = scope, scope.draft, lower
        self._extended: list[Body] = []
        self._assigned: frozenset[str] = frozenset()
        """What the latest run of BINDs gave, and their names. All extend the same solution."""

    def sift(self, bodies: list[Body], filters: Iterable[a.Filter]) -> list[Body]:
        """What narrows a join goes first, so that less is asked of patterns."""
        for each in sorted(filters, key=_precedence):
            match each:
                case a.Among():
                    bodies = [kept for body in bodies for kept in self._among(body, each)]
                case a.Same():
                    bodies = [kept for body in bodies for kept in self._same(body, each)]
                case a.Exists():
                    bodies = self._exists(bodies, each)
                case a.Expression():
                    bodies = self._test(bodies, each)
        return bodies

    def bind(self, bodies: list[Body], bind: a.Bind) -> list[Body]:
        bound = []
        assigned = self._assigned if bodies == self._extended else frozenset()
        for body, formula in self._evaluated(bodies, bind.expression, assigned):
            extended, value = body, formula
            if isinstance(value, Computed):
                value = self._draft.fresh(bind.name)
                let = Let(value, formula, bind.expression.span)
                extended = body.adding(let).naming({}, [value])
            bound += extended.agreeing({bind.name: value}, self._draft.fresh)
        self._extended, self._assigned = bound, assigned | {bind.name}
        return bound

    def _test(self, bodies: list[Body], expression: a.Expression) -> list[Body]:
        evaluated = self._evaluated(bodies, expression)
        return [body.adding(Test(formula, expression.span)) for body, formula in evaluated]

    def _among(self, body: Body, among: a.Among) -> list[Body]:
        term = body.cells.get(among.variable.name)
        if not isinstance(term, Variable):
            return [body] if term in among.terms else []
        if len(among.terms) == 1:
            return body.identifying(term, among.terms[0])
        listed = [Body((), {"term": each}) for each in among.terms]
        atom = Atom(self._draft.view("values", listed, ["term"], True), (term,))
        return [Body((*body.parts, atom), body.cells, body.maybe - {term})]

    def _same(self, body: Body, same: a.Same) -> list[Body]:
        one, other = body.row(each.name for each in same.variables)
        if same.by_value and not {one, other} & resources_in(body, self._draft):
            return self._test([keyed_by_value(body, one, other, self._draft)], same.by_value)
        return body.identifying(one, other)

    def _exists(self, bodies: list[Body], exists: a.Exists) -> list[Body]:
        draft = self._draft
        bodies = draft.indexed(bodies, a.mentioned(exists))
        match exists.pattern:
            case a.Group([a.Triple() as only], []) if exists.negated:
                right = self._scope.triple(only.subject, only.predicate, only.object, only.span)
                if (kept := lacking(bodies, [right], draft)) is not None:
                    return kept
        question, found = self._ask(bodies, exists.pattern)
        return [question.answered(each, found, negated=exists.negated) for each in bodies]

    def _ask(self, bodies: list[Body], pattern: a.Group) -> tuple[Question, str]:
        """And the set of the keys for which the pattern has a solution."""
        names = shared_by(bodies, {*a.mentioned(pattern), *self._scope.keys})
        question = question_of(bodies, names, self._draft)
        matches = self._lower(pattern, replace(self._scope, seed=question.seed, hints=Hints()))
        return question, self._draft.view("exists", matches, question.keys, True)

    def _evaluated(
        self, bodies: list[Body], expression: a.Expression, assigned: Collection[str] = ()
    ) -> list[tuple[Body, Formula]]:
        draft = self._draft
        for variable, exists in expression.patterns:
            bodies = draft.indexed(bodies, a.mentioned(exists))
            question, found = self._ask(bodies, exists.pattern)
            there, missing = (FALSE, TRUE) if exists.negated else (TRUE, FALSE)
            cases = [
                draft.read(found, question.keys, ()).naming({"truth": there}),
                question.answered(question.seed, found, negated=True).naming({"truth": missing}),
            ]
            view = draft.view("truth", cases, [*question.keys, "truth"], True)
            draft.lookups[view], truth = len(question.keys), draft.fresh("exists")
            bodies = [
                question.answered(each, view, truth).naming({variable.name: truth})
                for each in bodies
            ]
        return [self._applied(each, expression.formula, assigned) for each in bodies]

    def _applied(
        self, body: Body, formula: Formula, assigned: Collection[str]
    ) -> tuple[Body, Formula]:
        values: dict[Variable, Formula] = {e: body.cells.get(e.name) for e in variables_in(formula)}
        if a.NOW in values:
            values[a.NOW] = now = Variable("now ")
            body = body.adding(Atom(CLOCK.name, (now,)))
        if a.IDENTITY in values:
            values[a.IDENTITY] = identity_of(body, self._draft.rule, assigned)
        return body, substituted(formula, values)


def identity_of(body: Body, query: str, without: Collection[str] = ()) -> Computed:
    """A text that differs between solutions, unless they are equal."""
    names = (
        name for name in sorted(body.cells) if not name.startswith(KEY) and name not in without
    )
    cells: list[Term] = [each for name in names for each in (name, body.cells[name])]
    return Computed(_digest, (query, *cells))


def _digest(query: str, *cells: Cell) -> str:
    bound = [cells[at : at + 2] for at in range(0, len(cells), 2) if cells[at + 1] is not None]
    return blake2b(ascii((query, bound)).encode(), digest_size=16).hexdigest()


def _precedence(condition: a.Filter) -> int:
    """Equalities of terms come first, then plain tests, then those that match patterns."""
    if isinstance(condition, a.Expression):
        return 3 if condition.patterns else 1
    return 2 if isinstance(condition, a.Exists) else 0

"""Turns the clauses of a rule into parts of derivations, in an order in which each has its inputs.

The order in which they were written means nothing.
"""

from fyke.languages.sparql.reasoning import builtins
from fyke.languages.sparql.reasoning.builtins import BUILTINS, Builtin
from fyke.languages.sparql.reasoning.rules import NIL, TRIPLES, TripleRule
from fyke.languages.sparql.reasoning.syntax import Clause, Written
from fyke.model.errors import RuleError, Span, suggestion
from fyke.model.functions import regex
from fyke.model.terms import is_literal, literal_parts
from fyke.model.views import Atom, Computed, Formula, Let, Part, Term, Test, Variable, bound_by

_IGNORED = ("table", "tableAll")
_REVISED = "an inference goes when its support does; use noValue, or remove the packet"
_FRESH = "it would give another node each time; use makeSkolem(?node, ...)"
_REFUSED = {
    "remove": _REVISED,
    "drop": _REVISED,
    "makeTemp": _FRESH,
    "makeInstance": _FRESH,
    "now": "what a rule concludes cannot depend on when it ran; use NOW() in a query",
    "print": "rules have no side effects; conclude a triple, and query it",
    "hide": "a query shows only what it selects, so leave this out",
    "countLiteralValues": "rules do not count; use COUNT(DISTINCT ...) in a query",
    **dict.fromkeys(("isFunctor", "notFunctor"), "no node is a functor, so leave this out"),
    **dict.fromkeys(
        ("listEqual", "listNotEqual", "listMapAsSubject", "listMapAsObject", "assertDisjointPairs"),
        "reach the members of a list with listContains(list, ?member) or listEntry",
    ),
}


def lowered(written: Written) -> list[TripleRule]:
    """The rule, after those that say which lists it reads."""
    for clause in (*written.body, *written.heads):
        _check(clause, written.name)
    for clause in written.heads:
        if clause.name and clause.name not in _IGNORED:
            message = f"{clause.name} belongs in the rule's body; a head has only triples"
            raise RuleError(message, clause.span, written.name)
    body = RuleBody(written, [atom_of(each) for each in written.body if not each.name])
    heads = [each for each in written.heads if not each.name]
    for each in heads:
        body.require(each, range(3))
    rule = TripleRule(written.name, tuple(map(atom_of, heads)), tuple(body.parts), written.span)
    return [*body.demands, rule] if heads else []


def _check(clause: Clause, rule: str) -> None:
    name, count = clause.name, len(clause.terms)
    if not name or name in _IGNORED:
        return
    if name in _REFUSED:
        raise RuleError(f"{name} is not supported: {_REFUSED[name]}", clause.span, rule)
    if name not in BUILTINS:
        message = f"there is no builtin {name!r}; {suggestion(name, BUILTINS)}"
        raise RuleError(message, clause.span, rule)
    least, most = BUILTINS[name].least, BUILTINS[name].most
    if not least <= count <= (most or count):
        wanted = least if least == most else f"{least} or {most or 'more'}"
        message = f"{name} takes {wanted} argument{'s' * (most != 1)}, but has {count}"
        raise RuleError(message, clause.span, rule)
    if name == "regex" and isinstance(pattern := clause.terms[1], str) and is_literal(pattern):
        try:
            groups = regex(literal_parts(pattern).text).groups
        except ValueError as error:
            raise RuleError(str(error), clause.spans[1], rule) from None
        if count - 2 > groups:
            raise RuleError("the pattern has no group for this", clause.spans[groups + 2], rule)


def atom_of(clause: Clause) -> Atom:
    return Atom(clause.name or TRIPLES, clause.terms, span=clause.span)


class RuleBody:
    """The `parts` of a rule, and as `demands` the rules that ask for the lists which it reads."""

    def __init__(self, written: Written, atoms: list[Atom]) -> None:
        self._rule, self._count = written, 0
        self.parts: list[Part] = [*atoms]
        self.demands: list[TripleRule] = []
        self._bound = bound_by(*self.parts)
        calls = [each for each in written.body if each.name in BUILTINS]
        waiting = [each for each in calls if BUILTINS[each.name].kind != "last"]
        while waiting:
            clause = next((e for e in waiting if not self._unbound(e, _inputs(e))), waiting[0])
            self.require(clause, _inputs(clause))
            waiting.remove(clause)
            self._call(clause, BUILTINS[clause.name])
        for clause in calls:
            if clause.name == "noValue":
                terms = (*clause.terms, self._fresh())[:3]
                self.parts.append(Atom(TRIPLES, terms, negated=True, span=clause.span))
            elif clause.name in ("bound", "unbound"):
                unbound = self._unbound(clause, range(len(clause.terms)))
                if len(unbound) != (0 if clause.name == "bound" else len(clause.terms)):
                    self.parts.append(Test(False, clause.span))

    def require(self, clause: Clause, places: range) -> None:
        for at in self._unbound(clause, places):
            variable = clause.terms[at]
            assert isinstance(variable, Variable)
            raise RuleError(
                f"nothing binds {variable.name}; add a pattern that has it to the rule's body",
                clause.spans[at],
                self._rule.name,
            )

    def _unbound(self, clause: Clause, places: range) -> list[int]:
        terms = clause.terms
        return [n for n in places if isinstance(terms[n], Variable) and terms[n] not in self._bound]

    def _call(self, clause: Clause, builtin: Builtin) -> None:
        terms, span = clause.terms, clause.span
        inputs = tuple(terms[at] for at in _inputs(clause))
        if builtin.function is None:
            self._list(clause)
        elif builtin.kind == "test":
            self.parts.append(Test(Computed(builtin.function, terms), span))
        elif builtin.kind == "groups":
            if len(terms) == 2:
                self._give(self._fresh(), Computed(builtins.Group(0), inputs), span)
            for number, term in enumerate(terms[2:], 1):
                self._give(term, Computed(builtins.Group(number), inputs), span)
        else:
            result = terms[0 if builtin.kind == "first" else -1]
            self._give(result, Computed(builtin.function, inputs), span)

    def _list(self, clause: Clause) -> None:
        """The relations are those of `lists.rules`."""
        name, terms, span = clause.name, clause.terms, clause.span
        asks = Atom("sought", terms) if name == "listNotContains" else Atom("listed", terms[:1])
        self.demands.append(TripleRule(self._rule.name, (asks,), tuple(self.parts), span))
        found = self._fresh()
        if name == "listNotContains":
            self.parts.append(Atom("lacks", (*terms, NIL), span=span))
            return
        if name == "listLength":
            self.parts.append(Atom("place", (terms[0], found, NIL), span=span))
        elif name == "listContains":
            self.parts.append(Atom("member", (terms[0], self._fresh(), found), span=span))
        else:
            self.parts.append(Atom("entry", (terms[0], index := self._fresh(), found), span=span))
            self._give(terms[1], index, span)
        self._give(terms[-1], found, span)

    def _give(self, result: Term, value: Formula, span: Span) -> None:
        """A result that is known already is compared, by value."""
        if isinstance(result, Variable) and result not in self._bound:
            self._bound.add(result)
            self.parts += [Let(result, value, span), Test(Computed(bool, (result,)), span)]
        else:
            self.parts.append(Test(Computed(builtins.equal, (value, result)), span))

    def _fresh(self) -> Variable:
        """No user's variable lacks a question mark."""
        self._count += 1
        return Variable(f"_{self._count}")


def _inputs(clause: Clause) -> range:
    count = len(clause.terms)
    kinds = {"result": range(count - 1), "first": range(1, count), "groups": range(2)}
    return kinds.get(BUILTINS[clause.name].kind, range(count))

"""The rules that come with fyke, from `library/`.

There a call that is no builtin is an atom of an auxiliary relation, in a body or a head. Two more
tests compare terms as text: `differ` and `inOrder`.
"""

import operator
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from fyke.languages.sources import source_of
from fyke.languages.sparql.reasoning.builtins import BUILTINS
from fyke.languages.sparql.reasoning.lowering import RuleBody, atom_of
from fyke.languages.sparql.reasoning.rules import FALSE, SAME_AS, TRIPLES, TripleRule
from fyke.languages.sparql.reasoning.syntax import Parser, Written
from fyke.model.terms import literal
from fyke.model.views import Atom, Computed, Test, Variable

REGIMES = {"rdfs": ("rdfs",), "owl-rl": ("rdfs", "owl-rl")}
"""Each has all that those before it have."""
ABOUT = 4
"""The most terms that a rule which concludes false is about."""
_TESTS = {"differ": operator.ne, "inOrder": operator.le}


def regime_rules(regime: str) -> list[TripleRule]:
    rules = [rule for name in REGIMES[regime] for rule in library(name)]
    return list(map(_irreflexive, rules)) if regime == "owl-rl" else rules


@cache
def library(name: str) -> tuple[TripleRule, ...]:
    """Each rule has one head."""
    path = Path(__file__).with_name("library") / f"{name}.rules"
    statements = Parser(source_of(path.read_text(), str(path))).statements()
    return tuple(rule for e in statements if isinstance(e, Written) for rule in _lowered(e))


def _lowered(written: Written) -> Iterator[TripleRule]:
    atoms = [atom_of(e) for e in written.body if e.name not in BUILTINS and e.name not in _TESTS]
    tests = [Test(Computed(_TESTS[e.name], e.terms)) for e in written.body if e.name in _TESTS]
    body = (*RuleBody(written, atoms).parts, *tests)
    for head in map(atom_of, written.heads):
        if head.view == FALSE:
            about = (*head.terms, *[None] * ABOUT)[:ABOUT]
            head = Atom(FALSE, (literal(written.name), *about))
        yield TripleRule(written.name, (head,), body, written.span)


def _irreflexive(rule: TripleRule) -> TripleRule:
    """Keeps it from concluding `x owl:sameAs x`."""
    (head,) = rule.heads
    if head.view != TRIPLES:
        return rule
    s, p, o = head.terms
    guard, other = Computed(operator.ne, (s, o)), Computed(operator.ne, (p, SAME_AS))
    if p != SAME_AS:
        if not isinstance(p, Variable) or Test(other) in rule.body:
            return rule
        guard = Computed(operator.or_, (other, guard))
    return TripleRule(rule.name, rule.heads, (*rule.body, Test(guard)), rule.span)

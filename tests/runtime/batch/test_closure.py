"""The closure on columns, against a naive one."""

import operator
import random
from itertools import pairwise

import pytest

from fyke.model.views import Atom, Computed, Derivation, Derived, Let, Variable
from fyke.model.views import Test as Holds
from fyke.runtime.batch import closure, index
from fyke.runtime.batch.closure import close, tables
from fyke.runtime.protocol import FiringLimitError, MatchLimitError
from fyke.runtime.rete.views import assembly
from tests.effort import seeds
from tests.languages.sparql.reasoning.reasoner import Reasoner, rule_file, triples

CELLS = ["a", "b", "c", "d", "e", None, True]
X, Y, Z, W = VARIABLES = [Variable(name) for name in "xyzw"]


def first(a, b):
    return min(a, b, key=str)


def is_before(a, b):
    return str(a) < str(b)


def value(formula, match):
    if isinstance(formula, Computed):
        return formula.function(*(value(each, match) for each in formula.arguments))
    return match[formula] if isinstance(formula, Variable) else formula


def unified(terms, row, match):
    match = dict(match)
    for term, cell in zip(terms, row, strict=True):
        if (match.setdefault(term, cell) if isinstance(term, Variable) else term) != cell:
            return []
    return [match]


def derived(derivation, rows):
    matches = [{}]
    for part in derivation.body:
        if isinstance(part, Holds):
            matches = [each for each in matches if value(part.formula, each) is True]
        elif isinstance(part, Let):
            found = (unified([part.variable], [value(part.formula, m)], m) for m in matches)
            matches = [match for each in found for match in each]
        elif part.negated:
            own = rows[part.view]
            matches = [m for m in matches if tuple(value(e, m) for e in part.terms) not in own]
        else:
            matches = [
                n for m in matches for r in rows[part.view] for n in unified(part.terms, r, m)
            ]
    return {tuple(value(each, match) for each in derivation.head) for match in matches}


def some_derivation(rng, own):
    def link(a, b):
        return Atom(rng.choice([own, own, "one", "two"]), (a, rng.choice(["a", "a", "b", W]), b))

    if rng.random() < 0.6:  # Such as may, or may nearly, carry a row along a transitive relation.
        body = [link(X, Y), link(*rng.choice([(Y, Z), (Y, Z), (Z, Y)]))]
        head = (X, body[0].terms[1], Z)
    else:
        terms = (rng.choices([*VARIABLES * 2, "a", None], k=3) for _ in range(rng.randint(1, 2)))
        body = [link(X, Y), *(Atom(rng.choice(["one", "two", "given"]), (*e,)) for e in terms)]
        head = (*rng.choices([X, Y, "a"], k=3),)
    bound = [e for e in VARIABLES if any(e in atom.terms for atom in body)]
    pair = tuple(rng.sample(bound, 2))
    others = [
        Holds(Computed(rng.choice([operator.ne, operator.ne, operator.eq, is_before]), pair)),
        Holds(Computed(operator.ne, (pair[0], "c"))),
        Atom("given", (pair[0], "b", pair[1]), negated=True),
        Let(rng.choice(VARIABLES), Computed(first, pair)),
    ]
    return Derivation(head, (*body, *rng.sample(others, rng.choice([0, 0, 1, 2]))))


@pytest.mark.parametrize("seed", seeds(150))
def test_generated_derivations(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(index, "CHUNK", rng.choice([4, 1000]))
    given = {(rng.choice(CELLS), rng.choice("aab"), rng.choice(CELLS)): 1 for _ in range(9)}
    views = [
        Derived(name, tuple(some_derivation(rng, name) for _ in range(3)), True, base)
        for name, base in (("one", "given"), ("two", rng.choice(["given", None])))
    ]
    rows = {"given": set(given)} | {each.name: set(given if each.base else ()) for each in views}
    while True:
        found = [(e.name, derived(each, rows)) for e in views for each in e.derivations]
        if all(some <= rows[name] for name, some in found):
            break
        for name, some in found:
            rows[name] |= some
    closed, done = close(views, {"given": given}, 10_000)
    assert closed == {each.name: dict.fromkeys(rows[each.name], 1) for each in views}
    assert set(done) == {(e.name, each) for e in views for each in e.derivations}


@pytest.fixture
def on_columns(monkeypatch):
    monkeypatch.setattr(assembly, "BULK", 0)


def chain(predicate, size):
    return " ".join(f"(:n{a} {predicate} :n{b})" for a, b in pairwise(range(size)))


@pytest.mark.parametrize(
    "background",
    [
        chain("rdfs:subClassOf", 60) + "".join(f"(:x{n} rdf:type :n0)" for n in range(60)),
        chain(":p", 60) + "(:p rdf:type owl:TransitiveProperty)",
        chain("owl:sameAs", 60) + "(:n0 :p :o) (:s :p :n1)",
    ],
    ids=["hierarchy", "chain", "clique"],
)
def test_the_matches_made_are_in_proportion_to_the_rows(background, on_columns, monkeypatch):
    offered, add = [], tables.Table.add

    def counting(self, columns, size, maker):
        offered.append(size)
        add(self, columns, size, maker)

    monkeypatch.setattr(tables.Table, "add", counting)
    inferred = Reasoner(background, entail="owl-rl").inferred
    assert 1_700 < len(inferred) < sum(offered) < 5 * len(inferred)


def test_a_small_background_with_a_large_closure_moves_to_columns(monkeypatch):
    calls = []
    monkeypatch.setattr(assembly, "BULK", 500)
    monkeypatch.setattr(closure, "close", lambda *given: calls.append(given) or close(*given))
    assert len(Reasoner(chain("rdfs:subClassOf", 10), entail="rdfs").inferred) == 9 * 8 // 2
    assert not calls
    assert len(Reasoner(chain("rdfs:subClassOf", 40), entail="rdfs").inferred) == 39 * 38 // 2
    assert calls


def test_values_that_are_long_in_the_making_are_left_to_the_rows(tmp_path, on_columns):
    rules = (
        "[(:a :n ?n) lessThan(?n 99) addOne(?n ?m) -> (:a :n ?m)] [(:a :n 99) -> (:a :is :done)]"
    )
    expected = "(:a :is :done)" + "".join(f"(:a :n {n})" for n in range(1, 100))
    assert Reasoner("(:a :n 0)", rule_file(tmp_path, rules)).inferred == triples(expected)


def test_values_without_end_meet_the_firing_limit(tmp_path, on_columns):
    rules = rule_file(tmp_path, "[count: (:a :n ?n) addOne(?n ?m) -> (:a :n ?m)]")
    with pytest.raises(FiringLimitError, match="rule count made more than 500"):
        Reasoner("(:a :n 0)", rules, firing_limit=500)


def test_too_many_rows_at_once_meet_the_match_limit():
    pairs = Derivation((X, Y), (Atom("all", (X, X)), Atom("all", (Y, Y))), rule="pairs")
    given = {"given": [(str(n), str(n)) for n in range(40)]}
    with pytest.raises(MatchLimitError, match="rule pairs has more than 1,000"):
        close([Derived("all", (pairs,), True, "given")], given, 1_000)

"""Packets come and go, schema among them. After every step the default graph and a window must
hold what owlrl entails, or the fixed point of the rules, restated as SPARQL, in pyoxigraph.
"""

import random
from datetime import UTC, datetime, timedelta

import owlrl
import pyoxigraph
import pytest
import rdflib
from rdflib import OWL, RDF, RDFS, Literal, Namespace, URIRef

import fyke.rdf
from fyke.runtime.rete.views import assembly
from tests.effort import examples

EX = Namespace("http://example.org/")
THINGS = [EX[each] for each in "abcd"]
CLASSES = [EX[each] for each in "ABCD"]
PROPERTIES = [EX[each] for each in "pqrs"]
SEEDS = examples(12, "FYKE_ENTAILMENT_SEEDS")
QUERIES = {
    "all": "SELECT * { ?s ?p ?o }",
    "window": f"SELECT * {{ STREAM <{EX.w}> [COUNT 2] {{ ?s ?p ?o }} }}",
}


def follow(rng, closure, background, some_triples, monkeypatch, **options):
    monkeypatch.setattr(assembly, "BULK", rng.choice([0, assembly.BULK]))
    known = {}

    def closed(triples):
        if (key := frozenset(triples)) not in known:
            found = closure(key)
            known[key] = {
                e for e in found if not isinstance(e[0], Literal) and type(e[1]) is URIRef
            }
        return known[key]

    def held(ids):
        return {triple for id in ids for triple in live.get(id, ())}

    facts, live, streamed = rdflib.Graph(), {}, []
    facts += background
    with fyke.rdf.Session(facts=facts, **options) as session:
        queries, late = {}, rng.randrange(4)
        for step in range(7):
            for name, text in QUERIES.items():
                if step == (late if name == "window" else 0):
                    queries[name] = session.register(text, name=name)
            default, window = background | held(live.keys() - streamed), held(streamed[-2:])
            expected = {
                "all": closed(default | held(streamed)),
                "window": window | (closed(default | window) - closed(default)),
            }
            for name, query in queries.items():
                found = [(each["s"], each["p"], each["o"]) for each in query.solutions()]
                assert set(found) == expected[name], (step, name)
                assert len(found) == len(expected[name])
            if live and rng.random() < 0.35:
                session.remove(id := rng.choice(sorted(live)))
                del live[id]
                continue
            live[id := f"p{step}"], stream = some_triples(), rng.choice([EX.w, EX.other])
            time = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=step)
            session.add(live[id], stream=stream, time=time, id=id)
            streamed += [id] * (stream == EX.w)


def a_fact(rng):
    if rng.random() < 0.3:
        return rng.choice(THINGS), RDF.type, rng.choice(CLASSES)
    return rng.choice(THINGS), rng.choice(PROPERTIES), rng.choice([*THINGS * 2, Literal(1)])


class Rdfs(owlrl.RDFS_Semantics):
    """Less the rules that say what is a resource or a property, and those on literals."""

    def one_time_rules(self):
        pass

    def store_triple(self, t):
        if t[1:] not in ((RDF.type, RDFS.Resource), (RDF.type, RDF.Property)):
            super().store_triple(t)


class OwlRl(owlrl.OWLRL_Semantics):
    """Less the datatype rules, `x owl:sameAs x`, and the triples in which it reports errors."""

    def _one_time_rules_datatypes(self):
        pass

    def add_error(self, message):
        pass

    def rules(self, t, cycle_num):
        """It leaves out the case of scm-sco, scm-spo and scm-eqp2 in which the ends are one."""
        super().rules(t, cycle_num)
        if t[1] in (RDFS.subClassOf, RDFS.subPropertyOf) and t[::-1] in self.graph:
            self.store_triple((t[0], t[1], t[0]))
        if t[1] == RDFS.subPropertyOf and t[0] == t[2]:
            self.store_triple((t[0], OWL.equivalentProperty, t[0]))

    def store_triple(self, t):
        if t[1] != OWL.sameAs or t[0] != t[2]:
            super().store_triple(t)


def entailed(semantics):
    def closure(triples):
        graph = rdflib.Graph()
        graph += triples
        semantics(graph, False, False).closure()
        return set(graph)

    return closure


def an_rdfs_axiom(rng):
    (c, d), (p, q) = rng.sample(CLASSES, 2), rng.sample(PROPERTIES, 2)
    usual = [(c, RDFS.subClassOf, d), (p, RDFS.subPropertyOf, q)] * 3
    usual += [(p, RDFS.domain, c), (p, RDFS.range, c)] * 2
    odd = [(p, RDFS.subPropertyOf, RDFS.subClassOf), (RDF.type, RDFS.subPropertyOf, p)]
    return rng.choice(usual + odd)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_rdfs(seed, monkeypatch):
    rng = random.Random(seed)

    def some(most=3):
        return {rng.choice([a_fact, an_rdfs_axiom])(rng) for _ in range(rng.randint(1, most))}

    follow(rng, entailed(Rdfs), some(10), some, monkeypatch, entail="rdfs")


def on(property, says):
    return f"[ a owl:Class ; owl:onProperty :{property} ; owl:{says} ]"


ONE = '"1"^^xsd:nonNegativeInteger'
OWL_FORMS = [
    ":a owl:sameAs :b . :b owl:sameAs :c . :a :p :d . :d :q :c",
    ":A owl:sameAs :B . :p owl:sameAs :q . :a a :A ; :p :b",
    ":p a owl:FunctionalProperty . :a :p :b, :c",
    ":p a owl:InverseFunctionalProperty . :a :p :c . :b :p :c",
    ":p a owl:SymmetricProperty . :a :p :b, 1",
    ":p a owl:TransitiveProperty . :a :p :b . :b :p :c . :c :p :d",
    ":A owl:equivalentClass :B . :a a :A . :b a :B . :C rdfs:subClassOf :D . :D rdfs:subClassOf :C",
    ":p owl:equivalentProperty :q . :a :p :b . :c :q :d . :r a owl:DatatypeProperty",
    ":p owl:inverseOf :q . :a :p :b . :c :q :d . :p a owl:ObjectProperty",
    ":A rdfs:subClassOf :B . :p rdfs:domain :A . :q rdfs:range :A . :a :p :b . :c :q :d",
    ":r rdfs:subPropertyOf :p . :p rdfs:subPropertyOf :q . :q rdfs:domain :A ; rdfs:range :B",
    ":p rdfs:subPropertyOf :q . :q rdfs:subPropertyOf :p",
    ":s owl:propertyChainAxiom (:p :q :p) . :a :p :b . :b :q :c . :c :p :d",
    ":A owl:intersectionOf (:B :C :D) . :a a :B, :C, :D . :b a :A . :c a :B, :D",
    ":A owl:unionOf (:B :C) . :a a :C . :D owl:oneOf (:b :c)",
    f":A owl:equivalentClass {on('p', 'someValuesFrom owl:Thing')} . :a :p :b",
    *(
        f":A owl:equivalentClass {on('p', f'{word} :C')} ."
        f" :B rdfs:subClassOf {on(p, f'{word} {c}')} ."
        f" :C rdfs:subClassOf :D . :p rdfs:subPropertyOf :q . :a :p :b . {typed}"
        for word, typed in (("someValuesFrom", ":b a :C"), ("allValuesFrom", ":a a :A"))
        for p, c in (("p", ":D"), ("q", ":C"))
    ),
    f":A owl:equivalentClass {on('p', 'hasValue :a')} ."
    f" :B rdfs:subClassOf {on('q', 'hasValue :a')} ."
    " :p rdfs:subPropertyOf :q . :b a :A . :c :p :a",
    *(
        f":A rdfs:subClassOf {on('p', says)} . :a a :A ; :p :b, :c, :d . :b a :B . :c a :B"
        for says in (
            f"maxCardinality {ONE}",
            f"maxQualifiedCardinality {ONE} ; owl:onClass :B",
            f"maxQualifiedCardinality {ONE} ; owl:onClass owl:Thing",
        )
    ),
]
"""Each with data that it acts on. There is no key, as owlrl does not compare its last property."""


def instance(rng, form):
    """With the names shuffled, and IRIs for blank nodes so that packets can share them."""
    prefixes = {"": EX, "rdfs": RDFS, "owl": OWL, "xsd": rdflib.XSD}
    text = "".join(f"@prefix {name}: <{iri}> ." for name, iri in prefixes.items()) + form + " ."
    names = {}
    for kind in (THINGS, CLASSES, PROPERTIES):
        names.update(zip(kind, rng.sample(kind, len(kind)), strict=True))
    triples = [each.triple for each in pyoxigraph.parse(text, pyoxigraph.RdfFormat.TURTLE)]

    def renamed(node):
        if isinstance(node, pyoxigraph.BlankNode):
            return names.setdefault(node, EX[f"n{rng.getrandbits(40)}"])
        return names.get(term := rdflib.util.from_n3(str(node)), term)

    return [tuple(map(renamed, each)) for each in triples]


@pytest.mark.parametrize("seed", range(SEEDS * len(OWL_FORMS) // 12))
def test_owl_rl(seed, monkeypatch):
    rng = random.Random(seed)
    own = instance(rng, OWL_FORMS[seed % len(OWL_FORMS)])
    # The first packet completes the form. Lists stay whole, as owlrl reads broken ones too.
    loose = [each for each in own if each[1] not in (RDF.first, RDF.rest)]
    rest = [set(rng.sample(loose, rng.randint(1, 2)))]

    def some():
        if rest:
            return rest.pop()
        is_schema = rng.random() < 0.4
        return set(instance(rng, rng.choice(OWL_FORMS))) if is_schema else {a_fact(rng)}

    background = set(own) - rest[0]
    follow(rng, entailed(OwlRl), background, some, monkeypatch, entail="owl-rl")


def a_rule(rng, level):
    """As Jena has it, and as SPARQL. It reads no property above its level, nor asks for its own."""

    def reading(s, o, top=level):
        return f"{s} <{rng.choice(PROPERTIES[: top + 1])}> {o}"

    patterns = [reading("?x", "?y")]
    patterns += rng.sample([reading("?y", "?z"), reading("?x", "?z")], rng.randint(0, 1))
    other = "?z" if len(patterns) > 1 else "?x"
    calls = [
        (f"notEqual(?y {other})", f"FILTER(!sameTerm(?y, {other}))"),
        ("isLiteral(?y)", "FILTER(isLiteral(?y))"),
        ("notLiteral(?y)", "FILTER(!isLiteral(?y))"),
        ("lessThan(?y 2)", "FILTER(?y < 2)"),
        ("addOne(?y ?n) le(?n 4)", "BIND(?y + 1 AS ?n) FILTER(?n <= 4)"),
    ]
    calls = rng.sample(calls, rng.randint(0, 1))
    for _ in range(rng.randint(0, 2) if level else 0):
        absent = reading("?x", rng.choice(["?y", "?any", f"<{EX.a}>"]), level - 1)
        calls.append((f"noValue({absent})", f"FILTER NOT EXISTS {{ {absent} }}"))
    value = "?n" if any("?n" in each for each, _ in calls) else rng.choice(["?y", other])
    head = f"?x <{PROPERTIES[level]}> {value}"
    body = [*(f"({each})" for each in patterns), *(each for each, _ in calls)]
    rng.shuffle(body)
    where = " . ".join(patterns) + " " + " ".join(each for _, each in calls)
    return f"[{' '.join(body)} -> ({head})]", f"INSERT {{ {head} }} WHERE {{ {where} }}"


@pytest.mark.parametrize("seed", range(2 * SEEDS))
def test_rules(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    levels = [[a_rule(rng, level) for _ in range(2)] for level in range(len(PROPERTIES))]
    texts = [text for rules in levels for text, _ in rules]
    (path := tmp_path / "x.rules").write_text("\n".join(rng.sample(texts, len(texts))))

    def closure(triples):
        store = pyoxigraph.Store()
        lines = "".join(" ".join(term.n3() for term in each) + " .\n" for each in triples)
        store.load(lines, pyoxigraph.RdfFormat.N_TRIPLES)
        for rules in levels:
            size = None
            while size != (size := len(store)):
                store.update(";".join(update for _, update in rules))
        return {tuple(rdflib.util.from_n3(str(term)) for term in each.triple) for each in store}

    def some(most=3):
        values = [*THINGS, Literal(1), Literal(2)]
        parts = (THINGS, PROPERTIES[:2] + PROPERTIES, values)
        return {tuple(map(rng.choice, parts)) for _ in range(rng.randint(1, most))}

    follow(rng, closure, some(8), some, monkeypatch, rules=[str(path)])

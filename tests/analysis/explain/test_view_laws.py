"""On generated queries: a tree's triples give its result again, and what is blamed is false.

FYKE_LAWS_EXAMPLES and FYKE_LAWS_SEED make the search longer, or another.
"""

import re
from collections import Counter, defaultdict
from random import Random

import pyoxigraph as ox
import rdflib
from rdflib.util import from_n3

import fyke.rdf
from tests.effort import FULL
from tests.laws.cases import for_all
from tests.rdf.oracle.cases import Add, Remove
from tests.rdf.oracle.test_queries import lively_case
from tests.rdf.oracle.texts import written

PREFIX = "PREFIX : <http://e/> "
NOT_MONOTONE = re.compile(r"OPTIONAL|MINUS|NOT EXISTS|[(|&!] *EXISTS|LIMIT|OFFSET|REGISTER|ASK")
AGGREGATE = re.compile(r"(COUNT|SUM|MIN|MAX|AVG|SAMPLE|GROUP_CONCAT) ?\(")


def triples_in(text):
    return list(rdflib.Graph().parse(data=f"{PREFIX}{text}", format="turtle"))


def run(case, background, triples_of, edit=str):
    """Gives the session, the first answer, and the later additions."""
    session, changes = fyke.rdf.Session(background), []
    for name, query in case.queries.items():
        session.register(edit(written(query.text, "ours")), name=name)
    first = session.queries["q"].solutions()
    session.subscribe("q", changes.append)
    for event in case.events:
        if isinstance(event, Add):
            stream = event.stream and f"http://e/{event.stream[1:]}"
            session.add(triples_of(event), stream=stream, time=event.time, id=event.id)
        elif isinstance(event, Remove):
            session.remove(event.id)
        else:
            session.advance(event.time)
    return session, first, [each for each in changes if each.op == "+"]


def run_whole(case):
    background = rdflib.Dataset()
    background.parse(data=case.trig(), format="trig")
    return run(case, background, lambda event: sorted(triples_in(" . ".join(event.triples) + " .")))


def standing(text):
    """When a stream operator writes a solution depends on the other solutions too."""
    return re.sub(r"\b[RID]STREAM\b", "", text)


def triple_of(reason):
    return tuple(from_n3(str(reason.data[each])) for each in ("subject", "predicate", "object"))


def all_misses(misses):
    for each in misses:
        yield each
        yield from all_misses([*each.also, *each.because])


def test_the_triples_of_a_tree_give_its_result_again():
    replayed = Counter()

    @for_all(lively_case, 40)
    def check(case):
        session, _, added = run_whole(case)
        text = " ".join(written(each.text, "ours") for each in case.queries.values())
        packets = {each.id: each for each in case.events if isinstance(each, Add)}
        for change in Random(case.number).sample(added, min(2, len(added))):
            tree, background, kept = session.why(change.id), rdflib.Dataset(), defaultdict(list)
            for leaf in (each for each in tree.walk() if each.kind == "triple"):
                if leaf.id:
                    given = triples_in(" . ".join(packets[leaf.id].triples) + " .")
                    assert triple_of(leaf) in given, tree
                    kept[leaf.id].append(triple_of(leaf))
                elif "graph" in leaf.data:
                    background.graph(from_n3(str(leaf.data["graph"]))).add(triple_of(leaf))
                else:
                    background.add(triple_of(leaf))
            # Without the other triples, a window of so many of them reaches further back.
            is_moved = "[TRIPLES" in text and AGGREGATE.search(text)
            if not (NOT_MONOTONE.search(text) or is_moved or "_:" in text or "[]" in text):
                _, first, again = run(case, background, lambda e, kept=kept: kept[e.id], standing)
                assert change.data in [*first, *(e.data for e in again)], f"{case!r}\n{tree}"
                replayed["trees"] += 1

    check()
    if FULL:
        assert replayed["trees"] >= 10


AXIOMS = [
    *("C rdfs:subClassOf C", "P rdfs:subPropertyOf P", "P rdfs:domain C", "P rdfs:range C"),
    *("P a owl:TransitiveProperty", "P owl:inverseOf P", "P a owl:FunctionalProperty"),
    *("C owl:equivalentClass C", "C owl:someValuesFrom C ; owl:onProperty P", "X owl:sameAs X"),
    *["X P X", "X a C"] * 5,
]


@for_all(Random, 6)
def test_the_triples_behind_an_inference_entail_it_again(random):
    def entailed(background, packet):
        session, changes = fyke.rdf.Session(background, entail="owl-rl"), []
        session.register("SELECT * { ?s ?p ?o }", name="q").subscribe(changes.append)
        session.add(packet)
        return session, changes

    def named(letter):
        return f":{letter[0].lower()}{random.randrange(3)}"

    lines = [re.sub(r"\b[CPX]\b", named, each) for each in random.sample(AXIOMS, 12)]
    given = sorted(
        triples_in(f"PREFIX rdfs: <{rdflib.RDFS}> PREFIX owl: <{rdflib.OWL}> {' . '.join(lines)} .")
    )
    random.shuffle(given)
    session, changes = entailed(given[:5], given[5:])
    inferred = [each for each in changes if tuple(each.data.values()) not in given]
    for change in random.sample(inferred, min(2, len(inferred))):
        tree = session.why(change.id)
        leaves = {triple_of(each) for each in tree.walk() if each.kind == "triple"}
        assert leaves < set(given), tree
        assert change.data in [each.data for each in entailed(None, sorted(leaves))[1]], tree


def holds(condition):
    values = {name: value for name, value in condition.values.items() if value is not None}
    row = f"VALUES ({' '.join(values)}) {{ ({' '.join(values.values())}) }}" if values else ""
    return bool(ox.Store().query(f"{PREFIX}ASK {{ {row} FILTER({condition.text}) }}"))


def test_a_blamed_filter_is_false_by_pyoxigraph():
    judged = Counter()

    @for_all(lively_case, 80)
    def check(case):
        session, _, added = run_whole(case)
        answer = session.why_not("q")
        assert answer.firings >= len(added)
        for miss in all_misses(answer.misses):
            is_filter = re.search(r" is (false|an error)", miss.text)
            is_plain = is_filter and not re.search(r"EXISTS|NOW|\bAS\b", miss.condition.text)
            if is_plain and not AGGREGATE.search(miss.condition.text):
                assert not holds(miss.condition), f"{case!r}\n{answer}"
                judged["filters"] += 1

    check()
    if FULL:
        assert judged["filters"] >= 5


PEOPLE, ROOMS = [":ann", ":bo", ":cy", ":di"], [":lab", ":hall", ":loft"]
PARTS = [
    "?room :heat ?t FILTER(?t > 50)",
    "?room a :Danger .",
    "?who :age ?age FILTER(?age >= 18 && ?age != 40)",
    "FILTER NOT EXISTS { ?who :left ?when }",
    "MINUS { ?room a :Safe }",
    "OPTIONAL { ?who :phone ?phone }",
    "{ ?room a :Danger } UNION { ?room :next ?other . ?other a :Danger }",
    "?room :next+ :lab .",
]


def drawn_graph(random):
    facts = [f"{who} :in {random.choice(ROOMS)}" for who in PEOPLE]
    facts += [f"{who} :age {random.choice([9, 18, 40, 70])}" for who in PEOPLE]
    facts += [f"{who} :{p} 1" for who in random.sample(PEOPLE, 2) for p in ("left", "phone")]
    facts += [f"{room} :heat {random.choice([20, 50, 80])}" for room in ROOMS]
    facts += [f"{room} a {random.choice([':Danger', ':Safe'])}" for room in ROOMS]
    facts += [f"{room} :next {random.choice(ROOMS)}" for room in ROOMS]
    return " . ".join(each for each in facts if random.random() < 0.85) + " ."


@for_all(Random, 25)
def test_each_silence_has_a_miss_that_the_graph_bears_out(random):
    query = f"{PREFIX}SELECT ?who WHERE {{ ?who :in ?room . {' '.join(random.sample(PARTS, 3))} }}"
    store, graph = ox.Store(), drawn_graph(random)
    store.load(PREFIX + graph, ox.RdfFormat.TURTLE)
    solved = {f":{each['who'].value.rpartition('/')[2]}" for each in store.query(query)}
    session = fyke.rdf.Session()
    session.register(query, name="q")
    session.add(triples_in(graph), time=1)
    for who in PEOPLE:
        answer = session.why_not("q", who=who)
        assert bool(answer.firings) == (who in solved), answer
        assert answer.firings or answer.misses
        for miss in all_misses(answer.misses):
            if miss.kind == "filter":
                assert not holds(miss.condition), answer
            elif miss.kind == "blocked":
                blocker = miss.text.removeprefix("blocked by ").partition("  [")[0]
                assert re.search(":left|:Safe", blocker) and is_in(store, blocker), answer
            else:
                pattern = miss.text.removeprefix("nothing matched ")
                pattern = re.sub(r"a path between (\S+) and (\S+)", r"\2 :next+ \1", pattern)
                assert not is_in(store, pattern), answer


def is_in(store, pattern):
    return bool(store.query(f"{PREFIX}PREFIX rdf: <{rdflib.RDF}> ASK {{ {pattern} }}"))

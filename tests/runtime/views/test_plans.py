"""What the planner makes of views, and that no choice of its own shows in the output."""

from itertools import permutations

from fyke.model import views as v
from fyke.model.ids import derived_id, numberer
from fyke.model.rules import Program
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN
from fyke.model.types import STRING, FactType, Field
from fyke.planner import plan
from fyke.planner.views import order_joins
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.rete.views.routes import Measured
from fyke.runtime.rete.views.tables import pairs_in
from tests.rdf import runs

GRAPHS = (v.Given("given"), v.Unwindowed("default", base="given"))
BUILDING = [
    *((f"room{n}", "on", f"floor{n % 4}") for n in range(40)),
    *((f"floor{n}", "in", "tower") for n in range(4)),
    ("room1", "kind", "lab"),
]


def atoms(text):
    terms = [[v.Variable(e) if e[0] == "?" else e for e in own.split()] for own in text.split(".")]
    return tuple(v.Atom("default", tuple(each)) for each in terms)


def flat(triples):
    return [cell for triple in triples for cell in triple]


class Run:
    """Each query selects its first subject and its last object."""

    def __init__(self, *queries, background=(), optimise=True):
        views, outlets, fields = [], [], (Field("first", STRING), Field("last", STRING))
        for number, body in enumerate(map(atoms, queries)):
            derivation = v.Derivation((body[0].terms[0], body[-1].terms[2]), body)
            views.append(v.Derived(f"q{number}", (derivation,)))
            outlets.append(v.Outlet(FactType(f"q{number}", fields, declared=False), f"q{number}"))
        types = {each.name: each for each in (v.PACKET, v.GRAPH)}
        program = Program(types, (), views=v.Views((*GRAPHS, *views), tuple(outlets)))
        self.runtime, self.count = ReteRuntime(plan(program, optimise)), 0
        self.runtime.apply([Step(DAWN, [Fact(v.GRAPH.name, "g", (None, flat(background)))])])

    @property
    def circuit(self):
        return self.runtime.knowledge.circuit

    def add(self, *triples):
        self.count += 1
        packet = Fact(v.PACKET.name, f"p{self.count}", (None, flat(triples)), 0, 0)
        return [(e.op, *e.values) for e in self.runtime.apply([Step(0, [packet])]).rows()]

    def ready(self):
        return [len(self.circuit.relations[name].table.rows) for name in self.circuit.precomputed]


def test_the_order_of_joins_follows_the_data_however_it_is_written():
    statistics = Measured(Run("?r on ?f", background=BUILDING).circuit.relations)
    for body in permutations(atoms("?f in ?b . ?r on ?f . ?r kind lab . ?s on ?f")):
        start = body.index(*atoms("?f in ?b"))
        chosen = tuple(body[number] for number in order_joins(body, start, statistics))
        assert chosen == atoms("?r kind lab . ?r on ?f . ?s on ?f")


def test_with_no_statistics_joins_are_as_written_but_for_checks():
    body = atoms("?a p ?b . ?c p ?d . ?b p ?c . ?b q ?a")
    assert order_joins(body, 0, None) == [3, 1, 2]


def test_a_pattern_that_starts_to_grow_late_has_its_joins_ordered_again():
    run = Run("?a p ?k . ?k q ?m . ?m r ?z")
    run.add(*((f"k{n % 3}", "q", f"m{n}") for n in range(3_000)))
    alphas = run.circuit.relations["default"].alphas
    run.add(("b", "p", "k0"))
    assert [columns for *_, columns in alphas[((1, "q"),)].indexes] == []
    run.add(*((f"m{n}", "r", "z") for n in range(3_000, 9_000)))
    run.add(("c", "p", "k0"))
    assert (0,) in [columns for *_, columns in alphas[((1, "q"),)].indexes]


def test_queries_share_a_precomputed_join_whatever_their_variables_are_called():
    queries = "?p at ?r . ?r on ?f . ?f in ?b", "?x left ?room . ?room on ?level . ?level in ?top"
    run, plain = (Run(*queries, background=BUILDING, optimise=each) for each in (True, False))
    assert (run.ready(), plain.ready()) == ([40], [])
    packet = ("ann", "at", "room1"), ("bob", "left", "room2")
    assert run.add(*packet) == plain.add(*packet) == [("+", "ann", "tower"), ("+", "bob", "tower")]


def test_a_join_that_multiplies_is_not_precomputed():
    assert Run("?p at ?r . ?r on ?f . ?s on ?f", background=BUILDING).ready() == []


def test_a_precomputed_join_is_dropped_once_packets_keep_matching_it():
    query = "?p at ?r . ?r on ?f . ?f in ?b"
    run, plain = (Run(query, background=BUILDING, optimise=each) for each in (True, False))
    for n in range(300):
        packet = (f"new{n}", "on", "floor1"), (f"person{n}", "at", f"new{n}")
        assert run.add(*packet) == plain.add(*packet) == [("+", f"person{n}", "tower")]
        assert bool(run.ready()) == (n < 255)
    [gone] = run.runtime.apply([Step(0, [Retraction("p1")])]).rows()
    assert (gone.op, gone.values) == ("-", ("person0", "tower"))


def test_a_chain_of_more_joins_than_python_can_nest():
    query = " . ".join(f"?v{n} p{n} ?v{n + 1}" for n in range(150))
    first, *rest = [(f"n{n}", f"p{n}", f"n{n + 1}") for n in range(150)]
    assert Run(query, background=rest, optimise=False).add(first) == [("+", "n0", "n150")]


def test_a_step_that_fails_leaves_the_output_of_those_before_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rule = "[(?a <http://e/n> ?x), addOne(?x, ?y) -> (?a <http://e/n> ?y)]"
    files = runs.write("q.rq", runs.ALL), runs.write("up.rules", rule)
    packets = runs.write("in.jsonl", [runs.packet(":a :p :b ."), runs.packet(":a :n 1 .")])
    done = runs.run(*files, "-i", packets, "--firing-limit", "50")
    assert (bool(done.status), done.changes("s", "p", "o")) == (True, ["+a p b"])


def test_a_sample_tells_the_fan_out_of_many_rows_that_lie_in_runs():
    rows = [(str(n // 4), str(n)) for n in range(40_000)]
    assert 3.5 < pairs_in(rows, (0,)) / len(rows) < 4.5


def test_the_quick_id_of_a_solution_is_the_documented_one():
    values = ("é", None, True, "")
    assert numberer(b"t" * 16)(values, 3) == derived_id(b"t" * 16, (), (*values, 3))

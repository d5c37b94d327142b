"""Solutions as facts for rules in the other languages."""

import json
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest
from rdflib import Literal, Namespace

import fyke
from tests.effort import seeds
from tests.rdf.runs import packet, removal, run, write

HEAD = """
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
import fyke
rules = fyke.RuleSet()
"""
HOT = "SELECT ?room ?t { ?room :temp ?t }"
PYTHON = """
@rules.event
@dataclass
class hot:
    room: str
    t: float

@rules.fact
@dataclass
class staffed:
    room: str

@rules.event
@dataclass
class Rise:
    room: str

@rules.event
@dataclass
class Door:
    open: bool

@rules.rule
def rise(r, a: hot, b: hot):
    r.sequence(a, b, within="4s")
    r.where(a.room == b.room, b.t > a.t)
    r.emit(Rise, room=a.room)

@rules.rule
def alone(r, a: Rise, crew: staffed):
    r.absent(crew, crew.room == a.room)
    r.emit("Alone", room=a.room)

@rules.rule
def quiet(r, a: hot, b: hot):
    r.absent(b, b.room == a.room, after=a, within="3s")
    r.emit("Quiet", room=a.room)

@rules.rule
def duty(r, crew: staffed):
    r.emit("Duty", room=crew.room)

@rules.rule
def ajar(r, a: Door, b: Door):
    r.absent(b, after=a, within="2s")
    r.emit("Ajar", open=a.open)
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def of_type(done, name, *fields):
    return done._replace(records=[e for e in done.records if e["@type"] == name]).changes(*fields)


def readings(*values):
    return write("p.jsonl", [packet(f":a :temp {v} .", f"p{n}", n) for n, v in enumerate(values)])


def test_fields_get_values_and_a_misfit_is_a_rule_error():
    code = """
@rules.fact
@dataclass
class q:
    s: str
    text: str
    n: int
    d: Decimal
    b: bool
    at: datetime
    long: timedelta
    unbound: int | None
    other: str = "mine"

@rules.rule
def show(r, x: q):
    r.emit("Seen", **{name: getattr(x, name) for name in q.__annotations__})
"""
    query = """SELECT * { ?s :n ?n OPTIONAL { ?s :u ?unbound } VALUES (?text ?d ?b ?at ?long) {
        ("x"@en 1.50 true "2026-01-01T01:00:00+01:00"^^xsd:dateTime "PT2S"^^xsd:duration) } }"""
    rules = fyke.load(write("q.rq", query), write("r.py", HEAD + code))
    results = rules.run([packet(":a :n 07 .", "a"), packet(":b :n 1.5 ."), removal("a")])
    added, withdrawn = (each for each in results if each.type == "Seen")
    assert (added.op, withdrawn.op) == ("+", "-")
    assert list(map(str, added.data.values())) == [
        *("<http://e/a>", '"x"@en', "7", "1.5", "True", "2026-01-01 00:00:00+00:00", "0:00:02"),
        *("None", "mine"),
    ]
    (reject,) = results.rejects
    assert (reject.reason, reject.source) == ("rule_error", "q.rq")
    assert 'q.n is of type int, and "1.5"' in reject.message


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("r.py", HEAD + "@rules.event\n@dataclass\nclass hot:\n    size: int", "fills hot.size"),
        (
            "r.py",
            HEAD + "@rules.event(time='at')\n@dataclass\nclass hot:\n    at: datetime",
            "has its step's time",
        ),
        ("r.py", HEAD + "@rules.fact\n@dataclass\nclass hot:\n    t: list[int]", "no term is a"),
        ("r.event", "x(A) <- hot(A, B, C).", "fills hot.arg3"),
    ],
)
def test_a_type_that_does_not_fit_is_refused(name, text, told):
    with pytest.raises(fyke.RuleError, match=told):
        fyke.load(write("hot.rq", HOT), write(name, text))


def test_etalis_takes_them_by_position():
    rule = "rise(R, D) <- (hot(R, A) seq hot(R, B)) where (B > A, D is B - A)."
    done = run(write("hot.rq", HOT), write("r.event", rule), "-i", readings(20, 22.5, 1))
    assert of_type(done, "rise", "arg1", "arg2") == ["+a 2.5"]


@pytest.mark.parametrize("role", ["", "@role(event)"])
@pytest.mark.parametrize("more", ["", 'System.out.println("seen");'])
def test_drl(role, more):
    rules = f"""
        declare hot {role} room : String  t : double end
        declare Alarm room : String end
        rule r when hot($r : room, t > 21) then {more} insertLogical(new Alarm($r)); end
    """
    records = [packet(":a :temp 22 . :b :temp 3 .", "a", 1), removal("a")]
    done = run(write("hot.rq", HOT), write("r.drl", rules), "-i", write("p.jsonl", records))
    assert (done.status, of_type(done, "Alarm", "room")) == (0, ["+a"] if role else ["+a", "-a"])


def test_a_session_feeds_rules_from_a_query_that_is_registered_later():
    e, told = Namespace("http://e/"), []
    session = fyke.rdf.Session(rules=write("r.py", HEAD + PYTHON))
    session.subscribe("Duty", lambda change: told.append((change.op, change.data)))
    session.add([(e.a, e.crew, Literal(1))])
    session.register("SELECT ?room { ?room <http://e/crew> ?n }", name="staffed").unregister()
    assert told == [(op, {"room": "<http://e/a>"}) for op in "+-"]


def building(seed):
    """The rule files, and records for them."""
    heat = """CONSTRUCT { ?room :was ?t } WHERE { STREAM :heat [RANGE 2s] { ?room :temp ?t } }"""
    files = {
        "heat.rq": f"REGISTER ISTREAM :warm AS {heat}",
        "hot.rq": "SELECT ?room (MAX(?v) AS ?t) { STREAM :warm [RANGE 3s] { ?room :was ?v } } "
        "GROUP BY ?room",
        "tally.rq": "SELECT RSTREAM (COUNT(*) AS ?n) "
        "{ STREAM :heat [RANGE 4s STEP 2s] { ?s ?p ?o } }",
        "staffed.rq": "SELECT DISTINCT ?room { ?who :in ?room . ?room a :Room }",
        "last.rq": "SELECT DSTREAM ?s { STREAM :heat [COUNT 2] { ?s ?p ?o } }",
        "r.py": HEAD + PYTHON,
        "r.event": "busier(B) <- (tally(A) seq tally(B)) where (B > A).",
    }
    write("s.ttl", "PREFIX : <http://e/> :r0 a :Room . :r1 a :Room .")
    random, time, records, crews = Random(seed), 0, [], []
    for n in range(60):
        time += random.choice([0, 0, 1, 1, 2, 5])
        room, draw = f":r{random.randrange(3)}", random.random()
        if draw < 0.5:
            records.append(packet(f"{room} :temp {random.randrange(9)} .", f"p{n}", time, "heat"))
        elif draw < 0.7:
            crews.append(f"p{n}")
            records.append(packet(f"[] :in {room} .", crews[-1], time))
        elif draw < 0.85 and crews:
            records.append(removal(crews.pop(random.randrange(len(crews)))))
        else:
            records.append({"@type": "Door", "@id": f"p{n}", "@time": time, "open": n % 2 == 0})
    return [*(write(*each) for each in files.items()), "--facts", "s.ttl"], records


@pytest.mark.parametrize("seed", seeds(3))
def test_both_runtimes_give_the_same_records_in_the_same_order(seed):
    files, records = building(seed)
    command = [*files, "-i", write("p.jsonl", records), "--drain"]
    on_rows = run(*command, "--runtime", "rete")
    assert on_rows.status == 0
    assert {"Alone", "Quiet", "Duty", "Ajar", "busier", "last"} <= {
        each["@type"] for each in on_rows.records
    }
    for size in ("7", "65536"):
        assert run(*command, "--runtime", "batch", "--batch-size", size) == on_rows


@pytest.mark.parametrize("runtime", ["rete", "batch"])
def test_packets_interleave_with_a_source_that_is_read_in_columns(runtime):
    files, records = building(0)
    doors = [{"@id": f"d{n}", "@time": 3 * n, "open": True} for n in range(20)]
    packets = [each for each in records if each.get("@type") != "Door"]
    packets.append(packet("[] :in :r0 .", "p0", 0, **{"@op": "~"}))
    rules = fyke.load(*files[:-2])
    on_rows, mixed = (
        list(rules.run({"Door": table, "Packet": packets}, facts="s.ttl", runtime=runtime))
        for table in (doors, pa.Table.from_pylist(doors))
    )
    assert {"Ajar", "Duty"} <= {each.type for each in mixed}
    assert mixed == on_rows


@pytest.mark.parametrize("seed", seeds(2))
def test_restarts_on_either_runtime_are_invisible(seed):
    files, records = building(seed)
    unbroken = run(*files, "-i", write("p.jsonl", records))
    for name in ("p.jsonl", "out.jsonl", "rejects.jsonl"):
        Path(name).unlink()
    for turn, at in enumerate(range(0, len(records), 12), seed):
        with open("p.jsonl", "a") as file:
            file.writelines(f"{json.dumps(each)}\n" for each in records[at : at + 12])
        runtime = ("rete", "batch")[turn % 2]
        resumed = run(*files, "-i", "p.jsonl", "--state", "state", "--runtime", runtime)
    assert resumed == unbroken

import csv
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fyke
from fyke.ingress import Ingress, Source
from fyke.session.ruleset import plan_of
from tests.cli import command
from tests.languages.drl.running import fact, load, logged

APPROVE = """
import bank.Loan; import bank.Note;
rule approve when $l : Loan(amount < 100, goodStanding == true, status != "ok") then
    modify($l) { setStatus("ok") }
    Note note = new Note();
    note.setAbout($l.getAmount());
    insert(note);
end
"""
RUNTIMES = pytest.mark.parametrize("runtime", ["rete", "batch"])


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@RUNTIMES
@pytest.mark.parametrize("form", ["csv", "rows", "arrow"])
def test_open_records_keep_all_their_fields(form, runtime):
    Path("loans.csv").write_text("Amount,Good Standing,who,rate\n5,true,ann,0.5\n500,true,bo,1.5\n")
    rows = [
        {"amount": 5, "good_standing": True, "who": "ann", "rate": 0.5},
        {"amount": 500, "good_standing": True, "who": "bo", "rate": 1.5},
    ]
    table = {"csv": "loans.csv", "rows": rows, "arrow": pa.Table.from_pylist(rows)}[form]
    results = load(APPROVE).run({"Loan": table}, runtime=runtime)
    loan = {"amount": 5, "goodStanding": True, "who": "ann", "rate": 0.5, "status": "ok"}
    assert [dict(each.data) for each in results] == [loan, {"about": 5}]
    assert results.table("Loan").select(list(loan)).to_pylist() == [loan]


def test_open_results_go_to_files_with_columns():
    declared = "declare Tag of : java.util.List end rule tag when then insert(new Tag()); end"
    Path("r.drl").write_text(APPROVE + declared)
    loans = command.lines(*(fact("Loan", amount=n, goodStanding=True) for n in (1, 2.5)))
    for sink in ("out.csv", "out.parquet"):
        assert command.fyke("run", "r.drl", "-o", sink, input=loans).returncode == 0
    with open("out.csv") as file:
        assert [row["about"] for row in csv.DictReader(file)] == ["", "", "1", "", "2.5"]
    assert pq.read_table("out.parquet")["about"].to_pylist() == [None, None, 1, None, 2.5]


def test_nested_records_keep_their_types():
    rule = "rule r when Zoo($all : animals) Cat($n : name) from $all then log($n); end"
    animals = [fact("Dog", name="rex"), fact("Cat", name="tom")]
    assert logged(rule, [fact("Zoo", animals=animals)]) == ["tom"]


@RUNTIMES
def test_object_matches_every_record(runtime):
    rule = "rule r when $o : Object(!(this instanceof Log)) then log($o); end"
    assert logged(rule, [fact("Odd", n=1)], runtime=runtime) == ["Odd( n=1 )"]


@pytest.mark.parametrize("form", [list, pa.Table.from_pylist])
def test_a_missing_primitive_is_zero_and_a_default_is_kept(form):
    rules = load("""declare P n : int  b : boolean  w : Integer  s : String = "x" end
    declare Out text : String end
    rule r when $p : P() then insert(new Out($p.toString())); end""")
    [result] = rules.run({"P": form([{"n": None}])})
    assert result.data["text"] == "P( n=0, b=false, w=null, s=x )"


def test_declared_events_stay_on_columns():
    rules = load("""declare T @role(event) @timestamp(ts) @duration(d) ts : long  d : long end
    rule r when T() from entry-point x Other() then end""")
    table = pa.table({"ts": [1, 2], "d": [5, 1], "@entry": ["x", None]})
    [batch] = Ingress(plan_of(rules).program, pytest.fail).run([Source(table, "T")])
    assert batch.clock.tolist() == [3_000, 6_000]
    assert batch.inserts[0].whole is None


class Animal:
    def __init__(self, weight):
        self.weight, self.fed = weight, False

    def portion(self, share):
        return self.weight * share


class Dog(Animal):
    pass


FEED = """rule feed when $a : Animal(!fed, portion(2) > 5) then modify($a) { setFed(true) } end
rule count when accumulate(Dog(); $n : count(); $n > 0) then counts.add($n); end"""


@RUNTIMES
def test_the_users_own_objects_are_the_facts(runtime):
    rex, flea, counts = Dog(3), Animal(1), []
    rules = load(f"global java.util.List counts\n{FEED}", bind={"counts": counts})
    with rules.session(facts=[flea], runtime=runtime) as session:
        id = session.insert(rex)
        assert session.insert(rex) == id
        assert (rex.fed, flea.fed, counts) == (True, False, [1])
        assert [(c.type, dict(c.data)) for c in session.poll()] == [
            ("Dog", {"weight": 3, "fed": True})
        ]


@RUNTIMES
def test_an_object_of_a_declared_type_is_one_fact_however_often_it_comes(runtime):
    @dataclass
    class P:
        n: int

    rule = "declare P n : int end rule r when P($n : n) then log($n); end"
    assert logged(rule, [same := P(1), same, P(1)], runtime=runtime) == ["1", "1"]


def test_drl_and_python_rules_feed_each_other():
    Path("first.py").write_text("""
from dataclasses import dataclass
import fyke
rules = fyke.RuleSet()
@rules.fact
@dataclass
class Order:
    total: int
@rules.fact
@dataclass
class Big:
    total: int
@rules.rule
def told(r: fyke.Rule, big: Big):
    r.emit("Alert", total=big.total)
""")
    Path("second.drl").write_text("""declare Alert total : int end declare Seen total : int end
    rule big when Order($t : total > 9) then insert(new Big($t)); end
    rule seen when Alert($t : total) then insert(new Seen($t + 1)); end""")
    results = fyke.load("first.py", "second.drl").run({"Order": [{"total": 1}, {"total": 10}]})
    assert [(c.type, c.data["total"]) for c in results] == [
        ("Big", 10),
        ("Alert", 10),
        ("Seen", 11),
    ]


def test_host_names_on_the_command_line():
    Path("r.drl").write_text(
        "import shop.Tax; declare Out n : int end\nrule r when then insert(new Out(Tax.of(2))); end"
    )
    Path("host.py").write_text("class Tax:\n    of = staticmethod(lambda n: n * 21)\n")
    checked = command.fyke("check", "r.drl")
    assert checked.returncode == 0
    assert "Tax.of (r.drl:2:" in checked.stdout
    assert "Tax" not in command.fyke("check", "r.drl", "--bind", "host.py").stdout
    unbound = command.fyke("run", "r.drl")
    assert unbound.returncode == 2
    assert "Tax.of" in unbound.stderr
    [result] = command.records(command.fyke("run", "r.drl", "--bind", "host.py").stdout)
    assert result["n"] == 42


@RUNTIMES
def test_the_steps_before_a_loop_are_still_output(runtime):
    Path("r.drl").write_text("""declare N n : int end declare Out n : int end
    rule copy when N($n : n == 1) then insert(new Out($n)); end
    rule spin when $x : N($n : n > 1) then modify($x) { setN($n + 1) } end""")
    steps = command.lines(fact("N", n=1), fact("N", n=2))
    done = command.fyke("run", "r.drl", "--firing-limit", "50", "--runtime", runtime, input=steps)
    assert done.returncode == 1
    assert "spin" in done.stderr
    assert [each["n"] for each in command.records(done.stdout)] == [1]


@pytest.mark.parametrize("source", ["p.csv", "p.jsonl", [{"cost": "10.00"}]])
def test_a_decimal_keeps_the_places_that_it_came_with(source):
    Path("p.csv").write_text("cost\n10.00\n")
    Path("p.jsonl").write_text('{"cost": 10.00}\n')
    rules = load("""import java.math.*;
    declare P cost : BigDecimal end declare Out text : String end
    rule r when P($c : cost) then
        insert(new Out($c + " " + $c.divide(new BigDecimal(3), RoundingMode.HALF_UP)));
    end""")
    assert [each.data["text"] for each in rules.run({"P": source})] == ["10.00 3.33"]


def test_a_string_is_a_fact_in_and_out():
    rules = load('rule r when $s : String(this == "go") then insert($s + "ne"); end')
    [result] = rules.run([fact("String", value="go"), fact("String", value="stop")])
    assert (result.type, result.data) == ("String", {"value": "gone"})


def test_nested_types_are_output():
    rules = load("rule r when $z : Zoo(open != true) then modify($z) { setOpen(true) } end")
    [result] = rules.run([fact("Zoo", animals=[fact("Cat", name="tom"), {"n": 1}])])
    assert result.data == {"animals": [fact("Cat", name="tom"), {"n": 1}], "open": True}


@RUNTIMES
def test_an_object_need_not_spell_or_type_its_fields_as_they_are_declared(runtime):
    Size = Enum("Size", "SMALL LARGE")

    @dataclass
    class Parcel:
        home_town: str
        weight: int
        size: Size

        @property
        def insured(self):
            return True

    rules = load("""declare enum Size SMALL, LARGE; end
    declare Parcel homeTown : String  weight : double  size : Size  insured : boolean end
    rule r when $p : Parcel(insured, size == Size.SMALL) then
        modify($p) { setHomeTown($p.getHomeTown() + $p.getWeight()), setSize(Size.LARGE) }
    end""")
    [result] = rules.run(facts=[parcel := Parcel("x", 2, Size.SMALL)], runtime=runtime)
    assert parcel == Parcel("x2.0", 2, Size.LARGE)
    assert result.data == {"homeTown": "x2.0", "weight": 2.0, "size": "LARGE", "insured": True}


@pytest.mark.parametrize("form", [list, pa.Table.from_pylist])
@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [("size", "S", "XL"), ("day", "2026-01-31", "soon"), ("box", {"n": 1}, {"n": 1.5})],
)
def test_a_value_that_its_field_cannot_take_is_invalid(form, field, good, bad):
    rules = load("""declare enum Size S, M; end declare Box n : int end
    declare P size : Size  day : java.time.LocalDate  box : Box end
    rule r when P() then insert(new Seen()); end""")
    results = rules.run({"P": form([{field: good}, {field: bad}, {field: None}])})
    assert len(results) == 2
    assert [(each.reason, each.position) for each in results.rejects] == [("invalid", 2)]


@pytest.mark.parametrize("form", [list, pa.Table.from_pylist])
def test_a_record_may_name_its_type_with_the_package(form):
    rules = load("package shop; declare P n : int end rule r when P() then insert(new Seen()); end")
    assert len(rules.run(form([fact("shop.P", n=1), fact("P", n=2), fact("shop.Q", n=3)]))) == 2


def test_an_event_that_takes_the_clocks_time_can_be_among_the_facts():
    assert logged("declare E @role(event) end rule r when E() then log(1); end", [], [fact("E")])


@pytest.mark.parametrize("declared", ["", "declare P tags : java.util.List end"])
def test_a_cell_can_hold_a_list(declared):
    Path("p.csv").write_text('@type,tags\nP,"[1, 2]"\n')
    assert logged(f"{declared} rule r when P($n : tags.size()) then log($n); end", ["p.csv"]) == [
        "2"
    ]


def test_what_a_bound_module_imports_is_not_bound():
    rule = "rule r when then os.getpid(); Maths.sqrt(4); end"
    Path("r.drl").write_text(f"global Object os global Object Maths {rule}")
    Path("host.py").write_text("import os\nimport math as Maths\n")
    listed = command.fyke("check", "r.drl", "--bind", "host.py").stdout
    assert "  os (" in listed
    assert "Maths" not in listed

"""`fyke verify` and `RuleSet.verify`, as a user meets them."""

import json
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import count
from xml.etree import ElementTree

import pytest

import fyke
from fyke.analysis import verify as verifying
from fyke.cli.parser import parse
from fyke.cli.verify import verify
from fyke.model.bounds import Bounds
from fyke.network import dress
from fyke.session.ruleset import plan_of
from tests.analysis.inspecting.texts import load, python
from tests.analysis.verify import bank
from tests.analysis.verify.examples import FOLDER, loaded
from tests.cli import command
from tests.surface.answers import keys_in

PNML = "{http://www.pnml.org/version-2009/grammar/pnml}"
QUICK = ("--depth", "4", "--samples", "2")


def run(*words):
    status = verify(parse(["verify", *map(str, words)]), stdout := BytesIO())
    return status, stdout.getvalue().decode()


def counter(name="counted", through=lambda number: number):
    rules = fyke.RuleSet()

    @rules.event(time="ts")
    @dataclass
    class Tick:
        ts: int
        number: int

    def counted(number: int) -> int:
        return through(number)

    @rules.rule(name=name)
    def rule(r: fyke.Rule, tick: Tick) -> None:
        r.emit("Count", number=fyke.opaque(counted, tick.number))

    return rules, Tick


def test_the_command_says_what_it_covered():
    done = command.fyke("verify", FOLDER / "banking/rules.drl", "--samples", "3")
    assert done.returncode == 0
    assert "the reference has no productions" in done.stdout
    assert done.stdout.endswith("verified, up to these bounds\n")


def test_json_is_the_python_result_and_the_same_each_time():
    status, text = run(bank.__file__, *QUICK, "--seed", 7, "--format", "json")
    assert (status, json.loads(text)) == (
        0,
        bank.rules.verify(depth=4, samples=2, seed=7).to_dict(),
    )
    # Programs read these keys, so none may go.
    assert set(keys_in(json.loads(text))) == {
        *(".verdict", ".bounds", ".nets", ".runtimes", ".not_covered", ".difference"),
        *(f"bounds.{key}" for key in ("depth", "max_explored", "samples", "seed")),
        *(f"nets.{key}" for key in ("rules", "alike", "inputs", "states", "matches", "complete")),
        *(f"runtimes.{e}" for e in ("inputs", "longest", "comparisons", "fired", "never_fired")),
        *(f"comparisons.{key}" for key in ("judge", "runs", "steps", "results", "shortened")),
    }


def test_a_state_space_past_the_bound_is_never_called_verified():
    status, text = run(bank.__file__, *QUICK, "--max-explored", 20)
    assert status == 3
    assert "not fully explored" in text and "--max-explored" in text
    assert "verified" not in text
    assert not bank.rules.verify(max_explored=1, samples=1)


def test_a_difference_exits_1_with_its_trace(monkeypatch):
    real = dress._Transformation._alpha
    untested = lambda own, node: real(own, replace(node, tests=()))  # noqa: E731
    monkeypatch.setattr(dress._Transformation, "_alpha", untested)
    status, text = run(bank.__file__)
    assert status == 1
    assert text.startswith("different: ")
    assert '"@type": "Payment"' in text.partition("The smallest trace")[2]


def test_each_rule_set_of_a_network_is_verified():
    status, text = run(FOLDER / "console/network.toml", *QUICK, "--format", "json")
    assert status == 0
    assert list(json.loads(text)["rule_sets"]) == ["screening", "cases"]


def test_pnml_has_both_nets_and_its_arcs_join_places_to_transitions(tmp_path):
    run(bank.__file__, *QUICK, "--pnml", path := tmp_path / "nets.pnml")
    nets = ElementTree.parse(path).getroot()
    assert {net.findtext(f"{PNML}name/{PNML}text").split(":")[0] for net in nets} == {
        "RETE",
        "DRESS",
    }
    for net in nets:
        kinds = {e.get("id"): e.tag.removeprefix(PNML) for e in net.find(f"{PNML}page")}
        ends = {(kinds[e.get("source")], kinds[e.get("target")]) for e in net.iter(f"{PNML}arc")}
        assert ends == {("place", "transition"), ("transition", "place")}


@pytest.mark.parametrize("paths", [("pricing/rules.drl",), ("cqels/q3.rq",)])
def test_productions_and_views_are_exported_as_shapes(paths):
    root = ElementTree.fromstring(loaded(*paths).verify(samples=1).to_pnml())
    assert "shape only" in root.findtext(f"{PNML}net/{PNML}name/{PNML}text")
    assert root.find(f".//{PNML}arc") is not None


def test_a_name_stays_text_in_pnml():
    root = ElementTree.fromstring(counter("<a>&")[0].verify(samples=1).to_pnml())
    assert root.findtext(f"{PNML}net/{PNML}name/{PNML}text") == "RETE: <a>&"


def test_pnml_is_not_written_over_rules(tmp_path):
    with pytest.raises(fyke.UsageError, match="would write over"):
        run(bank.__file__, "--pnml", tmp_path / "other.py")


@pytest.mark.parametrize(
    "bounds", [{"depth": 1}, {"samples": 0}, {"max_explored": "9"}, {"seed": -1}]
)
def test_a_bad_bound_is_named(bounds):
    with pytest.raises(fyke.UsageError, match=f"{next(iter(bounds))}=.*whole number"):
        bank.rules.verify(**bounds)


def test_verifying_never_calls():
    (rules, tick), calls = counter(), []

    @rules.rule
    def calling(r: fyke.Rule, each: tick) -> None:
        r.call(calls.append, each.number)

    assert "calling" in rules.verify(samples=2)._runtimes.fired
    assert not calls


def test_a_rule_that_cannot_fire_is_named():
    rules, tick = counter()

    @rules.rule
    def never(r: fyke.Rule, each: tick) -> None:
        r.where(each.number * each.number < 0)
        r.emit("Never")

    assert "never: fired on no generated input" in rules.verify(samples=2).to_dict()["not_covered"]


def test_a_function_with_a_memory_is_blamed_and_not_the_runtime():
    numbers = count()
    found = counter(through=lambda _: next(numbers))[0].verify()
    assert "the rules read chance, the time or other state" in found._difference.what


def test_rules_that_always_loop_are_not_fully_explored(tmp_path):
    (path := tmp_path / "loop.drl").write_text(
        "declare N n : int end\n"
        "rule start when then insert(new N(0)); end\n"
        "rule up when $n : N(n >= 0) then modify($n) { setN($n.getN() + 1) } end\n"
    )
    assert fyke.load(path).verify(samples=2).verdict == "not fully explored"


def test_no_rules_are_verified_with_nothing_fired():
    assert fyke.RuleSet().verify(samples=1)._runtimes.fired == ()


def test_the_last_line_names_a_rule_that_never_fired(tmp_path):
    dead = python("a: A", "r.where(a.n > 5, a.n < 3)", 'r.emit("Out")')
    alone = load(tmp_path, "py", dead).verify(depth=3, samples=1)
    assert alone.verdict == "not fully explored"
    assert "no match in either" in str(alone)
    both = load(tmp_path, "py", dead + python("b: B", 'r.emit("Out")', name="two"))
    assert str(both.verify(depth=3, samples=1)).endswith("but not one, which never fired")


DISTINCT = 'r.where(r.window(b, last="1m", at=a).distinct(b.key) > 5)'
HAVING = "SELECT ?k { STREAM :s [RANGE 1m] { ?e :key ?k } } GROUP BY ?k HAVING (COUNT(?e) >= 12)"


@pytest.mark.parametrize(
    ("ending", "text"), [("py", python("a: A, b: B", DISTINCT, 'r.emit("Out")')), ("rq", HAVING)]
)
def test_inputs_reach_a_threshold_on_many_different_values(tmp_path, ending, text):
    assert load(tmp_path, ending, text).verify(depth=2, samples=2)._runtimes.fired == ("one",)


def test_a_pnml_file_that_cannot_be_written_is_no_difference(tmp_path):
    with pytest.raises(fyke.UsageError, match="cannot be written"):
        run(bank.__file__, "--pnml", tmp_path / "absent" / "nets.pnml")


def test_progress_is_told_of_both_halves_and_stays_within_its_total():
    told = []
    verifying.verify(plan_of(bank.rules).network, Bounds(3, samples=3), lambda *e: told.append(e))
    assert [done for stage, done, _ in told if stage == "runtimes"][:3] == [0, 1, 2]
    assert told[0][:2] == ("nets", 0)
    assert all(done < total for _, done, total in told)

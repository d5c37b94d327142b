"""Plans as data and as pictures."""

import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import fyke
from tests.analysis.inspecting.test_profiles import RULES
from tests.analysis.inspecting.texts import load, python
from tests.conftest import require

EXAMPLES = Path(__file__).parents[3] / "examples"
SAMPLES = ["demo/rules.py", "pricing/rules.drl", "fire/rules.event", "cqels/q3.rq"]
ODD = '"]; evil [label=<<script>&amp; \\N \\G'


def texts_in(svg):
    return [each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize("path", SAMPLES)
def test_each_language_is_drawn_with_every_rule(path):
    plan = fyke.load(EXAMPLES / path).plan()
    found, drawn = plan.to_dict(), " ".join(texts_in(plan.to_svg()))
    assert all(each["name"] in drawn for each in found["rules"])
    for graph in (found["rete"], found["dress"]):
        ends = {each[side] for each in graph["edges"] for side in ("from", "to")}
        assert ends == {each["id"] for each in graph["nodes"]}
        assert all(each["rules"] for each in graph["nodes"])


def test_both_networks_of_one_rule(tmp_path):
    found = load(tmp_path, "py", RULES).plan("one").to_dict()
    kinds = {n: sorted(each["kind"] for each in found[n]["nodes"]) for n in ("rete", "dress")}
    assert kinds["rete"] == ["alpha", "alpha", "join", "memory", "rule", "type", "type"]
    assert kinds["dress"] == ["alpha", "alpha", "dstate", "join", "rule", "type", "type"]


def test_an_unknown_rule_gets_the_nearest_name(tmp_path):
    with pytest.raises(fyke.UsageError, match=r"no rule 'zeros'.*zero"):
        load(tmp_path, "py", RULES).plan("zeros")


@pytest.mark.parametrize("by_program", [False, True])
def test_a_rules_text_stays_text(tmp_path, monkeypatch, by_program):
    if not by_program:
        monkeypatch.setenv("PATH", str(tmp_path))
    elif not shutil.which("dot"):
        require("Graphviz", ["dot"])
    text = python("a: A", 'r.emit("Out")').replace("rules.rule", f"rules.rule(name={ODD!r})")
    svg = load(tmp_path, "py", text).plan(runtime="rete").to_svg()
    assert ODD in texts_in(svg)
    assert svg.count('class="node"') == 3


def test_without_graphviz_the_error_names_both_ways_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    plan = load(tmp_path, "py", RULES).plan()
    assert plan.to_dot().startswith("digraph")
    assert plan._repr_svg_() is None
    with pytest.raises(fyke.UsageError, match=r"fyke\[svg\].*PATH"):
        plan.to_svg()

"""Reachability, on nets small enough to count by hand."""

from itertools import permutations

from fyke.analysis.verify.nets import dress
from fyke.analysis.verify.nets.petri import Net, explore
from tests.analysis.verify import bank


def race(runners):
    net = Net("race", shared=["order"])
    net.initial = {"order": (), **dict.fromkeys(runners, ())}
    for name in runners:
        net.add(name, ["order", name], ["order"], lambda order, _, name=name: [(*order, name)])
    return net


def test_transitions_that_compete_fire_in_every_order():
    graph = explore(race("abc"), 100)
    assert graph.is_whole
    assert {end.tokens["order"] for end in graph.ends} == set(permutations("abc"))
    assert graph.states == 1 + 3 + 6 + 6


def test_a_graph_past_the_bound_is_not_whole():
    assert explore(race("abc"), 16).is_whole
    assert not explore(race("abc"), 15).is_whole


def test_a_dress_net_that_merges_as_jobs_report_does_not_preserve_order(monkeypatch):
    monkeypatch.setattr(dress, "_merge", lambda output, reports, *_: ((*output, *reports), ()))
    assert bank.rules.verify()._difference.what.startswith("the order is not preserved")

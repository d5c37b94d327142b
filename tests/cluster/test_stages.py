"""Each way of splitting a rule is chosen where it should be, and gives one machine's output."""

import sys

import pytest

import fyke
from fyke.analysis.description.stages import describe_stages
from fyke.cluster.job import Deployment
from fyke.cluster.loads import PRINTED
from fyke.cluster.passes import Orders
from fyke.cluster.reading import in_order, reference
from fyke.cluster.tasks import Course
from fyke.ingress import Ingress, Source
from fyke.planner.stages import lay_out
from fyke.session.changes import change_of
from fyke.session.options import Options
from fyke.session.ruleset import plan_of
from tests.cluster import bank
from tests.cluster.simulated import Here, simulate


def described(rules, **options):
    text = describe_stages(lay_out(plan_of(rules).program, 4, **options))
    return [
        line.split(" (tests/")[0] + "".join(line.partition("):")[1:])[1:]
        for line in text.splitlines()
    ]


def on_buckets(rules, inputs, facts, buckets, drain=False, **options):
    program = plan_of(rules).program
    ingress = Ingress(program, lambda _: None, batch_size=100)
    given, sources = ([Source(rows, name) for name, rows in own.items()] for own in (facts, inputs))
    parcels = [*reference(ingress, program, given), *in_order(ingress, program, sources)]
    deployment = Deployment(program, Options(**options), buckets)
    rows, rejects, totals = simulate(deployment, parcels, drain)
    return list(map(change_of, rows)), rejects, totals


def test_the_plan_shows_stages_keys_copies_and_bottlenecks():
    assert described(bank.rules) == [
        "no shuffle: these filter each event where it is",
        "  rule large",
        "",
        "stage 1: a shuffle",
        "  busy: one bucket, since no equality ties its facts together",
        "  rule passed_on: 4 buckets, by first.payee = second.payer",
        "  rule unconfirmed: 4 buckets, by big.payee = receipt.payee",
        "  rule during_a_probe: 4 buckets, by a.payer = b.payer",
        "    copied to every bucket: probe (Transfer)",
        "  rule local: 4 buckets, by the id of t",
        "    copied to every bucket: account (Account)",
        "  rule located: 4 buckets, by account.branch = branch.number",
        "    every bucket is sent all the plain facts, and joins those of its own keys",
        "",
        "stage 2: a shuffle of what earlier stages derive",
        "  rule repeated: 4 buckets, by now.payer = past.payer",
        "",
        "Bottlenecks, which more executors do not speed up: busy.",
        "",
        "On a stream no chain is split into stages, since unconfirmed hands events on, and has a "
        "timer.",
        "There these are bottlenecks too: large, unconfirmed, repeated.",
    ]


def test_a_chain_that_may_not_be_cut_gets_one_bucket():
    lines = described(bank.rules, staged=False)
    reason = "the rules feed each other, and one has a timer"
    assert f"  large, unconfirmed, repeated: one bucket, since {reason}" in lines


@pytest.mark.parametrize(("buckets", "batch_size"), [(1, 1_000), (3, 23), (7, 1_000)])
def test_the_output_is_that_of_one_machine(buckets, batch_size):
    inputs, facts = bank.tables(seed=buckets)
    drain = buckets > 1
    wanted = bank.rules.run(inputs, facts=facts, drain=drain, runtime="rete")
    changes, rejects, totals = on_buckets(
        bank.rules, inputs, facts, buckets, drain, batch_size=batch_size
    )
    assert len(wanted.stats().added) == 8
    assert changes == list(wanted)
    assert rejects == [each for each in wanted.rejects if each.reason == "rule_error"] != []
    assert totals.pending == wanted.stats().pending


def test_etalis_rules_that_feed_each_other_share_a_key(tmp_path):
    path = tmp_path / "chain.event"
    path.write_text("ab(X) <- a(X) seq b(X).\nabc(X) <- ab(X) seq c(X).\n")
    rules = fyke.load(path)
    # An untyped key is one key however its number is spelled.
    keys = [1, 1.0, 2, "2", 2.5, 3, 3.0]
    rows = [
        {"@type": "abc"[n * n % 11 % 3], "@time": n // 2, "arg1": keys[n % 7]} for n in range(200)
    ]
    [home, team] = lay_out(plan_of(rules).program, 5).teams
    assert not home.parts and [len(each.ranks) for each in team.parts] == [2]
    wanted = rules.run(rows, runtime="rete")
    assert wanted.stats().added["abc"] > 5
    assert on_buckets(rules, {None: rows}, {}, 5)[0] == list(wanted)


def test_what_rules_print_is_brought_back():
    def talk(task):
        print("out")
        print("err", file=sys.stderr)
        return ()

    deployment = Deployment(plan_of(bank.rules).program, Options(), 1)
    loads = Orders(Here(deployment), Course(), keeps_prints=True).carry_out(talk)
    assert [deployment.unpack(e.payload) for e in loads if e.topic == PRINTED] == ["out\nerr\n"]

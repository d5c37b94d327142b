"""The four laws hold for a network, and it gives what one rule set with all its rules gives."""

import shutil
from pathlib import Path

import pytest

from fyke.ingress import opener
from fyke.session.networks.engine import NetworkEngine
from fyke.session.pipeline import Pipeline
from tests.effort import seeds
from tests.session.networks.plant import fyke_run, net, read, stream, write, write_diamond

TYPES = {"Surge", "Quiet", "Manned", "Ignored", "Died", "Busy"}


def everything(*options):
    Path("all.jsonl").unlink(missing_ok=True)
    assert fyke_run("net.toml", "--drain", *options) == []
    return read("all.jsonl")


@pytest.mark.parametrize("seed", seeds(3))
def test_split_rules_give_the_records_and_ids_of_one_rule_set(seed):
    write_diamond()
    write(in_jsonl=stream(seed))
    whole, split = fyke_run("whole.py", "-i", "in.jsonl", "--drain"), everything()
    assert {each["@type"] for each in split} == TYPES
    assert sorted(map(str, split)) == sorted(map(str, whole))


@pytest.mark.parametrize("revising", [[], ["--revise-within", "1m"]], ids=["plain", "revising"])
def test_neither_batches_nor_runtimes_change_the_output(revising, monkeypatch):
    write_diamond()
    write(in_jsonl=stream(7, retracting=bool(revising)))
    expected = everything("--runtime", "rete", *revising)
    assert any(each["@op"] == "-" and "@end" in each for each in expected) == bool(revising)
    for runtime, size in [("rete", 1), ("rete", 7), ("batch", 11), ("batch", 1000)]:
        assert everything("--runtime", runtime, "--batch-size", size, *revising) == expected
    monkeypatch.setattr(opener, "ROW_LIMIT", 0)
    for runtime, size in [("rete", 13), ("batch", 29)]:
        assert everything("--runtime", runtime, "--batch-size", size, *revising) == expected


def test_columns_are_not_made_into_rows_between_rule_sets(monkeypatch):
    from fyke.session.networks.inlet import Inlet
    from fyke.session.networks.shares import Share

    write_diamond()
    write(in_jsonl=[each for each in stream(1) if "ts" in each])
    expected = everything("--runtime", "rete")
    monkeypatch.setattr(opener, "ROW_LIMIT", 0)
    monkeypatch.delattr(Inlet, "fact")
    monkeypatch.delattr(Share, "_change")
    assert everything("--runtime", "batch") == expected


def test_a_retracted_event_leaves_no_trace_downstream():
    write_diamond()
    records = stream(3, retracting=True)
    write(in_jsonl=records)
    revised = everything("--revise-within", "1m")
    assert any(each["@op"] == "-" and each["@type"] == "Busy" for each in revised)

    gone = {e["@id"] for e in records if "@op" in e} & {e["@id"] for e in records if "ts" in e}
    clocked = [
        {"@op": "clock", "@time": e["ts"]} if e["@id"] in gone and "ts" in e else e for e in records
    ]
    write(in_jsonl=[each for each in clocked if each.get("@id") not in gone])
    assert net(revised) == net(everything())


@pytest.mark.parametrize("options", [[], ["--revise-within", "1m"]], ids=["plain", "revising"])
def test_a_restart_from_any_checkpoint_is_invisible(options, monkeypatch):
    write_diamond()
    write(in_jsonl=stream(5, 90, retracting=bool(options)))
    expected, kept = everything(*options), []
    lasting = ["--state", "state", "--batch-size", 25, *options]

    def rest(pipeline):
        if pipeline._engine.progress() != pipeline._saved:
            pipeline.checkpoint()
            kept.append(shutil.copytree("state", f"state-{len(kept)}"))

    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "rest", rest)
        assert everything(*lasting) == expected
    assert len(kept) > 4
    for each in kept:
        shutil.rmtree("state")
        shutil.copytree(each, "state")
        fyke_run("net.toml", "--drain", *lasting)
        assert read("all.jsonl") == expected, each


def test_a_downstream_timer_is_known_to_whoever_waits_for_live_input(monkeypatch):
    write_diamond()
    readings = [{"@type": "Reading", "ts": 100 + n, "unit": 1, "level": 9 * n} for n in (0, 1)]
    write(in_jsonl=[*readings, {"@op": "clock", "@time": 105}])
    timers, close = [], NetworkEngine.close
    monkeypatch.setattr(NetworkEngine, "close", lambda e: (timers.append(e.next_timer()), close(e)))
    fyke_run("net.toml")
    assert timers == [106_000_000]

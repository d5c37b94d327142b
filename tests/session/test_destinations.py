import sqlite3
from contextlib import closing, contextmanager
from io import BytesIO
from pathlib import Path

import pytest

from fyke.columns.blocks import blocks_of
from fyke.model.errors import UsageError
from fyke.session.destinations import Destinations
from fyke.store.checkpoints import StateDirectory
from tests.io.sinks.test_files import KIND, rows


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def opened(*targets):
    with closing(StateDirectory("state")) as state:
        settings = {"stdout": BytesIO(), "ordered": True, "state": state, "unwritten": print}
        with closing(Destinations(targets, [], [KIND], **settings)) as sinks:
            yield sinks, state


def crash(target, saved, unsaved=()):
    with opened(target) as (sinks, state):
        sinks.write(rows(*saved))
        state.save(sinks.prepare())
        sinks.write(rows(*unsaved))


def numbers(name):
    if name.endswith(".csv") or ".old-" in name:
        return [int(line.split(",")[-1]) for line in Path(name).read_text().splitlines()[1:]]
    with closing(sqlite3.connect(name)) as database:
        found = database.execute("select id from fyke_results order by run, seq")
        return [int(id.removeprefix("id")) for (id,) in found]


@pytest.mark.parametrize("name", ["out.csv", "out.db"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_path_that_is_spelled_anew_is_the_same_sink(tmp_path, name, order):
    for number, target in enumerate([name, f"./{name}", str(tmp_path / name)][::order]):
        crash(target, [number], [99])
    crash(name, [3])
    assert numbers(name) == [0, 1, 2, 3]


def test_a_restart_sets_aside_a_file_that_its_checkpoint_does_not_know(caplog):
    for number, name in enumerate("ababa"):
        crash(f"{name}.csv", [number])
    assert [numbers(f"a.csv{end}") for end in (".old-1", ".old-2", "")] == [[0], [2], [4]]
    assert "is now in a.csv.old-1" in caplog.text


def test_sinks_that_lag_keep_their_order_and_a_checkpoint_waits_for_them():
    with opened("out.csv") as (sinks, state):
        sinks.may_lag = True
        for number in range(20):
            sinks.write(blocks_of(rows(number)) if number % 7 else rows(number))
            sinks.flush()
        state.save(sinks.prepare())
        sinks.write(blocks_of(rows(99)))
    assert numbers("out.csv") == [*range(20), 99]
    crash("out.csv", [20])
    assert numbers("out.csv") == list(range(21))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_no_checkpoint_follows_a_write_that_failed_behind_the_run():
    with pytest.raises(OSError, match="No space"), opened("/dev/full") as (sinks, _):
        sinks.may_lag = True
        sinks.write(blocks_of(rows(*range(500))))
        with pytest.raises(OSError, match="No space"):
            sinks.prepare()


def test_webhooks_are_told_apart_by_their_secrets_which_stay_unshown():
    hook = "http://127.0.0.1:9/secret?key="
    with opened(hook + "a", hook + "b") as (sinks, _):
        assert len(sinks.prepare()) == 2
    with pytest.raises(UsageError, match=r"go to http://127.0.0.1:9 twice"), opened(hook, hook):
        pass

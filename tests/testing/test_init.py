import json
import shlex
from pathlib import Path

import pytest

from fyke.cli import main


def test_the_commands_that_it_suggests_work(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert main(["init", "new/my rules"]) == 0
    cd, run, test = (shlex.split(each) for each in capfd.readouterr().err.splitlines()[1:])
    monkeypatch.chdir(cd[1])
    assert main(run[1:]) == 0
    results = map(json.loads, capfd.readouterr().out.splitlines())
    assert [(e["@type"], e["card"]) for e in results] == [("Burst", "c2"), ("CardTesting", "c1")]
    assert main([*test[1:], "--strict"]) == 0
    assert capfd.readouterr().out.endswith("2 of 2 rules fired\n2 passed\n")


@pytest.mark.parametrize("name", ["rules.py", "payments.csv", "rules.test.toml"])
def test_nothing_is_written_if_one_file_is_there(tmp_path, capfd, name):
    (tmp_path / name).write_text("mine")
    assert main(["init", str(tmp_path)]) == 2
    assert name in capfd.readouterr().err
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {name: "mine"}


def test_a_dangling_link_is_not_followed_and_a_file_is_no_folder(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").symlink_to("elsewhere.py")
    assert main(["init"]) == main(["init", "rules.py"]) == 2
    assert "is not a folder" in capfd.readouterr().err
    assert [each.name for each in tmp_path.iterdir()] == ["rules.py"]

import pytest

from fyke.cli import main


@pytest.fixture
def starter(tmp_path, monkeypatch, capfd):
    """The current folder, with what `fyke init` writes."""
    monkeypatch.chdir(tmp_path)
    assert main(["init"]) == 0
    capfd.readouterr()
    return tmp_path

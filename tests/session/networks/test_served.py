"""A network under `fyke serve`: an edit and a crash lose nothing in any of its rule sets."""

import shutil
from pathlib import Path

from tests.server.conftest import Server, eventually
from tests.session.networks.plant import fyke_run, read
from tests.session.networks.test_commands import EXAMPLE, edit


def test_an_edit_in_the_middle_and_a_kill_leave_the_output_of_one_run(tmp_path):
    shutil.copytree(EXAMPLE, ".", dirs_exist_ok=True)
    Path("staff.jsonl").write_text("")
    edit("network.toml", 'sink = "-"', 'sink = "screen.jsonl"')
    edit("network.toml", "drain = true", "")
    fyke_run("network.toml", "--drain")
    expected = read("screen.jsonl")
    Path("screen.jsonl").unlink()

    header, *rows = Path("readings.csv").read_text().splitlines(keepends=True)
    words = ["network.toml", "-i", "sensors=http", "--state", "state", "--max-delay", "0s"]
    text = Path("diagnose.drl").read_text()

    def draft(text):
        return {"files": [{"name": "diagnose.drl", "text": text}]}

    with Server(words, tmp_path) as server:
        assert server.http.post("/events", content="".join([header, *rows[:42]])).is_success
        misfit = server.http.put("/rules", json=draft(text.replace(": double", ": boolean")))
        assert "Warm.peak comes as float, and is declared as bool" in misfit.text
        shorter = server.http.post("/rules/diff", json=draft(text.replace("15m", "1m"))).json()
        assert (shorter["rule_set"], shorter["added"], shorter["changed"]) == ("diagnose", 1, 2)
        more = f'{text}\nrule never when Warm(peak > 99) then System.out.println("!"); end'
        assert server.http.put("/rules", json=draft(more)).json()["added"] == ["never"]
        server.kill()
    with Server(words, tmp_path) as server:
        assert server.http.post("/events", content="".join([header, *rows[42:]])).is_success
        fault = eventually(lambda: server.lines(type="Fault", contains="meat"))[0]
        assert server.http.get(f"/why/{fault['@id']}").text.count("the run was resumed") == 1
        server.post({"@op": "clock", "@time": "2026-03-01T03:00:00Z"})
        assert server.stop() == 0

    def told(records):
        return [{k: v for k, v in e.items() if k not in ("@id", "@causes")} for e in records]

    assert told(read("screen.jsonl")) == told(expected)
    assert expected[-1]["@type"] == "wake_manager"

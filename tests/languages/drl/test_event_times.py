from datetime import UTC, datetime

import pytest

from tests.languages.drl.running import fact, load

NOW = datetime(2031, 5, 6, tzinfo=UTC)
PINGS = "declare Ping @role(event) n : int end declare Seen n : int end\n"


@pytest.mark.parametrize("runtime", ["rete", "batch"])
@pytest.mark.parametrize("flat", [True, False])
@pytest.mark.parametrize("more", ["", "not Ping(this after[1ms, 2s] $p)"])
def test_a_first_event_without_a_time_starts_the_clock(runtime, flat, more, tmp_path):
    text = f"rule r when $p : Ping($n : n) {more} then insert(new Seen($n)); end"
    (path := tmp_path / "pings.csv").write_text("n\n1\n2\n")
    results = load(PINGS + text, flat=flat).run(
        {"Ping": path}, runtime=runtime, now=NOW, drain=True
    )
    assert [(each.data["n"], each.start) for each in results] == [(1, NOW), (2, NOW)]


@pytest.mark.parametrize("note", ["@timestamp(t)", "@duration(t)"])
def test_an_inserted_event_past_the_calendar_is_a_rule_error(note):
    text = f"declare Far @role(event) {note} t : long end declare Go t : long end\n"
    text += "rule r when Go($t : t) then insert(new Far($t)); end"
    results = load(text).run(facts=[fact("Go", t=10**18), fact("Go", t=5)])
    assert [each.data["t"] for each in results] == [5]
    assert ["years 1 to 9999" in each.message for each in results.rejects] == [True]

import gc

import pytest

from tests.languages.drl.running import fact, load, logged

TYPES = """declare Tick @role(event) @timestamp(ts) ts : long  n : int end
    declare Note tick : Tick end  declare Go end
"""


@pytest.mark.parametrize("pattern", ["Tick(n == 1)", "Tick(n == 1) over window:time(1s)"])
def test_events_that_are_in_no_pattern_are_freed(pattern):
    session = load(TYPES + f"rule r when $t : {pattern} then modify($t) {{ setN(2) }} end").session(
        history=0
    )
    sizes = []
    for start in (0, 500, 1000):
        for ts in range(start, start + 500):
            session.insert("Tick", {"ts": ts * 100, "n": ts % 2})
        assert sum(each.op == "+" for each in session.poll()) == 250
        gc.collect()
        sizes.append(len(gc.get_objects()))
    assert sizes[2] - sizes[1] < 250


def test_one_that_a_rule_can_still_reach_is_not():
    text = """
        rule keep when $t : Tick(n == 1) then modify($t) { setN(2) } insert(new Note($t)); end
        rule wake when Go() Note($t : tick) then modify($t) { setN(3) } end
        rule seen when Tick(n == 3, $ts : ts) then log($ts); end"""
    ticks = [fact("Tick", ts=ts, n=int(ts == 7)) for ts in range(300)]
    assert logged(TYPES + text, [*ticks, fact("Go")]) == ["7"]

from collections import defaultdict
from itertools import pairwise

import pytest

from tests.examples.running import piped


@pytest.mark.parametrize(("guests", "runtime"), [(2, "rete"), (17, "batch"), (128, "auto")])
def test_everyone_sits_between_guests_of_the_other_sex_who_share_a_hobby(guests, runtime):
    given, results = piped("manners", ["guests.py", str(guests)], runtime, "--facts")
    sex, hobbies = {}, defaultdict(set)
    for guest in (each for each in given if each["@type"] == "Guest"):
        sex[guest["name"]] = guest["sex"]
        hobbies[guest["name"]].add(guest["hobby"])
    seats = sorted((r["seat"], r["guest"]) for r in results if r["@type"] == "Seat")
    assert [seat for seat, _ in seats] == list(range(1, guests + 1))
    assert sorted(name for _, name in seats) == sorted(sex)
    for (_, left), (_, right) in pairwise(seats):
        assert sex[left] != sex[right]
        assert hobbies[left] & hobbies[right]
    # A depth-first search that never goes back builds one seating of each length.
    assert sum(r["@type"] == "Path" for r in results) == guests * (guests + 1) // 2

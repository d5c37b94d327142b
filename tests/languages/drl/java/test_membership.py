from enum import Enum

import pytest

from fyke.languages.drl.java.values.containers import HashMap, HashSet
from fyke.languages.drl.java.values.relations import contains


@pytest.mark.parametrize("kind", [set, frozenset, dict, HashMap, HashSet])
@pytest.mark.parametrize("of", [int, str])
def test_a_set_or_a_map_is_not_scanned(kind, of):
    walked = []

    class Watched(kind):
        def __iter__(self):
            for each in super().__iter__():
                walked.append(each)
                yield each

    members = [of(n) for n in range(100)]
    whole = Watched(dict.fromkeys(members))
    assert [contains(whole, of(n)) for n in (99, 100)] == [True, False]
    assert len(walked) <= 2


def test_a_set_of_enums_contains_their_names():
    colour = Enum("Colour", "RED GREEN")
    assert [contains({colour.RED}, name) for name in ("RED", "GREEN")] == [True, False]

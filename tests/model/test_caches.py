from fyke.model.caches import LONGEST_KEY, Recent


def test_it_makes_a_value_once_and_is_bounded_in_entries_and_in_their_length():
    made = []
    recent = Recent(lambda key: made.append(key) or [key], 3)
    assert [recent[key] for key in ("a", None, "a")] == [["a"], [None], ["a"]]
    assert made == ["a", None]
    assert recent[long := "x" * (LONGEST_KEY + 1)] == [long]
    assert list(recent) == ["a", None]
    assert all(recent[number] == [number] and len(recent) <= 3 for number in range(10))

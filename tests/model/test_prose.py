from fyke.model.prose import counted, first_few, listed


def test_nouns_have_their_plurals():
    nouns = ("rule", "query", "key", "match")
    assert [counted(1000, each) for each in nouns] == [
        f"1,000 {each}" for each in ("rules", "queries", "keys", "matches")
    ]
    assert (counted(1, "query"), counted(0, "query")) == ("1 query", "0 queries")


def test_lists_read_as_in_a_sentence():
    assert (listed("a"), listed("abc", "or")) == ("a", "a, b or c")
    assert (first_few("aab", 2), first_few("abcd", 2)) == ("a, b", "a, b and 2 more")

"""What counts as a change to a user's function."""

import pytest

from fyke.runtime.snapshots.functions import described

SOURCE = """
LIMIT = 3
def helper(x):
    return x * 2
def make(step):
    def f(x):
        return helper(x) + step > LIMIT and x not in {"a", "b", "c"}
    return f
f = make(1)
"""


def description(source, is_pure=True):
    names = {"__name__": "rules"}
    exec(source, names)
    return described(names["f"], is_pure)


def test_its_place_and_comments_do_not_count():
    moved = "\n\n" + SOURCE.replace("def f(x):", 'def f(x):\n        """Why."""\n        # How.')
    assert description(moved) == description(SOURCE)


@pytest.mark.parametrize(
    "edit", [("+ step", "- step"), ("* 2", "* 3"), ("= 3", "= 4"), ("(1)", "(2)")]
)
def test_its_code_helpers_and_constants_count(edit):
    assert description(SOURCE.replace(*edit)) != description(SOURCE)


def test_the_variables_of_a_call_do_not_count():
    assert description(SOURCE.replace("= 3", "= 4"), False) == description(SOURCE, False)


def test_what_a_branch_covers_counts():
    source = "def f(x):\n    if x > 1:\n        x += 1\n{}x *= 2\n    return x"
    assert description(source.format(" " * 4)) != description(source.format(" " * 8))


def test_a_decimal_counts_as_any_other_number():
    source = "from decimal import Decimal" + SOURCE.replace("= 3", "= Decimal('3.5')")
    assert description(source.replace("3.5", "4.5")) != description(source)


IMPORTS = """
import collections, dataclasses, datetime, enum, ipaddress, re
Limits = dataclasses.make_dataclass("Limits", ["most"])
"""


@pytest.mark.parametrize(
    "data",
    [
        "{1, 'a'}",
        "frozenset({1})",
        "[0, [1]]",
        "{'a': {'b': 1}}",
        "{1: 'a'}.get",
        "{1}.__contains__",
        "[lambda: 1]",
        "re.compile('a' * 300 + '1').match",
        "datetime.date(2026, 1, 5)",
        "datetime.timedelta(1)",
        "[ipaddress.ip_network('1.0.0.0/8')]",
        "enum.Enum('Level', {'LOW': 1}).LOW",
        "Limits([1])",
    ],
)
def test_the_data_that_it_reads_counts(data):
    source = IMPORTS + "DATA = {}\ndef f(x):\n    found = []\n    found.append(DATA)"
    old, new = source.format(data), source.format(data.replace("1", "2"))
    assert description(old) == description(old) != description(new)
    assert description(old, False) == description(new, False)


def test_the_order_of_a_set_or_a_dict_does_not_count():
    source = "DATA = {}, dict.fromkeys({})\nf = lambda: DATA"
    assert list({0, 8}) != list({8, 0})
    assert description(source.format("{0, 8}", "'ab'")) == description(
        source.format("{8, 0}", "'ba'")
    )


@pytest.mark.parametrize(
    "source",
    [
        "KEPT = {}\ndef f(x):\n    KEPT[x] = 1",
        "KEPT = {'n': 0}\ndef f(x):\n    KEPT['n'] += 1",
        "KEPT = {'a': []}\ndef f(x):\n    KEPT['a'].append(x)",
        "KEPT = Limits(0)\ndef f(x):\n    KEPT.most = x",
        "KEPT = collections.defaultdict(int)\ndef f(x):\n    return KEPT[x]",
        "KEPT = set()\ndef keep(x):\n    KEPT.add(x)\ndef f(x):\n    x in KEPT or keep(x)",
        "def f(x, kept={}):\n    return kept.setdefault(x, 1)",
        "def f(x, kept={}):\n    kept[x] = x",
        "def make(kept):\n    return lambda x: [kept.append(e) for e in [x]]\nf = make([])",
    ],
)
def test_a_cache_does_not_count(source):
    names = {"__name__": "rules"}
    exec(IMPORTS + source, names)
    cold = described(names["f"], True)
    names["f"](7)
    assert described(names["f"], True) == cold


def test_data_may_hold_itself_or_be_very_deep():
    source = "DATA = [{}]\nDATA += [DATA, DATA]\nf = lambda: DATA"
    assert description(source.format(1)) != description(source.format(2))
    deep = "DATA = []\nfor _ in range(5000): DATA = [DATA]\nf = lambda: DATA"
    assert description(deep) == description(deep)


WATCHLIST = """
import dataclasses, fyke
rules = fyke.RuleSet()
Card = rules.fact(dataclasses.make_dataclass("Card", [("name", str)]))
WATCHED = {{{!r}}}
@rules.rule
def watched(r, card: Card):
    r.where(fyke.opaque(lambda name: name in WATCHED, card.name))
    r.emit("Watched", name=card.name)
"""


def test_a_restart_with_an_edited_collection_judges_the_facts_again(tmp_path):
    def start(name):
        names = {"__name__": "rules"}
        exec(WATCHLIST.format(name), names)
        cards = {"Card": [{"name": "a"}, {"name": "b"}]}
        with names["rules"].session(state=tmp_path, facts=cards) as session:
            return [(each.op, each.data["name"]) for each in session.poll()]

    assert [start("a"), start("a"), start("b")] == [[("+", "a")], [], [("-", "a"), ("+", "b")]]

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

import pytest

from fyke.model.dependencies import firing_order, looping_rules, recursive_types
from fyke.model.errors import RuleError
from fyke.model.rules import Insert, Program
from tests.runtime.reference.sketch import TYPES, absent, emit, exists, rule, update, window


def program(*rules):
    return Program(TYPES, rules)


def order(*rules):
    return [each.name for each in firing_order(program(*rules))]


def test_salience_then_definition():
    rules = (
        rule(name, "a", emit("X"), salience=s)
        for name, s in zip("wxyz", [0, 2, -1, 2], strict=True)
    )
    assert order(*rules) == ["x", "z", "w", "y"]


@pytest.mark.parametrize("watch", [absent("c"), window("c", at="a", count=1)])
def test_a_watcher_moves_to_just_after_the_last_rule_upstream(watch):
    assert order(
        rule("watcher", "a", watch, emit("X"), salience=5),
        rule("near", "b", emit("C", 0, 0)),
        rule("far", "a", emit("B", 0, 0)),
        rule("other", "a", emit("Y")),
    ) == ["near", "far", "watcher", "other"]


def test_exists_and_inserted_types_do_not_move_a_rule():
    assert order(
        rule("first", "a", exists("b"), absent("p"), emit("X")),
        rule("second", "a", emit("B", 0, 0), emit("P", 0, 0, how=Insert)),
    ) == ["first", "second"]


def test_a_rule_that_would_defeat_itself_is_refused():
    with pytest.raises(RuleError, match=r"rule r: .* over R, yet emits Q, from which R is derived"):
        order(rule("r", "p", absent("r"), emit("Q", 0, 0)), rule("s", "q", emit("R", 0, 0)))


def test_recursion_is_of_emit_and_a_loop_is_of_any_change():
    rules = program(
        rule("into", "p", emit("Q", 0, 0)),
        rule("there", "q", emit("R", 0, 0)),
        rule("back", "p", exists("r"), emit("Q", 0, 0)),
        rule("out", "r", emit("X")),
        rule("bump", "k", update("k", v=1)),
        rule("again", "a", emit("A", 0, 0, how=Insert)),
    )
    assert recursive_types(rules) == {"Q", "R"}
    assert looping_rules(rules) == {"there", "back", "bump", "again"}

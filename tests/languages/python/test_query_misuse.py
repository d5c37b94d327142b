from dataclasses import dataclass

import pytest

import fyke
from fyke import Query


@dataclass
class Part:
    name: str
    parent: str
    weight: float


@dataclass
class Sale:
    ts: int


@dataclass
class Undeclared:
    name: str


def event(q: Query, s: Sale): ...
def undeclared(q: Query, u: Undeclared): ...
def unannotated(q: Query, name): ...
def no_column(q: Query, p: Part): ...
def repeats_input(q: Query, name: str, p: Part):
    q.answer(name=p.name)


def two_answers(q: Query, p: Part):
    q.answer(a=p.name)
    q.answer(a=p.parent)


def unknown_query(q: Query, p: Part):
    q.ask("later", p.name)


def missing_input(q: Query):
    q.ask("heavy")


def wrong_argument(q: Query, p: Part):
    q.ask("heavy", p.name)


def unknown_column(q: Query):
    q.answer(a=q.ask("heavy", 1).nme)


def absent_answer(q: Query):
    q.absent(q.ask("heavy", 1))


def reads_claimed(q: Query, p: Part):
    q.absent(p)
    q.answer(a=p.name)


def other_columns(q: Query, least: float, p: Part):
    q.answer(part=p.name)


def other_type(q: Query, least: float, p: Part):
    q.answer(name=p.weight)


def negates_itself(q: Query, least: float, p: Part):
    q.unless("heavy", least, p.parent)
    q.answer(name=p.name)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (event, "a query reads only plain facts"),
        (undeclared, "Undeclared is not declared"),
        (unannotated, "`name` has no annotation"),
        (no_column, "name what it finds with q.answer"),
        (repeats_input, "leave it out of q.answer"),
        (two_answers, "add another clause"),
        (unknown_query, "no query named 'later' is defined above"),
        (missing_input, "needs a value for its input least"),
        (wrong_argument, "heavy.least: a value of type string"),
        (unknown_column, "did you mean 'name'"),
        (absent_answer, "write q.unless"),
        (reads_claimed, "`p` is claimed by absent"),
        (other_columns, "the same inputs and results"),
        (other_type, "`name` is of type float here, but string"),
        (negates_itself, "requires that heavy has no answer"),
    ],
)
def test_a_wrong_clause_is_refused_at_its_line_and_leaves_no_trace(function, message):
    rules = fyke.RuleSet()
    rules.fact(Part)
    rules.event(Sale, time="ts")

    @rules.query
    def heavy(q: Query, least: float, p: Part) -> None:
        q.where(p.weight >= least)
        q.answer(name=p.name)

    with pytest.raises(fyke.RuleError, match=message) as caught:
        rules.query(name="heavy")(function)
    assert caught.value.span.file == __file__
    assert 0 <= caught.value.span.line - function.__code__.co_firstlineno <= 2
    with rules.session(facts={Part: [Part("axle", "cart", 3)]}) as s:
        assert s.query("heavy", 2) == [{"least": 2.0, "name": "axle"}]

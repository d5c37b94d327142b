from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import NamedTuple, TypedDict
from uuid import UUID

import pydantic
import pytest

from fyke.languages.python import Definitions, Rule, program_of
from fyke.languages.python.operations import opaque, when
from fyke.model import types as t
from tests.languages.python.bank import (
    START,
    Channel,
    Payment,
    Place,
    bank,
    emitted,
    pay,
    run,
    value_of,
)

PAYMENT = pay(place=Place(1, 2), tags=["a"], extra={"k": [1]}, channel=Channel.WEB)


def make_calls(rules, *objects):
    output = run(rules, *objects)
    for call in output.calls:
        call.function(*call.arguments)
    return output


def test_call_gives_real_objects_and_passes_other_arguments_as_they_are():
    rules, seen, mine = bank(), [], {("a", "b"): object()}

    def note(*arguments, **keywords):
        seen.append((arguments, keywords))

    @rules.rule
    def tell(r: Rule, p: Payment, past: Payment):
        w = r.window(past, last=5, at=p)
        built = [(p.units, 7), {"at": p.place}, Place(p.amount, 3)]
        r.call(note, mine, p, p.channel, w.collect(past), built, function=w.last(past.place))

    make_calls(rules, PAYMENT)
    built = [(1, 7), {"at": Place(1, 2)}, Place(0, 3)]
    assert seen == [((mine, PAYMENT, Channel.WEB, [PAYMENT], built), {"function": Place(1, 2)})]
    assert seen[0][0][0] is mine


def test_a_choice_keeps_its_class_only_if_both_sides_have_it():
    rules, seen = bank(), []

    @rules.rule
    def tell(r: Rule, p: Payment):
        r.call(seen.append, [when(p.online, p.channel, other) for other in (Channel.SHOP, "none")])

    make_calls(rules, PAYMENT)
    assert seen == [[Channel.SHOP, "none"]]


def test_call_can_read_the_id_of_the_result():
    rules, ids = bank(), []

    @rules.rule
    def tell(r: Rule, p: Payment):
        r.call(ids.append, r.result_id())
        r.emit("Told")

    assert [row.id for row in make_calls(rules, PAYMENT).rows()] == ids
    assert len(ids) == 1


def test_user_code_cannot_change_what_the_engine_holds():
    rules = bank()

    def spoil(payment, tags, extra):
        for each in (payment.tags, payment.extra["k"], tags, extra["k"]):
            each.clear()
        return "truthy"

    @rules.rule
    def spoiled(r: Rule, p: Payment):
        r.where(opaque(spoil, p, p.tags, p.extra))
        r.emit("Kept", tags=p.tags, extra=p.extra)

    assert emitted(rules, PAYMENT) == [{"tags": ["a"], "extra": {"k": [1]}}]


class Point(NamedTuple):
    x: int
    y: int


class Label(TypedDict):
    text: str


class Model(pydantic.BaseModel):
    ts: datetime
    day: date
    key: UUID = pydantic.Field(alias="Key")
    points: list[Point]
    codes: frozenset[int]


def test_every_kind_of_class_comes_back_as_itself():
    rules, seen = Definitions(), []

    @rules.event(time="ts")
    @dataclass
    class Wrapped:
        ts: datetime
        model: Model
        label: Label

    @rules.rule
    def tell(r: Rule, w: Wrapped):
        r.where(w.label["text"] == "a", w.model.points[0][1] == w.model.points[0].y)
        r.call(seen.append, w)

    model = Model(ts=START, day=date(2020, 1, 2), Key=UUID(int=5), points=[(1, 2)], codes={3, 4})
    make_calls(rules, Wrapped(START, model, {"text": "a"}))
    assert seen == [Wrapped(START, model, {"text": "a"})]
    assert type(seen[0].model.points[0]) is Point


def halve(n: int, by: int = 2) -> "float | None":
    return n / by


def locate(card) -> Place:
    return Place(len(card), 0)


@pytest.mark.parametrize(
    ("compute", "kind", "value"),
    [
        (lambda p: opaque(halve, p.units), t.FLOAT, 0.5),
        (lambda p: opaque(halve, p.units, by=4), t.FLOAT, 0.25),
        (lambda p: opaque(partial(halve, by=4), p.units), t.FLOAT, 0.25),
        (lambda p: opaque(str, p.units), t.STRING, "1"),
        (lambda p: opaque(len, p.tags), t.ANY, 1),
        (lambda p: opaque(len, p.tags, returns=int), t.INT, 1),
        (lambda p: opaque(lambda note: note is None, p.note), t.ANY, True),
        (lambda p: opaque(locate, p.card).lat, t.FLOAT, 2.0),
        (lambda p: opaque(datetime.date, p.ts, returns=date) < p.ts, t.BOOL, True),
    ],
)
def test_the_result_of_opaque_is_typed(compute, kind, value):
    rules = bank()

    @rules.rule
    def show(r: Rule, p: Payment):
        r.emit("Shown", value=compute(p))

    assert program_of(rules).rules[0].consequences[0].type.fields[0].type is kind
    assert value_of(compute, PAYMENT) == value


def test_a_fact_with_no_fields_is_given_as_its_class():
    rules, seen = Definitions(), []

    @rules.fact
    @dataclass
    class Closed:
        pass

    @rules.rule
    def note(r: Rule, closed: Closed):
        r.call(seen.append, closed)

    make_calls(rules, Closed())
    assert seen == [Closed()]

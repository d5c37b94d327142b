from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, make_dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import IntEnum
from typing import (
    Annotated,
    Any,
    ClassVar,
    Final,
    Literal,
    NamedTuple,
    NewType,
    NotRequired,
    TypedDict,
)
from uuid import UUID, uuid4

import pydantic
import pytest

from fyke.languages.python import Definitions, Rule, merge, program_of, record_of, type_name_of
from fyke.model import types as t
from fyke.model.errors import RuleError, UsageError
from tests.languages.python.bank import Channel, Limit, Payment, Place, bank, pay

PLACE = t.Record((t.Field("lat", t.FLOAT), t.Field("lon", t.FLOAT)))


def declared(cls, **options):
    rules = Definitions()
    assert rules.fact(**options)(cls) is cls
    [found] = program_of(rules).types.values()
    return found


def fields(cls):
    return [(each.name, each.type, each.optional, each.default) for each in declared(cls).fields]


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        (bool, t.BOOL),
        (Decimal, t.DECIMAL),
        (bytes, t.BYTES),
        (timedelta, t.DURATION),
        (date, t.TIMESTAMP),
        (pydantic.AwareDatetime, t.TIMESTAMP),
        (UUID, t.STRING),
        (Channel, t.STRING),
        (IntEnum("Level", "LOW HIGH"), t.INT),
        (Literal["a", "b"], t.STRING),
        (Literal["a", 1], t.ANY),
        (NewType("Card", str), t.STRING),
        (Annotated[int, "positive"], t.INT),
        (Final[int], t.INT),
        (int | float, t.FLOAT),
        (int | str, t.ANY),
        (Place | None, PLACE),
        (list[Place], t.ListOf(PLACE)),
        (list["int"], t.ListOf(t.INT)),
        (Sequence[int | None], t.ListOf(t.INT)),
        (tuple[str, ...], t.ListOf(t.STRING)),
        (tuple[str, int], t.ListOf(t.ANY)),
        (list, t.ListOf(t.ANY)),
        (Mapping[str, int], t.ANY),
        (Any, t.ANY),
    ],
)
def test_annotations(annotation, expected):
    assert declared(make_dataclass("T", [("x", annotation)])).fields[0].type == expected


def test_the_four_kinds_of_class_agree():
    @dataclass
    class Data:
        a: int
        b: str | None
        c: float = 2
        shared: ClassVar[int] = 0

    class Model(pydantic.BaseModel):
        a: int
        b: str | None
        c: float = 2

    class Tuple(NamedTuple):
        a: int
        b: str | None
        c: float = 2

    class Dict(TypedDict):
        a: int
        b: str | None
        c: NotRequired[float]

    common = [("a", t.INT, False, None), ("b", t.STRING, True, None)]
    assert fields(Data) == fields(Model) == fields(Tuple) == [*common, ("c", t.FLOAT, True, 2.0)]
    assert fields(Dict) == [*common, ("c", t.FLOAT, True, None)]


def test_defaults_are_held_values_and_a_changing_one_is_not_frozen():
    @dataclass
    class Thing:
        channel: Channel = Channel.WEB
        date: date = date(2020, 1, 2)
        tags: list[str] = field(default_factory=list)
        key: UUID = field(default_factory=uuid4)

    defaults = [each.default for each in declared(Thing).fields]
    assert defaults == ["web", datetime(2020, 1, 2, tzinfo=UTC), [], None]


def test_local_recursive_and_inherited_classes():
    @dataclass
    class Node:
        children: list[Node]

    @dataclass
    class Tree(Place):
        root: Node

    node = t.Record((t.Field("children", t.ListOf(t.ANY)),))
    assert declared(Tree).fields == (*PLACE.fields, t.Field("root", node))


def test_a_rule_finds_a_local_class_after_its_function_has_returned():
    rules = Definitions()

    def declare():
        @rules.event
        @dataclass
        class Ping:
            host: str

        def pinged(r: Rule, ping: Ping):
            r.emit("Pinged", host=ping.host)

        return pinged

    rules.rule(declare())
    assert program_of(rules).rules[0].patterns[0].type == "Ping"


def test_options_reach_the_model():
    rules = Definitions()

    @rules.event(
        time="ts",
        end="done",
        unit="ms",
        format="%H",
        id="ref",
        columns={"ts": "When"},
        line=re.compile(r"(?P<ts>\d+) (?P<done>\d+) (?P<ref>\w+)", re.I),
        name="job",
    )
    class Job(pydantic.BaseModel):
        ts: int
        done: int
        ref: str = pydantic.Field(alias="Job No")

    job = program_of(rules).types["job"]
    assert (job.timing, job.id) == (t.Timing("ts", "done", 1000, "%H"), "ref")
    assert dict(job.columns) == {"ts": "When", "ref": "Job No"}
    assert job.line.startswith("(?i)(?P<ts>")
    assert type_name_of(rules, Job) == type_name_of(rules, "job") == "job"
    assert declared(Limit, key=["card", "most"]).key == ("card", "most")


def test_record_of_copies_an_object_into_plain_values():
    payment = pay(place=Place(1, 2), tags=["a"])
    name, record = record_of(bank(), payment)
    payment.tags.clear()
    assert name == "Payment"
    assert (record["place"], record["tags"]) == ({"lat": 1, "lon": 2}, ["a"])
    assert record["channel"] == "shop"


@pytest.mark.parametrize(
    ("ask", "text"),
    [
        (lambda: record_of(bank(), Place(1, 2)), "Place is not declared"),
        (lambda: record_of(bank(), {"card": "c"}), "does not know its type"),
        (lambda: type_name_of(bank(), "Paymnet"), "did you mean 'Payment'"),
    ],
)
def test_an_unknown_type_is_a_usage_error(ask, text):
    with pytest.raises(UsageError, match=text):
        ask()


def test_merging_shares_equal_types_and_refuses_clashes():
    def with_rule(limit):
        rules = bank()

        @rules.rule
        def big(r: Rule, p: Payment):
            r.where(p.amount > limit)
            r.emit("Big")

        return rules

    merged = with_rule(1)
    merge(merged, with_rule(1))
    assert len(program_of(merged).rules) == 1
    with pytest.raises(RuleError, match="already defined"):
        merge(merged, with_rule(2))
    other = Definitions()
    other.fact(name="Limit")(Place)
    with pytest.raises(RuleError, match="Limit is already declared"):
        merge(merged, other)

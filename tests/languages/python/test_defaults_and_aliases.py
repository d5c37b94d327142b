import json
from dataclasses import dataclass, field
from itertools import count

import pyarrow as pa
import pydantic
import pytest

import fyke
from fyke import Rule


class Town(pydantic.BaseModel):
    postcode: str = pydantic.Field(alias="zip")


class Customer(pydantic.BaseModel):
    home: Town = pydantic.Field(alias="address")
    past: list[Town]


@pytest.fixture(params=["rows", "arrow", "jsonl"])
def run(request, tmp_path):
    """Gives the facts as the rules see them, from input in one of its forms."""

    def run(cls, records):
        rules = fyke.RuleSet()
        rules.fact(cls)

        @rules.rule
        def show(r: Rule, it: cls) -> None:
            r.emit("Seen", it=it)

        path = tmp_path / "in.jsonl"
        path.write_text("\n".join(map(json.dumps, records)))
        source = {"rows": records, "arrow": pa.Table.from_pylist(records), "jsonl": path}
        results = rules.run({cls: source[request.param]}, runtime="batch")
        return [each.data["it"] for each in results], [each.message for each in results.rejects]

    return run


def test_aliases_fill_nested_fields(run):
    record = {"address": {"zip": "N1"}, "past": [{"postcode": "E2"}]}
    assert run(Customer, [record]) == (
        [{"home": {"postcode": "N1"}, "past": [{"postcode": "E2"}]}],
        [],
    )


def test_a_factory_gives_each_record_its_own_value(run):
    outer, inner = count(1), count(10)

    @dataclass
    class Stamp:
        by: str
        serial: int = field(default_factory=lambda: next(inner))

    @dataclass
    class Ticket:
        stamp: Stamp
        number: int = field(default_factory=lambda: next(outer))

    seen, _ = run(Ticket, [{"stamp": {"by": "a"}}, {"stamp": {"by": "b"}}])
    assert [(each["number"], each["stamp"]["serial"]) for each in seen] == [(1, 10), (2, 11)]


def test_a_factory_that_raises_rejects_the_record(run):
    @dataclass
    class Ticket:
        name: str
        number: int = field(default_factory=lambda: 1 // 0)

    seen, [message] = run(Ticket, [{"name": "a"}])
    assert not seen
    assert "number: its default_factory raised ZeroDivisionError" in message


def test_a_rule_must_give_a_field_that_has_a_factory():
    rules = fyke.RuleSet()

    @rules.fact
    @dataclass
    class Ticket:
        name: str
        number: int = field(default_factory=lambda: 5)

    with pytest.raises(fyke.RuleError, match="Ticket needs number="):

        @rules.rule
        def copy(r: Rule, t: Ticket) -> None:
            r.insert(Ticket, name=t.name)

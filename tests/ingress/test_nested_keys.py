"""The keys of a nested record fill its fields as columns fill those of a type."""

from dataclasses import dataclass

import pyarrow as pa
import pytest

import fyke


@dataclass
class Address:
    zip_code: str | None
    a_b: int | None
    ab: int | None


rules = fyke.RuleSet()


@rules.fact()
@dataclass
class Person:
    home: Address


@rules.rule
def lives(r: fyke.Rule, person: Person) -> None:
    r.emit("Lives", home=person.home)


@pytest.mark.parametrize(("runtime", "form"), [("rete", list), ("batch", pa.Table.from_pylist)])
@pytest.mark.parametrize(
    ("given", "read"),
    [
        ({"ZipCode": "7"}, {"zip_code": "7"}),
        ({"ZIP CODE": "7", "zip_code": "8"}, {"zip_code": "8"}),
        ({"ab": 1}, {"ab": 1}),
        ({"@zip_code": "7"}, {}),
    ],
)
def test_a_key_may_be_spelled_otherwise_unless_it_names_another_field(runtime, form, given, read):
    results = rules.run({}, facts={"Person": form([{"home": given}])}, runtime=runtime)
    blank = dict.fromkeys(["zip_code", "a_b", "ab"])
    assert results.table("Lives")["home"].to_pylist() == [blank | read]

"""A `modify` wakes the patterns that read its field, however each of them spells it."""

from dataclasses import make_dataclass
from types import SimpleNamespace

import pytest

from tests.languages.drl.running import LOG, fact, load, logged

WAKING = """
rule seen salience 1 when Thing({read} == 1) then insert(new Log("seen")); end
rule change no-loop when $t : Thing() then modify($t) {{ {change} }} end
"""

SPELLINGS = [
    ("eMail", "eMail", "setEMail(1)"),
    ("eMail", "getEMail()", "eMail = 1"),
    ("xPos", "xPos", "setXPos(1)"),
    ("xPos", "getXPos()", "setxPos(1)"),
    ("x_pos", "xPos", "setXPos(1)"),
    ("URL", "URL", "setURL(1)"),
    ("url", "url", "setURL(1)"),
    ("first_name", "first_name", "setFirstName(1)"),
    ("first_name", "firstName", "first_name = 1"),
    ("isActive", "isActive", "setActive(1)"),
    ("is_active", "active", "setIsActive(1)"),
]


@pytest.mark.parametrize(("held", "read", "change"), SPELLINGS)
def test_a_record_or_an_object_of_an_undeclared_type(held, read, change):
    rules = load(LOG + WAKING.format(read=read, change=change))
    for thing in (fact("Thing", **{held: 0}), type("Thing", (SimpleNamespace,), {})(**{held: 0})):
        results = rules.run([], facts=[thing])
        assert [each.data["text"] for each in results if each.type == "Log"] == ["seen"]


def test_a_declared_type_that_is_modified_as_any_object():
    text = WAKING.format(read="eMail", change="setEMail(1)")
    text = text.replace("$t : Thing()", "Thing($t : (Object) this)")
    assert logged(f"declare Thing eMail : int end {text}", facts=[fact("Thing")]) == ["seen"]


def test_a_flag_beside_its_namesake_is_another_field():
    text = """
    rule appoint when $e : Employee(isManager == false)
    then modify($e) { setManager("Ada") } log($e.getManager()); end
    """
    assert logged(text, facts=[fact("Employee", isManager=False, manager="")]) == ["Ada"]


@pytest.mark.parametrize(("deaf", "setter"), [("eMail", "setEMail"), ("e_mail", "setEMail")])
def test_a_field_that_is_not_watched(deaf, setter):
    text = f"""
    rule change when $t : Thing() @watch(*, !{deaf})
    then modify($t) {{ {setter}(1) }} log("once"); end
    """
    assert logged(text, facts=[fact("Thing", **{deaf: 0})]) == ["once"]


def test_a_join_is_not_put_off_past_a_change_of_a_field_in_snake_case():
    text = """
    declare Item n : int end
    rule start salience 9 when $l : Limit() then Go g = new Go(); g.setLimit($l); insert(g); end
    rule take when $g : Go() Item($n : n, n > $g.limit.least_size) then log($n); end
    rule raise salience 5 when Log() $l : Limit(leastSize == 0)
    then modify($l) { setLeastSize(1000) } end
    """
    facts = [fact("Limit", least_size=0), *(fact("Item", n=n) for n in range(1, 201))]
    assert logged(text, facts=facts) == [str(n) for n in range(1, 201)]


@pytest.mark.parametrize(("own", "given"), [("xPos", "xPos"), ("xPos", "x_pos"), ("x_pos", "xPos")])
def test_a_bound_class_gets_the_field_that_a_getter_reads(own, given):
    thing = make_dataclass("Thing", [(own, int, 0)])
    text = "rule r when Thing($x : getXPos()) then log($x); end"
    assert logged(text, facts=[fact("Thing", **{given: 7})], bind={"Thing": thing}) == ["7"]

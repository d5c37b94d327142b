from datetime import UTC, datetime
from decimal import Decimal

import pytest

from fyke.languages.drl.java import Kind, key, snapshot
from fyke.languages.drl.syntax import parse
from fyke.model.errors import EvaluationError
from tests.languages.drl.java.harness import printed, program_of, run

TYPES = """
declare enum Size SMALL(1), LARGE(2 + 1); slots : int end
declare Box
    id : int @key  label : String = "none"  weight : double = 1  size : Size = Size.SMALL
    items : List = new ArrayList()  next : Box
end
declare Crate extends Box nails : int end
declare Note text : String end
declare Odd class_ : int  from : int  lambda : int  _x : int  größe : int end
"""


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("new Box()", "Box( id=0, label=none, weight=1.0, size=SMALL, items=[], next=null )"),
        ("new Box(4).getId() + new Box(4).getLabel()", "4none"),
        ("new Box().getItems().add(1); => new Box().getItems()", "[]"),
        ('new Crate(1, "a", 2, Size.LARGE, null, null, 9).getWeight()', "2.0"),
        ("new Crate()", "Crate( nails=0 )"),
        ("Any a = new Any(); a.setX(1.5); a.setX(3); => a.getX() / 2", "1.5"),
        ("new Box(1).equals(new Box(1)) && new Box(1) != new Box(1)", "true"),
        ('new Note("a").equals(new Note("a")) || new Box(1).equals(new Crate(1))', "false"),
        ("new HashSet(Arrays.asList(new Box(1), new Box(1), new Box(2))).size()", "2"),
        ('Object o = new Crate(); => (o instanceof Box) + " " + ((Box) o).getId()', "true 0"),
        (
            'Size.valueOf("LARGE").getSlots() + " " + Size.LARGE.ordinal() + Size.values()[0]',
            "3 1SMALL",
        ),
        ("int n = 0; switch (Size.LARGE) { case SMALL: n = 1; case LARGE: n += 2; } => n", "2"),
        ("new Odd(1, 2, 3, 4, 5)", "Odd( class_=1, from=2, lambda=3, _x=4, größe=5 )"),
        ("Odd o = new Odd(); o.setLambda(1); o.set_x(2); => o.getLambda() + o.get_x()", "3"),
        (
            'Any a = new Any(); a.setURL("u"); a.setOn(true); => a + " " + a.isOn()',
            "Any( URL=u, on=true ) true",
        ),
    ],
)
def test_declared_types_and_records(code, expected):
    assert printed(code, program_of(TYPES)) == expected


def test_mvel_reads_assigns_and_converts():
    code = """Box b = new Box(); b.weight = "2"; b.id += 2.7;
        with (b) { label = 5, items.add("x") };
        m = ["k": [1, 2]]; m["j"] = b.?next; => b.label + b.weight + b.id + b.items + m"""
    assert printed(code, program_of(TYPES), dialect="mvel") == "52.02[x]{k=[1, 2], j=null}"


def test_a_record_becomes_an_object_with_nested_ones():
    record = {
        "id": 1,
        "weight": 3,
        "next": {"@type": "Crate", "nails": 2},
        "items": [{"@type": "Note"}],
    }
    program = program_of(TYPES)
    box = {"Box b": program.classes["Box"].build(record)}
    code = "b.getWeight() + b.getLabel() + b.getNext() + b.getItems()"
    assert printed(code, program, box) == "3.0noneCrate( nails=2 )[Note( text=null )]"


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"id": 1.5}, "Box.id: 1.5 is not of type int"),
        ({"size": "LARG"}, "did you mean 'LARGE'"),
        ({"items": 3}, "Box.items: 3 is not of type List"),
        ({"next": {"label": 1}}, "Box.label: 1 is not of type String"),
    ],
)
def test_a_value_that_does_not_fit_names_its_field(record, message):
    with pytest.raises(EvaluationError, match=message):
        program_of(TYPES).classes["Box"].build(record)


def test_a_snapshot_holds_plain_values_and_cuts_cycles():
    code = """Box b = new Box(); b.setNext(b); List l = b.getItems(); l.add(l); l.add(new Date(0));
        l.add(LocalDate.of(2020, 1, 2)); l.add(new BigDecimal("1.50"));
        l.add(Set.of(new Note("n"))); insert(b);"""
    [(_, box)] = run(code, program_of(TYPES))
    items = [
        None,
        datetime(1970, 1, 1, tzinfo=UTC),
        "2020-01-02",
        Decimal("1.5"),
        [{"@type": "Note", "text": "n"}],
    ]
    expected = {"id": 0, "label": "none", "weight": 1.0, "size": "SMALL", "items": items}
    assert snapshot(box) == expected | {"next": None}


def test_a_key_stays_as_it_was_when_the_object_changes():
    build = program_of(TYPES).classes["Box"].build
    box = build({"id": 1})
    before = key(box)
    box.id = 2
    assert before == key(build({"id": 1})) != key(box)


def test_text_and_numbers_in_a_record_take_on_the_methods_of_dates_and_decimals():
    program = program_of()
    order = program.classes["Order"].build({"due": "2020-01-31", "net": 10.1, "ship": {"to": "X"}})
    code = """o.getDue().plusMonths(1) + " " + o.getNet().multiply(new BigDecimal("3"))
        + o.getShip().getTo()"""
    assert printed(code, program, {"Order o": order}) == "2020-02-29 30.3X"


@pytest.mark.parametrize(
    ("pattern", "own"),
    [
        ("Character()", True),
        ("Date(partner != null)", True),
        ("Date(time > 0)", False),
        ("Character() from $text", False),
        ("java.lang.Character()", False),
    ],
)
def test_a_pattern_may_show_that_a_name_of_the_library_is_the_users_own(pattern, own):
    [rule] = parse(f"rule r when {pattern} then end", "rules.drl").rules
    assert (program_of().pattern_type(rule.when.items[0]).kind is Kind.CLASS) is own


def test_a_nested_object_says_its_type_unless_its_field_does():
    build = program_of(TYPES).classes["Box"].build
    assert "@type" not in snapshot(build({"next": {}}))["next"]
    assert snapshot(build({"next": {"@type": "Crate"}}))["next"]["@type"] == "Crate"

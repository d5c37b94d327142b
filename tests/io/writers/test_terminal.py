from fyke.model import types as t
from tests.io.writers.changes import change, written


def lines(rows):
    return written(rows, "terminal").decode().splitlines()


def test_one_shape_has_a_column_for_each_field():
    header, _, *rows = lines(
        [
            change(
                "Hot", "0123456789abcdef" * 2, end=0, site=(t.STRING, "東京"), level=(t.FLOAT, 3.5)
            ),
            change("Hot", "in.csv:1234", op="-", site=(t.STRING, "Paris"), level=(t.FLOAT, None)),
        ]
    )
    assert [header, *rows] == [
        "   @id          time                  type  site   level",
        "+  01234567     1970-01-01T00:00:00Z  Hot   東京   3.5",
        "-  in.csv:1234                        Hot   Paris  null",
    ]


def test_several_shapes_name_their_fields():
    rows = lines([change("A", n=(t.INT, 1)), change("B", x=(t.STRING, "y"), z=(t.BOOL, True))])[2:]
    assert [row.split() for row in rows] == [
        ["+", "r1", "A", "n=1"],
        ["+", "r1", "B", "x=y", "z=true"],
    ]


def test_control_characters_are_shown_and_not_obeyed():
    text = "\x1b[2J\x9b\n\u202e"
    shown = lines([change(text, **{text: (t.STRING, text), "b": (t.ListOf(t.STRING), [text])})])
    assert len(shown) == 3
    assert all(line.isprintable() for line in shown)
    assert r"\x1b[2J\x9b\n\u202e" in shown[2]

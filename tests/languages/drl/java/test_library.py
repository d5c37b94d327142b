"""Corners of Java's library, as its documentation gives them."""

import pytest

from tests.languages.drl.java.harness import printed


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("Math.abs(-0.0)", "0.0"),
        ("Stack<Integer> s = new Stack<>(); => s.push(7)", "7"),
        ("""new SimpleDateFormat("h 'o''clock' ''yy").format(new Date(0))""", "12 o'clock '70"),
        ("LocalTime.of(1, 2, 3, 500000000)", "01:02:03.500"),
        ("LocalDateTime.of(2020, 1, 2, 23, 59, 59, 999999000)", "2020-01-02T23:59:59.999999"),
        ("LocalDate.of(2020, 1, 2).atTime(1, 2, 3, 4000)", "2020-01-02T01:02:03.000004"),
    ],
)
def test_gives_what_java_specifies(code, expected):
    assert printed(code) == expected

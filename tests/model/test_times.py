from datetime import timedelta

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from fyke.model.times import (
    EARLIEST,
    LATEST,
    format_duration,
    format_instant,
    parse_duration,
    to_datetime,
    to_micros,
)


@pytest.mark.parametrize(
    ("micros", "text"),
    [
        (0, "1970-01-01T00:00:00Z"),
        (-1, "1969-12-31T23:59:59.999999Z"),
        (1_500_000, "1970-01-01T00:00:01.500000Z"),
        (EARLIEST, "0001-01-01T00:00:00Z"),
        (LATEST, "9999-12-31T23:59:59.999999Z"),
    ],
)
def test_an_instant(micros, text):
    assert format_instant(micros) == text
    assert to_micros(to_datetime(micros).replace(tzinfo=None)) == micros


@pytest.mark.parametrize(
    ("written", "micros"),
    [("1h 30m", 5_400_000_000), ("0.1s", 100_000), ("2ms", 2_000), (timedelta(0, 1), 1_000_000)],
)
def test_a_duration(written, micros):
    assert parse_duration(written) == micros


@pytest.mark.parametrize("written", [5, "5", "", "-1s", "5 minutes", timedelta(-1), "9999999w"])
def test_what_is_no_duration(written):
    with pytest.raises(ValueError, match="duration"):
        parse_duration(written)


@seed(0)
@given(st.integers(0, LATEST - EARLIEST))
def test_a_formatted_duration_reads_back(micros):
    assert parse_duration(format_duration(micros)) == micros

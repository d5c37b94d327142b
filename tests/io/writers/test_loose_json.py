import json
from datetime import date
from decimal import Decimal

import pytest

from fyke.io.writers.loose_json import loose_json


def test_any_object_becomes_strict_json():
    record = {"z": Decimal("1.50"), 2: (float("nan"), Decimal("NaN"), date(2026, 3, 1), 2**70)}
    assert loose_json(record) == f'{{"z": 1.50, "2": ["NaN", "NaN", "2026-03-01", {2**70}]}}'


def test_a_record_that_holds_itself_is_cut_short():
    record = []
    record.append(record)
    assert "..." in str(json.loads(loose_json(record), parse_constant=pytest.fail))

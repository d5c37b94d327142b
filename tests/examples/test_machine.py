import csv
import math
from datetime import datetime, timedelta
from itertools import pairwise

from tests.examples.running import of_type, on_both_runtimes, real_data, run

HOUR = timedelta(hours=1)


def readings(path):
    with path.open() as file:
        rows = [(datetime.fromisoformat(ts), float(value)) for ts, value in [*csv.reader(file)][1:]]
    return sorted(rows, key=lambda row: row[0])


def sudden_rises(rows):
    for (_, previous), (when, value) in pairwise(rows):
        if value - previous > 10:
            yield when, {"previous": previous, "value": value}


def cold_spells(rows):
    for n, (when, value) in enumerate(rows):
        if value < 50 and when + HOUR < rows[-1][0]:
            before = [v for at, v in rows[max(0, n - 50) : n] if when - at <= HOUR / 12]
            after = [v for at, v in rows[n + 1 : n + 50] if at - when <= HOUR]
            if all(each >= 50 for each in before) and all(each < 50 for each in after):
                yield when + HOUR, {"value": value}


def hot_days(rows):
    hot = [row for row in rows if row[1] > 103]
    for n, (when, _) in enumerate(hot):
        day = [value for at, value in hot[: n + 1] if when - at <= 24 * HOUR]
        if len(day) == 12:
            yield when, {"mean": math.fsum(day) / 12, "peak": max(day)}


@on_both_runtimes
def test_rises_cold_spells_and_hot_days(runtime):
    path = real_data("sensors/machine_temperature_system_failure.csv")
    results, rows = run("machine", runtime, "-i", f"Reading={path}"), readings(path)
    kinds = {"SuddenRise": sudden_rises, "StayedCold": cold_spells, "RunningHot": hot_days}
    assert {type for type, _, _ in results} == set(kinds)
    for name, expected in kinds.items():
        found = [
            (end, {k: float(v) for k, v in each.items()}) for end, each in of_type(results, name)
        ]
        assert found == list(expected(rows))

from benchmarks import sql, streams
from benchmarks.command import SIZES
from benchmarks.report import Settings
from benchmarks.serving import over_http
from benchmarks.workloads import WORKLOADS

EVENTS = 20_500  # The last request is a short one.


def test_what_is_posted_gives_the_matches_that_sql_finds():
    row = over_http(Settings(**SIZES | {"events": EVENTS, "runs": 1, "fyke_only": False}))
    with sql.holding(streams.whole(streams.payments, EVENTS)) as database:
        assert row.matches == len(sql.answer(database, WORKLOADS["fraud"])) > 0

"""Both engines find, on small sizes of the production workloads, what SQL finds."""

import duckdb
import pytest

from benchmarks import drools, engine, rulebases
from benchmarks.command import main

GUESTS, FLOWS, RULES = 12, 2_000, 60

SQL = {
    "manners": f"""
        select seat from range(1, {GUESTS} + 1) a(length), range(1, {GUESTS} + 1) b(seat)
        where seat <= length
    """,
    "banking": """
        select balance + (
            select sum(if(kind = 'CREDIT', amount, -amount)) from Cashflow
            where account = number and date <= p.last
        ) from Account, AccountingPeriod p
    """,
    "load": f"""
        select unnest(case n % 4
            when 0 then if(amount > 9 * n, [amount - 9 * n], [])
            when 1 then if(amount > 9 * n and age < 30 + n // 4, [amount // age + n], [])
            when 2 then if(amount > 9 * n, [], [n])
            when 3 then if(amount > 18 * n, [amount], [])
        end)
        from range({RULES}) r(n), Policy p join Claim on policy = number
        where p.region = 'region ' || n // 4
    """,
}
BASES = {
    "manners": rulebases.manners(GUESTS),
    "banking": rulebases.banking(FLOWS),
    "load": rulebases.load(RULES),
}

each_base = pytest.mark.parametrize("name", BASES)


def expected(name):
    with duckdb.connect() as database:
        for type_name, table in BASES[name].facts.items():
            database.register(type_name, table)
        values = [value for (value,) in database.sql(SQL[name]).fetchall()]
    assert len(values) > 30
    return len(values), sum(values)


@each_base
def test_fyke_finds_the_results_on_every_run(name):
    run = engine.rule_base_trial(BASES[name])
    assert [run()[1:], run()[1:]] == [expected(name)] * 2


@each_base
def test_drools_finds_the_results_on_every_run(name, java):
    with drools.rule_base_trial(BASES[name]) as run:
        assert [run()[1:], run()[1:]] == [expected(name)] * 2


def test_the_command_takes_the_sizes(capsys):
    sizes = ["--guests", str(GUESTS), "--flows", str(FLOWS), "--rules", str(RULES)]
    assert main([*BASES, *sizes, "--runs", "1", "--fyke-only"]) == 0
    lines = capsys.readouterr().out.splitlines()[2:]
    assert [line.split()[:2] for line in lines] == [[n, str(expected(n)[0])] for n in BASES]

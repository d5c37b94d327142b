from collections import Counter

from examples.banking import ledger
from tests.examples.running import on_both_runtimes, piped


@on_both_runtimes
def test_each_statement_is_the_opening_balance_plus_the_flows_so_far(runtime):
    given, results = piped("banking", ["ledger.py", "1000"], runtime, "--facts")
    wanted = []
    for _, last in ledger.QUARTERS:
        balances = Counter({r["number"]: r["balance"] for r in given if r["@type"] == "Account"})
        for flow in given:
            if flow["@type"] == "Cashflow" and flow["date"] <= last:
                balances[flow["account"]] += flow["amount"] * (1 - 2 * (flow["kind"] == "DEBIT"))
        wanted += [(account, last, balance) for account, balance in balances.items()]
    assert len(wanted) == 44
    assert [(r["account"], r["date"], r["balance"]) for r in results] == wanted

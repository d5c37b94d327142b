import subprocess
import sys
from collections import Counter

from tests.examples.running import ROOT, on_both_runtimes, run


@on_both_runtimes
def test_each_planted_fraud_is_found_but_the_trusted_card(runtime):
    day = subprocess.check_output([sys.executable, ROOT / "examples/demo/payments.py"], text=True)
    results = run("demo", runtime, "-i", "-", stdin=day)
    cards = Counter(type for type, _ in {(type, fields["card"]) for type, _, fields in results})
    assert cards == {"CardTesting": 2, "Burst": 3, "ImpossibleTravel": 3, "Unconfirmed": 3}
    assert len(results) < 16

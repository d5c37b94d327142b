"""On generated rule sets, being flat never shows. FYKE_FLAT_EXAMPLES asks for more of them."""

import os
from collections import Counter
from random import Random

from tests.languages.drl.flat.drafting import rule_set, steps
from tests.languages.drl.flat.sides import check

EXAMPLES = int(os.environ.get("FYKE_FLAT_EXAMPLES", "40"))


def test_flat_rules_fire_as_their_productions_do():
    fired = Counter()
    for seed in range(EXAMPLES):
        rng = Random(seed)
        text = rule_set(rng)
        changes, reasons = check(text, steps(rng, text))
        fired.update(
            "production" if reasons[name] else "flat" for name in {c.rule for c in changes}
        )
    assert fired["flat"] > EXAMPLES
    assert fired["production"] > EXAMPLES / 4

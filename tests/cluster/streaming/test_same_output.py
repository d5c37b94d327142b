"""Law 1 on streams: whatever the buckets, the micro-batches and the fate of workers."""

from collections import Counter
from random import Random

import pytest

from fyke.cluster.streaming.setup import Input, setup_of
from fyke.model.times import DAWN
from fyke.runtime.protocol import FiringLimitError
from tests.cluster.simulated import Here
from tests.cluster.streaming import generated
from tests.cluster.streaming.simulated import Query
from tests.effort import examples
from tests.laws import cases


def streamed(deployment, partitions, rng):
    """Nothing is idle here, so each partition may lag by any amount, once it has given a time."""
    setup = setup_of(Here(deployment), [Input(None, True, True)], (), None, as_lines=True)
    query, left = Query(setup, rng.random()), dict(enumerate(partitions))
    most = max(rng.choice([3, 8, 30]), sum(map(len, partitions)) // 6)
    least = {
        number: next(
            (n for n, each in enumerate(own, 1) if b'"@end"' in each or b'"ts"' in each), len(own)
        )
        for number, own in left.items()
    }
    while any(left.values()):
        counts = {number: max(rng.randrange(most), least.pop(number, 0)) for number in left}
        query.send({number: own[: counts[number]] for number, own in left.items()})
        left = {number: own[counts[number] :] for number, own in left.items()}
    return query.send(end=DAWN)


def check(case, folder, seen):
    rng, partitions = Random(case.origin), generated.dealt(case, generated.messages_of(case))
    deployment = generated.deployed(case, rng.choice([1, 2, 3, 5]))
    try:
        changes, rejects = generated.on_one_machine(deployment, partitions, folder)
    except FiringLimitError:
        with pytest.raises(FiringLimitError):
            streamed(deployment, partitions, rng)
        return
    query = streamed(deployment, partitions, rng)
    assert generated.unordered(query.changes) == generated.unordered(changes), case
    assert Counter(each["reason"] for each in query.rejects) == Counter(e.reason for e in rejects)
    if changes:
        seen.update({team.kind for team in deployment.layout.teams})


@pytest.mark.parametrize(
    ("make", "count", "kinds"),
    [
        (cases.rule_set_case, 25, ["keyed", "filters"]),
        (cases.pattern_case, 12, ["keyed"]),
        (cases.revision_case, 6, ["home"]),
        (cases.long_case, 2, []),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_generated_rule_sets(make, count, kinds, tmp_path):
    seen = Counter()
    for number in range(examples(count, "FYKE_LAWS_EXAMPLES")):
        check(make(number), tmp_path, seen)
    assert all(seen[each] for each in kinds), seen

"""Generated rule sets and streams, as messages on the partitions of a topic."""

import json
from io import BytesIO
from random import Random

from fyke.cluster.job import Deployment
from fyke.ingress import Source
from fyke.io.writers.jsonl import JsonLinesWriter
from fyke.io.writers.row_text import json_text
from fyke.languages.python import Definitions
from fyke.model.steps import Retraction
from fyke.model.times import DAWN, format_instant
from fyke.planner import plan
from fyke.planner.stream_stages import obstacle_on_streams
from fyke.session.engine import Engine
from fyke.session.options import Options
from tests.laws.outcomes import FIRING_LIMIT


def deployed(case, buckets):
    options = Options(runtime="rete", firing_limit=FIRING_LIMIT, max_delay=0, **case.options)
    staged = Deployment(case.program, options, buckets)
    if not obstacle_on_streams(staged.layout):
        return staged
    return Deployment(case.program, options, buckets, staged=False)


def messages_of(case):
    """A revision is sent as an amendment, a retraction or a late event."""
    found = []
    for clock, changes in case.steps[: len(case.expected)]:
        if not changes and clock > DAWN:
            found.append(json.dumps({"@op": "clock", "@time": format_instant(clock)}))
        for each in changes:
            if isinstance(each, Retraction):
                found.append(json.dumps({"@op": "-", "@id": each.id, "@type": each.type}))
                continue
            kind = case.program.types[each.type]
            envelope = {"@type": each.type, "@id": each.id}
            if each.end is not None:
                envelope |= {"@start": format_instant(each.start), "@end": format_instant(each.end)}
            pairs = zip(kind.fields, each.values, strict=True)
            fields = "".join(f", {json.dumps(f.name)}: {json_text(v, f.type)}" for f, v in pairs)
            found.append(json.dumps(envelope)[:-1] + fields + "}")
    return [each.encode() for each in found]


def dealt(case, messages):
    """To one partition or to several, each of which keeps their order."""
    rng = Random(case.origin)
    count = rng.choice([1, 2, 3])
    homes = [rng.randrange(count) for _ in messages]
    found = (
        [m for m, home in zip(messages, homes, strict=True) if home == n] for n in range(count)
    )
    return [each for each in found if each]


def on_one_machine(deployment, partitions, folder):
    """The changes as JSON, and the rejects."""
    sources, rejects, lines = [], [], BytesIO()
    for number, messages in enumerate(partitions):
        (path := folder / f"t-{number}").write_bytes(b"\n".join([*messages, b""]))
        sources.append(Source(path))
    network = plan(deployment.program, revise_within=deployment.options.revise_within)
    engine = Engine(Definitions(), network, deployment.options, rejects.append, replaceable=False)
    for changes in engine.run(sources, (), drain=False):
        JsonLinesWriter(lines, ordered=True).write(changes)
    engine.close()
    return [json.loads(each) for each in lines.getvalue().splitlines()], rejects


def unordered(records):
    return sorted(json.dumps(each) for each in records)

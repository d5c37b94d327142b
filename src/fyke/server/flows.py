"""How many records each part of a served network has received and sent."""

from collections import Counter
from collections.abc import Mapping

from fyke.server.service import Run
from fyke.session.engine import Engine
from fyke.session.networks.topology import MAIN


def flows_of(run: Run, rejected: Mapping[tuple[str, str], int]) -> dict[str, dict[str, int]]:
    """For the engine's thread. `rejected` is by part and reason."""
    refused = Counter[str]()
    for (part, reason), count in rejected.items():
        refused[part] += count * (reason != "unknown_id")  # That is found out further on.
    producers = [each.name for each in run.topology.producers]
    if isinstance(engine := run.engine, Engine):
        stats, read = engine.stats(complete=False), engine.ingress.read_by_producer()
        made = sum(stats.added.values()) + sum(stats.withdrawn.values())
        found = {n: {"received": read[n], "sent": max(read[n] - refused[n], 0)} for n in producers}
        found[MAIN] = {"received": stats.read - sum(refused[n] for n in producers), "sent": made}
    else:
        found = engine.flows()
        for name in producers:
            found[name]["received"] += refused[name]
    for each in run.topology.consumers:
        count = sum(found[name]["sent"] for name in each.inputs)
        found.setdefault(each.name, {"received": count, "sent": count})
    return found

"""fyke's side: one session, which is given a packet at a time and tells a subscriber."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from rdflib import URIRef

import fyke.rdf
from benchmarks.cqels.queries import Readings, checksum
from benchmarks.trials import Run, Trial
from examples.cqels.conference import STREAM, Conference

_PAUSE = 60
"""Seconds between two runs, which empty the windows."""


@contextmanager
def trial(text: str, conference: Conference, readings: Readings) -> Iterator[Trial]:
    with TemporaryDirectory(prefix="fyke-bench-") as folder:
        background = Path(folder, "background.trig")
        background.write_text("".join(conference.trig()))
        session = fyke.rdf.Session(facts=background)
    node, stream = cache(lambda term: URIRef(term[1:-1])), URIRef(STREAM)
    packets = [(at, [tuple(map(node, triple))]) for at, triple in readings]
    starts = count(0, readings[-1][0] + 1000 * _PAUSE)
    changes = []
    with session:
        query = session.register(text, name="query")
        query.subscribe(lambda change: changes.extend((change.op, *change.data.values())))
        width = 1 + text[text.index("SELECT") : text.index("WHERE")].count("?")

        def run() -> Run:
            first, ends = next(starts), [0]
            timed = [((first + at) / 1000, triples) for at, triples in packets]
            gc.collect()
            start = process_time()
            for time, triples in timed:
                session.add(triples, stream=stream, time=time)
                ends.append(len(changes))
            cost = process_time() - start
            found = _summed(changes, ends, width)
            session.advance(timed[-1][0] + _PAUSE - 1)
            changes.clear()
            return Run(cost, *found)

        yield run


def _summed(changes: list[str], ends: list[int], width: int) -> tuple[int, int]:
    """The solutions and the total of the answers after each packet, as the peers count them."""
    size = checksums = solutions = total = 0
    for number, (first, end) in enumerate(pairwise(ends), 1):
        for op, *terms in (changes[at : at + width] for at in range(first, end, width)):
            sign = 1 if op == "+" else -1
            size, checksums = size + sign, checksums + sign * checksum(map(str, terms))
        solutions, total = solutions + size, total + number * checksums
    return solutions, total

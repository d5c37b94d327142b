"""`fyke why` on a network file: it is run with no consumer, and each rule set keeps its past."""

from argparse import Namespace
from typing import BinaryIO

from fyke.cli import topologies
from fyke.cli.review import _write
from fyke.cli.streams import counted, say
from fyke.ingress import Reject
from fyke.model.errors import UsageError
from fyke.session.networks import explaining
from fyke.session.options import MOST


def why(given: Namespace, stdout: BinaryIO) -> int:
    topology, where, rejects = topologies.settle(given), dict(given.where), list[Reject]()
    assert topology
    if len(where) < len(given.where):
        raise UsageError("--where names a field twice; give each field one value")
    with topologies.rehearsed(given, rejects.append, MOST) as engine:
        for _ in engine.run(topologies.past_sources(topology), (), given.drain):
            pass
        recordings = engine.recordings()
    answer = (
        explaining.why(topology, recordings, given.id)
        if given.silent is None
        else explaining.why_not(recordings, given.silent, where, topology)
    )
    _write(stdout, answer.to_dict() if given.format == "json" else str(answer))
    if rejects:
        say(f"{counted(len(rejects), 'record')} rejected; `fyke run` gives the reasons")
    return 3 if rejects else 0

"""The parts of a checkpoint that say which rules made it, and with which options.

A resume with other rules has output of its own, which is `Owed` until the run takes it.
"""

import json
from typing import NamedTuple

from fyke.model.changes import Output
from fyke.model.errors import UsageError
from fyke.runtime.snapshots.signature import Signature
from fyke.session.options import Options
from fyke.store.checkpoints import Parts, StateDirectory

_PART = "run.json"
_ENGINE_PARTS = (_PART, "input/", "memory/")
SPARK_PART = "spark.json"
"""The one part that a stream on Spark keeps. The rest is in Spark's own checkpoint."""
NETWORK_PART = "network.json"


class Header(NamedTuple):
    signature: Signature
    revise_within: int | None
    objects: int
    """How many of the user's objects have been given an id."""
    drained: bool = False
    """Whether the run has drained, and read nothing since."""

    def parts(self) -> Parts:
        stored = self._asdict() | {"signature": self.signature._asdict()}
        return {_PART: json.dumps(stored, indent=1).encode()}


class Owed:
    """Until the `output` is taken, a checkpoint repeats the `parts` that were restored."""

    def __init__(self, output: Output, restored: Parts) -> None:
        self.output = output
        self.parts = {n: part for n, part in restored.items() if n.startswith(_ENGINE_PARTS)}

    def add(self, later: Output) -> None:
        first = self.output
        rows = [*first.rows(), *later.rows()]
        self.output = Output(rows, first.faults + later.faults, first.calls + later.calls)


def header_in(state: StateDirectory, options: Options) -> Header | None:
    """None if no step had been taken. Raises UsageError if the options do not fit the state."""
    if SPARK_PART in state.restored:
        raise UsageError(
            f"the state in {state.path} is of a run on Spark; give --runtime spark, or name "
            "another folder"
        )
    if NETWORK_PART in state.restored:
        raise UsageError(
            f"the state in {state.path} is of a network; run its file, or name another folder"
        )
    if _PART not in state.restored:
        return None
    stored = json.loads(state.restored[_PART])
    header = Header(**stored | {"signature": Signature(**stored["signature"])})
    if (horizon := header.revise_within) != options.revise_within:
        had = "no --revise-within" if horizon is None else f"--revise-within {horizon / 1e6:.15g}s"
        raise UsageError(
            f"the state in {state.path} was made with {had} (revise_within=), and has only the "
            "history for that; give the same, or start afresh in another folder"
        )
    return header

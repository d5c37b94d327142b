"""What an engine gives to its store: the steps before they are matched, and all that comes of them.

With a store, ingress passes on every declared type. The runtime still gets only those it reads.
"""

import os
from collections.abc import Sequence
from dataclasses import replace

from fyke.ingress import Reject, Steps
from fyke.ingress.catalogue import ANY_TYPE, Catalogue
from fyke.io.writers import Changes
from fyke.model.rejects import REJECT
from fyke.model.rules import Program
from fyke.model.steps import Step
from fyke.session.destinations import part_of, resumption_of
from fyke.session.options import Options
from fyke.session.resuming import header_in
from fyke.store import open_database
from fyke.store.checkpoints import Parts, StateDirectory
from fyke.store.urls import place_of


def widened(program: Program) -> Program:
    """The program that ingress is given when there is a store."""
    own = (k for k in program.types.values() if k.declared and not (k.partial or k.schedule))
    return replace(program, kept=frozenset(k.name for k in own) - {ANY_TYPE, REJECT.name})


class History:
    def __init__(self, program: Program, options: Options, state: StateDirectory | None) -> None:
        self._is_first = state is None or header_in(state, options) is None
        url = os.fspath(options.store or "")
        self._part = part_of(state, "store", place_of(url))
        self._sink = open_database(url, resumption_of(state, self._part))
        self._sink.keep_input(options.revise_within, options.now, options.retention)
        self.change_program(program)

    def change_program(self, program: Program) -> None:
        self._facts, self._sink.types = program.facts, program.types
        self._unread = widened(program).kept - Catalogue(program).read

    def record(self, steps: Steps) -> Steps:
        """Gives what the runtime is to take. The facts in rule files are no input."""
        first = steps[0].changes if isinstance(steps, Sequence) and steps else None
        if first and first is self._facts:
            return steps
        self._sink.write_steps(steps, reference=self._is_first)
        self._is_first = False
        return _without(steps, self._unread) if self._unread else steps

    def write(self, changes: Changes) -> None:
        self._sink.write(changes)

    def reject(self, reject: Reject) -> None:
        self._sink.write_rejects([reject._asdict()])

    def flush(self) -> None:
        self._sink.flush()

    def prepare(self) -> Parts:
        return {self._part: self._sink.prepare()}

    def commit(self) -> None:
        self._sink.commit()

    def close(self) -> None:
        self._sink.close()


def _without(steps: Steps, unread: frozenset[str]) -> Steps:
    if isinstance(steps, Sequence):
        return [Step(clock, [c for c in own if c.type not in unread]) for clock, own in steps]
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc

    from fyke.columns.buffers import mask_of

    if gone := steps.retractions:
        aimless = mask_of(pc.is_in(gone.type, pa.array(unread, gone.type.type)))
        gone = gone.take(np.flatnonzero(~aimless))
    inserts = [each for each in steps.inserts if each.type.name not in unread]
    return replace(steps, inserts=inserts, retractions=gone)

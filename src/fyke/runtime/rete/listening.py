"""Tells a listener of each fact, each turn of a `Rule` and each record. Unused, it is free."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any, Protocol

from fyke.model.changes import ChangeRow, Output
from fyke.model.rules import Rule
from fyke.model.steps import Fact
from fyke.model.types import Value
from fyke.model.views import GRAPH, PACKET
from fyke.network.nodes import AlphaNode
from fyke.runtime.queries.watching import watch
from fyke.runtime.rete.alpha import Alpha, Selector
from fyke.runtime.rete.entries import Entry, Token
from fyke.runtime.rete.firing import Judge, Verdict
from fyke.runtime.rete.goals import answers_of
from fyke.runtime.rete.wiring import Wiring


class Listener(Protocol):
    """What happens between `judging` and `judged` is the doing of that match."""

    def entered(self, entry: Entry) -> None: ...

    def left(self, entry: Entry, step: int, clock: int) -> None: ...

    def queued(self, event: Fact) -> None: ...

    def output(self, row: ChangeRow) -> None: ...

    def judging(
        self, rule: Rule, token: Token, answers: Sequence[tuple[Value, ...]], clock: int
    ) -> None: ...

    def judged(self, verdict: Verdict) -> None: ...


class Tap:
    """For a runtime that does not revise. It is not told of the facts that are there already."""

    def __init__(self, wiring: Wiring, listener: Listener) -> None:
        self._memory, self._listener = wiring.context.memory, listener
        self._told, self._is_on = 0, False
        wiring.wake_all()
        for name, kind in wiring.context.network.program.types.items():
            if name in (PACKET.name, GRAPH.name):
                continue
            if kind.is_event:
                alpha = Alpha(AlphaNode(-1, name, ()), kind)
                alpha.arrivals.append(self._entered)
                self._memory.selectors[name] = _adding(alpha, self._memory.selectors[name])
            else:
                watch(self._memory, kind, self._entered, self._left)
        for terminal in wiring.terminals.values():
            terminal.recorded = partial(self._tapped, terminal.node.rule)
            terminal.forget_judge()
        self._is_on = True

    def finish(self, output: Output) -> None:
        """Takes what each `apply` gives."""
        self._tell(output.rows())
        self._told = 0

    def _tell(self, rows: Sequence[ChangeRow]) -> None:
        if len(rows) > self._told:
            for row in rows[self._told :]:
                self._listener.output(row)
            self._told = len(rows)

    def _entered(self, entry: Entry) -> None:
        if self._is_on:
            self._tell(self._memory.rows)
            self._listener.entered(entry)

    def _left(self, entry: Entry) -> None:
        self._tell(self._memory.rows)
        self._listener.left(entry, self._memory.step, self._memory.clock)

    def _tapped(self, rule: Rule, judge: Judge) -> Judge:
        memory, listener = self._memory, self._listener

        def tapped(token: Any, now: int, step: int, fire: bool) -> Verdict:
            if not fire:
                return judge(token, now, step, fire)
            self._tell(memory.rows)
            waiting = len(memory.queue)
            listener.judging(rule, token, answers_of(token) if rule.goals else (), now)
            verdict = judge(token, now, step, fire)
            self._tell(memory.rows)
            for event, _ in islice(reversed(memory.queue), len(memory.queue) - waiting):
                listener.queued(event)
            listener.judged(verdict)
            return verdict

        return tapped


def _adding(alpha: Alpha, select: Selector) -> Selector:
    return lambda fact: (alpha, *select(fact))

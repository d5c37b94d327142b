"""The judges of the real runtimes, and the part of a program that each can judge.

The reference judges `Rule`s, and views by working them out afresh. It has no productions, and does
not pass results between views and rules: there, the RETE runtime with no optimisation stands in.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from fyke.analysis.verify.feeds import FIRING_LIMIT
from fyke.analysis.verify.outcomes import Outcome
from fyke.analysis.verify.trials import Trial
from fyke.model import views as v
from fyke.model.changes import ChangeRow, Output
from fyke.model.rules import Program
from fyke.model.steps import Step
from fyke.network.nodes import Network
from fyke.planner import plan
from fyke.runtime.protocol import Pending
from fyke.runtime.reference import ReferenceRuntime
from fyke.runtime.reference.ration import Ration
from fyke.runtime.reference.views import ReferenceViews
from fyke.runtime.rete import ReteRuntime

if TYPE_CHECKING:
    from fyke.columns.batches import Batch

_RATION = 100_000
_TRIPLES = {each.name: each for each in (v.PACKET, v.GRAPH)}


def trials_of(network: Network) -> Iterator[Trial]:
    program, horizon = network.program, network.revise_within
    is_mixed = bool(program.productions or program.views)
    if program.rules or not is_mixed:
        own = _only_rules(program) if is_mixed else program
        yield Trial(
            plan(own, revise_within=horizon) if is_mixed else network,
            "the reference" + " on the rules that it can run" * is_mixed,
            lambda: ReferenceRuntime(own, FIRING_LIMIT, None, horizon, Ration(_RATION)),
        )
    if program.views and (views := _only_answers(program.views)).outlets:
        answers = plan(Program(_TRIPLES, (), views=views))
        yield _AnswerTrial(answers, "the reference on the queries", lambda: Afresh(views))
    if is_mixed:
        plain = plan(program, optimise=False, revise_within=horizon)
        yield Trial(
            network, "the unoptimised RETE runtime", lambda: ReteRuntime(plain, FIRING_LIMIT)
        )


class Afresh:
    """Outputs how each step changes the answers. Its records have no ids."""

    def __init__(self, views: v.Views) -> None:
        self.reference = ReferenceViews(views, Ration(10 * _RATION))
        self._outlets = views.outlets
        self._answers = {each.name: Counter[v.Row]() for each in views.outlets}

    def apply(self, steps: "Sequence[Step] | Batch") -> Output:
        assert isinstance(steps, Sequence)
        for step in steps:
            self.reference.take(step)
        rows = []
        for outlet in self._outlets:
            old, new = self._answers[outlet.name], self.reference.answer(outlet)
            self._answers[outlet.name] = new
            blank = ChangeRow("+", outlet.type, "", outlet.name, None, None, (), ())
            rows += [blank._replace(op="-", values=each) for each in (old - new).elements()]
            rows += [blank._replace(values=each) for each in (new - old).elements()]
        return Output(rows)

    def pending(self) -> Pending:
        return Pending(0, None)


class _AnswerTrial(Trial):
    """Compares only the net change of each batch."""

    def _shown(self, outcome: Outcome) -> list[str]:
        net = Counter[str]()
        for row in outcome.rows:
            net[f"{row.type.name}{row.values!r}"] += 1 if row.op == "+" else -1
        return sorted([*(f"+{e}" for e in net.elements()), *(f"-{e}" for e in (-net).elements())])


def _only_answers(views: v.Views) -> v.Views:
    """Every outlet writes its changes, and feeds nothing. Windows then hold only input."""
    own = (replace(each, writes="changes", stream=None, feed=None) for each in views.outlets)
    return replace(views, outlets=tuple(own))


def _only_rules(program: Program) -> Program:
    types = {n: each for n, each in program.types.items() if not (program.views and n in _TRIPLES)}
    return replace(
        program, types=types, productions=(), production_queries=(), objects=None, views=None
    )

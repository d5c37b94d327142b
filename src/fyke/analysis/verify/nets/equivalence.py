"""Explores both nets of each piece on some inputs, and compares what their ends have output."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from fyke.analysis.verify.findings import UNSTEADY, Difference, Exploration, Finding, OnProgress
from fyke.analysis.verify.inputs.drafts import Drafter
from fyke.analysis.verify.inputs.palette import Palette
from fyke.analysis.verify.inputs.rules import scene_of_rule
from fyke.analysis.verify.inputs.streams import Input, assemble
from fyke.analysis.verify.nets.colours import IDLE, INPUT, OUTPUT, TIMERS, Activation, arrivals_of
from fyke.analysis.verify.nets.dress import CUT, dress_net, job_counts
from fyke.analysis.verify.nets.petri import End, explore
from fyke.analysis.verify.nets.pieces import Piece, alike_pieces
from fyke.analysis.verify.nets.rete import rete_net
from fyke.analysis.verify.outcomes import differing
from fyke.analysis.verify.shrinking import smallest
from fyke.analysis.verify.traces import trace_of
from fyke.model.bounds import Bounds
from fyke.model.times import format_instant
from fyke.network.nodes import Network

_TRIES = 12
"""To find, for each rule, an input on which it matches."""


def check_nets(
    network: Network, palette: Palette, bounds: Bounds, on_progress: OnProgress
) -> tuple[list[Exploration], Difference | None]:
    """It stops at the first difference."""
    explored, groups = list[Exploration](), list(alike_pieces(network))
    for piece, *alike in groups:
        on_progress("nets", len(explored), len(groups))
        pair = _Pair(piece, palette, bounds)
        difference = pair.check()
        others = tuple(name for each in alike for name in each.names)
        counts = (pair.inputs, pair.states, pair.matches)
        explored.append(Exploration(piece.names, others, *counts, pair.is_whole and not difference))
        if difference:
            return explored, difference
    return explored, None


class _Pair:
    def __init__(self, piece: Piece, palette: Palette, bounds: Bounds) -> None:
        self._piece, self._palette, self._bounds = piece, palette, bounds
        self._rng = Random(f"{bounds.seed} {piece.names}")
        self.inputs = self.states = self.matches = 0
        self.is_whole = True

    def check(self) -> Difference | None:
        most = self._bounds.max_explored
        for given in self._inputs():
            finding, states, matches = self._compare(given, most - self.states)
            self.inputs, self.matches = self.inputs + 1, self.matches + matches
            self.states += states
            if finding:
                small, finding = smallest(given, finding, lambda i: self._compare(i, most)[0])
                trace = trace_of(small, self._palette.program)
                return Difference("nets", finding.what, finding.lines, trace)
            if self.states > most:
                self.states, self.is_whole = most, False
                break
        return None

    def _inputs(self) -> Iterator[Input]:
        rng, terminals = self._rng, self._piece.terminals
        for terminal in terminals:
            for _ in range(_TRIES):
                given = self._draw([terminal.rank], slips=0)
                if any(each.holds and each.rank == terminal.rank for each in self._rete(given)[0]):
                    break
            yield given
        for _ in range(1 + self._bounds.samples // 3):
            ranks = [rng.choice(terminals).rank for _ in range(rng.randint(2, 3))]
            yield self._draw(ranks, slips=0.15)

    def _draw(self, ranks: Sequence[int], slips: float) -> Input:
        drafter = Drafter(
            self._palette, self._rng, slips, max(1, (self._bounds.depth - 1) // len(ranks))
        )
        rules = {each.rank: each.rule for each in self._piece.terminals}
        drafts = [
            each for rank in ranks for each in scene_of_rule(drafter, rules[rank], alone=True)
        ]
        return assemble(drafts, drafter, most=self._bounds.depth)

    def _rete(self, given: Input) -> tuple[tuple[Activation, ...], int]:
        """Its only choice is whether there is another step, so it has one end."""
        steps = arrivals_of(given.own_steps(), self._palette.program.types)
        graph = explore(rete_net("", self._piece.rete, steps), self._bounds.max_explored)
        return graph.ends[0].tokens[OUTPUT] if graph.is_whole else (), graph.states

    def _compare(self, given: Input, most: int) -> tuple[Finding | None, int, int]:
        """Also gives the number of states, and of matches."""
        wanted, states = self._rete(given)
        if states > most:
            return None, states, 0
        steps = arrivals_of(given.own_steps(), self._palette.program.types)
        finding = None
        for jobs in job_counts(self._piece.dress):
            try:
                graph = explore(dress_net("", self._piece.dress, jobs, steps), most - states)
            except (LookupError, ValueError, TypeError, AssertionError) as error:
                what = "the DRESS net is wired wrongly: a DCluster gets tokens that it cannot read"
                return Finding(what, (f"{type(error).__name__}: {error}",)), states, 0
            states += graph.states
            finding = next(filter(None, (_fault(each, wanted, jobs) for each in graph.ends)), None)
            if finding or not graph.is_whole:
                break
        if finding and self._rete(given)[0] != wanted:
            finding = Finding(UNSTEADY, finding.lines)
        return finding, states, sum(each.holds for each in wanted)


def _fault(end: End, wanted: tuple[Activation, ...], jobs: int) -> Finding | None:
    sizes = ", ".join(str(number + 1) for name, number in end.choices if name == CUT)
    how = f"in batches of {sizes}" + f", as {jobs} jobs" * (jobs > 1)
    if IDLE not in end.tokens or end.tokens[INPUT]:
        return Finding(f"the DRESS net stops short, {how}", ())
    if (got := end.tokens[OUTPUT]) == wanted:
        return None
    broken = (
        "the order is not preserved" if Counter(got) == Counter(wanted) else "the matches differ"
    )
    lines = differing(list(map(_shown, wanted)), list(map(_shown, got)))
    return Finding(f"{broken}: the DRESS net against the RETE net, {how}", lines)


def _shown(activation: Activation) -> str:
    clock, step = activation.now
    when = f"at {format_instant(clock)}" if step == TIMERS else f"in step {step}"
    return f"{when}: {'' if activation.holds else 'no match of '}{activation.text}"

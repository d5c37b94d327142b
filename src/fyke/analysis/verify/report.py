"""The outcome of a verification. Only what was explored to its end is called verified."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from fyke.analysis.verify.findings import Difference, Exploration, Runs
from fyke.analysis.verify.nets.pnml import pnml_of
from fyke.model.bounds import Bounds
from fyke.model.prose import counted, first_few
from fyke.network.nodes import Network

_MOST_LISTED = 12


@dataclass(frozen=True, slots=True, repr=False)
class Verification:
    """Made by `RuleSet.verify`. True only if the verdict is "verified"."""

    _bounds: Bounds
    _nets: tuple[Exploration, ...]
    _runtimes: Runs | None
    """None if the nets differed already."""
    _difference: Difference | None
    _network: Network

    @property
    def verdict(self) -> Literal["verified", "not fully explored", "different"]:
        if self._difference:
            return "different"
        return "not fully explored" if any(self._unexplored()) else "verified"

    def __bool__(self) -> bool:
        return self.verdict == "verified"

    def to_pnml(self) -> str:
        """The Petri nets, for other tools."""
        return pnml_of([self._network])

    def to_dict(self) -> dict[str, Any]:
        """As `--format json` gives it."""
        whole = {
            "verdict": self.verdict,
            "bounds": asdict(self._bounds),
            "nets": [asdict(each) for each in self._nets],
            "runtimes": self._runtimes and asdict(self._runtimes),
            "not_covered": list(self._not_covered()),
            "difference": self._difference and asdict(self._difference),
        }
        return dict(json.loads(json.dumps(whole)))  # With lists for tuples.

    def __str__(self) -> str:
        if self._difference:
            return "\n".join(_shown(self._difference))
        lines = [*self._of_nets(), *self._of_runtimes()]
        if gaps := list(self._not_covered()):
            lines += ["Not covered", *(f"  {each}" for each in gaps)]
        return "\n".join([*lines, self._ending()])

    __repr__ = __str__

    def _ending(self) -> str:
        """It is often all that is read, so it names the rules of which nothing was seen."""
        if reasons := "; ".join(self._unexplored()):
            return f"not fully explored: {reasons}"
        silent = self._runtimes.never_fired if self._runtimes else ()
        exception = f", but not {_listed(silent)}, which never fired" if silent else ""
        return f"verified, up to these bounds{exception}"

    def _unexplored(self) -> Iterator[str]:
        if names := [name for each in self._nets if not each.complete for name in each.rules]:
            yield (
                f"the nets of {_listed(names)} have more than {self._bounds.max_explored:,} "
                "states; raise --max-explored, or lower --depth"
            )
        if self._runtimes and not self._runtimes.fired:
            yield "no rule fired on any generated input, so there was nothing to compare"
        for each in self._runtimes.comparisons if self._runtimes else ():
            if each.shortened and not each.results:
                yield f"the rules looped, or cost too much, before {each.judge} had any result"

    def _of_nets(self) -> Iterator[str]:
        if not self._nets:
            return
        yield (
            "Petri nets: DRESS against RETE, under every batching, as 1 job and as 2 in any order, "
            f"on up to {self._bounds.depth} steps"
        )
        for each in sorted(self._nets, key=lambda each: each.complete)[:_MOST_LISTED]:
            same = "the same matches in the same order" if each.matches else "no match in either"
            outcome = same if each.complete else "stopped short"
            sizes = _counts(input=each.inputs, state=each.states, match=each.matches)
            yield f"  {_listed(each.rules)}: {outcome} ({sizes})"
        if (more := len(self._nets) - _MOST_LISTED) > 0:
            yield f"  and {more:,} more"

    def _of_runtimes(self) -> Iterator[str]:
        runs = self._runtimes
        assert runs
        yield (
            f"Runtimes: {_counts(input=runs.inputs)} of up to {runs.longest} steps, on which "
            f"{len(runs.fired):,} of {_counts(rule=len(runs.fired) + len(runs.never_fired))} fired"
        )
        for each in runs.comparisons:
            sizes = _counts(run=each.runs, step=each.steps, result=each.results)
            yield f"  the same output as {each.judge} ({sizes})"

    def _not_covered(self) -> Iterator[str]:
        program, reasons = self._network.program, defaultdict[str, list[str]](list)
        for component in self._network.components:
            if component.runtime == "rete":
                reasons[component.reason] += (each.rule.name for each in component.terminals)
        for reason, names in reasons.items():
            if names:
                yield f"{_listed(names)}: no DRESS network to explore, as {reason}"
        if program.productions:
            names = [each.name for each in program.productions]
            yield f"{_listed(names)}: the reference has no productions, and they have no DRESS net"
        if program.views:
            yield "queries and rules over triples have no DRESS network to explore"
        if names := [e.name for e in program.queries] + [
            e.name for e in program.production_queries
        ]:
            yield f"{_listed(names)}: a query is tried only as far as rules ask it"
        if names := [name for each in self._nets for name in each.alike]:
            yield f"{_listed(names)}: nets like another's but for constants, so not explored again"
        if names := [name for each in self._nets if not each.matches for name in each.rules]:
            yield f"{_listed(names)}: no match in the nets; a greater --depth may give one"
        if self._runtimes and self._runtimes.never_fired:
            yield f"{_listed(self._runtimes.never_fired)}: fired on no generated input"
        for each in self._runtimes.comparisons if self._runtimes else ():
            if each.shortened:
                inputs = _counts(input=each.shortened)
                yield f"the rest of {inputs} that looped, or cost {each.judge} too much"


def _shown(difference: Difference) -> Iterator[str]:
    yield f"different: {difference.what}"
    yield from (f"  {line}" for line in difference.lines)
    trace = difference.trace
    parts = {"facts": trace.facts, "background": trace.background, "input": trace.input}
    yield "The smallest trace" if any(parts.values()) else "It shows with no input at all."
    for name, lines in parts.items():
        yield from [f"  {name}:", *(f"    {line}" for line in lines)] if lines else ()


def _listed(names: Sequence[str]) -> str:
    return first_few(names, _MOST_LISTED)


def _counts(**counts: int) -> str:

    return ", ".join(counted(n, noun) for noun, n in counts.items())

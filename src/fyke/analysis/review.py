"""What `fyke check` and `RuleSet.check` give: the warnings, and the bounds on state."""

from collections.abc import Iterable
from typing import Any

from fyke.analysis.checks import Finding, findings
from fyke.analysis.checks.bounds import Bound, bounds
from fyke.analysis.checks.rates import Rates
from fyke.analysis.origins import own_rules
from fyke.model.prose import counted
from fyke.model.rules import Program
from fyke.model.views import GRAPH, PACKET, Views
from fyke.network.nodes import Network

_MOST_ALIKE = 20
_NO_VIEWS = Views((), ())


class Review:
    """Made by `RuleSet.check`, of rules that are valid. `str()` gives it in words."""

    warnings: list[Finding]

    def __init__(self, network: Network, rates: Iterable[tuple[str | None, object]] = ()) -> None:
        """Each rate comes after the name of its type, or after None if it is for each other one."""
        self._program = network.program
        self._rates = Rates(rates, event_types(network))
        self.warnings = findings(network)
        self._bounds: dict[str, Bound] = {}
        """By rule, if a rate was given."""
        if self._rates.stated:
            self._bounds = {each.rule: each for each in bounds(network, self._rates)}

    def __str__(self) -> str:
        return "\n".join([*(f"warning: {each}" for each in self.warnings), self._conclusion()])

    def __repr__(self) -> str:
        return str(self)

    def _conclusion(self) -> str:
        lines = []
        if unbound := self._program.unbound:
            lines.append("unbound host names, which a run needs from --bind:")
            lines += (f"  {name} ({span}:{span.column})" for name, span in unbound)
        if self._bounds:
            stated = self._rates.stated.items()
            rest = "each other type" if any(name for name, _ in stated) else "each type"
            rates = ", ".join(f"{rate} of {name or rest}" for name, rate in stated)
            lines.append(f"state, in facts, at up to {rates}:")
            alike: dict[str, list[str]] = {}
            for name, each in self._bounds.items():
                alike.setdefault(_bound_phrase(each), []).append(name)
            for text, names in alike.items():
                many = [f"each of {len(names):,} rules, such as {names[0]}"]
                lines += (f"  {name}: {text}" for name in (many if names[_MOST_ALIKE:] else names))
        warnings = counted(len(self.warnings), "warning")
        return "\n".join([*lines, f"ok: {sizes_of(self._program)}, {warnings}"])

    def to_dict(self) -> dict[str, Any]:
        """As `--format json` gives it."""
        unbound = [
            {"name": name, "file": span.file, "line": span.line, "column": span.column}
            for name, span in self._program.unbound
        ]
        found = {"ok": True, **_counts(self._program), "unbound": unbound}
        found["warnings"] = [each.to_dict() for each in self.warnings]
        if self._rates.stated:
            found["bounds"] = [each.to_dict() for each in self._bounds.values()]
        return found


def conclusion_of(review: Review) -> str:
    """Its text, less the warnings, which the command line gives on standard error."""
    return review._conclusion()


def sizes_of(program: Program) -> str:
    counts = _counts(program)
    rest = f"{counted(counts['rules'], 'rule')}, {counted(counts['types'], 'type')}"
    return f"{counted(counts['queries'], 'query')}, {rest}" if counts["queries"] else rest


def _counts(program: Program) -> dict[str, Any]:
    views = program.views or _NO_VIEWS
    names = {each.name for own in (program.rules, program.productions) for each in own}
    declared = (each for each in program.types.values() if each not in (PACKET, GRAPH))
    return {
        "queries": sum(bool(each.span.file) for each in views.outlets),
        "rules": len(names) + len(own_rules(views)),
        "types": sum(not (each.partial or each.schedule) for each in declared),
    }


def event_types(network: Network) -> list[str]:
    """Those that can have a rate."""
    types = network.program.types.values()
    return [each.name for each in types if each.is_event and not (each.partial or each.schedule)]


def _bound_phrase(bound: Bound) -> str:
    if not bound.holds.terms:
        return "holds nothing"
    if bound.needs.grows:
        return f"no bound; it needs up to {bound.needs}"
    if bound.needs == bound.holds:
        return f"holds at most {bound.holds}"
    return f"needs up to {bound.needs}; holds at most {bound.holds}"

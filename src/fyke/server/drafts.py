"""Loads a draft of a rule set beside the running one, and puts it in its place if asked."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal, NamedTuple

from fyke.analysis.checks import findings as warnings_of
from fyke.analysis.checks.findings import Finding as Flaw
from fyke.analysis.checks.findings import findings_in
from fyke.analysis.plan import rules_in
from fyke.languages.errors import RuleErrors
from fyke.languages.texts import reading
from fyke.model.errors import NOWHERE, RuleError, Span, UsageError
from fyke.network.nodes import Network
from fyke.runtime.snapshots.signature import signature_of
from fyke.server import loops
from fyke.server.problems import Refusal
from fyke.server.rulebook import Edition, Running, version_of
from fyke.server.schemas import Applied, Draft, Finding
from fyke.server.service import Service
from fyke.session.ruleset import Planned

if TYPE_CHECKING:
    from fyke.analysis.explain.recording import Recording


class BadRules(Refusal):
    def __init__(self, detail: str, findings: list[Finding]) -> None:
        super().__init__(422, detail, findings=findings)
        self.findings = findings


class Proposal(NamedTuple):
    rule_set: str
    old: Running
    new: Running
    plan: Planned
    warnings: list[Finding]


def proposed(service: Service, draft: Draft) -> Proposal:
    """For any thread. Raises BadRules, or another Refusal."""
    name = _rule_set_of(service, draft)
    old = service.book.running[name]
    edition = service.book.drafted(old.edition, draft.files)
    with _judged(edition), reading(edition.texts):
        rules, plan = service.run.load(name, edition.paths)
        if unbound := plan.program.unbound:
            advice = "a rule can use only Java's library and what the server's --bind defines"
            raise RuleErrors(RuleError(f"{n} is not known; {advice}", at) for n, at in unbound)
        doubts, flaws = service.run.check(name, plan), warnings_of(plan.network)
        loops.check_proven(flaws, service.run.engines[name].runtime.network)
    found: list[RuleError | Flaw] = [*flaws, *doubts]
    warnings = [_finding("warning", each.message, each.span, each.rule, edition) for each in found]
    return Proposal(name, old, Running(edition, rules), plan, warnings)


def may_loop(service: Service, proposal: Proposal) -> bool:
    network = proposal.plan.network
    before = _meanings(service.run.engines[proposal.rule_set].runtime.network)
    return loops.may_loop(network, [n for n, m in _meanings(network).items() if before.get(n) != m])


def try_out(proposal: Proposal, past: "Recording") -> None:
    """For any thread. Raises BadRules."""
    with _judged(proposal.new.edition):
        loops.check_on(past, proposal.plan.network)


def apply(service: Service, proposal: Proposal, version: str | None) -> Applied:
    """For the engine's thread. If it raises Refusal, nothing has changed."""
    name, old, new, plan, warnings = proposal
    book = service.book
    if book.running[name] is not old or version not in (None, version_of(book.running)):
        raise Refusal(412, "the rules have changed meanwhile; get them again, and redo the edit")
    before, after = _meanings(service.run.engines[name].runtime.network), _meanings(plan.network)
    book.put(name, new)  # The change ends in a checkpoint, which must have its text.
    try:
        with _judged(new.edition):
            service.run.replace(name, new.rules, plan)
    except BadRules:
        book.put(name, old)
        raise
    new.edition.texts.publish()
    return Applied(
        version=version_of(book.running),
        lasting=service.desk.is_lasting,
        rule_set=name,
        kept=[each for each in after if before.get(each) == after[each]],
        added=[each for each in after if each not in before],
        changed=[each for each in after if before.get(each, after[each]) != after[each]],
        removed=[each for each in before if each not in after],
        findings=warnings,
    )


def _meanings(network: Network) -> dict[str, str]:
    """By name. Rules over triples keep no state of their own, so their text stands for them."""
    signature = signature_of(network.program)
    known = {**signature.rules, **signature.outlets}
    return {e.name: known.get(e.name) or e.span.excerpt() for e in rules_in(network)}


def _rule_set_of(service: Service, draft: Draft) -> str:
    running = service.book.running
    named = {each for each in (draft.rule_set, *(e.rule_set for e in draft.files)) if each}
    for each in named:
        service.check_rule_set(each)
    if len(named) > 1:
        raise Refusal(422, "the files are of several rule sets; change one at a time")
    owners = [n for n, own in running.items() if any(own[0].path_of(e.name) for e in draft.files)]
    if len(choices := [*named] or owners or [*running]) > 1:
        raise Refusal(422, f"say which rule_set is meant: {' or '.join(choices)}")
    return choices[0]


@contextmanager
def _judged(edition: Edition) -> Iterator[None]:
    try:
        yield
    except RuleError as error:
        found = [_finding("error", e.message, e.span, e.rule, edition) for e in findings_in(error)]
        raise BadRules(_summary(found), found) from None
    except (UsageError, RecursionError) as error:
        message = str(error) if isinstance(error, UsageError) else "the rules nest too deeply"
        raise BadRules(message, [_finding("error", message, NOWHERE, None, edition)]) from None


def _summary(errors: list[Finding]) -> str:
    first = errors[0]
    place = ":".join(str(each) for each in (first.file, first.line) if each)
    more = f" (and {len(errors) - 1} more)" if errors[1:] else ""
    return ": ".join(filter(None, (place, first.message))) + more


def _finding(
    severity: Literal["error", "warning"],
    message: str,
    span: Span,
    rule: str | None,
    edition: Edition,
) -> Finding:
    return Finding(
        severity=severity,
        message=message,
        file=span.file and edition.name_of(span.file),
        line=span.line,
        column=span.column,
        end_column=span.column and span.column + max(span.width, 1),
        rule=rule,
    )

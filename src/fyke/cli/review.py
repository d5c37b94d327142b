"""`fyke check` and `fyke plan`: what can be said of rules without running them."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

from fyke.cli.paths import sources_in
from fyke.cli.rules import options_in, rules_of
from fyke.cli.streams import say, write_answer
from fyke.ingress import Source
from fyke.io.rdf.background import loaded
from fyke.model.errors import RuleError, UsageError
from fyke.network.nodes import Network
from fyke.session.options import BUCKETS
from fyke.session.ruleset import network_plan, plan_of

if TYPE_CHECKING:
    from fyke.analysis.plan import Plan


def check(given: Namespace, stdout: BinaryIO) -> int:
    from fyke.analysis.review import Review, conclusion_of

    with errors_as_answer(given, stdout):
        network, _ = _planned(given)
    review = Review(network, rates_in(given))
    if given.format == "json":
        write_answer(stdout, review.to_dict())
        return 0
    for warning in review.warnings:
        say(f"warning: {warning}")
    write_answer(stdout, conclusion_of(review))
    return 0


def plan(given: Namespace, stdout: BinaryIO) -> int:
    if given.runtime == "spark":
        write_answer(stdout, _on_spark(given))
    else:
        write_answer(
            stdout, shown(network_plan(*_planned(given), given.runtime, given.only), given.format)
        )
    return 0


@contextmanager
def errors_as_answer(given: Namespace, stdout: BinaryIO) -> Iterator[None]:
    """With `--format json`, rules that do not load are an answer too. The error goes on."""
    from fyke.analysis.checks.findings import findings_in

    try:
        yield
    except RuleError as error:
        if given.format == "json":
            write_answer(stdout, {"ok": False, "errors": [e.to_dict() for e in findings_in(error)]})
        raise


def rates_in(given: Namespace) -> list[tuple[str | None, str]]:
    return [(name or None, rate) for name, _, rate in (e.rpartition("=") for e in given.rate)]


def shown(plan: "Plan", format: str) -> str | Mapping[str, Any]:
    if format == "json":
        return plan.to_dict()
    return plan.to_svg() if format == "svg" else plan.to_dot() if format == "dot" else str(plan)


def _on_spark(given: Namespace) -> str:
    from fyke.analysis.description.stages import describe_stages
    from fyke.planner.stages import lay_out

    if given.format != "text" or given.only:
        raise UsageError(
            "Spark's stages are given as text, and for all rules; each bucket runs the network "
            "that --runtime batch shows"
        )
    network, _ = _planned(given)
    return describe_stages(
        lay_out(network.program, given.buckets or BUCKETS, network.revise_within)
    )


def _planned(given: Namespace) -> tuple[Network, list[Source]]:
    rules, horizon = rules_of(given), options_in(given).revise_within
    facts = loaded(sources_in(given.facts, rules))
    return plan_of(rules, horizon, facts).network, facts

"""`fyke verify`: of some rule files, or of each rule set of a network."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from fyke.cli.parser.values import names_rules
from fyke.cli.progress import ProgressBar
from fyke.cli.rules import options_in, rules_of
from fyke.cli.streams import write_answer
from fyke.ingress import Progress
from fyke.model.bounds import Bounds
from fyke.model.errors import UsageError
from fyke.session.bindings import check_bound
from fyke.session.ruleset import plan_of

_STATUS = {"different": 1, "not fully explored": 3, "verified": 0}
"""The worst first."""


def verify(given: Namespace, stdout: BinaryIO) -> int:
    from fyke.analysis import verify as verifying
    from fyke.analysis.verify.nets.pnml import pnml_of
    from fyke.cli.networks.loading import wired
    from fyke.cli.networks.settling import settle

    bounds = Bounds(given.depth, given.max_explored, given.samples, given.seed)
    if given.pnml and names_rules(given.pnml):
        raise UsageError(f"--pnml would write over {given.pnml}; give it a name such as nets.pnml")
    topology, horizon = settle(given), options_in(given).revise_within
    if topology:
        networks = {name: each.network for name, each in wired(topology, horizon)[1].items()}
    else:
        networks = {"": plan_of(rules_of(given), horizon).network}
    for network in networks.values():
        check_bound(network.program)
    if given.pnml:
        _save(given.pnml, pnml_of(networks.values()))

    bar = ProgressBar()
    try:
        found = {
            name: verifying.verify(each, bounds, partial(_show, bar, name))
            for name, each in networks.items()
        }
    finally:
        bar.hide()
    verdicts = {each.verdict for each in found.values()} or {"verified"}
    verdict = next(each for each in _STATUS if each in verdicts)
    if given.format == "json":
        parts = {name: each.to_dict() for name, each in found.items()}
        write_answer(stdout, {"verdict": verdict, "rule_sets": parts} if topology else parts[""])
    elif topology:
        texts = (f"Rule set {name}\n{each}" for name, each in found.items())
        write_answer(stdout, "\n\n".join([*texts, f"in all: {verdict}"]))
    else:
        write_answer(stdout, str(found[""]))
    return _STATUS[verdict]


def _save(path: str, pnml: str) -> None:
    """A failure is bad usage, since the status of an OSError would say that something differed."""
    try:
        Path(path).write_text(pnml, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"--pnml {path} cannot be written: {error.strerror}") from None


def _show(bar: ProgressBar, rule_set: str, stage: str, done: int, total: int) -> None:
    unit = "pairs" if stage == "nets" else "inputs"
    bar.update(Progress(f"{rule_set} {stage}".strip(), done, total, unit))

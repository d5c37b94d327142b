"""`fyke verify`: of some rule files, or of each rule set of a network."""

import json
from argparse import Namespace
from pathlib import Path
from typing import BinaryIO

from fyke.cli.rules import options_in, rules_of
from fyke.cli.streams import safe_lines
from fyke.model.bounds import Bounds
from fyke.model.errors import UsageError
from fyke.session.engine import check_bound
from fyke.session.loading import NETWORK_FILE, RULE_FILES
from fyke.session.ruleset import plan_of

_STATUS = {"different": 1, "not fully explored": 3, "verified": 0}
"""The worst first."""


def verify(given: Namespace, stdout: BinaryIO) -> int:
    from fyke.analysis import verify as verifying
    from fyke.analysis.verify.nets.pnml import pnml_of
    from fyke.cli.topologies import settle, wired

    bounds = Bounds(given.depth, given.max_states, given.samples, given.seed)
    if given.pnml and given.pnml.lower().endswith((*RULE_FILES, NETWORK_FILE)):
        raise UsageError(f"--pnml would write over {given.pnml}; give it a name such as nets.pnml")
    topology, horizon = settle(given), options_in(given).revise_within
    if topology:
        networks = {name: each.network for name, each in wired(topology, horizon)[1].items()}
    else:
        networks = {"": plan_of(rules_of(given), horizon).network}
    for network in networks.values():
        check_bound(network.program)
    if given.pnml:
        Path(given.pnml).write_text(pnml_of(networks.values()), encoding="utf-8")

    found = {name: verifying.verify(each, bounds) for name, each in networks.items()}
    verdicts = {each.verdict for each in found.values()} or {"verified"}
    verdict = next(each for each in _STATUS if each in verdicts)
    if given.format == "json":
        parts = {name: each.to_dict() for name, each in found.items()}
        text = json.dumps(
            {"verdict": verdict, "rule_sets": parts} if topology else parts[""], indent=2
        )
    elif topology:
        text = "\n\n".join(
            [*(f"Rule set {n}\n{each}" for n, each in found.items()), f"in all: {verdict}"]
        )
    else:
        text = str(found[""])
    stdout.write(f"{safe_lines(text)}\n".encode())
    return _STATUS[verdict]

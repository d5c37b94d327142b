"""`fyke why`: reads all the input, and explains one result or one silence."""

from argparse import Namespace
from collections.abc import Mapping
from typing import TYPE_CHECKING, BinaryIO

from fyke.cli.paths import source_of
from fyke.cli.rules import options_in, rules_of
from fyke.cli.run import inputs_in
from fyke.cli.streams import say, write_answer
from fyke.ingress import Reject
from fyke.model.errors import UsageError
from fyke.model.prose import counted
from fyke.session.loading import NETWORK_FILE
from fyke.session.options import MOST
from fyke.session.ruleset import plan_of

if TYPE_CHECKING:
    from fyke.analysis.explain.answers import Reason, WhyNot


def why(given: Namespace, stdout: BinaryIO) -> int:
    where = dict(given.where)
    if len(where) < len(given.where):
        raise UsageError("--where names a field twice; give each field one value")
    is_network = any(each.lower().endswith(NETWORK_FILE) for each in given.rules)
    answer, rejected = (_of_network if is_network else _of_rules)(given, where)
    write_answer(stdout, answer.to_dict() if given.format == "json" else str(answer))
    if rejected:
        say(f"{counted(rejected, 'record')} rejected; `fyke run` gives the reasons")
    return 3 if rejected else 0


def _of_rules(given: Namespace, where: Mapping[str, str]) -> "tuple[Reason | WhyNot, int]":
    """Also gives the number of rejects."""
    from fyke.analysis.explain import questions
    from fyke.session.recording import recording_of

    rules = rules_of(given)
    types = plan_of(rules).program.types
    facts = [source_of(word, types) for word in given.facts]
    sources = [source_of(word, types) for word in inputs_in(given)]
    if any(each.url for each in sources):
        raise UsageError("a live source never ends; ask about a file, or ask `fyke serve`")
    recording = recording_of(rules, options_in(given), sources, facts, given.drain)
    if given.silent is None:
        return questions.why(recording, given.id), len(recording.rejects)
    return questions.why_not(recording, given.silent, where), len(recording.rejects)


def _of_network(given: Namespace, where: Mapping[str, str]) -> "tuple[Reason | WhyNot, int]":
    """It is run with no consumer, and each rule set keeps its past."""
    from fyke.cli import topologies
    from fyke.session.networks import explaining

    topology, rejects = topologies.settle(given), list[Reject]()
    assert topology
    with topologies.rehearsed(given, rejects.append, MOST) as engine:
        for _ in engine.run(topologies.past_sources(topology), (), given.drain):
            pass
        recordings = engine.recordings()
    if given.silent is None:
        return explaining.why(topology, recordings, given.id), len(rejects)
    return explaining.why_not(recordings, given.silent, where, topology), len(rejects)

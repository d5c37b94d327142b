"""`fyke why`: reads all the input, and explains one result or one silence."""

from argparse import Namespace
from collections.abc import Mapping
from typing import TYPE_CHECKING, BinaryIO

from fyke.cli.parser.values import is_network
from fyke.cli.paths import inputs_in, sources_in
from fyke.cli.rules import options_in, rules_of
from fyke.cli.streams import say, write_answer
from fyke.ingress import Reject
from fyke.model.errors import UsageError
from fyke.model.prose import counted
from fyke.session.options import MOST

if TYPE_CHECKING:
    from fyke.analysis.explain.answers import Reason, WhyNot


def why(given: Namespace, stdout: BinaryIO) -> int:
    where = dict(given.where)
    if len(where) < len(given.where):
        raise UsageError("--where names a field twice; give each field one value")
    ask = _of_network if any(map(is_network, given.rules)) else _of_rules
    answer, rejected = ask(given, where)
    write_answer(stdout, answer.to_dict() if given.format == "json" else str(answer))
    if rejected:
        say(f"{counted(rejected, 'record')} rejected; `fyke run` gives the reasons")
    return 3 if rejected else 0


def _of_rules(given: Namespace, where: Mapping[str, str]) -> "tuple[Reason | WhyNot, int]":
    """Also gives the number of rejects."""
    from fyke.analysis.explain import questions
    from fyke.session.recording import recording_of

    rules = rules_of(given)
    facts, sources = sources_in(given.facts, rules), sources_in(inputs_in(given), rules)
    if any(each.url for each in sources):
        raise UsageError("a live source never ends; ask about a file, or ask `fyke serve`")
    recording = recording_of(rules, options_in(given), sources, facts, given.drain)
    if given.silent is None:
        return questions.why(recording, given.id), len(recording.rejects)
    return questions.why_not(recording, given.silent, where), len(recording.rejects)


def _of_network(given: Namespace, where: Mapping[str, str]) -> "tuple[Reason | WhyNot, int]":
    """It is run with no consumer, and each rule set keeps its past."""
    from fyke.cli.networks import loading, settling
    from fyke.session.networks import explaining

    topology, rejects = settling.settle(given), list[Reject]()
    assert topology
    with loading.rehearsed(given, rejects.append, MOST) as engine:
        for _ in engine.run(loading.past_sources(topology), (), given.drain):
            pass
        recordings = engine.recordings()
    if given.silent is None:
        return explaining.why(topology, recordings, given.id), len(rejects)
    return explaining.why_not(recordings, given.silent, where, topology), len(rejects)

"""`fyke diff`: what a change of rules, or of a network, would do on past data."""

from argparse import Namespace
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from fyke.cli.networks import loading, settling
from fyke.cli.parser.values import is_network
from fyke.cli.paths import inputs_in, sources_in
from fyke.cli.rules import options_in, rules_of
from fyke.cli.streams import write_answer
from fyke.model.errors import UsageError

if TYPE_CHECKING:
    from fyke.analysis.diff import Diff


def diff(given: Namespace, stdout: BinaryIO) -> int:
    sides = [Namespace(**vars(given) | {"rules": files}) for files in given.sides]
    has_network = any(is_network(each) for own in given.sides for each in own)
    answer = _of_networks(given, sides) if has_network else _of_rules(given, sides)
    write_answer(stdout, answer.to_dict() if given.format == "json" else str(answer))
    return 3 if any(answer.rejected) or any(answer.errors) else 0


def _of_rules(given: Namespace, sides: list[Namespace]) -> "Diff":
    from fyke.session.comparing import on_sources, on_store

    (old, new), options = map(rules_of, sides), options_in(given)
    if given.store:
        span = given.start, given.stop
        return on_store(
            old, new, given.store, given.run, given.examples, options, given.drain, span
        )
    sources, facts = sources_in(inputs_in(given), old, new), sources_in(given.facts, old, new)
    return on_sources(old, new, sources, facts, options, given.drain, given.examples)


def _of_networks(given: Namespace, sides: list[Namespace]) -> "Diff":
    """Each reads its own producers. Its rules are named `RULE_SET.RULE`."""
    from fyke.analysis.diff import Outcome, compared
    from fyke.session.comparing.inputs import repeatable
    from fyke.session.comparing.sides import both

    if given.store:
        raise UsageError("a store is of one rule set; compare that one's rule files on it")
    if not all(map(settling.settle, sides)):
        raise UsageError("a network can only be compared with a network; name two, or rule files")

    def run(side: Namespace) -> Outcome:
        outcome, sources = Outcome(), kept(loading.past_sources(side.topology))
        with loading.rehearsed(side, outcome.reject) as engine:
            for name, member in engine.members.items():
                member.on_output = partial(outcome.take, prefix=f"{name}.")
            for _ in engine.run(sources, (), side.drain):
                pass
            stats = engine.stats()
            outcome.read, outcome.pending = stats.read, stats.pending
            for name, member in engine.members.items():
                outcome.learn(engine.wiring.programs[name], member.sizes().firings, f"{name}.")
        return outcome

    with repeatable(options_in(given)) as kept:
        return compared(*both(run, sides[0], sides[1]), given.examples)

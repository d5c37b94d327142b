"""`fyke run`: rules over files and live sources, with checkpoints and changes of rules."""

import os
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

from fyke.cli.job import Job
from fyke.cli.networks import loading, settling
from fyke.cli.paths import check_apart, inputs_in, sources_in
from fyke.cli.rules import options_in, rules_of
from fyke.cli.unfed import Unfed
from fyke.cli.watch import Watch
from fyke.ingress import Ingress, Progress, Source
from fyke.model.errors import RuleError, UsageError
from fyke.model.times import parse_duration
from fyke.session.engine import Engine
from fyke.session.pipeline import Pipeline
from fyke.session.ruleset import Planned, RuleSet, plan_of
from fyke.store.checkpoints import StateDirectory

if TYPE_CHECKING:
    from fyke.io.inbox import Inbox
    from fyke.session.networks.engine import NetworkEngine
    from fyke.session.networks.topology import Topology

_MAIN = "main"


def run(given: Namespace, stdout: BinaryIO) -> int:
    settling.settle(given)
    if given.runtime == "spark" and (given.profile or given.max_state):
        raise UsageError("--profile and --max-state are for one process; use --runtime batch")
    if given.runtime == "spark":
        from fyke.cli.spark.run import run_on_spark

        return run_on_spark(given, stdout)
    if given.master or given.buckets:
        raise UsageError("--master and --buckets are for Spark; add --runtime spark")
    with ExitStack() as stack:
        status = (whole := Run(given, stdout, stack)).to_the_end()
        if given.profile:
            from fyke.cli.profile import tell_profile

            tell_profile(whole.engines, given.format, bool(given.topology))
        return status


class Run:
    """Of rule files, which are the one rule set `main`, or of a network file."""

    engine: "Engine | NetworkEngine"
    engines: Mapping[str, Engine]
    """By rule set."""

    def __init__(
        self,
        given: Namespace,
        stdout: BinaryIO,
        stack: ExitStack,
        inbox: "Callable[[str], Inbox] | None" = None,
        state: StateDirectory | None = None,
    ) -> None:
        """A server gives the `inbox` of each producer, and any `state` that it has opened."""
        self._network = network = settling.settle(given)
        self._given, self._stdout, self._stack, self._inbox = given, stdout, stack, inbox
        self.job, self._state = Job(given, stdout, stack), state
        self._files = {_MAIN: [*given.rules, *given.bind]}
        if network:
            self._files = {each.name: [*each.rules, *each.bind] for each in network.rule_sets}
        self._watches = {name: Watch(own) for name, own in self._files.items() if given.watch}
        self._facts: list[Source] = []
        self._unfed: Unfed | None = None
        if network:
            self._open_network(network)
        else:
            self._open_rules()
        stack.callback(self.engine.close)
        self._from_keyboard = os.isatty(0) and any(each.path == "-" for each in self._sources)
        interval = parse_duration(given.checkpoint_interval) / 1e6
        self.pipeline = Pipeline(self.engine, self.job.sinks, self._state, interval)

    def to_the_end(self) -> int:
        batches = self.engine.run(
            self._sources, self._facts, self._given.drain, self._progress, self.rest
        )
        return self.job.to_the_end(self.engine, self.pipeline, batches, self._unfed)

    def rest(self) -> None:
        """Is called wherever a checkpoint could be made."""
        if self.job.interrupts.have_come:
            self.pipeline.checkpoint()
            raise KeyboardInterrupt
        with self.job.interrupts.deferred():
            self.pipeline.rest()
            if changed := [name for name, watch in self._watches.items() if watch.has_changed()]:
                self._reload(changed)

    def first_rules(self, name: str, given: Namespace) -> RuleSet:
        """Those that this rule set starts with."""
        return rules_of(given)

    def load(self, name: str, paths: Sequence[str] | None = None) -> tuple[RuleSet, Planned]:
        """That rule set afresh, from its own files or from these. No engine is touched."""
        horizon = self.options.revise_within
        for agent in self._network.rule_sets if self._network else ():
            if agent.name == name:
                return loading.rule_set_of(agent, horizon, paths)
        rules = rules_of(self._given, paths)
        return rules, plan_of(rules, horizon, self._facts)

    def check(self, name: str, plan: Planned) -> list[RuleError]:
        """Gives the warnings of the network with these rules. Raises RuleError if they misfit."""
        if isinstance(self.engine, Engine):
            return []
        return list(self.engine.rewired({name: plan.network}).warnings())

    def replace(self, name: str, rules: RuleSet, plan: Planned) -> None:
        """At rest only. If it raises UsageError or RuleError, nothing has changed."""
        self.pipeline.replace_rules(rules, plan.network, name)

    def take_from_disk(self, name: str) -> None:
        """Raises as `replace` does."""
        self.replace(name, *self.load(name))

    def _reload(self, names: Sequence[str]) -> None:
        for name in names:
            whose = f" of {name}" if self._network else ""
            try:
                self.take_from_disk(name)
            except (RuleError, UsageError) as error:
                outcome = f"error: {error}\nthe rules{whose} from before the change keep running"
            else:
                outcome = f"the changed rules{whose} are running"
            self.job.notices.tell(outcome)

    def _open_rules(self) -> None:
        given, inbox, rules = self._given, self._inbox, self.first_rules(_MAIN, self._given)
        self.options = options = replace(options_in(given), ordered=not given.unordered)
        self._facts = sources_in(given.facts, rules)
        sources = sources_in(given.inputs if inbox else inputs_in(given), rules)
        named = zip(sources, settling.numbered("input", len(sources)), strict=True)
        self._sources = [replace(source, producer=name) for source, name in named]
        program, network, _ = plan_of(rules, options.revise_within, self._facts)
        if inbox and not given.outputs:
            self.job.write_only_to([])
        expected = self._prepare(self._facts, [])
        self._sources += [Source(inbox("http"), producer="http")] if inbox else []
        sinks = self.job.open_sinks(program, self._state, given.store)
        lasting = given.watch or bool(inbox)
        self.engine = Engine(rules, network, options, sinks.reject, expected, self._state, lasting)
        self.engines = {_MAIN: self.engine}
        if not (lasting or (self._state and self._state.restored)):  # It sees all that they get.
            self.engine.observer = self._unfed = Unfed(program)

    def _open_network(self, topology: "Topology") -> None:
        from fyke.session.networks.consumers import last_rule_sets
        from fyke.session.networks.engine import NetworkEngine

        given, stores = self._given, [each.store for each in topology.rule_sets if each.store]
        self.options = options_in(Namespace(**vars(given) | {"store": next(iter(stores), None)}))
        wiring, loaded = loading.wired(topology, self.options.revise_within, self.first_rules)
        for warning in wiring.warnings():
            self.job.notices.tell(f"warning: {warning.span}: {warning.message}")
        if not (self.options.follow and given.state):
            loading.check_sources(topology)
        self._sources = loading.sources_of(topology, self._inbox)
        last = last_rule_sets(topology, unconsumed=not given.outputs)
        if not given.outputs and (self._inbox or not last):
            self.job.write_only_to([])
        facts = [each for own in loaded.values() for each in own.facts]
        sinks = [each.sink for each in topology.consumers]
        expected = self._prepare([Source(topology.file), *facts], [*sinks, *stores])
        consumers = self.job.open_consumers(wiring, last, self._state)
        lasting = given.watch or bool(self._inbox)
        self.engine = NetworkEngine(
            wiring, loaded, self.options, consumers.reject, expected, self._state, lasting
        )
        self.engines = self.engine.members

    def _prepare(self, facts: Sequence[Source], sinks: Sequence[str]) -> int | None:
        """Checks the files and opens the state. Gives about how many records will come."""
        given, follow = self._given, self.options.follow
        read = [*facts, *(each for each in self._sources if not each.inbox)]
        paths = [*(path for own in self._files.values() for path in own), given.tokens]
        files = [*map(Source, filter(None, paths)), *read]
        targets = [*self.job.targets, *sinks]
        check_apart(files, targets, self._stdout.fileno(), not (follow and given.state))
        if given.state and not self._state:
            self._state = self._stack.enter_context(closing(StateDirectory(given.state)))
        return None if follow or self._inbox else Ingress.estimate(read)

    def _progress(self, now: Progress) -> None:
        if not self._state:
            self.job.interrupts.check()
        if not self._from_keyboard:
            self.job.bar.update(now)

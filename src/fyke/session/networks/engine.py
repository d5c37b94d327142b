"""A network at work, with the face of an `Engine`.

One ingress puts all producers in one order, so there is one clock. Each batch then goes through
every rule set, upstream first. Nothing is on its way between two batches, and so one checkpoint
holds the whole network.
"""

import json
import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from fyke.ingress import Reject, Source, Steps
from fyke.io.writers import Changes
from fyke.languages.python import Definitions
from fyke.model.changes import Output
from fyke.model.errors import UsageError
from fyke.model.rehearsal import is_rehearsal
from fyke.model.rules import Program
from fyke.model.steps import Fact, Step
from fyke.network.nodes import Network
from fyke.runtime.protocol import FiringLimitError
from fyke.session.destinations import Destinations
from fyke.session.entrance import ingress_for
from fyke.session.networks.consumers import Consumers
from fyke.session.networks.flows import RANK, Routed, flow_of, placed
from fyke.session.networks.member import FOLDER, Loaded, Member
from fyke.session.networks.traffic import Traffic
from fyke.session.networks.wiring import Wiring
from fyke.session.options import Options
from fyke.session.past import Past
from fyke.session.resuming import NETWORK_PART
from fyke.session.running import Running
from fyke.session.stats import Stats
from fyke.store.checkpoints import Parts, StateDirectory

if TYPE_CHECKING:
    from fyke.analysis.explain.recording import Recording
    from fyke.columns.arrays import Ints

_Outcomes = Mapping[str, Iterable[tuple[Output, FiringLimitError | None]]]
_log = logging.getLogger("fyke")


class NetworkEngine(Running):
    """Not safe to call from two threads at once. The changes that it gives are `Routed`.

    Its `observer` is shown the rejects of the producers' records. Each rule set has its own.
    """

    def __init__(
        self,
        wiring: Wiring,
        loaded: Mapping[str, Loaded],
        options: Options,
        on_reject: Callable[[Reject], object],
        expected: int | None = None,
        state: StateDirectory | None = None,
        replaceable: bool = True,
    ) -> None:
        self.wiring, self._on_reject, self._started = wiring, on_reject, perf_counter()
        self._sources = deque[Any]()
        """Of each step that ingress has released, and has not given yet."""
        self._past = Past(Program({}, ()), options, None) if options.history else None
        """It is given no step: it only knows where records were read, and which were rejected."""
        self.ingress = ingress_for(
            wiring.entrance, self._reject, None, options, state, self._note_sources, self._past
        )
        self.traffic = Traffic(self.ingress)
        self._written = Counter[str]()
        """By rule set, how many results it has ever given."""
        if state and state.restored:
            self._resume(state)
        with ExitStack() as stack:
            self.members: dict[str, Member] = {}
            for agent in wiring.topology.rule_sets:
                own = loaded[agent.name], wiring, options, on_reject, expected, state, replaceable
                self.members[agent.name] = member = Member(agent, *own)
                stack.callback(member.close)
            stack.callback(self.ingress.close)
            self._closing = stack.pop_all()

    def next_timer(self) -> int | None:
        timers = [each.runtime.next_timer() for each in self.members.values()]
        timers += [min(each.relay.held)[0] for each in self.members.values() if each.relay.held]
        return min((each for each in timers if each is not None), default=None)

    def checkpoint(self) -> Parts:
        own = {"written": self._written, "drained": self._is_drained()}
        parts = {NETWORK_PART: json.dumps(own).encode(), **self.ingress.export()}
        for member in self.members.values():
            parts |= member.checkpoint()
        return parts

    def progress(self) -> object:
        own = [each.progress() for each in self.members.values()]
        return self.ingress.progress(), self._drained_at, own

    def flush(self) -> None:
        for member in self.members.values():
            member.flush()

    def acknowledge(self) -> None:
        for member in self.members.values():
            member.acknowledge()
        self.ingress.acknowledge()

    def rewired(self, networks: Mapping[str, Network]) -> Wiring:
        """Raises RuleError if these rules would not fit in the places of those rule sets."""
        programs = {name: each.program for name, each in networks.items()}
        return Wiring(self.wiring.topology, {**self.wiring.programs, **programs})

    def replace_rules(
        self, name: str, definitions: Definitions, network: Network, sinks: Destinations
    ) -> Iterable[Changes]:
        """At rest only. If it raises, the old rules carry on as they were."""
        wiring, member = self.rewired({name: network}), self.members[name]
        assert isinstance(sinks, Consumers)
        sinks.check_wiring(wiring)
        change_ingress = self.ingress.prepare_change(wiring.entrance)
        held, before = member.relay.held, self.wiring.catalogues[name]
        member.relay.restore(member.relay.export(before), wiring.catalogues[name])
        try:
            output = member.change_rules(definitions, network)
        except BaseException:
            member.relay.held = held
            raise
        change_ingress()
        self.wiring = wiring
        for each in self.members.values():
            each.connect(wiring)
        return self._between({name: [(output, None)]})

    def stats(self, complete: bool = True) -> Stats:
        """Of all the rule sets together."""
        own, counts = [e.stats(complete) for e in self.members.values()], self.ingress.counts

        def total(parts: Iterable[Mapping[str, int]]) -> dict[str, int]:
            return dict(sorted(sum(map(Counter, parts), Counter[str]()).items()))

        return Stats(
            read=counts.read + sum(each.read for each in own),
            added=total(each.added for each in own),
            withdrawn=total(each.withdrawn for each in own),
            rejected=total([counts.rejected, *(each.rejected for each in own)]),
            skipped=total([counts.skipped, *(each.skipped for each in own)]),
            skipped_lines=counts.skipped_lines + sum(each.skipped_lines for each in own),
            redelivered=counts.redelivered + sum(each.redelivered for each in own),
            held=self.ingress.held,
            pending=sum(each.pending for each in own)
            + sum(len(each.relay.held) for each in self.members.values()),
            runtime=" and the ".join(sorted({each.runtime for each in own})),
            seconds=perf_counter() - self._started,
        )

    def flows(self) -> dict[str, dict[str, int]]:
        return self.traffic.counts(self.members, self.wiring)

    def recordings(self) -> "dict[str, Recording]":
        """The past of each rule set, for `explaining`. Raises UsageError if none is kept."""
        own = {name: each.recording() for name, each in self.members.items()}
        assert self._past is not None
        shared = self._past.recording(self.ingress.held)
        for name, each in own.items():
            if self.members[name].producers:
                rejects = [*shared.rejects, *each.rejects]

                def place_of(fact: Fact, own: Any = each.place_of) -> tuple[str, int] | None:
                    return shared.place_of(fact) or own(fact)

                own[name] = replace(each, rejects=rejects, place_of=place_of, held=shared.held)
        return own

    def close(self) -> None:
        self._closing.close()

    def _between(self, outcomes: _Outcomes) -> Iterator[Changes]:
        """For output that no step gave. It is a turn of its own, which leaves the clock alone."""
        self._note_sources([0])
        return self._turns([Step(self.ingress.clock)], outcomes)

    def _start(self, facts: Sequence[Source]) -> Iterator[Changes]:
        """Each rule set has its own facts."""
        assert not facts
        return self._between({n: list(m.begin(m.facts)) for n, m in self.members.items()})

    def _can_rest(self) -> bool:
        """A checkpoint would not say which producer a released step is from."""
        return not self._sources

    def _take(self, steps: Steps) -> Iterator[Changes]:
        return self._turns(steps, {})

    def _turns(self, steps: Steps, before: _Outcomes) -> Iterator[Changes]:
        given, routed, producers = flow_of(steps), Routed(), self.ingress.producers
        sources, clocks = self._sources_of(len(given.keys.time)), given.keys.time
        calls, failure = [], None
        for rank, (name, member) in enumerate(self.members.items(), 1):
            outcomes = [(*each, given.keys) for each in before.get(name, ())]
            taken, flow = member.taken, member.flow(given, sources, producers, routed)
            if not before or member.taken > taken:
                outcomes.append((*member.apply(flow.steps), flow.keys))
            routed.results[name] = []
            for output, error, keys in outcomes:
                first = rank * RANK + self._written[name]
                routed.results[name].append(placed(output, keys, clocks, first))
                self._written[name] += len(output.changes)
                calls += [(member, each) for each in output.calls]
                failure = failure or error
        self.traffic.note(steps, sources, producers, self.members, self.wiring)
        yield routed
        for member, call in () if is_rehearsal() else calls:
            member.call(call)
        if failure:
            raise failure

    def _note_sources(self, numbers: Sequence[int]) -> None:
        self._sources.append(np.asarray(numbers))

    def _sources_of(self, count: int) -> "Ints":
        parts = []
        while count:
            own = self._sources.popleft()
            if len(own) > count:
                self._sources.appendleft(own[count:])
            parts.append(own[:count])
            count -= len(parts[-1])
        return np.concatenate(parts)

    def _drain(self) -> Iterator[Steps]:
        """Once the rule sets before it have drained, each has all the timers that it will get."""
        for member in self.members.values():
            if member.relay.held:
                yield from self._advance_past(max(member.relay.held)[0])
            if (last := member.runtime.pending().last) is not None:
                yield from self._advance_past(last)
        self._note_drained()

    def _resume(self, state: StateDirectory) -> None:
        if NETWORK_PART not in state.restored:
            raise UsageError(
                f"the state in {state.path} is not of a network; name another folder, or run the "
                "rule files that made it"
            )
        own = json.loads(state.restored[NETWORK_PART])
        self.ingress.restore(state.restored)
        self._written.update(own["written"])
        if own["drained"]:
            self._note_drained()
        known = {each.split("/")[1] for each in state.restored if each.startswith(FOLDER)}
        for name in sorted(known - self.wiring.programs.keys()):
            _log.warning("the rule set %s is no longer in the network; its state is dropped", name)

    def _reject(self, reject: Reject) -> None:
        if self._past:
            self._past.reject(reject)
        if self.observer:
            self.observer.reject(reject)
        self._on_reject(reject)

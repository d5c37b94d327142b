"""`why` and `why_not` across rule sets. A cause that came from upstream is explained there."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

from fyke.analysis.explain import questions
from fyke.analysis.explain.answers import Miss, Reason, WhyNot
from fyke.analysis.explain.recording import Recording
from fyke.io.writers import output_types
from fyke.model.errors import UsageError, suggestion
from fyke.session.networks.topology import Topology

_MOST_FOLLOWED = 40
"""Each cause that is followed costs a replay."""


def why(topology: Topology, recordings: Mapping[str, Recording], id: str) -> Reason:
    """`recordings` are by rule set. Raises UsageError if none knows the id."""
    failure, given = None, None
    for agent in topology.rule_sets:
        try:
            found = questions.why(recordings[agent.name], id)
        except UsageError as error:
            failure = failure if failure and " ids start with " in str(failure) else error
            continue
        if found.rule:
            follower = _Follower(topology, recordings)
            tree = follower.followed(found, agent.name)
            notes = dict.fromkeys([*(tree.note or "").splitlines(), *follower.notes])
            return replace(tree, note="\n".join(notes) or None)
        given = given or found
    if given is None:
        raise failure or UsageError("the network has no rule set")
    return given


def why_not(
    recordings: Mapping[str, Recording],
    rule: str,
    where: Mapping[str, object],
    topology: Topology | None = None,
) -> WhyNot:
    """`RULE_SET.RULE` chooses among rules of one name.

    With the `topology`, an input that never came is followed to the rule set that makes it.
    """
    owner, _, own = rule.partition(".")
    if not (owner in recordings and own):
        owner, own = _owner(recordings, rule), rule
    answer = questions.why_not(recordings[owner], own, where)
    if topology is None:
        return answer

    @cache
    def upstream(origin: str, name: str) -> tuple[Miss, ...]:
        try:
            found = why_not(recordings, f"{origin}.{name}", where, topology)
        except UsageError:  # Its rules have no such field.
            found = why_not(recordings, f"{origin}.{name}", {}, topology)
        own = () if found.firings else found.misses[:1]
        return tuple(replace(each, rule=f"{origin}.{each.rule or name}") for each in own)

    def followed(miss: Miss) -> Miss:
        if miss.because or miss.kind != "missing":
            return replace(miss, because=tuple(map(followed, miss.because)))
        words = set(re.findall(r"\w+", miss.text))
        makers = dict.fromkeys(
            (route.origin, name)
            for route in topology.routes(owner)
            if route.origin in recordings
            for name in _names(recordings[route.origin])[1]
            if name in words and route.carries(name)
        )
        return replace(miss, because=tuple(e for each in makers for e in upstream(*each)))

    return replace(answer, misses=tuple(map(followed, answer.misses)))


def _owner(recordings: Mapping[str, Recording], rule: str) -> str:
    names = {name: _names(each) for name, each in recordings.items()}
    owners = [name for name, (rules, _) in names.items() if rule in rules]
    owners = owners or [name for name, (_, types) in names.items() if rule in types]
    if not owners:
        known = (each for rules, _ in names.values() for each in rules)
        raise UsageError(f"there is no rule {rule!r}; {suggestion(rule, known)}")
    if owners[1:]:
        choices = " or ".join(f"{each}.{rule}" for each in owners)
        raise UsageError(f"several rule sets have {rule!r}; write {choices}")
    return owners[0]


def _names(recording: Recording) -> tuple[list[str], list[str]]:
    """Of its rules, and of the types that they make."""
    program = recording.program
    outlets = program.views.outlets if program.views else ()
    rules = [each.name for own in (program.rules, program.productions, outlets) for each in own]
    return list(dict.fromkeys(rules)), [each.name for each in output_types(program)]


class _Follower:
    def __init__(self, topology: Topology, recordings: Mapping[str, Recording]) -> None:
        self._topology, self._recordings = topology, recordings
        self._known: dict[tuple[str, str], Reason | None] = {}
        self.notes: list[str] = []
        """What the pasts upstream do not cover. It is said once, at the root."""
        self._outputs = {name: _names(each)[1] for name, each in recordings.items()}

    def followed(self, reason: Reason, rule_set: str) -> Reason:
        if reason.rule:
            reason = replace(reason, rule=replace(reason.rule, rule_set=rule_set))
        if reason.because or reason.rule or not reason.id:
            return replace(
                reason, because=tuple(self.followed(e, rule_set) for e in reason.because)
            )
        for route in self._topology.routes(rule_set):
            # Triples come under the name of a packet, and productions can make any type.
            made = self._outputs.get(route.origin, ())
            if not made or not (reason.type in (*made, "Packet") or "" in made):
                continue
            if len(self._known) >= _MOST_FOLLOWED:
                return replace(reason, note=f"ask about it, to follow it into {route.origin}")
            if found := self._made(route.origin, reason.id):
                withdrawn = reason.withdrawn or found.withdrawn
                return replace(found, variable=reason.variable, withdrawn=withdrawn)
        return reason

    def _made(self, rule_set: str, id: str) -> Reason | None:
        if (rule_set, id) not in self._known:
            self._known[rule_set, id] = None
            with suppress(UsageError):
                found = questions.why(self._recordings[rule_set], id)
                if found.rule and found.id == id:
                    self.notes += (general := self._recordings[rule_set].notes())
                    own = [e for e in (found.note or "").splitlines() if e not in general]
                    found = replace(found, note="\n".join(own) or None)
                    self._known[rule_set, id] = self.followed(found, rule_set)
        return self._known[rule_set, id]

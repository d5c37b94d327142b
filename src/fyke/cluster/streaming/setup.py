"""All that the operators of one streaming query are told."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from json import dumps
from typing import Any, NamedTuple
from uuid import uuid4

from fyke.cluster.job import Deployment, Job, job_of
from fyke.cluster.passes import Deployable
from fyke.cluster.streaming.envelopes import Envelope
from fyke.cluster.streaming.roster import roster_of
from fyke.columns.batches import Batch, batch_of
from fyke.ingress import Ingress, Reject, Source, stored
from fyke.ingress.decoder import Setting
from fyke.io.sinks.rejects import reject_lines
from fyke.model.errors import UsageError
from fyke.model.rejects import as_mapping
from fyke.model.times import format_duration
from fyke.planner.parts import Part
from fyke.planner.stream_stages import obstacle_on_streams
from fyke.runtime.snapshots.signature import signature_of
from fyke.session.entrance import ingress_for
from fyke.session.options import Options
from fyke.session.records import Records
from fyke.session.ruleset import RuleSet

IDLE_AFTER = "1s"
"""For how long a source may be silent before the others go on without it."""

_log = logging.getLogger("fyke")


class Input(NamedTuple):
    type: str | None
    has_messages: bool
    """Whether each row is one message, as against a column for each field."""
    has_offsets: bool
    """Whether it is from Kafka. Other rows are counted as they come."""
    twin: int = 1
    """Which input it is of those that read a topic of this name, or else have this type."""


@dataclass(frozen=True, slots=True)
class Setup:
    job: Deployable
    inputs: Sequence[Input]
    reference: bytes = field(repr=False)
    """What `reference_of` gives."""
    idle_after: int | None
    as_lines: bool
    terms: dict[str, Any]
    """What a checkpoint must have been made with."""
    name: str = field(default_factory=lambda: uuid4().hex)


def setup_of(
    job: Deployable,
    inputs: Sequence[Input],
    facts: Sequence[Source],
    idle_after: int | None,
    as_lines: bool,
) -> Setup:
    deployment = job.deployed()
    reference = reference_of(deployment, facts)
    return Setup(job, inputs, reference, idle_after, as_lines, _terms(deployment, inputs))


def reference_of(deployment: Deployment, facts: Sequence[Source]) -> bytes:
    """The first step and its rejects. Every bucket needs all of it, so it is read just once."""
    rejects: list[Reject] = []
    ingress = _ingress(deployment, rejects.append)
    steps = ingress.reference(facts)
    batch = steps if isinstance(steps, Batch) else batch_of(steps, deployment.program.types)
    lines = [each.decode() for each in reject_lines([as_mapping(each) for each in rejects])]
    note = {"rejects": lines, "read": ingress.counts.read}
    return Envelope(note, stored.steps_as_parts("steps", batch)).sealed()


def setting_of(deployment: Deployment, on_reject: Callable[[Reject], object]) -> Setting:
    return _ingress(deployment, on_reject)._setting


def _ingress(deployment: Deployment, on_reject: Callable[[Reject], object]) -> Ingress:
    records = Records(deployment.rules, deployment.program)
    return ingress_for(deployment.program, on_reject, records, deployment.options, None)


def _terms(deployment: Deployment, inputs: Sequence[Input]) -> dict[str, Any]:
    """A bucket's state is of no use if its keys go elsewhere now, so the plan counts too."""
    signature, horizon = signature_of(deployment.program), deployment.options.revise_within
    plan = [
        (seat, bucket, team.kind, [(part.ranks, _keys(part)) for part in team.parts])
        for seat, own in sorted(roster_of(deployment).seats.items())
        for team, bucket in own
    ]
    return {
        "rules": _digest(signature),
        "buckets": deployment.buckets,
        "revise_within": "none" if horizon is None else format_duration(horizon),
        "inputs": ", ".join(each.type or "untyped" for each in inputs),
        "plans for the rules": _digest(plan),
    }


def _keys(part: Part) -> list[str]:
    return [repr(own[var]) for _, own in sorted(part.keys.items()) for var in sorted(own)]


def _digest(contents: object) -> str:
    return blake2b(dumps(contents).encode(), digest_size=8).hexdigest()


def streaming_job(
    rules: RuleSet, options: Options, buckets: int | None, facts: Sequence[Source]
) -> Job:
    """Raises UsageError for an option that a stream on Spark cannot honour."""
    refused = {
        "--store (store=)": options.store,
        "--follow (follow=)": options.follow,
        "--future hold (future=)": options.future == "hold",
    }
    for name in (name for name, is_given in refused.items() if is_given):
        raise UsageError(f"a stream on Spark cannot take {name}; leave it out")
    job = job_of(rules, options, buckets, facts)
    for each in job.deployed().program.productions if options.revise_within is not None else ():
        raise UsageError(
            f"rule {each.name} runs on objects, and the state of such a rule cannot be kept while "
            "events can be revised; run without --revise-within (revise_within=)"
        )
    if reason := obstacle_on_streams(job.deployed().layout):
        _log.warning("on a stream, each chain that changes key runs in one bucket: %s", reason)
        return job.unstaged()
    return job

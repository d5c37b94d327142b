"""Carries a working memory over to the rules that follow, which may be the same ones.

Every change of rules is made on a RETE runtime of its own, so the other runtimes only ever restore
a snapshot of the rules that they run. The snapshot that is given stays as it is.
"""

from collections.abc import Sequence
from dataclasses import replace

from fyke.ingress import Steps
from fyke.model.changes import Output
from fyke.model.errors import RunError, UsageError
from fyke.model.rules import Program
from fyke.network.nodes import Network
from fyke.planner import plan
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.snapshots.carrying import Change, carried, change_between, check_keys
from fyke.runtime.snapshots.contents import Snapshot
from fyke.runtime.snapshots.signature import Signature
from fyke.session.options import Options


def succeed(
    snapshot: Snapshot,
    old: Signature,
    new: Signature,
    network: Network,
    options: Options,
    before: Program | None = None,
) -> tuple[Snapshot, Output]:
    """The snapshot for the new rules, and the output of the change. Raises UsageError.

    `before` is the old program, if it is still at hand.
    """
    program = network.program
    if old == new:
        return carried(snapshot, program), Output()
    if network.revise_within is not None:
        network = plan(program)
    change = change_between(old, new, program)
    changed, output = _changed(snapshot, change, network, options)
    if not snapshot.history:
        return changed, output

    # That was the change as of the horizon. The new rules will take the history since, muted.
    from fyke.session.horizon.recorded import steps_in

    history = steps_in(snapshot.history, program)
    standing = {*old.standing}.intersection(change.retired) | change.fresh.intersection(
        new.standing
    )
    if before is not None:
        present = _rete(plan(before), snapshot, options)
        present.restore(snapshot)
        for steps in steps_in(snapshot.history, before):
            present.apply(steps)
        _, output = _changed(present.export(), change, network, options)
    elif standing and _changes_plain_facts(history, program):
        raise UsageError(
            f"rule {min(standing)} is not as it was at the checkpoint, and plain facts changed "
            "within revise_within of that; resume with the rules as they were, and change them "
            "while they run, with --watch or replace_rules"
        )
    return replace(changed, history=snapshot.history), output


def _changed(
    snapshot: Snapshot, change: Change, network: Network, options: Options
) -> tuple[Snapshot, Output]:
    fitted = carried(snapshot, network.program, change)
    check_keys(fitted)
    runtime = _rete(network, snapshot, options)
    try:
        output = runtime.take_over(fitted, change)
    except RunError as error:
        raise UsageError(f"the new rules cannot take over: {error}") from None
    # A fact that the rule files no longer state may have gone already.
    return runtime.export(carry=True), replace(output, unknown=[], redelivered=0)


def _rete(network: Network, snapshot: Snapshot, options: Options) -> ReteRuntime:
    now = options.now if snapshot.first_reading is None else snapshot.first_reading
    return ReteRuntime(network, options.firing_limit, now=now, match_limit=options.match_limit)


def _changes_plain_facts(history: Sequence[Steps], program: Program) -> bool:
    if any(kind.ttl for kind in program.types.values()):
        return True
    steps = (s for each in history for s in (each if isinstance(each, Sequence) else each.steps()))
    return any(change.end is None for step in steps for change in step.changes)

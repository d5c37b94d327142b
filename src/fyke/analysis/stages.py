"""The text of `fyke plan --runtime spark`: the stages, each rule's key, and the bottlenecks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from fyke.analysis.phrases import key_value, phrase
from fyke.model.dependencies import firing_order
from fyke.model.expressions import Expr, FactId, rename
from fyke.model.rules import Program, Rule
from fyke.network.nodes import SELF
from fyke.planner.stages import HOME, Layout, Team, lay_out
from fyke.planner.stream_stages import obstacle_on_streams

_NAMED = 6


def describe_stages(layout: Layout) -> str:
    program = layout.teams[HOME].network.program
    rules = firing_order(program)
    blocks, narrow = [], []
    filters = [p for team in layout.teams if team.kind == "filters" for p in team.parts]
    if filters:
        lines = (f"  {_heading(rules[each.ranks[0]])}" for each in filters)
        blocks.append("\n".join(["no shuffle: these filter each event where it is", *lines]))
    for stage in range(layout.stages):
        lines_of_stage: list[str] = []
        for team in (t for t in layout.teams if t.stage == stage and t.kind != "filters"):
            for part in team.parts if team.kind == "keyed" else ():
                for rank in part.ranks:
                    lines_of_stage += _keyed(rules[rank], part.keys[rank], program, team)
            for names, reason in _in_one_bucket(team, rules):
                lines_of_stage.append(f"  {_listed(names)}: one bucket, since {reason}")
                narrow += names
        if lines_of_stage:
            after = " of what earlier stages derive" if stage else ""
            blocks.append("\n".join([f"stage {stage + 1}: a shuffle{after}", *lines_of_stage]))
    if narrow:
        blocks.append(f"Bottlenecks, which more executors do not speed up: {_listed(narrow)}.")
    else:
        blocks.append("No rule is held to one bucket.")
    if reason := obstacle_on_streams(layout):
        uncut = lay_out(program, 1, staged=False).teams
        held = (name for team in uncut for own, _ in _in_one_bucket(team, rules) for name in own)
        further = _listed(name for name in held if name not in narrow)
        blocks[-1] = blocks[-1] if narrow else "On bounded input, no rule is held to one bucket."
        blocks.append(
            f"On a stream no chain is split into stages, since {reason}.\n"
            f"There these are bottlenecks{' too' if narrow else ''}: {further}."
        )
    return "\n\n".join(blocks)


def _heading(rule: Rule) -> str:
    return f"rule {rule.name}" + (f" ({rule.span})" if rule.span.file else "")


def _keyed(rule: Rule, keys: Mapping[str, Expr], program: Program, team: Team) -> Iterator[str]:
    own = [each for each in rule.all_patterns() if each.var in keys]
    named = [phrase(key_value(rename(keys[each.var], {SELF: each.var}))) for each in own]
    shown = " = ".join(named[:_NAMED]) + (f" and {len(own) - _NAMED} more" if own[_NAMED:] else "")
    if len(own) == 1 and isinstance(keys[own[0].var], FactId):
        shown = f"the id of {own[0].var}"
    yield f"  {_heading(rule)}: {len(team.buckets)} buckets, by {shown}"
    copied = [f"{each.var} ({each.type})" for each in rule.all_patterns() if each.var not in keys]
    if copied:
        yield f"    copied to every bucket: {_listed(copied)}"
    if program.is_standing(rule):
        yield "    every bucket is sent all the plain facts, and joins those of its own keys"


def _in_one_bucket(team: Team, rules: tuple[Rule, ...]) -> Iterator[tuple[list[str], str]]:
    if team.kind == "keyed":
        return
    for part in team.parts:
        yield [rules[rank].name for rank in part.ranks], part.reason
    network, by_reason = team.network, defaultdict[str, list[str]](list)
    is_revised, views = network.revise_within is not None, network.program.views
    for component in network.components:
        if is_revised or component.runtime == "rete":
            names = by_reason["events can be revised" if is_revised else component.reason]
            names += (each.rule.name for each in component.terminals)
            names += (each.production.name for each in component.productions)
            names += (each.name for each in views.outlets) if views and component.views else ()
    yield from ((names, reason) for reason, names in by_reason.items() if names)


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - _NAMED:,} more" if distinct[_NAMED:] else ""
    return ", ".join(distinct[:_NAMED]) + rest

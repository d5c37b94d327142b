"""Whether the stages of a layout hold on a stream, where each bucket is kept as a snapshot."""

from collections.abc import Iterator

from fyke.model.dependencies import emits, reads
from fyke.network.nodes import WaitNode
from fyke.planner.stages import HOME, Layout


def obstacle_on_streams(layout: Layout) -> str:
    """Why a stream cannot have these stages, and must be laid out with no chain cut; or nothing.

    All the events that a rule hands on in one step must come from one bucket. Otherwise their order
    would rest on that of facts in different buckets, which no snapshot keeps.
    """
    return next(_obstacles(layout), "") if layout.handed_on else ""


def _obstacles(layout: Layout) -> Iterator[str]:
    program = layout.teams[HOME].network.program
    if program.productions or program.views:
        yield "there are DRL productions or SPARQL queries"
    for kind in program.types.values():
        if kind.queued:
            yield "there are ETALIS rules"
        elif kind.line:
            yield f"{kind.name} is read from lines of text"
        elif kind.ttl:
            yield f"facts of {kind.name} expire"
    for team in layout.teams:
        keys = {rank: own for part in team.parts for rank, own in part.keys.items()}
        for component in team.network.components:
            waits = any(isinstance(team.network.nodes[id], WaitNode) for id in component.nodes)
            for terminal in component.terminals:
                rule, own = terminal.rule, keys.get(terminal.rank)
                if emits(rule).isdisjoint(layout.handed_on):
                    continue
                if waits:
                    yield f"{rule.name} hands events on, and has a timer"
                if program.is_standing(rule):
                    yield f"{rule.name} hands events on, and reads only plain facts"
                if own is not None:
                    events = [p for p in rule.all_patterns() if program.types[p.type].is_event]
                    pairs = {(each.type, own.get(each.var)) for each in events}
                    if len(pairs) > len(dict(pairs)) or any(key is None for _, key in pairs):
                        yield f"{rule.name} hands events on, and lacks one key for each type"
                    if not reads(rule).isdisjoint(layout.handed_on):
                        yield f"{rule.name} is keyed, and both takes derived events and hands on"

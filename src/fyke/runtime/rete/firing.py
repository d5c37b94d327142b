"""Writes the function that judges a rule's token and, if asked, fires it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, TypeAlias

from fyke.network.nodes import FilterNode, QuantifierNode, TerminalNode, WindowNode
from fyke.runtime.rete.consequences import Consequences
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import ORDER, Token
from fyke.runtime.rete.quantifier import write_quantifier
from fyke.runtime.rete.route import bound_variables
from fyke.runtime.rete.scope import Scope
from fyke.runtime.rete.source import Source, tuple_of
from fyke.runtime.rete.window import write_window

if TYPE_CHECKING:
    from fyke.runtime.rete.standing import Match

Verdict: TypeAlias = Literal[True] | str | None
"""True if the match holds, None if it does not, and the message if it fails."""

Judge: TypeAlias = Callable[[Token, int, int, bool], Verdict]
"""Takes the token, the clock, the number of the step, and whether to fire a match that holds."""


def judge_of(
    context: Context, node: TerminalNode, remember: "Callable[[Token], Match] | None" = None
) -> Judge:
    """`remember` is told of a standing match just before it fires."""
    source, rule, lookups = Source("token", "now", "step", "fire"), node.rule, context.lookups
    scope, types = Scope(source), context.network.program.types
    entries = {var: scope.bind(var, types[rule.type_of(var)]) for var in bound_variables(node)}
    source.line(f"{tuple_of(list(entries.values()))} = token")
    for var, entry in entries.items():
        if not scope.facts[var].type.is_event:
            source.line(
                f"if {entry}[{ORDER}] not in {source.bind(context.memory.live)}: return None"
            )

    source.line("failure = None")
    oldest = []
    for stage in node.stages:
        match stage:
            case FilterNode(tests):
                scope.require(tests, "return None", "failure")
            case WindowNode():
                oldest.append(write_window(scope, stage, lookups, entries))
            case QuantifierNode():
                hidden = context.support.suspects if can_be_circular(context, node, stage) else None
                write_quantifier(scope, stage, lookups, not node.standing, hidden)
    source.line("if failure is not None: return failure")

    joined = {each.var: entries[each.var] for each in rule.patterns}
    consequences = Consequences(context, node, scope, joined, oldest)
    with source.block("try"):
        consequences.write_values()
    source.line("except EvaluationError as error: return str(error)")
    source.line("if not fire: return True")
    source.line(f"match = {source.bind(remember)}(token)" if remember else "match = None")
    consequences.write_effects()
    source.line("return True")
    return source.build()


def can_be_circular(context: Context, node: TerminalNode, stage: QuantifierNode) -> bool:
    """Whether a witness of the quantifier might owe its support to the match itself."""
    kind = context.lookups.type_of(stage.lookup)
    return node.standing and not stage.negated and kind.name in context.recursive

"""Lowers `exceptionAlarm(E, N)`: the match waits N seconds for an event that never comes."""

from dataclasses import replace

from fyke.languages.etalis import partials
from fyke.languages.etalis.binarising import Binariser, Target
from fyke.languages.etalis.bodies import Body
from fyke.languages.etalis.patterns import Node
from fyke.languages.etalis.scopes import Scope
from fyke.languages.etalis.syntax.data import length_of
from fyke.languages.etalis.syntax.terms import Term, variables
from fyke.languages.etalis.values import evaluated
from fyke.model.expressions import Opaque
from fyke.model.rules import Deadline, Emit, Pattern, Quantifier
from fyke.model.times import LATEST
from fyke.model.types import INT, FactType, Field, Timing

_NEVER = FactType("no event", (), Timing(), partial=True)
_DELAY = Field("delay", INT)


def lower_alarm(
    rules: Binariser, node: Node, scope: Scope, target: Target, delay: int | Term
) -> None:
    body = Body(rules.knowledge)
    if isinstance(delay, int):
        rules.operand(node, scope, body, "a")
        deadline = Deadline("a", delay)
    else:
        _join_with_delay(rules, node, scope, delay, body)
        deadline = Deadline("a", LATEST, field=_DELAY.name)
    rules.knowledge.vocabulary.types[_NEVER.name] = _NEVER
    rules.add(body, (target(body),), (Quantifier(True, Pattern("c", _NEVER.name), (), deadline),))


def _join_with_delay(rules: Binariser, node: Node, scope: Scope, seconds: Term, body: Body) -> None:
    """The delay is worked out when the match is made, and a bad one is an error of that match."""
    fields = partials.fields_for(node, scope.needed)
    kind = rules.partial_type((*fields, _DELAY))

    def target(match: Body) -> Emit:
        delay = Opaque(length_of, (evaluated(seconds, match.values),), INT)
        return Emit(kind, (*partials.stored(fields, match.values), delay))

    rules.derive(node, replace(scope, needed=scope.needed | variables(seconds)), target)
    body.patterns.append(Pattern("a", kind.name))
    rules.note(body, ["a"], node)
    body.values |= partials.loaded(fields, "a")

"""Finds the consequences whose changes some condition could read without being told of them.

A join can be put off only past a consequence that makes no such change. Fields are compared in all
their spellings, since `eMail`, `e_mail` and `getEMail()` may read the same one.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from fyke.languages.drl.java.values.names import accessor, field_of, spellings
from fyke.languages.drl.syntax.conditions import Annotation, From, Pattern
from fyke.languages.drl.syntax.declarations import File
from fyke.languages.drl.syntax.expressions import Assign, Call, Increment, Member, Name
from fyke.languages.drl.syntax.source import Node
from fyke.model.objects import Effects


class Unheard:
    """The fields that a condition may read without listening to the object that has them."""

    def __init__(self, files: Sequence[File]) -> None:
        self._files = files
        self._fields: set[str] | None = None
        self._named: set[str] | None = None

    def judged(self, effects: Effects, consequence: Node, assigned: set[str] | None) -> Effects:
        """`assigned` are the fields that the consequence sets, if it changes nothing else."""
        if assigned is not None and self._no_condition_reads(assigned):
            return replace(effects, unannounced=False) if effects.unannounced else effects
        if effects.unannounced or effects.modifies == frozenset():
            return effects
        if self._fields is None:
            self._fields = _spelt(n for part in self._conditions() for n in _read_unheard(part))
        missed = "*" in self._fields or not self._fields.isdisjoint(_spelt(_changed(consequence)))
        return replace(effects, unannounced=missed)

    def _no_condition_reads(self, fields: set[str]) -> bool:
        if fields and self._named is None:
            nodes = [node for part in self._conditions() for node in part]
            nodes += (node for file in self._files for each in file.windows for node in each.walk())
            declared = (field for file in self._files for t in file.types for field in t.fields)
            self._named = _spelt(name for node in nodes for name in _named_by(node))
            # Equality reads the fields that are marked as keys.
            self._named |= _spelt(field.name for field in declared if field.annotations)
        return not fields or (self._named or set()).isdisjoint({"*", *_spelt(fields)})

    def _conditions(self) -> Iterator[list[Node]]:
        for file in self._files:
            for rule in file.rules:
                yield [node for part in (rule.when, *rule.attributes) for node in part.walk()]
            yield from (query.when.walk() for query in file.queries)
            yield from (function.body.walk() for function in file.functions)


def _spelt(fields: Iterable[str]) -> set[str]:
    return {each for name in set(fields) for each in spellings(name)}


def _named_by(node: Node) -> Iterator[str]:
    """The field that part of a condition reads; `*` if it may read some that it does not name."""
    if isinstance(node, Name | Member):
        yield node.name
    elif isinstance(node, Call):
        yield accessor(node.name, len(node.arguments)) or "*"
    elif isinstance(node, Pattern) and node.positional:
        yield "*"


def _read_unheard(nodes: list[Node]) -> Iterator[str]:
    patterns = [each for each in nodes if isinstance(each, Pattern)]
    reached = [each for each in patterns if isinstance(each.source, From)]
    facts = {each.variable for each in patterns} - {each.variable for each in reached} | {"this"}
    for node in nodes:
        if isinstance(node, Member | Call) and node.target:
            if not isinstance(node.target, Name) or node.target.name not in facts:
                yield field_of(node.name)
        elif isinstance(node, Annotation) and "!" in (node.argument or ""):
            yield "*"
    for node in (node for p in reached for each in p.constraints for node in each.walk()):
        if isinstance(node, Name | Member | Call):
            yield field_of(node.name)


def _changed(consequence: Node) -> Iterator[str]:
    for node in consequence.walk():
        if isinstance(node, Call) and node.name.startswith("set"):
            yield field_of(node.name)
        elif isinstance(node, Call | Assign | Increment) and isinstance(
            node.target, Name | Member | Call
        ):
            yield field_of(node.target.name)

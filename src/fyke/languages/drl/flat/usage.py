"""Which types the rules read, and which they can change. It errs toward saying that they do.

A flat rule sees facts as they came in, and what it inserts feeds nothing. That is exact only if no
rule changes what it reads, and none reads what it inserts.
"""

from collections.abc import Iterable, Iterator

from fyke.languages.drl.declarations import ANY_OBJECT
from fyke.languages.drl.flat.obstacles import Obstacle
from fyke.languages.drl.java.values.names import accessor
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.syntax import conditions as c
from fyke.languages.drl.syntax import expressions as x
from fyke.languages.drl.syntax.source import Node
from fyke.model import dependencies
from fyke.model.queries import queried_types
from fyke.model.rules import Emit, Halt, Insert, Program, Rule


class Usage:
    def __init__(self, program: Program, base: RuleBase) -> None:
        self._base = base
        self._read = {name for name, entries in base.entries.items() if entries}
        self._read |= queried_types(program)
        self._changers: dict[str, str] = {}
        self._supporters: dict[str, str] = {}
        self._interrupter: str | None = None
        for rule in program.rules:
            self._read |= dependencies.reads(rule)
            self._changers |= dict.fromkeys(dependencies.writes(rule), rule.name)
            if any(isinstance(each, Halt) for each in rule.consequences):
                self._interrupter = rule.name
        for production in program.productions:
            effects, name = production.effects, production.name
            inserted = [ANY_OBJECT] if effects.inserts is None else effects.inserts
            self._changers |= dict.fromkeys(inserted, name)
            self._supporters |= dict.fromkeys(inserted if effects.logical else (), name)
            if effects.halts:
                self._interrupter = name
        for query in base.queries.values():
            self.note(query.name, [query.when], {each.name for each in query.parameters})

    def note(self, name: str, parts: Iterable[Node], handed_out: Iterable[str] = ()) -> None:
        """Takes in a rule or query that has no flat form, and so may do anything to its facts."""
        nodes = [node for part in parts for node in part.walk()]
        loose = {*handed_out, *_loose_names(nodes)}
        groups = any(isinstance(each, x.Call) and each.name.endswith("Group") for each in nodes)
        for node in nodes:
            if isinstance(node, c.Collect):
                self._changers[node.pattern.type.simple] = name
            elif isinstance(node, c.Pattern) and (node.variable in loose or _gives_this(node)):
                self._changers[node.type.simple] = name
            elif isinstance(node, x.Call) and node.name == "clear" and groups:
                self._interrupter = name

    def check(self, rule: Rule) -> None:
        """Raises Obstacle if another rule could tell that this one is flat."""
        for pattern in rule.all_patterns():
            self.check_unchanged(pattern.type)
        for output in (a.type.name for a in rule.consequences if isinstance(a, Emit | Insert)):
            for name in self._lineage(output):
                if name in self._read:
                    raise Obstacle(f"it inserts {output}, which a rule or a query reads")
                if name in self._supporters:
                    raise Obstacle(f"{self._supporters[name]} can insert {output} logically")

    def check_unchanged(self, kind: str) -> None:
        """Raises Obstacle unless the facts of this type are just those that came in."""
        if self._interrupter:
            raise Obstacle(f"{self._interrupter} can halt or clear the agenda")
        for name in self._lineage(kind):
            if name in self._changers:
                raise Obstacle(f"{self._changers[name]} can insert or change facts of {kind}")

    def _lineage(self, name: str) -> tuple[str, ...]:
        return (*self._base.java.classes[name].lineage, ANY_OBJECT)


def _loose_names(nodes: list[Node]) -> Iterator[str]:
    """The variables that are used for more than reading a field, a comparison or their text."""
    assigned = {id(each.target) for each in nodes if isinstance(each, x.Assign | x.Increment)}
    looked_at: set[int] = set()
    for node in nodes:
        match node:
            case x.Member(target) if id(node) not in assigned:
                looked_at.add(id(target))
            case x.Call(target, name, ()) if accessor(name, 0):
                looked_at.add(id(target))
            case x.Binary(_, left, right) | x.Temporal(_, left, right):
                looked_at |= {id(left), id(right)}
    return (each.name for each in nodes if isinstance(each, x.Name) and id(each) not in looked_at)


def _gives_this(pattern: c.Pattern) -> bool:
    return "this" in _loose_names([node for each in pattern.constraints for node in each.walk()])

"""Which types the rules read, and which they can change. It errs toward saying that they do.

A flat rule sees facts as they came in, and what it inserts feeds nothing. That is exact only if no
rule changes what it reads, and none reads what it inserts.
"""

from collections.abc import Iterable, Iterator, Sequence

from fyke.languages.drl.declarations import ANY_OBJECT
from fyke.languages.drl.flat.obstacles import Obstacle
from fyke.languages.drl.java.values.names import accessor
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.syntax import conditions as c
from fyke.languages.drl.syntax import expressions as x
from fyke.languages.drl.syntax.source import Node
from fyke.model import dependencies
from fyke.model.productions import Match, Production, walk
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
        changed, clears = _hazards(parts, handed_out)
        self._changers |= dict.fromkeys(changed, name)
        if clears:
            self._interrupter = name

    def rules_out(self, productions: Sequence[Production], parts: Iterable[Node]) -> bool:
        """Whether a flat form of the rule is sure to fail `check`, and there would be nothing new
        to `note` if it had none. Then there is no need to make one."""
        try:
            for production in productions:
                reads = (each.type for each in walk(production.elements) if type(each) is Match)
                self._check(reads, production.effects.inserts or ())
        except Obstacle:
            changed, clears = _hazards(parts, ())
            return changed <= self._changers.keys() and not clears
        return False

    def check(self, rule: Rule) -> None:
        """Raises Obstacle if another rule could tell that this one is flat."""
        outputs = (a.type.name for a in rule.consequences if isinstance(a, Emit | Insert))
        self._check((each.type for each in rule.all_patterns()), outputs)

    def _check(self, reads: Iterable[str], outputs: Iterable[str]) -> None:
        for kind in reads:
            self.check_unchanged(kind)
        for output in outputs:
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


def _hazards(parts: Iterable[Node], handed_out: Iterable[str]) -> tuple[set[str], bool]:
    """The types whose facts they might change, and whether they might clear an agenda group."""
    nodes = [node for part in parts for node in part.walk()]
    loose = {*handed_out, *_loose_names(nodes)}
    changed = {each.pattern.type.simple for each in nodes if type(each) is c.Collect}
    for pattern in (each for each in nodes if type(each) is c.Pattern):
        if pattern.variable in loose or ("this" in loose and _gives_this(pattern)):
            changed.add(pattern.type.simple)
    calls = {each.name for each in nodes if type(each) is x.Call}
    return changed, "clear" in calls and any(each.endswith("Group") for each in calls)


def _loose_names(nodes: list[Node]) -> Iterator[str]:
    """The variables that are used for more than reading a field, a comparison or their text."""
    assigned = {id(e.target) for e in nodes if type(e) is x.Assign or type(e) is x.Increment}
    looked_at: set[int] = set()
    for node in nodes:
        if type(node) is x.Binary or type(node) is x.Temporal:
            looked_at.update((id(node.left), id(node.right)))
        elif (type(node) is x.Member and id(node) not in assigned) or (
            type(node) is x.Call and not node.arguments and accessor(node.name, 0)
        ):
            looked_at.add(id(node.target))
    return (each.name for each in nodes if type(each) is x.Name and id(each) not in looked_at)


def _gives_this(pattern: c.Pattern) -> bool:
    return "this" in _loose_names([node for each in pattern.constraints for node in each.walk()])

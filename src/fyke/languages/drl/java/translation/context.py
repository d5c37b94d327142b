"""The state of one translation, and what all translations of a rule set share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from threading import RLock
from typing import Any, TypeVar

from fyke.languages.drl.java.classes import Classes
from fyke.languages.drl.java.hosts import Hosts
from fyke.languages.drl.java.translation.code import ALL_FIELDS, Code, Scope, Variable
from fyke.languages.drl.java.translation.unit import Unit
from fyke.languages.drl.java.types import OBJECT, JavaType
from fyke.languages.drl.java.values.exceptions import fuel
from fyke.languages.drl.syntax.declarations import Global
from fyke.languages.drl.syntax.expressions import Expression
from fyke.languages.drl.syntax.source import Node
from fyke.model.errors import RuleError, Span

_Translate = TypeVar("_Translate", bound=Callable[..., Code])
_TRANSLATIONS: dict[type, Callable[..., Code]] = {}


def translates(*kinds: type) -> Callable[[_Translate], _Translate]:
    """Makes a function of a context and a node the translation of such expressions."""

    def register(translate: _Translate) -> _Translate:
        _TRANSLATIONS.update(dict.fromkeys(kinds, translate))
        return translate

    return register


@dataclass(frozen=True, slots=True)
class Signature:
    """A function of the rule files. Its Python form takes the fuel for its loops first."""

    source: str
    parameters: tuple[JavaType, ...]
    result: JavaType


class Environment:
    """What a rule set's files declare, and the errors that were found in them."""

    def __init__(self) -> None:
        self.lock = RLock()
        """To be held for any translation after loading, since sessions on threads share this."""
        self.errors: list[RuleError] = []
        self.rule: str | None = None
        """Is named in the errors that are found from now on."""
        self.package = ""
        """That of the rule."""
        self.hosts = Hosts()
        self.classes = Classes(self.hosts)
        self.unit = Unit()
        self.globals: dict[str, Global] = {}
        self.functions: dict[str, Signature] = {}
        self.statics: dict[str, str] = {}
        """The class of each method or constant that is imported by name."""
        self.static_classes: list[str] = []
        """Those whose every method and constant is imported."""
        self.listened: set[str] = set()
        """The fields that any pattern listens to, as it spells them."""

    def refuse(self, place: Node | Span, message: str) -> None:
        span = place if isinstance(place, Span) else place.span
        self.errors.append(RuleError(message, span, self.rule))


@dataclass(slots=True)
class Traces:
    """What a consequence does to the working memory, so far as its text tells."""

    types: dict[str, set[str | None]] = field(default_factory=dict)
    """For each action, the names of the types that it is given; None for one that is unknown."""
    changed: dict[str, set[str]] = field(default_factory=dict)
    """The fields that have been set through each variable."""
    silent: set[str | None] = field(default_factory=set)
    """Variables whose changes no update has announced; None for a change by some other way."""
    assigned: set[str] = field(default_factory=set)
    """The fields of declared types that it sets, with `*` if it may change anything else."""
    fresh: set[str] = field(default_factory=set)
    """Variables that hold a new object, which nothing else has seen."""
    sessions: int = 0
    """How often it takes the whole session in hand, with which it could do anything."""


class Context:
    def __init__(self, environment: Environment, scope: Scope, *, mvel: bool = False) -> None:
        self.environment = environment
        self.classes = environment.classes
        self.unit = environment.unit
        self.scope = scope
        self.constraint = scope.this is not None
        self.mvel = mvel or self.constraint
        """Constraints are mvel too, with rules of their own beside."""
        self.variables: set[str] = set()
        self.reads: set[tuple[str, str]] = set()
        self.guards: list[str] = []
        self.prologue: list[str] | None = None
        """Of the function that is being written; None in a mere expression."""
        self.actions: str | None = None
        """Source of the engine's actions, in a consequence."""
        self.subject: tuple[Node, Code] | None = None
        """In a change of `modify` or `with`: its leftmost node, and what that is a member of."""
        self.loops = 0
        self.branches = 0
        """How many loops, and how many statements that may be skipped, enclose this one."""
        self.has_fuel = False
        self.traces = Traces()
        self._copies: dict[str, Variable] = {}
        self._numbers = count()

    def value(self, node: Expression) -> Code:
        return _TRANSLATIONS[type(node)](self, node)

    def refuse(self, place: Node | Span, message: str) -> Code:
        """Notes an error, and gives something to go on with that causes no more of them."""
        self.environment.refuse(place, message)
        return Code(self.literal(None), OBJECT)

    def call(self, run: Callable[..., Any], *arguments: str) -> str:
        return f"{self.unit.constant(run)}({', '.join(arguments)})"

    def literal(self, value: object) -> str:
        return self.unit.literal(value)

    def is_unknown(self, code: Code) -> bool:
        return self.classes.is_unknown(code.type)

    def temporary(self) -> str:
        return f"_v{next(self._numbers)}"

    def kept(self, code: Code) -> tuple[str, str]:
        """Source that evaluates the code, and source that gives its value again."""
        if code.source.isidentifier():
            return code.source, code.source
        name = self.temporary()
        return f"({name} := {code.source})", name

    def declare(self, name: str, type: JavaType) -> Variable:
        return self.scope.declare(name, type, self.temporary(), local=True)

    @contextmanager
    def block(self) -> Iterator[None]:
        outer, self.scope = self.scope, self.scope.child()
        yield
        self.scope = outer

    def use(self, variable: Variable) -> Code:
        """A function reads each variable from outside once, at its start."""
        if not variable.local:
            self.variables.add(variable.name)
            if self.prologue is not None:
                if variable.name not in self._copies:
                    copy = Variable(variable.name, variable.type, self.temporary(), local=True)
                    self._copies[variable.name] = copy
                    self.prologue.append(f"{copy.source} = {variable.source}")
                variable = self._copies[variable.name]
        source = variable.source if variable.source.isidentifier() else f"({variable.source})"
        return Code(source, variable.type, root=variable.name)

    def fuel(self) -> str:
        if self.prologue is None:
            return self.call(fuel)
        if not self.has_fuel:
            self.prologue.append(f"_fuel = {self.call(fuel)}")
            self.has_fuel = True
        return "_fuel"

    def escapes(self, *codes: Code) -> None:
        """Notes that code which is not known may read the whole of these values, or keep them."""
        for code in codes:
            if code.root:
                self.reads.add((code.root, ALL_FIELDS))
                self.traces.fresh.discard(code.root)

    def changes(self, target: Code, name: str) -> None:
        """Notes that a field of the target, or with `*` anything in it, may be changed."""
        variable, changed = (target.root, name) if target.root else target.within or (None, "")
        if variable:
            self.traces.changed.setdefault(variable, set()).add(changed)
        if target.root not in self.traces.fresh:
            self.traces.silent.add(target.root)
            self.traces.assigned.add(name if self.classes.closed(target.type) else ALL_FIELDS)

    def finished(self, code: Code) -> Code:
        """The code with all that was noted on the way."""
        guard = f"({' and '.join(self.guards)})" if self.guards else None
        source = f"({code.source} if {guard} else None)" if guard else code.source
        reads = frozenset(each for each in self.reads if each[0] in self.variables)
        of = code.type.boxed() if guard else code.type
        return Code(source, of, frozenset(self.variables), reads, guard, code.root)

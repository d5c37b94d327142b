"""The Java of one rule set: its declarations go in, and its expressions come out as functions.

Nothing here raises for a fault in a rule file. It is added to `errors`, and translation goes on.
"""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from fyke.languages.drl.java.declarations import Declarations
from fyke.languages.drl.java.translation import comparisons, names
from fyke.languages.drl.java.translation.actions import effects
from fyke.languages.drl.java.translation.code import ALL_FIELDS, Code, Scope
from fyke.languages.drl.java.translation.coercions import condition
from fyke.languages.drl.java.translation.context import Context, Environment, Signature
from fyke.languages.drl.java.translation.statements import write, write_all
from fyke.languages.drl.java.translation.writer import Writer
from fyke.languages.drl.java.types import VOID, JavaType, Kind
from fyke.languages.drl.java.values.containers import LinkedHashSet
from fyke.languages.drl.java.values.exceptions import Thrown, exhausted
from fyke.languages.drl.syntax.conditions import EntryPoint, Pattern
from fyke.languages.drl.syntax.declarations import Declare, Function, Global, Import
from fyke.languages.drl.syntax.expressions import Binary, Expression, TypeName
from fyke.languages.drl.syntax.source import Node
from fyke.languages.drl.syntax.statements import Block
from fyke.model.errors import NOWHERE, Span
from fyke.model.objects import Effects

Run = Callable[..., Any]


@dataclass(frozen=True, slots=True)
class Inline:
    """An inline accumulate. `init` makes the state, which the others take first."""

    init: Run
    action: Run
    reverse: Run | None
    result: Run
    reads: frozenset[tuple[str, str]]
    variables: frozenset[str]


class Program(Environment):
    """Give it the imports, the types, the globals and the functions, in that order; then rules."""

    def __init__(self) -> None:
        super().__init__()
        self._declarations = Declarations(self)
        self._effects: dict[Run, Effects] = {}
        self._assigned: dict[Run, set[str]] = {}

    def add_import(self, node: Import) -> None:
        owner, _, name = node.name.rpartition(".")
        if node.kind == "type":
            self.classes.add_import(node)
        elif node.kind != "accumulate" and node.wildcard:
            self.static_classes.append(node.name)
        elif node.kind != "accumulate":
            self.statics[name] = owner

    def declare(self, nodes: Iterable[Declare]) -> None:
        """All the types of all files. Their defaults hold once `define` has been called."""
        self._declarations.declare(nodes)

    def add_global(self, node: Global) -> None:
        """It becomes a host name if some rule uses it."""
        earlier = self.globals.setdefault(node.name, node)
        if earlier.type.simple != node.type.simple:
            self.refuse(
                node, f"the global {node.name} is of type {earlier.type.name} at {earlier.span}"
            )

    def define(self, nodes: Iterable[Function]) -> None:
        """All the functions of all files, which may call each other."""
        defined: dict[str, Function] = {}
        for node in nodes:
            if (earlier := defined.setdefault(node.name, node)) != node:
                self.refuse(node, f"the function {node.name} is already defined at {earlier.span}")
        for number, node in enumerate(defined.values()):
            types = tuple(self.type(each.type or "Object") for each in node.parameters)
            result = self.type(node.result or "Object")
            self.functions[node.name] = Signature(f"_f{number}", types, result)
        for node in defined.values():
            self._define(node, self.functions[node.name])
        self._declarations.give_values()

    def _define(self, node: Function, signature: Signature) -> None:
        cx = Context(self, Scope())
        cx.has_fuel = True
        out = Writer(cx, signature.result)
        typed = zip(node.parameters, signature.parameters, strict=True)
        parameters = ", ".join(["_fuel", *(cx.declare(p.name, of).source for p, of in typed)])
        out.write(f"if {cx.call(next, '_fuel', 'True')}: {cx.call(exhausted)}")
        write(out, node.body)
        if signature.result is not VOID and node.result:
            message = cx.literal(f"the function {node.name} ends without returning a value")
            out.write(f"raise {cx.call(Thrown, cx.literal('IllegalStateException'), message)}")
        source = "\n ".join([f"def {signature.source}({parameters}):", *out.lines()])
        self._compiled(partial(self.unit.run, source), node)

    def type(self, given: TypeName | str) -> JavaType:
        return self.classes.type(given)

    def pattern_type(self, node: Pattern) -> JavaType:
        """A `Character` in the working memory, or a `Date(year > 0, open)`, is the user's own."""
        of = self.type(node.type)
        implied = node.type.name == of.name and of.name not in self.classes.imported
        library = of.kind in (Kind.LIBRARY, Kind.CHAR)
        if implied and library and (not node.source or isinstance(node.source, EntryPoint)):
            cx = Context(self, Scope().within(of, ""))
            if of.kind is Kind.CHAR or any(names.is_foreign(cx, each) for each in node.constraints):
                self.classes.shadowed.add(of.name)
        return self.type(node.type)

    def instance_test(self, of: JavaType) -> Callable[[object], bool]:
        """`instanceof`."""
        return self.unit.once(self.classes.instance_test, of)  # type: ignore[no-any-return]

    def expression(self, node: Expression, scope: Scope, *, mvel: bool = False) -> Code:
        cx = Context(self, scope, mvel=mvel)
        return cx.finished(cx.value(node))

    def binding(self, node: Expression, scope: Scope) -> Code:
        """What `$x : node` binds, where a bare name is a field before it is a variable."""
        cx = Context(self, scope)
        return cx.finished(names.field_first(cx, node))

    def test(self, node: Expression, scope: Scope, *, mvel: bool = False) -> Code:
        """A constraint, or outside a pattern an `eval`, which reads all of what it is given."""
        cx = Context(self, scope, mvel=mvel)
        code = condition(cx, node)
        if not cx.constraint:
            cx.reads |= {(name, ALL_FIELDS) for name in cx.variables}
        return cx.finished(code)

    def equality(self, node: Expression, scope: Scope) -> tuple[Code, Code] | None:
        """For `a == b`, keys that are equal just where it holds; None if there are no such."""
        if not isinstance(node, Binary) or node.operator != "==":
            return None
        known = len(self.errors)
        keys = comparisons.equality(Context(self, scope), node.left, node.right)
        sound = len(self.errors) == known
        del self.errors[known:]  # They are left to `test`.
        return keys if sound else None

    def constant(self, value: object) -> str:
        """Source that gives this object."""
        return self.unit.constant(value)

    def function(self, parameters: str, source: str, place: Node | Span = NOWHERE) -> Run:
        """It raises only EvaluationError. Equal texts give the same function."""
        return self._function(parameters, [f"return {source}"], place)

    def consequence(
        self, block: Block, scope: Scope, parameters: str, context: str, *, mvel: bool = False
    ) -> Run:
        """`context` is the parameter that holds the engine's actions."""
        cx = Context(self, scope.child(), mvel=mvel)
        cx.actions = context
        out = Writer(cx)
        write_all(out, block.statements)
        run = self._function(parameters, out.lines(), block)
        found = effects(cx.traces)
        self._effects[run] = found if self._effects.get(run, found) == found else Effects()
        assigned = self._assigned.setdefault(run, set())
        assigned |= {ALL_FIELDS} if cx.traces.sessions else cx.traces.assigned
        return run

    def assigned(self, consequence: Run) -> set[str] | None:
        """The fields of declared types that it sets; None if it may change anything else."""
        return None if ALL_FIELDS in self._assigned[consequence] else self._assigned[consequence]

    def effects(self, consequence: Run) -> Effects:
        """`unannounced` is whether it may change any object other than by an update of it."""
        return self._effects[consequence]

    def accumulator(
        self,
        init: Block,
        action: Block,
        reverse: Block | None,
        result: Expression,
        outer_scope: Scope,
        inner_scope: Scope,
        outer_parameters: str,
        inner_parameters: str,
        *,
        mvel: bool = False,
    ) -> Inline:
        """`init` and `result` see the outer scope, `action` and `reverse` the inner one."""
        first = Writer(Context(self, outer_scope.child(), mvel=mvel))
        write_all(first, init.statements)
        shared = list(first.cx.scope.own.values())
        first.write(f"return [{', '.join(each.source for each in shared)}]")
        contexts = [first.cx]

        def resumed(scope: Scope) -> tuple[Writer, str]:
            out = Writer(Context(self, scope.child(), mvel=mvel))
            contexts.append(out.cx)
            held = f"[{', '.join(out.cx.declare(each.name, each.type).source for each in shared)}]"
            out.write(f"{held} = _state")
            return out, held

        def step(block: Block) -> Run:
            out, held = resumed(inner_scope)
            with out.under("try"):
                write_all(out, block.statements)
            out.write(f"finally: _state[:] = {held}")
            return self._function(f"_state, {inner_parameters}", out.lines(), block)

        last, _ = resumed(outer_scope)
        value = last.cx.value(result)
        last.write(f"return {last.cx.call(_detached, value.source)}")
        return Inline(
            self._function(outer_parameters, first.lines(), init),
            step(action),
            step(reverse) if reverse else None,
            self._function(f"_state, {outer_parameters}", last.lines(), result),
            frozenset(each for cx in contexts for each in cx.reads if each[0] in cx.variables),
            frozenset(name for cx in contexts for name in cx.variables),
        )

    def _function(self, parameters: str, body: list[str], place: Node | Span) -> Run:
        made = self._compiled(partial(self.unit.function, parameters, body), place)
        return made or self.unit.function(parameters, ["pass"])

    def _compiled(self, run: Run, place: Node | Span) -> Any:
        """Python allows only so many nested blocks and brackets."""
        try:
            return run()
        except (SyntaxError, RecursionError, MemoryError) as error:
            if isinstance(error, SyntaxError) and "too many" not in error.msg:
                raise
            self.refuse(place, "this nests too deeply; move a part of it into a function")
            return None


def _detached(result: object) -> object:
    """A collection that later actions cannot change."""
    if isinstance(result, LinkedHashSet):
        return type(result)(result)
    return copy.copy(result) if isinstance(result, list | dict) else result

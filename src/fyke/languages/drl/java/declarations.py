"""From `declare` to classes: their ancestry, fields, defaults and constants."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from fyke.languages.drl.java.conversion import held_type
from fyke.languages.drl.java.translation.code import Scope
from fyke.languages.drl.java.translation.coercions import typed
from fyke.languages.drl.java.translation.context import Context, Environment
from fyke.languages.drl.java.types import JavaType, Kind
from fyke.languages.drl.java.values.objects import Class, Field
from fyke.languages.drl.syntax import declarations as d
from fyke.languages.drl.syntax.expressions import Expression
from fyke.model import types as t
from fyke.model.errors import EvaluationError


class Declarations:
    """Declaring takes two steps, since a default may call a function, which may name the type."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._classes = environment.classes
        self._nodes: dict[str, d.Declare] = {}
        self._begun: set[str] = set()
        self._done: set[str] = set()
        self._unvalued: list[tuple[Field, Expression]] = []

    def declare(self, nodes: Iterable[d.Declare]) -> None:
        for node in nodes:
            self._enter(node.simple, node)
        for name in self._nodes:
            self._shape(name)
        for name, node in self._nodes.items():
            self._give_constants(self._classes[name], node)

    def _enter(self, name: str, node: d.Declare) -> None:
        """A second declaration may repeat the first, or only add annotations."""
        earlier = self._nodes.get(name)
        if earlier and (earlier.fields or earlier.constants):
            same = replace(node, name=earlier.name, annotations=earlier.annotations) == earlier
            if not same and (node.fields or node.constants):
                message = f"{name} is declared differently at {earlier.span}; rename one of them"
                self._environment.refuse(node, message)
            return
        self._nodes[name] = node
        self._classes.declared[name] = self._classes[name]

    def _shape(self, name: str) -> None:
        if name in self._begun or name not in self._nodes:
            return
        self._begun.add(name)
        node, declared = self._nodes[name], self._classes[name]
        if node.extends:
            self._extend(declared, node, node.extends.simple)
        for field in node.fields:
            self._add_field(declared, field)
        declared.positional = self._positional(declared, node)
        # Such a declaration only tells more of a class that the host has.
        describes = name in self._classes.imported or ("." in node.name and not node.fields)
        annotates = node.annotations and not node.fields and not node.extends
        if node.constants or not (
            describes or annotates or (declared.parent and declared.parent.open)
        ):
            declared.close(enum=bool(node.constants))
        self._done.add(name)

    def _extend(self, declared: Class, node: d.Declare, parent: str) -> None:
        self._shape(parent)
        if parent in self._begun - self._done:
            self._environment.refuse(node, f"{declared.name} extends itself, by way of {parent}")
        elif parent in self._nodes and self._nodes[parent].constants:
            self._environment.refuse(node, f"{parent} is an enum, which no type can extend")
        elif self._classes.type(parent).kind is not Kind.UNKNOWN:
            declared.parent = self._classes[parent]
            declared.fields.update(declared.parent.fields)

    def _add_field(self, declared: Class, node: d.Field) -> None:
        of = self._classes.type(node.type)
        if earlier := declared.fields.get(node.name):
            inherited = declared.parent and declared.parent.fields.get(node.name) is earlier
            if not inherited or earlier.type != of:
                message = (
                    f"{declared.name} already has the field {node.name}, of type {earlier.type}"
                )
                self._environment.refuse(node, message)
        key = any(each.name.lower() == "key" for each in node.annotations)
        enum = of.name in self._nodes and self._nodes[of.name].constants
        held = t.STRING if enum else held_type(of)
        convert = self._classes.converter(of)
        field = Field(
            node.name, of, key or bool(earlier and earlier.key), held, convert, lambda: of.zero
        )
        declared.fields[node.name] = field
        if node.default:
            self._unvalued.append((field, node.default))

    def _positional(self, declared: Class, node: d.Declare) -> tuple[str, ...]:
        """Fields with a `@position` come first, by it; the others follow in their order."""
        positions: dict[str, int] = {}
        for field in node.fields:
            for each in field.annotations:
                if each.name.lower() == "position":
                    if (each.argument or "").isdecimal():
                        positions[field.name] = int(each.argument or "")
                    else:
                        self._environment.refuse(each, "@position takes a number, from 0")
        inherited = declared.parent.positional if declared.parent else ()
        names = dict.fromkeys([*inherited, *declared.fields])
        return tuple(sorted(names, key=lambda name: positions.get(name, len(names))))

    def _give_constants(self, declared: Class, node: d.Declare) -> None:
        for ordinal, each in enumerate(node.constants):
            if each.name in declared.constants:
                self._environment.refuse(
                    each, f"{declared.name} already has a constant {each.name}"
                )
            constant = declared.python(*(field.type.zero for field in declared.fields.values()))
            constant._name, constant._ordinal = each.name, ordinal
            declared.constants[each.name] = constant

    def give_values(self) -> None:
        """Translates the defaults, and works out the fields of the enums' constants."""
        while self._unvalued:
            field, node = self._unvalued.pop()
            field.default = self._function(node, field.type)
        for name, declaration in self._nodes.items():
            declared = self._classes[name]
            for each in declaration.constants:
                if len(each.arguments) != len(declared.fields):
                    message = f"{each.name} needs a value for each of {len(declared.fields)} fields"
                    self._environment.refuse(each, message)
                for field, node in zip(declared.fields.values(), each.arguments, strict=False):
                    try:
                        value = self._function(node, field.type)()
                        setattr(declared.constants[each.name], field.attribute, value)
                    except EvaluationError as error:
                        self._environment.refuse(node, str(error))

    def _function(self, node: Expression, of: JavaType) -> Callable[[], object]:
        code = typed(Context(self._environment, Scope(), mvel=True), node, of)
        return self._environment.unit.function("", [f"return {code.source}"])

"""What the files of one rule set declare, by name. Each file sees the declarations of all."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from fyke.languages.drl import java
from fyke.languages.drl.declarations import as_declaration
from fyke.languages.drl.java.values.names import field_of
from fyke.languages.drl.roles import Role, roles_of
from fyke.languages.drl.syntax.declarations import DeclareWindow, File, Query
from fyke.languages.drl.syntax.expressions import Call, Member, Name
from fyke.languages.drl.syntax.source import Node
from fyke.model.errors import RuleError
from fyke.model.types import FactType

_Named = TypeVar("_Named", Query, DeclareWindow)


class RuleBase:
    def __init__(self, files: Sequence[File], foreign: dict[str, FactType]) -> None:
        """`foreign` are the types that other languages declare."""
        self.files = files
        self.foreign = foreign
        self.java = java.Program()
        self.declares = [each for file in files for each in file.types]
        for file in files:
            for each in file.imports:
                self.java.add_import(each)
        self._declare()
        self.globals = {each.name for file in files for each in file.globals}
        for file in files:
            for variable in file.globals:
                self.java.add_global(variable)
        self.java.define([each for file in files for each in file.functions])

        self.queries = self._by_name("query", (q for file in files for q in file.queries))
        self.windows = self._by_name("window", (w for file in files for w in file.windows))
        self.accumulators = {
            each.alias: each.name for file in files for each in file.imports if each.alias
        }
        self.roles: dict[str, Role] = roles_of(self)
        """Of the event types."""
        self.class_reactive = {
            each.simple
            for each in self.declares
            if any(note.name.lower() == "classreactive" for note in each.annotations)
        }
        """The types whose patterns listen to every field."""
        self.entries: dict[str, set[str]] = defaultdict(set)
        """For each type that a pattern names, the entry points that it is read from."""
        self.matched: set[java.JavaType] = set()
        """Those types themselves."""
        self.fields: dict[str, set[str]] = defaultdict(set)
        """For each such type, the fields that conditions read."""
        self.calls: list[tuple[str, tuple[bool, ...]]] = []
        """The queries that were called, each with the parameters that the call binds."""

    def error(self, message: str, node: Node) -> None:
        self.java.errors.append(RuleError(message, node.span, self.java.rule))

    def settable(self, name: str) -> set[str]:
        """Every field that a rule could set on an object of this type."""
        if not self.java.classes[name].open:
            kinds = self.java.classes.declared.values()
            return {field for kind in kinds if name in kind.lineage for field in kind.fields}
        nodes = (node for file in self.files for rule in file.rules for node in rule.then.walk())
        return {field_of(node.name) for node in nodes if isinstance(node, Name | Member | Call)}

    def _declare(self) -> None:
        own = []
        for each in self.declares:
            other = self.foreign.get(each.simple)
            if other is None:
                own.append(each)
            elif each.fields or each.constants or each.extends:
                self.error(f"the type {other.name} is already declared at {other.span}", each)
        self.java.declare([*map(as_declaration, self.foreign.values()), *own])

    def _by_name(self, noun: str, nodes: Iterable[_Named]) -> dict[str, _Named]:
        found: dict[str, _Named] = {}
        for node in nodes:
            if (first := found.setdefault(node.name, node)) is not node:
                self.error(f"the {noun} {node.name} is already defined at {first.span}", node)
        return found

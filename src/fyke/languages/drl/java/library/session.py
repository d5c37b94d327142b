"""`drools` and `kcontext`: Drools' interface to a session, over the actions of a consequence.

A fact is its own handle.
"""

from dataclasses import dataclass

from fyke.languages.drl.java.library.shelves import shelved
from fyke.languages.drl.java.values.exceptions import null_pointer
from fyke.model.objects import DEFAULT_ENTRY, Actions


def fact(value: object) -> object:
    if value is None:
        raise null_pointer("insert")
    return value


@shelved("org.kie.api.definition.rule.Rule", new=False)
@dataclass(frozen=True)
class Rule:
    _name: str
    _package: str

    def __str__(self) -> str:
        return f"[Rule name={self._name}]"

    def get_name(self) -> str:
        return self._name

    def get_package_name(self) -> str:
        return self._package


@shelved("org.kie.api.runtime.rule.AgendaGroup", new=False)
@dataclass(frozen=True)
class Group:
    _actions: Actions
    _name: str

    def get_name(self) -> str:
        return self._name

    def set_focus(self) -> None:
        self._actions.focus(self._name)

    def clear(self) -> None:
        self._actions.clear(self._name)


@shelved("org.kie.api.runtime.rule.EntryPoint", new=False)
@dataclass(frozen=True)
class EntryPoint:
    _actions: Actions
    _name: str

    def insert(self, item: object) -> object:
        self._actions.insert(fact(item), self._name)
        return item

    def update(self, handle: object, item: object = None) -> None:
        self._actions.modify(handle)

    def delete(self, item: object) -> None:
        self._actions.delete(item)

    retract = delete

    def get_fact_handle(self, item: object) -> object:
        return item

    def get_object(self, handle: object) -> object:
        return handle


@shelved(
    "org.kie.api.runtime.KieRuntime",
    "org.kie.api.runtime.KieSession",
    "org.kie.api.runtime.rule.RuleContext",
    "org.drools.core.spi.KnowledgeHelper",
    new=False,
)
@dataclass(frozen=True)
class Session(EntryPoint):
    """Also its own runtime, working memory, agenda, clock and match."""

    _package: str

    def get_kie_runtime(self) -> "Session":
        return self

    get_knowledge_runtime = get_working_memory = get_agenda = get_kie_runtime
    get_session_clock = get_match = get_activation = get_kie_runtime

    def get_rule(self) -> Rule:
        return Rule(self._actions.rule, self._package)

    def get_current_time(self) -> int:
        return self._actions.clock // 1000

    def get_agenda_group(self, name: str) -> Group:
        return Group(self._actions, name)

    get_rule_flow_group = get_agenda_group

    def get_entry_point(self, name: str) -> EntryPoint:
        return EntryPoint(self._actions, DEFAULT_ENTRY if name == "DEFAULT" else name)

    get_working_memory_entry_point = get_entry_point

    def set_focus(self, group: str) -> None:
        self._actions.focus(group)

    def halt(self) -> None:
        self._actions.halt()

    def insert_logical(self, item: object) -> object:
        self._actions.insert_logical(fact(item))
        return item

"""Writes down the state of the productions. No user's code runs, and nothing changes that shows."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from fyke.model.dependencies import can_halt
from fyke.runtime.rete.entries import FACT
from fyke.runtime.rete.productions.alphas import AlphaMemory, Bucket, Index
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.rule import Rule
from fyke.runtime.rete.productions.solver import Plans
from fyke.runtime.rete.productions.state.facts import FactWriter
from fyke.runtime.rete.productions.state.parts import Parts, branches, outline
from fyke.runtime.rete.productions.store import Store
from fyke.runtime.rete.productions.tokens import Token

_Item = TypeVar("_Item", bound=Hashable)


class Numbers(dict[_Item, int], Generic[_Item]):
    """Numbers things in the order in which they are first asked for."""

    def __missing__(self, item: _Item) -> int:
        number = self[item] = len(self)
        return number

    def of(self, items: Iterable[_Item]) -> list[int]:
        return [self[each] for each in items]


class Exporter:
    def __init__(self, store: Store, carry: bool) -> None:
        assert store.model.packer
        store.retention.free_unread()
        self.handles, self.tokens = Numbers[Handle](), Numbers[Token]()
        self.buckets = Numbers[Bucket]()
        self._indexes, self._alphas = Numbers[Index](), Numbers[AlphaMemory]()
        self._store = store
        self._carried: list[Any] | None = [] if carry else None
        items = (each.item for each in store.handles.values())
        self._packer, self._owner = store.model.packer(items, self._carried), ""
        self._items: dict[Handle, Any] = {}

    def export(self, rules: Sequence[Rule], plans: Plans, inserted: dict[str, int]) -> Parts:
        store = self._store
        # These go first, so that an error names the fact rather than a rule that has matched it.
        self._items = {each: self._item(each) for each in store.handles.values()}
        self.handles.of(self._items)
        contents = {
            "rules": [self._rule(*each) for each in branches(rules)],
            "queries": self._queries(plans),
            "inserted": inserted,
            "ignored": self._ignored(),
            "instants": self._instants(),
        }
        self._owner = "a value by which a rule compares facts"
        contents |= self._memories() | self._logic()
        return Parts(contents | self._facts() | {"values": self._packer.finish()}, self._carried)

    def token(self, token: Token) -> Any:
        """All that has been made of it. Tokens are numbered in the order of these calls."""
        self.tokens[token] = len(self.tokens)
        return token.node.export(token, self)

    def pack(self, value: Any) -> Any:
        return self._packer.pack(value, self._owner)

    def _item(self, handle: Handle) -> Any:
        return self._packer.pack(handle.item, f"the {handle.kind.name} {handle.fact.id!r}")

    def _rule(self, branch: int, rule: Rule) -> dict[str, Any]:
        self._owner = f"a match of rule {rule.name}"
        return {
            "name": rule.name,
            "branch": branch,
            "fingerprint": self._store.model.fingerprints.get(rule.name),
            "outline": outline(rule.production.elements),
            "patterns": self._indexes.of(each.index for each in rule.probes),
            "first": len(self.tokens),
            **rule.export_matches(self),
        }

    def _queries(self, plans: Plans) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "bound": bound,
                "fingerprint": self._store.model.fingerprints.get(f"?{name}"),
                "patterns": self._indexes.of(each.index for each in plans.probes_of(name, bound)),
            }
            for name, bound in plans.modes()
        ]

    def _ignored(self) -> list[tuple[str, str]]:
        """The type and id of each live plain fact that has made no object of its own."""
        store = self._store
        others = (
            h.entry[FACT] for n, h in store.context.memory.live.items() if n not in store.plain
        )
        found = [(each.type, each.id) for each in others if each.type in store.inlets]
        for name, keeper in store.keepers.items():
            found += ((name, id) for id, handle in keeper.by_id.items() if handle is None)
        return found

    def _instants(self) -> list[int]:
        """A timer's step ends a halt even if the timer has nothing left to do."""
        if not can_halt(self._store.context.network.program):
            return []
        return sorted({clock for past, clock, _, _ in self._store.timers.heap if past != clock})

    def _memories(self) -> dict[str, Any]:
        facts = self.handles.of
        for index in self._indexes:
            self.buckets.of(index.buckets.values())
        buckets = [
            [
                self._indexes[each.index],
                self.pack(each.key),
                facts(each.facts) if each.index.key else [],
                [self.tokens[token] for tokens in each.readers.values() for token in tokens],
            ]
            for each in self.buckets
        ]
        return {
            "buckets": buckets,
            "indexes": self._alphas.of(each.alpha for each in self._indexes),
            "memories": [[facts(each.members), facts(each.outside)] for each in self._alphas],
        }

    def _logic(self) -> dict[str, Any]:
        tables = self._store.logic.equals
        groups = (each for table in tables.values() for each in table.items())
        return {
            "equals": [[self.pack(key), self.handles.of(equals)] for key, equals in groups],
            "compared": [kind.name for kind, table in tables.items() if not table],
        }

    def _facts(self) -> dict[str, Any]:
        writer, facts = FactWriter(), []
        ranks = {order: n for n, order in enumerate(sorted(each.order for each in self.handles))}
        for handle in self.handles:
            is_live = handle in self._items
            saved = writer.written(handle, is_live)
            saved["order"] = ranks[handle.order]
            saved["object"] = self._items[handle] if is_live else self._item(handle)
            if handle.alphas:
                saved["memories"] = self._alphas.of(handle.alphas)
            if handle.supports is not None and all(each in self.tokens for each in handle.supports):
                saved["logical"] = True
            facts.append(saved)
        return {"facts": facts, "shapes": writer.shapes}

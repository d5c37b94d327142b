"""Puts an exported state into new productions, which need not be the same ones.

What an unchanged rule or query held is put back as it was. The memories that only the others read
are then filled from the facts, as they would be in a new run.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from fyke.model.objects import DEFAULT_ENTRY
from fyke.model.steps import Fact
from fyke.runtime.rete.entries import FACT
from fyke.runtime.rete.productions.alphas import AlphaMemory, Bucket, Index
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.probe import Probe
from fyke.runtime.rete.productions.rule import Rule
from fyke.runtime.rete.productions.solver import Plans
from fyke.runtime.rete.productions.state.facts import FactReader
from fyke.runtime.rete.productions.state.parts import branches, contents_of, outline
from fyke.runtime.rete.productions.store import Store
from fyke.runtime.rete.productions.tokens import Reader, Token


class Restorer:
    def __init__(self, store: Store, parts: Mapping[str, bytes]) -> None:
        assert store.model.unpacker
        self.saved: dict[str, Any] = defaultdict(list, contents_of(parts))
        self.unpack = store.model.unpacker(self.saved["values"], getattr(parts, "carried", None))
        self.handles: list[Handle] = []
        self.tokens: dict[int, Token] = {}
        self.later: list[Callable[[], object]] = []
        """What has to wait until all tokens are back in their buckets."""
        self._store, self._next_token = store, 0
        self._keys = [self.unpack(key) for _, key, _, _ in self.saved["buckets"]]
        self._indexes: dict[int, dict[Index, None]] = defaultdict(dict)
        """Those that stand for each stored one: other rules may make patterns share otherwise."""

    def restore(
        self, rules: Sequence[Rule], plans: Plans, fresh: Collection[str], events: Sequence[Fact]
    ) -> None:
        store = self._store
        self._claim_for_queries(plans)
        stored = {(each["name"], each["branch"]): each for each in self.saved["rules"]}
        kept: dict[Rule, Any] = {}
        for branch, rule in branches(rules):
            if rule.name not in fresh and self._fits(
                rule, saved := stored.get((rule.name, branch))
            ):
                kept[rule] = saved
                self._claim(kept[rule]["patterns"], rule.probes)

        dropped = self._facts(spacing=len(events) + 1)
        live = list(store.handles.values())
        restored = self._memories()
        self._logic()
        self._matches(kept)
        self._fill(restored, [*live, *self._strangers(events, live)])
        self._adopt()
        for instant in self.saved["instants"]:
            store.timers.when_at(instant, lambda clock, step: None)

        for handle in dropped:
            store.delete(handle)
        store.logic.doubtful |= dict.fromkeys(each for each in live if each.supports == {})
        if len(kept) < len(stored):
            store.logic.doubtful |= dict.fromkeys(each for each in live if each.supports)
        store.logic.settle()
        names = {name for name, _ in stored}
        for rule in rules:
            if rule not in kept:
                rule.skip_past(was_flat=rule.name not in fresh and rule.name not in names)

    def token(self, token: Token, saved: Any) -> None:
        self.tokens[self._next_token] = token
        self._next_token += 1
        token.node.restore(token, saved, self)

    def facts(self, numbers: Iterable[int]) -> list[Handle]:
        return [self.handles[each] for each in numbers]

    def bucket(self, number: int, index: Index | None = None) -> Bucket:
        """One that a restored token reads."""
        return (index or self._index_of(number)).buckets[self._keys[number]]

    def _index_of(self, bucket: int) -> Index:
        """That of a query, if any reads it, since those are claimed first."""
        return next(iter(self._indexes[self.saved["buckets"][bucket][0]]))

    def _fits(self, rule: Rule, saved: Any) -> bool:
        now = self._store.model.fingerprints.get(rule.name), outline(rule.production.elements)
        return saved is not None and (saved["fingerprint"], saved["outline"]) == now

    def _claim_for_queries(self, plans: Plans) -> None:
        for saved in self.saved["queries"]:
            name, fingerprints = saved["name"], self._store.model.fingerprints
            if name in plans.queries and saved["fingerprint"] == fingerprints.get(f"?{name}"):
                self._claim(saved["patterns"], plans.probes_of(name, tuple(saved["bound"])))

    def _claim(self, numbers: Sequence[int], probes: Sequence[Probe]) -> None:
        for number, probe in zip(numbers, probes, strict=True):
            self._indexes[number][probe.index] = None

    def _facts(self, spacing: int) -> list[Handle]:
        """Gives those that the working memory has dropped with a change of rules."""
        store, dropped = self._store, []
        types = store.context.network.program.types
        reader = FactReader(self.saved["shapes"], store.context.memory, types)
        for saved in self.saved["facts"]:
            fact, held, is_dropped = reader.read(saved)
            item, entry = self.unpack(saved["object"]), saved.get("entry", DEFAULT_ENTRY)
            # Before all that are yet to come, and with room for `_strangers` in between.
            order = (saved["order"] - len(self.saved["facts"])) * spacing
            handle = Handle(item, store.model.type_of(item), entry, order, fact, held)
            handle.start, handle.end = saved.get("interval", (0, 0))
            self.handles.append(handle)
            if "logical" in saved:
                handle.supports = {}
            if "gone" not in saved:
                store.readmit(handle)
            if is_dropped:
                dropped.append(handle)
        return dropped

    def _memories(self) -> dict[AlphaMemory, set[Index]]:
        alphas: dict[int, dict[AlphaMemory, None]] = defaultdict(dict)
        restored: dict[AlphaMemory, set[Index]] = defaultdict(set)
        for number, indexes in self._indexes.items():
            for index in indexes:
                alphas[self.saved["indexes"][number]][index.alpha] = None
                restored[index.alpha].add(index)
        for number, own in alphas.items():
            for alpha in own:
                alpha.restore(*map(self.facts, self.saved["memories"][number]))
        for handle, saved in zip(self.handles, self.saved["facts"], strict=True):
            numbers = saved.get("memories", ())
            handle.alphas = list({alpha: None for n in numbers for alpha in alphas.get(n, ())})
        for key, (number, _, facts, _) in zip(self._keys, self.saved["buckets"], strict=True):
            for index in self._indexes.get(number, ()) if facts else ():
                index.restore(key, self.facts(facts))
        return restored

    def _logic(self) -> None:
        store = self._store
        for key, numbers in self.saved["equals"]:
            for handle in self.facts(numbers):
                store.logic.restore(handle, self.unpack(key))
        present = {each.kind for each in store.handles.values()}
        for kind in map(store.model.types.get, self.saved["compared"]):
            if kind and kind not in present:
                store.logic.equals[kind] = {}

    def _matches(self, kept: Mapping[Rule, Any]) -> None:
        for rule, saved in kept.items():
            self._next_token = saved["first"]
            rule.restore_matches(saved, self)
        for number, (_, _, _, tokens) in enumerate(self.saved["buckets"]):
            for token in filter(None, map(self.tokens.get, tokens)):
                assert isinstance(token.node, Reader)
                token.node.watch_again(token, self._index_of(number), self._keys[number])
        for chore in self.later:
            chore()

    def _strangers(self, events: Sequence[Fact], live: Sequence[Handle]) -> list[Handle]:
        """Handles for the events that only flat rules have held, in their places among the rest."""
        own = [each for each in live if each.kind.is_event] if events else []
        known = {(each.fact.type, each.fact.id, each.end): each.order[0] for each in own}
        earlier = deque(sorted((each.order[0], each.end) for each in own if not each.held))
        made = []
        order = -(len(self.handles) + 1) * (len(events) + 1)
        for event in events:
            while earlier and earlier[0][1] < (event.end or 0):
                order = max(order, earlier.popleft()[0])
            if (place := known.get((event.type, event.id, event.end or 0))) is not None:
                order = max(order, place)
                continue
            order += 1
            if event.type in self._store.inlets:
                made.append(self._store.admit(event, order, is_matched=False))
        return list(filter(None, made))

    def _fill(self, restored: Mapping[AlphaMemory, Collection[Index]], live: list[Handle]) -> None:
        """Fills the memories and indexes that were not stored, and sets the events' timers."""
        store, retention = self._store, self._store.retention
        for alpha, done in restored.items():
            for index in (each for each in alpha.indexes if each not in done):
                for handle in alpha.members:
                    index.file(handle)
        is_whole = len(restored) == len(store.alphas)
        for handle in sorted(live, key=lambda each: each.order):
            for alpha in () if is_whole else store.sieve(handle).candidates(handle.item):
                if alpha not in restored and alpha.passes(handle):
                    alpha.add(handle)
            if handle.held and not handle.held.table and retention.is_output_only(handle.kind):
                retention.unread[handle] = None
            elif handle.kind.is_event:
                retention.watch(handle)

    def _adopt(self) -> None:
        """Takes the working memory's plain facts that no production has read before."""
        store, memory = self._store, self._store.context.memory
        ignored = set(map(tuple, self.saved["ignored"]))
        for order, held in list(memory.live.items()):
            fact = held.entry[FACT]
            is_new = order not in store.plain and (fact.type, fact.id) not in ignored
            if is_new and fact.type in store.inlets:
                store.admit(fact, order, held)
        for name, id in ignored:
            if name in store.keepers and id not in memory.tables[name].by_id:
                store.keepers[name].by_id[id] = None

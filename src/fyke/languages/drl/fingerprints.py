"""Tells whether a rule or a query is the one that a checkpoint knew.

A fingerprint is a hash of tokens, so comments and layout do not count. It covers the rule, and what
decides its matches: inherited conditions, and the queries, windows, functions and `@key` fields
that its conditions lead to. So a function that only consequences call can change freely.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from hashlib import blake2b

from fyke.languages.drl.syntax.declarations import DeclareWindow, File, Function, Query, Rule
from fyke.languages.drl.syntax.grammar.tokens import tokens_of
from fyke.languages.drl.syntax.source import Node


class Fingerprints(Mapping[str, str]):
    """By a rule's name, or `?` and a query's. Each is made when first asked for."""

    def __init__(self, files: Sequence[File], names: Sequence[Sequence[str]]) -> None:
        """`names` are those of each file's rules."""
        self._nodes: dict[str, Rule | Query] = {}
        self._named: dict[str, list[Node]] = defaultdict(list)
        self._parents: dict[str, list[Rule]] = defaultdict(list)
        self._keys: dict[str, list[str]] = defaultdict(list)
        self._tokens, self._fingerprint = cache(_tokens), cache(self._made)
        for file, own in zip(files, names, strict=True):
            self._nodes.update(zip(own, file.rules, strict=True))
            self._nodes.update((f"?{each.name}", each) for each in file.queries)
            for rule in file.rules:
                self._parents[rule.name].append(rule)
            named: list[Query | DeclareWindow | Function] = [*file.queries, *file.windows]
            for node in (*named, *file.functions):
                self._named[node.name].append(node)
            for kind in file.types:
                keys = (
                    f.name for f in kind.fields for a in f.annotations if a.name.lower() == "key"
                )
                self._keys[kind.simple] += keys

    def __getitem__(self, name: str) -> str:
        return self._fingerprint(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def _made(self, name: str) -> str:
        node = self._nodes[name]
        parts: list[Sequence[str]] = [self._tokens(node.text)]
        reached: list[Node] = [node.when]
        if isinstance(node, Rule):
            # Attributes and the dialect may be the file's.
            parts += [[node.dialect], *sorted(self._tokens(each.text) for each in node.attributes)]
            reached += [*node.attributes, *(each.when for each in self._ancestors(node))]
        seen: set[str] = set()
        for each in reached:  # It grows meanwhile.
            parts.append(tokens := self._tokens(each.text))
            for word in (token.strip('"') for token in tokens):
                if word not in seen:
                    seen.add(word)
                    reached += self._named.get(word, ())
                    parts += filter(None, [self._keys.get(word)])
        return blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()

    def _ancestors(self, rule: Rule) -> list[Rule]:
        line, seen = [rule], {None, rule.name}
        for each in line:  # It grows meanwhile.
            if each.extends and each.extends not in seen:
                seen.add(each.extends)
                line += self._parents[each.extends]
        return line[1:]


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(filter(None, tokens_of(text).texts))

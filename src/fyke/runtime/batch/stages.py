"""A terminal's stages: the windows, conditions and quantifiers between the joins and the firing."""

from collections.abc import Mapping
from dataclasses import replace

from fyke.columns.arrays import Ints
from fyke.model.expressions import aggregates_in
from fyke.network.dress import TerminalDCluster
from fyke.network.nodes import FilterNode, QuantifierNode, WindowNode
from fyke.runtime.batch.evaluation import sift
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.quantifier import quantify
from fyke.runtime.batch.search import search_in
from fyke.runtime.batch.tokens import Tokens
from fyke.runtime.batch.window import oldest_of, open_window


class Stages:
    def __init__(self, cluster: TerminalDCluster) -> None:
        self._cluster = cluster
        rule = cluster.node.rule
        values = [value for each in rule.consequences for value in each.values]
        tests = [
            test
            for stage in cluster.node.stages
            for test in (stage.tests if isinstance(stage, FilterNode) else stage.lookup.tests)
        ]
        self._aggregates = aggregates_in(*tests, *values)
        self._fired_with = aggregates_in(*values) + [oldest_of(w.pattern.var) for w in rule.windows]

    def run(self, tokens: Tokens, memories: Mapping[int, Memory]) -> tuple[Tokens, Ints | None]:
        """The matches among the tokens, failed ones too, and their rows (None if all)."""
        rows = None
        for stage in self._cluster.node.stages:
            kept = None
            if isinstance(stage, FilterNode):
                tokens, kept = sift(stage.tests, tokens)
            else:
                search = search_in(
                    memories[self._cluster.states[stage.lookup.memory].id], stage.lookup
                )
                if isinstance(stage, QuantifierNode):
                    tokens, kept = quantify(search, tokens, stage.negated)
                else:
                    own = [each for each in self._aggregates if each.window == stage.lookup.var]
                    tokens = open_window(search, stage.count, own, tokens)
            if kept is not None:
                rows = kept if rows is None else rows[kept]
            if not len(tokens):
                break
        return tokens, rows

    def for_firing(self, matches: Tokens, memories: Mapping[int, Memory]) -> Tokens:
        """With all that the consequences read of the windows, whose variables bind the oldest."""
        known = {each: matches.aggregate(each) for each in self._fired_with}
        for stage in self._cluster.node.stages:
            if isinstance(stage, WindowNode):
                var, state = stage.lookup.var, self._cluster.states[stage.lookup.memory]
                oldest, memory = known[oldest_of(var)], memories[state.id]
                if len(memory):
                    members = memory.facts(oldest.values * oldest.not_null())
                else:
                    members = matches.facts[self._cluster.node.rule.patterns[0].var]
                matches = matches.bound(var, members)
        return replace(matches, windows={}, known=known)

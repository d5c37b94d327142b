"""A terminal's stages: the windows, goals, conditions and quantifiers after its joins."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from fyke.columns.arrays import Ints
from fyke.model.errors import RunError
from fyke.model.expressions import Expr, aggregates_in, variables
from fyke.model.rules import Rule
from fyke.network.dress import TerminalDCluster
from fyke.network.nodes import FilterNode, GoalNode, QuantifierNode, Stage, WindowNode
from fyke.runtime.batch.evaluation import sift
from fyke.runtime.batch.goals import Goals, lacking, sparing
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.quantifier import quantify
from fyke.runtime.batch.search import search_in
from fyke.runtime.batch.tokens import Tokens
from fyke.runtime.batch.window import oldest_of, open_window


class Stages:
    def __init__(self, cluster: TerminalDCluster, goals: Goals | None = None) -> None:
        """Those of a rule with goals belong to one worker, and need its `goals`."""
        self._cluster, self._goals = cluster, goals
        rule = cluster.node.rule
        values = [value for each in rule.consequences for value in each.values]
        tests = [each for stage in cluster.node.stages for each in _reads(stage)]
        self._aggregates = aggregates_in(*tests, *values)
        self._fired_with = aggregates_in(*values) + [oldest_of(w.pattern.var) for w in rule.windows]
        self._stages = [(each, _last_goal(each, rule)) for each in cluster.node.stages]

    def run(self, tokens: Tokens, memories: Mapping[int, Memory]) -> tuple[Tokens, Ints | None]:
        """The matches among the tokens, failed ones too, and their rows (None if all).

        A row is repeated for each answer of a goal.
        """
        rows = None
        for stage, goal in self._stages:
            lacks = lacking(tokens, goal)
            if isinstance(stage, GoalNode):
                assert self._goals
                name = self._cluster.node.rule.name
                tokens, kept = self._goals.ask(name, stage.goal, tokens, lacks)
            else:
                tokens, kept = sparing(lacks, partial(self._judge, stage, memories), tokens)
            if kept is not None:
                rows = kept if rows is None else rows[kept]
            if not len(tokens):
                break
        return tokens, rows

    def _judge(
        self,
        stage: FilterNode | WindowNode | QuantifierNode,
        memories: Mapping[int, Memory],
        tokens: Tokens,
    ) -> tuple[Tokens, Ints | None]:
        if isinstance(stage, FilterNode):
            return sift(stage.tests, tokens)
        search = search_in(memories[self._cluster.states[stage.lookup.memory].id], stage.lookup)
        if isinstance(stage, QuantifierNode):
            return quantify(search, tokens, stage.negated)
        own = [each for each in self._aggregates if each.window == stage.lookup.var]
        return open_window(search, stage.count, own, tokens, stage.link), None

    def for_firing(self, matches: Tokens, memories: Mapping[int, Memory]) -> Tokens:
        """With all that the consequences read of the windows, whose variables bind the oldest."""
        if not (self._fired_with or matches.windows or matches.known):
            return matches
        try:
            known = {each: matches.aggregate(each) for each in self._fired_with}
        except MemoryError:
            if all(each.function != "collect" for each in self._fired_with):
                raise
            raise RunError(
                f"rule {self._cluster.node.rule.name} is out of memory for the lists that "
                f"{len(matches):,} matches collect; shorten its window, or use a smaller batch size"
            ) from None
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


def _reads(stage: Stage) -> tuple[Expr, ...]:
    if isinstance(stage, GoalNode):
        return tuple(value for _, value in stage.goal.arguments)
    if isinstance(stage, FilterNode):
        return stage.tests
    return (*stage.lookup.token_key, *stage.lookup.tests)


def _last_goal(stage: Stage, rule: Rule) -> str | None:
    """The variable of the last goal that must not have failed, for the stage to apply."""
    if isinstance(stage, GoalNode):
        earlier = rule.goals[: rule.goals.index(stage.goal)]
    else:
        earlier = tuple(g for g in rule.goals if any(g.var in variables(e) for e in _reads(stage)))
    return earlier[-1].var if earlier else None

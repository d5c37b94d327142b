"""Takes tokens through the steps of a derivation, in chunks of a bounded size."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.errors import EvaluationError
from fyke.model.expressions import Expr
from fyke.runtime.batch.column import Column, Messages, raised
from fyke.runtime.batch.evaluation import evaluate, sift
from fyke.runtime.batch.index import Ranges
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.batch.queries.relations import Stored
from fyke.runtime.batch.tokens import Tokens
from fyke.runtime.queries.plan import Filter, Probe, Relation

_FIRST_LOOK = 4
"""How many rows `absent` and `exists` test for each token at first; most need no more."""


def through(
    steps: Sequence[Filter | Probe], tokens: Tokens, stored: Callable[[Relation], Stored]
) -> Iterator[Tokens]:
    if not len(tokens):
        return
    if not steps:
        yield tokens
        return
    step = steps[0]
    if isinstance(step, Filter):
        tokens = sift(step.tests, tokens)[0]
        _raise_any(tokens.failed)
        yield from through(steps[1:], tokens, stored)
    elif step.mode == "join":
        memory = stored(step.relation)
        for _, pairs in _pairs(step, memory, tokens, _ranges(step, memory, tokens)):
            yield from through(steps[1:], pairs, stored)
    else:
        yield from through(steps[1:], _quantified(step, stored(step.relation), tokens), stored)


def values_of(expressions: Sequence[Expr], tokens: Tokens) -> list[Column]:
    """Raises EvaluationError if any row has no value."""
    columns = [evaluate(each, tokens) for each in expressions]
    for each in columns:
        _raise_any(each.failed)
    return [Column(each.values, each.valid) for each in columns]


def _raise_any(failed: Messages | None) -> None:
    if failed is not None and len(messages := failed[raised(failed)]):
        raise EvaluationError(messages[0])


def _ranges(probe: Probe, memory: Stored, tokens: Tokens) -> Ranges:
    columns = values_of(probe.token_key, tokens)
    if not columns or not len(memory):
        return Ranges(None, np.zeros(len(tokens), np.int64), np.full(len(tokens), len(memory)))
    index = memory.index(probe.index_key)
    parts = [(column, each.type) for column, each in zip(columns, probe.token_key, strict=True)]
    return index.ranges(index.table.codes(keys_of(parts)))


def _pairs(
    probe: Probe, memory: Stored, tokens: Tokens, ranges: Ranges
) -> Iterator[tuple[Ints, Tokens]]:
    for _, owners, rows in ranges.pairs():
        if memory.gone_count:
            there = ~memory.gone()[rows]
            owners, rows = owners[there], rows[there]
        yield owners, tokens.take(owners).bound(probe.var, memory.identified(rows))


def _quantified(probe: Probe, memory: Stored, tokens: Tokens) -> Tokens:
    found, doubts = np.zeros(len(tokens), np.bool_), np.full(len(tokens), None)
    for ranges in _ranges(probe, memory, tokens).in_rounds(found, _FIRST_LOOK, newest_first=False):
        for owners, pairs in _pairs(probe, memory, tokens, ranges):
            pairs, kept = sift(probe.tests, pairs)
            owners = owners if kept is None else owners[kept]
            if pairs.failed is not None:
                failed = raised(pairs.failed)
                doubts[owners[failed]] = pairs.failed[failed]
                owners = owners[~failed]
            found[owners] = True
    _raise_any(doubts[~found])
    return tokens.take(np.flatnonzero(found == (probe.mode == "exists")))

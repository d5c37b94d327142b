"""Evaluates expressions over tokens, a column at a time.

An error is a value here: it marks its row, and the others go on. So both sides of an `if` are
evaluated for all rows, and only the chosen side's errors count.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from fyke.columns.arrays import Ints, Mask, to_values
from fyke.model import expressions as e
from fyke.model.errors import EvaluationError
from fyke.model.functions import LAZY, row_function
from fyke.model.rules import MATCH
from fyke.model.types import Value
from fyke.runtime.batch.column import (
    Column,
    Messages,
    both,
    chosen,
    column_from,
    concatenated,
    failing,
    first_errors,
    raised,
    repeated,
    replaced,
    rows_where,
)
from fyke.runtime.batch.facts import START, TIME
from fyke.runtime.batch.functions import column_function
from fyke.runtime.batch.functions.dynamic import cases, is_dynamic
from fyke.runtime.batch.functions.protocol import Arguments, ColumnFunction, Outcome
from fyke.runtime.batch.keys import Keys, keys_of
from fyke.runtime.batch.tokens import Tokens

_MANY = 4096


def evaluate(expr: e.Expr, tokens: Tokens) -> Column:
    match expr:
        case e.Attr():
            return tokens.facts[expr.var].column(expr.name)
        case e.Apply() if expr.function in LAZY:
            return _lazy(expr.function, [evaluate(each, tokens) for each in expr.arguments])
        case e.Apply() | e.Opaque():
            columns = [None if type(a) is e.Const else evaluate(a, tokens) for a in expr.arguments]
            failed = first_errors(*[each.failed for each in columns if each is not None])
            return _applied(Arguments(expr, columns, len(tokens)), failed)
        case e.Const(value, kind):
            return repeated(value, kind, len(tokens))
        case e.Aggregate():
            return tokens.aggregate(expr)
        case e.Edge():
            return Column(instants(expr, tokens))
        case e.Gap(left, right, limit):
            return Column(_within(instants(left, tokens), instants(right, tokens), limit))
        case e.Before(first, second, or_same):
            a, b = tokens.facts[first].moments(), tokens.facts[second].moments()
            return Column(~b.precede(a) if or_same else a.precede(b))
        case e.Distinct(first, second):
            a, b = tokens.facts[first].moments(), tokens.facts[second].moments()
            return Column((a.tie != b.tie) | (a.time != b.time))
        case e.FactId(var):
            return Column(tokens.facts[var].ids())
        case e.ResultId():
            return Column(tokens.facts[MATCH].ids())


def instants(edge: e.Edge, tokens: Tokens) -> Ints:
    return tokens.facts[edge.var].ints(START if edge.side == "start" else TIME)


def _within(left: Ints, right: Ints, limit: int) -> Mask:
    """Most limits only say which comes first, and that takes one pass."""
    return left < right if limit == -1 else left - right <= limit if limit else left <= right


def evaluate_key(key: Sequence[e.Expr], tokens: Tokens) -> tuple[Keys, Mask | None]:
    """The keys, and the rows whose key raised, which are not valid."""
    parts = [(evaluate(each, tokens), each.type) for each in key]
    keys = keys_of(parts)
    if (failed := first_errors(*[column.failed for column, _ in parts])) is None:
        return keys, None
    return Keys(keys.packed, both(keys.valid, ~raised(failed))), raised(failed)


def sift(tests: Sequence[e.Expr], tokens: Tokens) -> tuple[Tokens, Ints | None]:
    """The tokens for which no test is false, marked if one raised, and their rows (None if all)."""
    rows = None
    for test in tests:
        if not (size := len(tokens)):
            break
        column = evaluate(test, tokens)
        keep = column.is_true()
        if column.failed is not None:
            keep, tokens = keep | raised(column.failed), tokens.failing(column.failed)
        if size >= _MANY and keep.all():
            continue
        if len(kept := rows_where(keep)) < size:
            tokens, rows = tokens.take(kept), kept if rows is None else rows[kept]
    return tokens, rows


def _applied(given: Arguments, inherited: Messages | None) -> Column:
    """`inherited` are the arguments' errors, which come before the function's own."""
    run = column_function(given.expr) if isinstance(given.expr, e.Apply) else None
    if run is None and isinstance(given.expr, e.Apply) and is_dynamic(given.expr):
        result = _specialised(given)
    elif run is None:
        result = Outcome(repeated(None, given.expr.type, given.size), np.ones(given.size, bool))
    else:
        found = _quietly(run, given)
        if isinstance(found, Column) and inherited is None:
            return found
        result = found if isinstance(found, Outcome) else Outcome(found)
    column, unsure = result
    if unsure is not None and unsure.any():
        needed = both(
            given.valid if run else None, None if inherited is None else ~raised(inherited)
        )
        if len(rows := np.flatnonzero(unsure if needed is None else unsure & needed)):
            column = replaced(column, rows, _by_row(given, rows))
    if inherited is None:
        return column
    return Column(column.values, column.valid, first_errors(inherited, column.failed))


@np.errstate(all="ignore")
def _quietly(run: ColumnFunction, given: Arguments) -> Column | Outcome:
    return run(given)


def _specialised(given: Arguments) -> Outcome:
    kind, unsure = given.expr.type, np.zeros(given.size, np.bool_)
    parts, order, done = [repeated(None, kind, 1)], np.zeros(given.size, np.int64), 1
    for rows, typed in cases(given):
        if typed is None:
            unsure[slice(None) if rows is None else rows] = True
        elif rows is None:
            return Outcome(evaluate(*typed))
        else:
            parts.append(evaluate(*typed))
            order[rows] = np.arange(done, done := done + len(rows))
    return Outcome(concatenated(parts).take(order), unsure)


def _by_row(given: Arguments, rows: Ints) -> Column:
    run = row_function(given.expr)
    pairs = zip(given.columns, given.types, strict=True)
    arguments = [to_values(column.take(rows).to_arrow(kind), kind) for column, kind in pairs]
    values: list[Value] = [None] * len(rows)
    failed: Messages | None = None
    for row, each in enumerate(zip(*arguments, strict=True) if arguments else [()] * len(rows)):
        try:
            values[row] = run(*each)
        except EvaluationError as error:
            failed = np.full(len(rows), None) if failed is None else failed
            failed[row] = str(error)
    column = column_from(values, given.expr.type)
    return Column(column.values, column.valid, failed)


def _lazy(function: str, columns: list[Column]) -> Column:
    first = columns[0]
    if function == "tolerate":
        return Column(first.is_true() if first.failed is None else ~_is_false(first))
    if function == "if":
        column = chosen(first.is_true(), columns[1], columns[2])
        return Column(column.values, column.valid, first_errors(first.failed, column.failed))
    if function == "coalesce":
        return reduce(_coalesced, columns)
    deciding = map(_is_false if function == "and" else Column.is_true, columns)
    decided = reduce(np.logical_or, deciding)
    failed = first_errors(*(each.failed for each in columns))
    if failed is not None:
        failed = failing(raised(failed) & ~decided, failed)
    return Column(~decided if function == "and" else decided, None, failed)


def _is_false(column: Column) -> Mask:
    false = ~column.is_true()
    return false if column.failed is None else false & ~raised(column.failed)


def _coalesced(first: Column, second: Column) -> Column:
    if (settled := first.not_null()) is None:
        return first
    return chosen(
        settled if first.failed is None else settled | raised(first.failed), first, second
    )

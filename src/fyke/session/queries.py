"""`Session.query`: checks a call's arguments, finds who answers it, and shapes the answers."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from fyke.ingress.instants import Context
from fyke.ingress.rejects import Invalid
from fyke.ingress.spelling import Spelling
from fyke.ingress.values import reader_of
from fyke.io.records import Reader
from fyke.languages.python import Definitions, query_name_of
from fyke.languages.python.classes import plain
from fyke.model import types as t
from fyke.model.errors import UsageError, suggestion
from fyke.model.productions import ProductionQuery
from fyke.model.queries import Query, by_column
from fyke.model.rules import Program
from fyke.model.types import Field, Value
from fyke.model.values import value_key
from fyke.runtime.queries import Row
from fyke.runtime.queries.order import row_order
from fyke.session.runtimes import ChosenRuntime


def answer(
    definitions: Definitions,
    program: Program,
    runtime: ChosenRuntime,
    query: object,
    args: Sequence[object],
    kwargs: Mapping[str, object],
) -> Any:
    """A list of dicts, or for a table of arguments a `pyarrow.Table`."""
    name = query_name_of(definitions, query)
    flat = {each.name: each for each in program.queries}
    known = flat | {each.name: each for each in program.production_queries}
    if name not in known:
        raise UsageError(f"no query is named {name!r}; {suggestion(name, known)}")
    found = known[name]
    asker = (
        _Flat(found, runtime)
        if isinstance(found, Query)
        else _OverObjects(found, flat.get(name), runtime)
    )
    if not args or not _is_table(args[0], asker.columns):
        given = by_column(name, asker.parameters, asker.inputs, args, kwargs)
        names = [each.name for each in asker.columns]
        return [dict(zip(names, map(_own, row), strict=True)) for row in asker.rows([given])]
    if args[1:] or kwargs:
        raise UsageError("a table of arguments comes alone; put the other values in its columns")
    if isinstance(args[0], list):
        return asker.table_of_calls(_calls(name, asker, args[0]))
    table = _read(args[0])
    bound = by_column(name, asker.parameters, asker.inputs, (), table)
    if not bound:
        raise UsageError(f"the table has no columns; name each as a column of {name} that it binds")
    return asker.table(bound)


class _Flat:
    def __init__(self, query: Query, runtime: ChosenRuntime) -> None:
        self.columns, self.parameters, self.inputs = query.columns, query.names, query.inputs
        self._name, self._runtime = query.name, runtime
        self._spelling = Spelling(Reader(), query.name, frozenset(), None, None)

    def rows(self, calls: Sequence[Mapping[str, object]]) -> list[Row]:
        """All the calls bind the same columns."""
        if not calls:
            return []
        fields = [each for each in self.columns if each.name in calls[0]]
        values = [self._held(each, [call[each.name] for call in calls]) for each in fields]
        arguments = list(zip(*values, strict=True)) if fields else [()]
        return self._runtime.queries.rows(self._name, tuple(calls[0]), arguments)

    def table_of_calls(self, calls: Sequence[Mapping[str, object]]) -> Any:
        return _table(self.columns, self.rows(calls))

    def table(self, arrays: Mapping[str, Any]) -> Any:
        import numpy as np

        from fyke.columns.arrays import to_array
        from fyke.ingress.casts import cast

        arguments = []
        for field in (each for each in self.columns if each.name in arrays):
            raw, context = arrays[field.name], Context(self._spelling, field.name)
            array, doubt = cast(raw, field.type, context, np.arange(len(raw)))
            if doubt is not None and doubt.any():
                array = to_array(self._held(field, raw.to_pylist()), field.type)
            arguments.append(array)
        answers = self._runtime.queries.columns(self._name, tuple(arrays), arguments)
        return _table_of_arrays(self.columns, answers)

    def _held(self, field: Field, given: Sequence[object]) -> list[Value]:
        """Arguments are read as the fields of a record are."""
        read = reader_of(field.type, Context(self._spelling, field.name))
        try:
            return [None if each is None else read(plain(each), 0) for each in given]
        except Invalid as error:
            raise UsageError(f"{self._name}.{field.name}: {error}") from None


class _OverObjects:
    inputs: frozenset[str] = frozenset()

    def __init__(self, query: ProductionQuery, flat: Query | None, runtime: ChosenRuntime) -> None:
        self.parameters = query.parameters
        self.columns = tuple(Field(name, t.ANY) for name in (*query.parameters, *query.outputs))
        self._query, self._flat, self._runtime = query, flat, runtime

    def rows(self, calls: Sequence[Mapping[str, object]]) -> list[Row]:
        """Facts with equal fields are separate, so one call can give rows that look alike."""
        found: dict[Hashable, list[Row]] = {}
        for answers in self._runtime.query(self._query.name, calls):
            own: dict[Hashable, list[Row]] = defaultdict(list)
            for row in answers:
                own[tuple(map(value_key, row))].append(row)
            found |= own
        return sorted((row for alike in found.values() for row in alike), key=row_order)

    def table_of_calls(self, calls: Sequence[Mapping[str, object]]) -> Any:
        lists = {name: [call[name] for call in calls] for name in (calls[0] if calls else ())}
        found = self._on_columns(lists)
        return self._on_rows(calls) if found is None else found

    def table(self, arrays: Mapping[str, Any]) -> Any:
        if (found := self._on_columns(arrays)) is not None:
            return found
        rows = zip(*(each.to_pylist() for each in arrays.values()), strict=True)
        return self._on_rows([dict(zip(arrays, row, strict=True)) for row in rows])

    def _on_columns(self, given: Mapping[str, Any]) -> Any:
        from fyke.session.paired import paired_table

        if self._flat is None or not self._runtime.on_columns:
            return None
        return paired_table(self._query, self._flat, self._runtime.queries, given)

    def _on_rows(self, calls: Sequence[Mapping[str, object]]) -> Any:
        distinct = {tuple(map(value_key, row)): row for row in self.rows(calls)}
        return _table(self.columns, list(distinct.values()))


def _own(value: Value) -> Value:
    """Working memory may hold the same list or dict."""
    return deepcopy(value) if isinstance(value, list | dict) else value


def _is_table(first: Any, columns: Sequence[Field]) -> bool:
    """A list is a table unless the first column can hold it."""
    if not isinstance(first, list) or not columns:
        return hasattr(first, "__arrow_c_stream__")
    if columns[0].type is t.ANY:
        return all(isinstance(row, Mapping | tuple) for row in first)
    return not isinstance(columns[0].type, t.ListOf)


def _calls(name: str, asker: _Flat | _OverObjects, rows: list[object]) -> list[dict[str, object]]:
    calls = []
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping | tuple):
            raise UsageError(f"row {number} of the arguments is {row!r}; give a dict or a tuple")
        args, kwargs = ((), row) if isinstance(row, Mapping) else (row, {})
        calls.append(by_column(name, asker.parameters, asker.inputs, args, kwargs))
        if calls[-1].keys() != calls[0].keys():
            raise UsageError(
                f"row {number} of the arguments binds ({', '.join(calls[-1])}), but the first "
                f"binds ({', '.join(calls[0])}); bind the same columns in every row"
            )
    return calls


def _read(data: object) -> dict[str, Any]:
    import pyarrow as pa

    try:
        table = pa.RecordBatchReader.from_stream(data).read_all()
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise UsageError(f"the arguments cannot be read as a table: {error}") from None
    if len(set(table.column_names)) < table.num_columns:
        raise UsageError("two columns of the arguments have one name; drop or rename one")
    # That is how pandas passes an index with no name.
    names = [each for each in table.column_names if not each.startswith("__index_level_")]
    return {name: table[name].combine_chunks() for name in names}


def _table(columns: Sequence[Field], rows: Sequence[Row]) -> Any:
    from fyke.columns.arrays import to_array

    arrays = [to_array([row[at] for row in rows], each.type) for at, each in enumerate(columns)]
    return _table_of_arrays(columns, arrays)


def _table_of_arrays(columns: Sequence[Field], arrays: Sequence[Any]) -> Any:
    import pyarrow as pa

    from fyke.io.writers.shown import shown_array

    shown = [shown_array(array, each.type) for array, each in zip(arrays, columns, strict=True)]
    return pa.table(shown, names=[each.name for each in columns])

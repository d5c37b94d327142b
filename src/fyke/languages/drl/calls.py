"""Lowers the call of a query. An argument that is an unbound variable takes the answer's value."""

from fyke.languages.drl import java
from fyke.languages.drl.rows import Rows, slot_source
from fyke.languages.drl.syntax.conditions import Binding, Pattern
from fyke.languages.drl.syntax.declarations import Query
from fyke.languages.drl.syntax.expressions import Binary, Expression, Name
from fyke.model.errors import suggestion
from fyke.model.productions import Ask


def lower_call(rows: Rows, call: Pattern) -> None:
    base, name = rows.base, call.type.name
    if (query := base.queries.get(name)) is None:
        base.error(f"no query is named {name}; {suggestion(name, base.queries)}", call)
        return
    if call.source or call.windows:
        base.error("the call of a query takes no `from` and no window", call)
    answer = slot_source(rows.width)
    sources: list[str | None] = []
    outputs: list[tuple[Name, str]] = []
    for place, argument in enumerate(_arguments(rows, call, query)):
        if isinstance(argument, Name) and rows.is_free(argument.name):
            outputs.append((argument, f"{answer}[{place}]"))
            sources.append(None)
        elif argument is None:
            sources.append(None)
        else:
            sources.append(rows.listen(rows.java.expression(argument, rows.scope, mvel=True)))
    bound = tuple(source is not None for source in sources)
    base.calls.append((name, bound))
    given = rows.code(f"({''.join(f'{source}, ' for source in sources)})", call)
    rows.add(Ask(name, bound, given, follows=not call.pull))
    if call.variable:
        rows.bind(call.variable, java.OBJECT, f"[*{answer}]")
    for variable, source in outputs:
        if variable.name in rows.variables:
            first = rows.variables[variable.name][1]
            rows.check(f"{rows.java.constant(java.equal)}({first}, {source})", variable)
        else:
            rows.bind(variable.name, java.OBJECT, source)


def _arguments(rows: Rows, call: Pattern, query: Query) -> list[Expression | None]:
    """One for each parameter: by position, or by name as `$v : parameter` or `parameter == x`."""
    names = [each.name for each in query.parameters]
    positional: list[Expression | None] = list(call.positional)
    named: dict[str, Expression] = {}
    for each in call.constraints:
        match each:
            case Binding(variable, Name(name)) if name in names:
                named[name] = Name(variable, place=each.place)
            case Binary("==", Name(name), value) if name in names:
                named[name] = value
            case Binding():
                rows.base.error(f"bind one of the query's parameters: {', '.join(names)}", each)
            case _:
                positional.append(each)
    if len(positional) > len(names) or (len(positional) < len(names) and not named):
        rows.base.error(
            f"the query {query.name} takes {len(names)} arguments, not {len(positional)}", call
        )
    return [*positional, *map(named.get, names[len(positional) :])][: len(names)]

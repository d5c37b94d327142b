"""The queries of one rule set. The first clause of each settles its columns and their types."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fyke.languages.python.likeness import alike
from fyke.languages.python.shapes import Shape
from fyke.model import queries as model
from fyke.model.errors import RuleError, Span
from fyke.model.expressions import Apply, Attr, Const, Expr
from fyke.model.functions import can_fail
from fyke.model.signatures import cast
from fyke.model.types import Field


@dataclass(frozen=True, slots=True)
class Heading:
    shapes: Mapping[str, Shape]
    inputs: frozenset[str]
    span: Span

    @property
    def columns(self) -> tuple[Field, ...]:
        return tuple(Field(name, shape.type) for name, shape in self.shapes.items())

    def fitted(self, own: "Heading", values: Mapping[str, Expr]) -> tuple[Expr, ...]:
        """The values of a clause with the heading `own`, in the order and the types of this one."""
        if (own.shapes.keys(), own.inputs) != (self.shapes.keys(), self.inputs):
            raise RuleError(
                f"this clause has {own}, but the one at {self.span} has {self}; "
                "give all clauses of a query the same inputs and results"
            )
        return tuple(self._fitted(each, values[each.name]) for each in self.columns)

    def _fitted(self, column: Field, value: Expr) -> Expr:
        widening = Apply("cast", (Attr("", "", value.type),), column.type)
        fits = isinstance(value, Const) or (
            column.name not in self.inputs and not can_fail(widening)
        )
        try:
            if fits or value.type == column.type:
                return cast(value, column.type)
        except RuleError:
            pass
        raise RuleError(
            f"`{column.name}` is of type {value.type} here, but {column.type} in the clause at "
            f"{self.span}; give it one type in both"
        )

    def __str__(self) -> str:
        inputs = ", ".join(name for name in self.shapes if name in self.inputs)
        results = ", ".join(name for name in self.shapes if name not in self.inputs)
        return f"the inputs ({inputs}) and the results ({results})"


@dataclass(slots=True)
class Queries:
    headings: dict[str, Heading] = field(default_factory=dict)
    clauses: list[tuple[str, model.Clause]] = field(default_factory=list)
    """Each with the name of its query."""
    functions: dict[object, str] = field(default_factory=dict)

    def add(self, name: str, heading: Heading, clause: model.Clause) -> None:
        model.check_negations(
            _assembled(self.headings | {name: heading}, [*self.clauses, (name, clause)])
        )
        self.headings[name] = heading
        self.clauses.append((name, clause))

    def adopt(self, other: "Queries") -> None:
        """Clauses of one name are alternatives, across files too. A shared one counts once."""
        self.functions |= other.functions
        for name, clause in other.clauses:
            own = other.headings[name]
            heading = self.headings.get(name, own)
            if (own.columns, own.inputs) != (heading.columns, heading.inputs):
                raise RuleError(
                    f"a query named {name} is already defined at {heading.span}, with other "
                    "columns; rename one, or give both the same columns, in order and in type",
                    clause.span,
                )
            if not any(alike((name, clause), each) for each in self.clauses):
                self.add(name, heading, clause)

    def name_of(self, query: object) -> str:
        """Of a query that is given by its name, or by the function of one of its clauses."""
        if isinstance(query, str):
            return query
        names = (name for function, name in self.functions.items() if function is query)
        return next(names, None) or getattr(query, "__name__", repr(query))

    def assembled(self) -> tuple[model.Query, ...]:
        return _assembled(self.headings, self.clauses)


def _assembled(
    headings: Mapping[str, Heading], clauses: list[tuple[str, model.Clause]]
) -> tuple[model.Query, ...]:
    return tuple(
        model.Query(name, each.columns, each.inputs, tuple(c for of, c in clauses if of == name))
        for name, each in headings.items()
    )

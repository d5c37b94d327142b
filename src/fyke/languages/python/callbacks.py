"""Joins user code to a rule. The engine passes held values; the user's function gets real objects.

It never gets a list or a dict that the engine owns, so nothing that it does can corrupt a memory.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from fyke.languages.python.classes import plain
from fyke.languages.python.scopes import resolve
from fyke.languages.python.shapes import Shape, shape_of
from fyke.languages.python.standins import FactStandIn, StandIn, expression, holds_stand_in
from fyke.model import types as t
from fyke.model.errors import RuleError
from fyke.model.expressions import Expr
from fyke.model.prose import function_name
from fyke.model.signatures import cast
from fyke.model.types import Value

_Reader: TypeAlias = Callable[[Sequence[Value]], object]


def bind(
    function: Callable[..., object],
    arguments: Sequence[object],
    keywords: Mapping[str, object],
    result: Shape | None = None,
) -> tuple[Callable[..., object], tuple[Expr, ...]]:
    """A function of held values, and the expressions that give them. `result` is its shape."""
    _check(function, arguments, keywords)
    values: list[Expr] = []
    readers = [_reader(each, values) for each in arguments]
    named = {name: _reader(each, values) for name, each in keywords.items()}
    needs_nothing = all(isinstance(a, StandIn) and a._shape_.is_held_form for a in arguments)
    returns_held = result is None or result.is_held_form
    if needs_nothing and returns_held and not named and inspect.isroutine(function):
        return function, tuple(values)

    def adapter(*held: Value) -> object:
        made = function(*[read(held) for read in readers], **{k: v(held) for k, v in named.items()})
        return made if returns_held else plain(made)

    adapter.__name__ = adapter.__qualname__ = function_name(function)
    return adapter, tuple(values)


def _reader(argument: object, values: list[Expr]) -> _Reader:
    """Adds the values that an argument needs, and returns what makes the argument from them."""
    at = len(values)
    if isinstance(argument, FactStandIn):
        whole, names = argument._shape_, list(argument._shape_.members)
        values += [argument._member_(name)._expr_ for name in names]
        return lambda held: whole.revive(dict(zip(names, held[at:], strict=False)))
    if isinstance(argument, StandIn):
        shape = argument._shape_
        values.append(argument._expr_)
        return lambda held: shape.revive(held[at])
    if not holds_stand_in(argument):
        return lambda held: argument
    if isinstance(argument, dict):
        entries = {key: _reader(each, values) for key, each in argument.items()}
        return lambda held: {key: read(held) for key, read in entries.items()}
    if type(argument) in (list, tuple):
        assert isinstance(argument, list | tuple)
        items, collect = [_reader(each, values) for each in argument], type(argument)
        return lambda held: collect(read(held) for read in items)
    shape = shape_of(type(argument), {})
    return _reader(StandIn(cast(expression(argument), shape.type), shape), values)


def _check(function: object, arguments: Sequence[object], keywords: Mapping[str, object]) -> None:
    if isinstance(function, StandIn) or not callable(function):
        raise RuleError(
            "give the function itself and then its arguments: (notify, p), not (notify(p))"
        )
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise RuleError(
            f"{function_name(function)} is async, and nothing would await it; "
            "give a plain function, which may hand the work to your event loop"
        )
    for cell in getattr(function, "__closure__", None) or ():
        with suppress(ValueError):  # An empty cell.
            if isinstance(cell.cell_contents, StandIn):
                raise RuleError(
                    f"{function_name(function)} reads a variable of the rule from its closure, "
                    "where it stays a stand-in; pass it as an argument, as in (function, p)"
                )
    try:
        signature = inspect.signature(function)
    except ValueError:  # Many built-in functions have none.
        return
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise RuleError(f"{function_name(function)} cannot take these arguments: {error}") from None


def result_shape(function: Any) -> Shape:
    """What the function says it returns; `any` if it says nothing that a field could hold."""
    with suppress(RuleError, TypeError, ValueError):
        if isinstance(function, type):
            return shape_of(function, {})
        annotation = inspect.signature(function).return_annotation
        owner = inspect.unwrap(getattr(function, "func", function))
        return shape_of(resolve(annotation, owner, {}), {})
    return Shape(t.ANY)

"""The symbolic values that a rule's function runs on.

Every operation either builds a typed expression or raises a RuleError: none gives a plain value,
which would freeze into the rule. Their own attributes are named so that no field collides.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from types import FunctionType, MethodType
from typing import Any

from fyke.languages.python import misuse
from fyke.languages.python.classes import parts, plain
from fyke.languages.python.declarations import Declaration, unknown_field
from fyke.languages.python.durations import calculate
from fyke.languages.python.misuse import OPAQUE, refuse
from fyke.languages.python.shapes import Shape
from fyke.model import types as t
from fyke.model.errors import RuleError
from fyke.model.expressions import Apply, Attr, Const, Distinct, Expr, Opaque
from fyke.model.signatures import COMPARISONS, apply, cast, constant
from fyke.model.times import MICROSECOND, parse_duration

_REPR = "<fyke stand-in>"
_END_OF_TEXT = 2**31 - 1


def _binary(function: str, *, reflected: bool = False) -> Callable[..., Any]:
    def method(self: "StandIn", other: object) -> "StandIn":
        if other is None:
            raise RuleError(
                "no comparison or sum holds with None; test for it with fyke.is_null(x)"
            )
        a, b = self._expr_, expression(other)
        timed = a.type is t.DURATION or (a.type is t.TIMESTAMP and function in ("add", "sub"))
        is_factor = function in ("mul", "div", "floordiv") and b.type in t.NUMBERS
        if timed and not is_factor and isinstance(b, Const) and b.type in (t.STRING, *t.NUMBERS):
            b = constant(MICROSECOND * duration(b.value))
        if function in COMPARISONS and a.type is t.TIMESTAMP and isinstance(other, str):
            raise RuleError(misuse.TIME_AS_TEXT)
        return StandIn(calculate(function, b, a) if reflected else calculate(function, a, b))

    return method


def _logical(function: str, sign: str, *, reflected: bool = False) -> Callable[..., Any]:
    example = "~(a > 1)" if sign == "~" else f"(a > 1) {sign} (b == 2)"

    def method(*operands: object) -> "StandIn":
        if any(expression(each).type not in (t.BOOL, t.ANY) for each in operands):
            raise RuleError(misuse.BRACKETS.format(sign, example))
        tests: list[Expr] = []
        for each in map(condition, operands[::-1] if reflected else operands):
            # A long chain stays one call deep, so nothing that walks it runs out of stack.
            if isinstance(each, Apply) and each.function == function != "not":
                tests += each.arguments
            else:
                tests.append(each)
        return StandIn(apply(function, *tests))

    return method


def _unary(function: str) -> Callable[..., Any]:
    return lambda self: StandIn(apply(function, self._expr_))


class StandIn:
    """A value that is known only once the rule matches."""

    _expr_: Expr
    _shape_: Shape

    def __init__(self, expr: Expr, shape: Shape | None = None) -> None:
        fits = shape is not None and shape.type == expr.type
        vars(self).update(_expr_=expr, _shape_=shape if fits else Shape(expr.type))

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_binary, COMPARISONS)
    __add__, __radd__ = _binary("add"), _binary("add", reflected=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", reflected=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", reflected=True)
    __truediv__, __rtruediv__ = _binary("div"), _binary("div", reflected=True)
    __floordiv__, __rfloordiv__ = _binary("floordiv"), _binary("floordiv", reflected=True)
    __mod__, __rmod__ = _binary("mod"), _binary("mod", reflected=True)
    __or__, __ror__ = _logical("or", "|"), _logical("or", "|", reflected=True)
    __and__, __rand__ = _logical("and", "&"), _logical("and", "&", reflected=True)
    __invert__ = _logical("not", "~")
    __neg__, __abs__, __floor__, __ceil__ = map(_unary, ("neg", "abs", "floor", "ceil"))

    __bool__ = refuse(misuse.TRUTH)
    __str__ = __format__ = refuse(misuse.TEXT)
    __len__ = refuse("len() must give a number at once; write fyke.length(x)")
    __contains__ = refuse("`in` must give a bool at once; write fyke.contains(whole, part)")
    __iter__ = refuse(f"a field has no items yet; use fyke.contains, an index, or {OPAQUE}")
    __hash__ = refuse(
        "a field cannot be looked up in a set or a dict while the rule is being defined; "
        f"write fyke.one_of(x, choices), join a declared fact, or use {OPAQUE}"
    )
    __int__ = __float__ = __index__ = __trunc__ = refuse(
        "a field has no value yet for int(), float() or the math module; "
        f"use fyke.floor, fyke.ceil, fyke.sqrt, or {OPAQUE}"
    )
    __setattr__ = __setitem__ = refuse("a rule cannot assign; write r.update(fact, field=value)")

    # Makes a numpy scalar on the left of an operator leave the operation to this class.
    __array_ufunc__ = None

    def __repr__(self) -> str:
        return _REPR

    def __pos__(self) -> "StandIn":
        return self

    def __round__(self, places: int | None = None) -> "StandIn":
        rounded = apply("round", self._expr_, expression(0 if places is None else places))
        return StandIn(apply("floor", rounded) if places is None else rounded)

    def __pow__(self, power: object) -> "StandIn":
        if type(power) is not int or not 1 <= power <= 16:
            raise RuleError(f"`**` takes a whole power from 1 to 16; use fyke.sqrt or {OPAQUE}")
        product = self._expr_
        for _ in range(power - 1):
            product = apply("mul", product, self._expr_)
        return StandIn(product)

    def __getattr__(self, name: str) -> Any:
        shape = self._shape_
        if name in shape.members:
            return self._member_(name)
        if name.startswith("_"):
            raise AttributeError(name)
        if isinstance(shape.cls, type) and issubclass(shape.cls, Enum) and name == "value":
            return StandIn(self._expr_)
        if name == "get" and (shape.type is t.ANY or issubclass(shape.cls or object, dict)):
            return self._get_
        if not isinstance(shape.type, t.Record) and shape.type is not t.ANY:
            raise misuse.no_method(name)
        # The user's own properties and methods run on the stand-in, like any helper function.
        own = inspect.getattr_static(shape.cls, name, None) if shape.members else None
        if isinstance(own, property) and own.fget:
            return own.fget(self)
        return MethodType(own, self) if isinstance(own, FunctionType) else self._member_(name)

    def __call__(self, *arguments: object, **options: object) -> None:
        match self._expr_:
            case Apply("member", (_, Const(name))):
                raise misuse.no_method(name)
        raise RuleError("this is a value, not a function; leave out the brackets")

    def __getitem__(self, key: object) -> "StandIn":
        whole = self._expr_
        if isinstance(key, slice):
            if key.step is not None or whole.type not in (t.STRING, t.ANY):
                raise RuleError(f"only text can be sliced, and with no step; use {OPAQUE}")
            stop = _END_OF_TEXT if key.stop is None else key.stop
            bounds = (0 if key.start is None else key.start, stop)
            return StandIn(apply("slice", whole, *map(expression, bounds)))
        key = plain(key)
        if isinstance(key, str) and (whole.type is t.ANY or isinstance(whole.type, t.Record)):
            return self._member_(key)
        if type(key) is not int:
            raise RuleError(
                f"a list or a text takes a constant int, and a dict constant text; or use {OPAQUE}"
            )
        if whole.type is t.STRING:
            return self[key : key + 1 or None]
        if isinstance(self._shape_.cls, type) and key in range(len(self._shape_.members)):
            return self._member_(list(self._shape_.members)[key])
        return StandIn(apply("item", whole, constant(key)), self._shape_.item)

    def _member_(self, name: str) -> "StandIn":
        shape = self._shape_
        if shape.members and name not in shape.members:
            raise RuleError(unknown_field(shape.cls.__name__, name, shape.members))
        return StandIn(apply("member", self._expr_, constant(name)), shape.members.get(name))

    def _get_(self, key: str, default: object = None) -> "StandIn":
        found = self[key]
        if default is None:
            return found
        return StandIn(apply("coalesce", found._expr_, expression(default)), found._shape_)


class FactStandIn(StandIn):
    """The fact that a variable binds. As a value, it is the record of its fields."""

    _var_: str
    _type_: t.FactType

    def __init__(self, var: str, declaration: Declaration) -> None:
        fields = {each.name: Attr(var, each.name, each.type) for each in declaration.type.fields}
        super().__init__(_record(fields, declaration.shape.type), declaration.shape)
        vars(self).update(_var_=var, _type_=declaration.type)

    def __eq__(self, other: object) -> Any:
        return ~(self != other)

    def __ne__(self, other: object) -> Any:
        if not isinstance(other, FactStandIn) or other._type_ is not self._type_:
            raise RuleError(
                f"`{self._var_}` is a whole fact, and compares only with another of its type; "
                "compare one of its fields"
            )
        return StandIn(Distinct(self._var_, other._var_))

    __hash__ = StandIn.__hash__

    def _member_(self, name: str) -> StandIn:
        shapes = self._shape_.members
        if name not in shapes:
            raise RuleError(unknown_field(self._type_.name, name, shapes))
        return StandIn(Attr(self._var_, name, shapes[name].type), shapes[name])


def holds_stand_in(value: object) -> bool:
    """Whether the object is a stand-in, or has one among its items or fields at any depth."""
    unvisited, seen = [value], set()
    while unvisited:
        if isinstance(each := unvisited.pop(), StandIn):
            return True
        if id(each) not in seen:
            seen.add(id(each))
            unvisited += parts(each)
    return False


def expression(value: object) -> Expr:
    """A stand-in, a constant, or a list or record built of them."""
    if isinstance(value, StandIn):
        return value._expr_
    value = plain(value)
    if isinstance(value, str) and _REPR in value:
        raise RuleError(misuse.TEXT)
    if not holds_stand_in(value):
        return constant(value)
    if isinstance(value, dict):
        return _record({name: expression(each) for name, each in value.items()}, t.ANY)
    assert isinstance(value, list)
    items = tuple(map(expression, value))
    kinds = {each.type for each in items}
    return Opaque(make_list, items, t.ListOf(kinds.pop() if len(kinds) == 1 else t.ANY))


def make_list(*items: object) -> list[object]:
    return list(items)


def _record(fields: Mapping[str, Expr], type: t.Type) -> Expr:
    def make_record(*values: object) -> dict[str, object]:
        return dict(zip(fields, values, strict=True))

    return Opaque(make_record, tuple(fields.values()), type)


def condition(value: object) -> Expr:
    """An expression that is true or not, and that depends on the facts."""
    if isinstance(value, bool):
        raise RuleError(misuse.PLAIN_BOOL.format(value))
    if not isinstance(value, StandIn):
        raise RuleError(
            f"a {type(value).__name__} is not a condition; compare fields, as in x.amount > 5, "
            "and give each condition as an argument of its own"
        )
    expr = value._expr_
    if isinstance(expr, Opaque) and expr.type is t.ANY:
        return Opaque(expr.function, expr.arguments, t.BOOL)
    if expr.type not in (t.BOOL, t.ANY):
        raise RuleError(
            f"a value of type {expr.type} is not a condition; "
            "compare it with something, or test it with fyke.is_null"
        )
    return cast(expr, t.BOOL)


def conditions_of(given: Iterable[object]) -> tuple[Expr, ...]:
    """The conditions, with `a & b` taken as `a, b`."""
    tests: list[Expr] = []
    for each in map(condition, given):
        tests += each.arguments if isinstance(each, Apply) and each.function == "and" else [each]
    return tuple(tests)


def duration(given: object) -> int:
    """Microseconds in a constant duration."""
    if isinstance(given, StandIn):
        raise RuleError("this duration must be a constant; compare times in a condition instead")
    try:
        return parse_duration(given)
    except ValueError as error:
        raise RuleError(str(error)) from None


def positive(given: object, role: str) -> int:
    """As `duration`, but not zero."""
    if not (micros := duration(given)):
        raise RuleError(f'{role} must be longer than nothing, such as "1m"')
    return micros


def fact(given: object, role: str, *, event: bool = False) -> FactStandIn:
    """The argument for a `role` that only one of the rule's parameters can play."""
    if not isinstance(given, FactStandIn):
        raise RuleError(f"{role} takes a parameter of the rule itself, not a field or a class")
    if event and not given._type_.is_event:
        raise RuleError(
            f"{role} takes an event, but {given._type_.name} is a plain fact and has no time; "
            "declare it with @rules.event"
        )
    return given

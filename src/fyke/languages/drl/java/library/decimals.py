"""BigDecimal, with Java's scales and rounding modes, and BigInteger."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_05UP, ROUND_DOWN, Context, Decimal, Inexact
from enum import Enum
from typing import Any

from fyke.languages.drl.java.library.numbers import NUMBER
from fyke.languages.drl.java.library.shelves import SHELVES, Shelf, shelf_of, shelved
from fyke.languages.drl.java.library.strings import TEXT
from fyke.languages.drl.java.types import BIG_DECIMAL, INT, LONG, STRING
from fyke.languages.drl.java.values import numbers as n
from fyke.languages.drl.java.values.comparison import compare
from fyke.languages.drl.java.values.exceptions import Thrown
from fyke.languages.drl.java.values.numbers import EXACT, decimal
from fyke.model.errors import DIVISION_BY_ZERO


@shelved("RoundingMode")
class RoundingMode(Enum):
    UP, DOWN, CEILING, FLOOR, HALF_UP, HALF_DOWN, HALF_EVEN, UNNECESSARY = range(8)


def _rounding(mode: RoundingMode | int, digits: int = EXACT.prec) -> Context:
    context, name = EXACT.copy(), RoundingMode(mode).name
    context.prec = min(digits, EXACT.prec) or EXACT.prec
    if name != "UNNECESSARY" and digits:
        context.rounding, context.traps[Inexact] = f"ROUND_{name}", False
    return context


@shelved("MathContext")
@dataclass(frozen=True)
class MathContext:
    _digits: int
    _mode: RoundingMode = RoundingMode.HALF_UP

    def _context(self) -> Context:
        return _rounding(self._mode, self._digits)


shelf_of(MathContext).constants.update(
    DECIMAL32=MathContext(7, RoundingMode.HALF_EVEN),
    DECIMAL64=MathContext(16, RoundingMode.HALF_EVEN),
    DECIMAL128=MathContext(34, RoundingMode.HALF_EVEN),
    UNLIMITED=MathContext(0),
)


def _operation(name: str) -> Callable[..., Decimal]:
    def run(a: Decimal, b: object, context: MathContext | None = None) -> Decimal:
        operation = getattr(context._context() if context else EXACT, name)
        return operation(a, decimal(b))  # type: ignore[no-any-return]

    return run


def _round(value: Decimal, context: MathContext | None = None) -> Decimal:
    return (context._context() if context else EXACT).plus(value)


def _new(given: object, context: MathContext | None = None) -> Decimal:
    return _round(Decimal(given) if type(given) is float else decimal(given), context)


def _scale(value: Decimal) -> int:
    return -int(value.as_tuple().exponent)


def _set_scale(value: Decimal, scale: int, mode: Any = RoundingMode.UNNECESSARY) -> Decimal:
    try:
        return EXACT.plus(value.quantize(Decimal((0, (1,), -scale)), context=_rounding(mode)))
    except Inexact:
        raise Thrown("ArithmeticException", "Rounding necessary") from None


def _divide(a: Decimal, given: object, how: Any = None, mode: Any = None) -> Decimal:
    """With a MathContext, a mode, a scale and a mode, or none of them."""
    b = decimal(given)
    if not b:
        raise Thrown("ArithmeticException", DIVISION_BY_ZERO)
    if how is None or isinstance(how, MathContext):
        try:
            return (how._context() if how else EXACT).divide(a, b)
        except Inexact:
            message = "the quotient has no exact decimal form; give a scale and a rounding mode"
            raise Thrown("ArithmeticException", message) from None
    scale, mode = (_scale(a), how) if mode is None else (how, mode)
    # Rounding with 05UP to more digits first never changes what a second rounding gives.
    digits = min(max(a.adjusted() - b.adjusted() + scale, 0) + 3, EXACT.prec)
    return _set_scale(Context(digits, ROUND_05UP).divide(a, b), scale, mode)


def _moved(value: Decimal, places: int) -> Decimal:
    moved = EXACT.scaleb(value, places)
    return moved if _scale(moved) >= 0 else _set_scale(moved, 0)


def _exact_whole(value: Decimal) -> int:
    return n.truncate(_set_scale(value, 0))


class BigInteger(int):
    """A whole number that has the methods of Java's class."""


def _whole(run: Callable[..., int]) -> Callable[..., int]:
    return lambda *values: BigInteger(decimal(run(*values)))


_integer = Shelf("BigInteger", BigInteger, extends=NUMBER)
_integer.held = (int,)
_integer.makes(_whole(int))
_integer.offers(_integer.type, valueOf=_whole(int))
_integer.constants.update(ZERO=BigInteger(0), ONE=BigInteger(1), TEN=BigInteger(10))
_integer.has(INT, signum=lambda value: compare(value, 0))
_integer.has(
    _integer.type,
    add=_whole(operator.add),
    subtract=_whole(operator.sub),
    multiply=_whole(operator.mul),
    divide=_whole(lambda a, b: (a - n.rest(a, b)) // b),
    remainder=_whole(n.rest),
    mod=_whole(operator.mod),
    pow=_whole(lambda a, b: int(EXACT.power(a, b))),
    negate=_whole(operator.neg),
    abs=_whole(abs),
)

DECIMAL = Shelf("BigDecimal", Decimal, extends=NUMBER)
DECIMAL.makes(_new)
DECIMAL.constants.update(ZERO=Decimal(0), ONE=Decimal(1), TWO=Decimal(2), TEN=Decimal(10))
DECIMAL.constants.update({f"ROUND_{mode.name}": mode.value for mode in RoundingMode})
DECIMAL.offers(
    BIG_DECIMAL, valueOf=lambda given, scale=0: EXACT.scaleb(decimal(given), Decimal(-scale))
)
DECIMAL.has(STRING, toPlainString=lambda value: f"{value if value else abs(value):f}")
DECIMAL.has(LONG, intValueExact=_exact_whole, longValueExact=_exact_whole)
DECIMAL.has(_integer.type, toBigInteger=lambda v: BigInteger(v.to_integral_value(ROUND_DOWN)))
DECIMAL.has(
    INT,
    scale=_scale,
    precision=lambda value: len(value.as_tuple().digits),
    signum=lambda value: compare(value, 0),
)
DECIMAL.has(
    BIG_DECIMAL,
    add=_operation("add"),
    subtract=_operation("subtract"),
    multiply=_operation("multiply"),
    divide=_divide,
    remainder=n.remainder,
    pow=lambda a, b, context=None: _operation("power")(a, b, context) if b else Decimal(1),
    sqrt=lambda value, context: context._context().sqrt(value),
    negate=EXACT.minus,
    abs=EXACT.abs,
    plus=_round,
    round=_round,
    max=lambda a, b: max(a, decimal(b)),
    min=lambda a, b: min(a, decimal(b)),
    setScale=_set_scale,
    stripTrailingZeros=EXACT.normalize,
    movePointLeft=lambda value, places: _moved(value, -places),
    movePointRight=_moved,
)

for _shelf in (TEXT, SHELVES["Integer"], SHELVES["Double"]):
    _shelf.borrows.append((DECIMAL, decimal))

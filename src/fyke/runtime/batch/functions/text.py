"""Functions of strings, by Arrow where it agrees with Python."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.model import types as t
from fyke.runtime.batch.column import Column, both, column_of, mask_of
from fyke.runtime.batch.encoding import body_of
from fyke.runtime.batch.functions.protocol import Arguments, ColumnFunction, Outcome
from fyke.runtime.batch.kernels import strings

_PLACES = {
    "contains": strings.ANYWHERE,
    "starts_with": strings.AT_START,
    "ends_with": strings.AT_END,
}
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_CASED = 0x20000
"""No later code point has a case."""


def _change_case(given: Arguments) -> Outcome:
    way = "upper" if given.function == "upper" else "lower"
    texts = given[0].values
    if pc.all(pc.string_is_ascii(texts)).as_py() is not False:
        return Outcome(Column(pc.call_function(f"ascii_{way}", [texts])))
    special = pc.match_substring_regex(texts, _special_letters(given.function, way))
    return Outcome(Column(pc.call_function(f"utf8_{way}", [texts])), mask_of(special))


@cache
def _special_letters(function: str, way: str) -> str:
    """A pattern for the letters that Arrow maps otherwise, such as ß, and for a final sigma."""
    letters = [chr(point) for point in range(128, _CASED) if not 0xD800 <= point < 0xE000]
    mapped = pc.call_function(f"utf8_{way}", [pa.array(letters)]).to_pylist()
    right = map(getattr(str, function), letters)
    special = [
        old for old, new, wanted in zip(letters, mapped, right, strict=True) if new != wanted
    ]
    return f"[\N{GREEK CAPITAL LETTER SIGMA}{''.join(special)}]"


def _occurs(given: Arguments) -> Column:
    whole, part = (body_of(each, t.STRING) for each in given.columns)
    return Column(both(strings.occurs(*whole, *part, _PLACES[given.function]), given.valid))


def _length(given: Arguments) -> Column:
    measure = pc.utf8_length if given.types[0] is t.STRING else pc.binary_length
    return column_of(measure(given[0].values), t.INT)


def _slice(given: Arguments) -> Column:
    start, stop = (int(np.clip(given.constant(n), -(2**31), 2**31)) for n in (1, 2))
    return Column(pc.utf8_slice_codeunits(given[0].values, start, stop))


FUNCTIONS: dict[str, ColumnFunction] = {
    **dict.fromkeys(("lower", "upper", "casefold"), _change_case),
    **dict.fromkeys(_PLACES, _occurs),
    "strip": lambda given: Column(pc.utf8_trim(given[0].values, _SPACES)),
    "length": _length,
    "slice": _slice,
    "matches": lambda given: Column(
        mask_of(pc.match_substring_regex(given[0].values, given.constant(1)))
    ),
    "add": lambda given: Column(
        pc.binary_join_element_wise(*given.values, pa.scalar("", pa.large_string()))
    ),
}

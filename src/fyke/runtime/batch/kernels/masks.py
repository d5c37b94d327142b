"""Lists the rows that a mask has, at a cost that depends mostly on how many they are."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.intrinsics import lowest_bit
from fyke.runtime.batch.kernels.jit import kernel

_WORD = 64


def _packing(_: Any, mask: Any, first: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        vector = ir.VectorType(ir.IntType(8), _WORD)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
        true = builder.icmp_unsigned("!=", builder.load(address, align=1), vector(None))
        return builder.bitcast(true, ir.IntType(_WORD))

    return types.int64(mask, types.int64), generate


_packed = intrinsic(_packing)
"""From a first row, a bit for each of 64."""


@kernel
def true_rows(mask: Mask, count: int) -> Ints:
    """`np.flatnonzero`, of a mask that is true exactly `count` times."""
    rows, done, whole = np.empty(count, np.int64), 0, len(mask) & -_WORD
    for first in range(0, whole, _WORD):
        bits = _packed(mask, first)
        while bits:
            rows[np.uint64(done)] = first + lowest_bit(bits)
            bits, done = bits & (bits - 1), done + 1
    for row in range(whole, len(mask)):
        if mask[row]:
            rows[done], done = row, done + 1
    return rows

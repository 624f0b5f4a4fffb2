"""Functions that compile to one instruction of the processor, for which numba has no words of its own."""

from functools import cache
from typing import Any

import numpy as np

# LLVM's codes for a read, to be kept in all levels of the cache, of data.
_PREFETCH_OPTIONS = (0, 3, 1)


def count_bits(number: int) -> int:
    """Return how many bits are set in an integer that is not negative."""
    return number.bit_count()


def load_word(data: np.ndarray, position: int) -> int:
    """Return eight bytes as one little-endian number. Like an index, it checks that they exist."""
    return int(data[position : position + 8].view("<i8")[0])


def prefetch(array: np.ndarray, row: int) -> None:
    """Hint that a row of a flat array will soon be read. Nothing is read, so the row need not exist."""


@cache
def teach_numba() -> None:
    """Tell numba the types and the instructions of these functions."""
    from llvmlite import ir
    from numba import types
    from numba.core.cgutils import do_boundscheck
    from numba.extending import lower_builtin, type_callable

    type_callable(count_bits)(lambda _: lambda number: number)
    type_callable(load_word)(lambda _: lambda data, position: types.int64)
    type_callable(prefetch)(lambda _: lambda array, row: types.none)

    @lower_builtin(count_bits, types.Integer)
    def _count_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(*values)

    @lower_builtin(load_word, types.Array(types.uint8, 1, "C"), types.int64)
    def _load_word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, position = context.make_array(signature.args[0])(context, builder, values[0]), values[1]
        do_boundscheck(context, builder, position, builder.sub(data.nitems, position.type(7)))
        address = builder.bitcast(builder.gep(data.data, [position]), position.type.as_pointer())
        return builder.load(address, align=1)

    @lower_builtin(prefetch, types.Array, types.Integer)
    def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (array, row), (array_type, row_type) = values, signature.args
        first = context.make_array(array_type)(context, builder, array).data
        address = builder.gep(first, [context.cast(builder, row, row_type, types.intp)])
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        builder.call(instruction, [builder.bitcast(address, pointer), *map(word, _PREFETCH_OPTIONS)])
        return context.get_dummy_value()

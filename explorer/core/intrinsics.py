"""Functions that compile to one instruction of the processor, for which numba has no words of its own."""

from functools import cache
from typing import Any

import numpy as np

# LLVM's codes for a read, to be kept in all levels of the cache, of data.
_PREFETCH_OPTIONS = (0, 3, 1)


def count_bits(number: int) -> int:
    """Return how many bits are set among the 64 of an integer."""
    return (number % 2**64).bit_count()


def load_word(data: np.ndarray, position: int) -> int:
    """Return eight bytes as one little-endian number. Like an index, it checks that they exist."""
    return int(data[position : position + 8].view("<i8")[0])


def store_word(data: np.ndarray, position: int, word: int) -> None:
    """Write eight bytes as `load_word` reads them."""
    data[position : position + 8].view("<i8")[0] = word


def prefetch(array: np.ndarray, row: int) -> None:
    """Hint that a row of a flat array will soon be read. Nothing is read, so the row need not exist."""


@cache
def teach_numba() -> None:
    """Tell numba the types and the instructions of these functions."""
    from llvmlite import ir
    from numba import types
    from numba.core.cgutils import do_boundscheck
    from numba.extending import lower_builtin, type_callable

    def are_bytes(data: Any) -> bool:
        return (data.dtype, data.ndim, data.layout) == (types.uint8, 1, "C")

    type_callable(count_bits)(lambda _: lambda number: number)
    type_callable(load_word)(lambda _: lambda data, position: types.int64 if are_bytes(data) else None)
    type_callable(store_word)(lambda _: lambda data, position, word: types.none if are_bytes(data) else None)
    type_callable(prefetch)(lambda _: lambda array, row: types.none)

    def word_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, position = context.make_array(signature.args[0])(context, builder, values[0]), values[1]
        do_boundscheck(context, builder, position, builder.sub(data.nitems, position.type(7)))
        return builder.bitcast(builder.gep(data.data, [position]), position.type.as_pointer())

    @lower_builtin(count_bits, types.Integer)
    def _count_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(*values)

    @lower_builtin(load_word, types.Array, types.int64)
    def _load_word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(word_address(context, builder, signature, values), align=1)

    @lower_builtin(store_word, types.Array, types.int64, types.int64)
    def _store_word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], word_address(context, builder, signature, values), align=1)
        return context.get_dummy_value()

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

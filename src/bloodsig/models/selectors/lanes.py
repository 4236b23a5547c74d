"""Vectors of 64 bytes that stay in the processor's registers, for the selectors' innermost loops.

numba vectorises only a loop whose results go back to memory at every step. These work in compiled code alone.
Operators act lane by lane, without fused or reordered arithmetic, so every processor gives the same result.
A number on the right of an operator stands for a vector of it, in that vector's type.

numba's cache does not notice a change here: after one, delete this folder's `__pycache__`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16  # of four bytes; there are half as many of eight
# Callers leave out the first argument, which is numba's.
_intrinsic: Callable[[Callable], Callable[..., Any]] = intrinsic


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(
            manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count)
        )


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    if given == wanted:
        return value
    empty, first = ir.Constant(context.get_value_type(wanted), None), ir.IntType(32)(0)
    one = builder.insert_element(empty, context.cast(builder, value, given, wanted.dtype), first)
    return builder.shuffle_vector(one, empty, ir.Constant(ir.VectorType(first.type, wanted.count), None))


def _define(function: Callable, on_floats: Callable | None, on_integers: Callable | None) -> None:
    """Integers are unsigned. `<` and `>` give a mask."""

    def typed(left: Any, right: Any) -> Lanes | None:
        if not isinstance(left, Lanes):
            return None
        return Lanes(types.boolean, left.count) if function in (operator.lt, operator.gt) else left

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = signature.args
        build = on_floats if isinstance(left.dtype, types.Float) else on_integers
        assert build
        return build(builder, values[0], _as_lanes(context, builder, values[1], right, left))

    type_callable(function)(lambda context: typed)
    lower_builtin(function, Lanes, types.Any)(lowered)


def _compared(symbol: str, chooses: bool = False) -> list[Callable]:
    def building(compare: Callable) -> Callable:
        def build(builder: Any, left: Any, right: Any) -> Any:
            mask = compare(builder, symbol, left, right)
            return builder.select(mask, left, right) if chooses else mask

        return build

    return [building(ir.IRBuilder.fcmp_ordered), building(ir.IRBuilder.icmp_unsigned)]


def lower(left: Any, right: Any) -> Any:
    raise NotImplementedError("only in compiled code")


def higher(left: Any, right: Any) -> Any:
    raise NotImplementedError("only in compiled code")


_define(operator.add, ir.IRBuilder.fadd, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.fsub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.fmul, ir.IRBuilder.mul)
_define(operator.truediv, ir.IRBuilder.fdiv, None)
_define(operator.and_, None, ir.IRBuilder.and_)
_define(operator.or_, None, ir.IRBuilder.or_)
_define(operator.lt, *_compared("<"))
_define(operator.gt, *_compared(">"))
_define(lower, *_compared("<", chooses=True))
_define(higher, *_compared(">", chooses=True))


def _lanes_of(dtype: Any) -> Lanes:
    return Lanes(dtype, LANES * 32 // dtype.bitwidth)


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Lanes | None = None) -> Any:
    array, *indices = signature.args[:3]
    assert (array.layout, array.ndim) == ("C", 2)
    matrix = context.make_array(array)(context, builder, values[0])
    row, column = (context.cast(builder, values[1 + i], kind, types.intp) for i, kind in enumerate(indices))
    place = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
    vector = context.get_value_type(kind or _lanes_of(array.dtype))
    return builder.bitcast(builder.gep(matrix.data, [place]), vector.as_pointer())


@_intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """From `matrix[row, column]` on. As elsewhere in compiled code, the indices are not checked."""
    return _lanes_of(matrix.dtype)(matrix, row, column), lambda *call: call[1].load(_address(*call), align=4)


@_intrinsic
def load_like(_: Any, matrix: Any, row: Any, column: Any, other: Any) -> Any:
    """As many floats as a vector of the array `other` holds, widened to its precision."""
    kind = _lanes_of(other.dtype)

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = _address(context, builder, signature, values, Lanes(matrix.dtype, kind.count))
        return builder.fpext(builder.load(place, align=4), context.get_value_type(kind))

    return kind(matrix, row, column, other), lowered


@_intrinsic
def load_across(_: Any, matrix: Any, rows: Any, column: Any) -> Any:
    """A square of `matrix`, transposed: a vector for each column from `column` on, across the `rows`."""
    kind = _lanes_of(matrix.dtype)
    count, half, one_load = kind.count, kind.count // 2, kind(matrix, rows.dtype, column)
    in_turn = [lane // 2 + lane % 2 * count for lane in range(2 * count)]  # the lanes of two vectors
    masks = [ir.VectorType(ir.IntType(32), count)(in_turn[i : i + count]) for i in (0, count)]

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers, vectors = context.make_array(rows)(context, builder, values[1]).data, []
        for lane in range(count):
            at = values[0], builder.load(cgutils.gep(builder, numbers, lane)), values[2]
            vectors.append(builder.load(_address(context, builder, one_load, at), align=4))
        for _ in range(half.bit_length()):
            vectors = [builder.shuffle_vector(*vectors[i::half], mask) for i in range(half) for mask in masks]
        return context.make_tuple(builder, signature.return_type, vectors)

    assert (rows.layout, rows.ndim) == ("C", 1)
    return types.UniTuple(kind, count)(matrix, rows, column), lowered


@_intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values), align=4)

    return types.none(matrix, row, column, _lanes_of(matrix.dtype)), lowered


@_intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Have those 64 bytes brought from memory, without waiting for them."""

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place, option = (
            builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t),
            ir.IntType(32),
        )
        kind = ir.FunctionType(ir.VoidType(), [place.type, option, option, option])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, option(0), option(3), option(1)])  # to read, to keep, and as data

    return types.none(matrix, row, column), lowered


@_intrinsic
def all_of(_: Any, number: Any) -> Any:
    kind = _lanes_of(number)
    return kind(number), lambda context, builder, _, values: _as_lanes(
        context, builder, values[0], number, kind
    )


@_intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    return chosen(mask, chosen, chosen), lambda _, builder, __, values: builder.select(*values)


@_intrinsic
def signed_as_floats(_: Any, integers: Any) -> Any:
    kind = _lanes_of(types.float32)
    return kind(integers), lambda context, builder, _, values: builder.sitofp(
        *values, context.get_value_type(kind)
    )


@_intrinsic
def bits_of(_: Any, mask: Any) -> Any:
    """The first lane is the lowest bit."""

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(*values, ir.IntType(mask.count)), ir.IntType(64))

    return types.uint64(mask), lowered


@_intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(*values)


@njit
def aligned(rows: int, columns: int, dtype: Any) -> np.ndarray:
    """An empty matrix in which no vector straddles two cache lines, if `columns` fills whole vectors."""
    room = np.empty(rows * columns + LANES, dtype)
    start = -np.int64(room.ctypes.data) % (4 * LANES) // room.itemsize
    return room[start : start + rows * columns].reshape(rows, columns)


@njit
def padded(matrix: np.ndarray) -> np.ndarray:
    """With a vector's room beyond any cell: the columns start again, and rows of zeros follow."""
    n, width = matrix.shape
    larger = np.zeros((n + LANES, width + LANES), matrix.dtype)
    for i in range(n):
        for j in range(width):
            larger[i, j] = matrix[i, j]
        for j in range(LANES):
            larger[i, width + j] = larger[i, j]
    return larger

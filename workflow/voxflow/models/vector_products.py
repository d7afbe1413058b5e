"""The innermost loop: a matrix product, tile by tile in vector registers, reduced before it reaches memory.

A BLAS product with 25 terms spends as long storing and reloading its result as computing it, and numba
vectorises no loop nest of this shape by itself. So `Lanes` gives numba LLVM's portable vectors. They stay in
this file because numba's cache notices changes only to the file of a kernel.

Importing this module compiles or loads the kernels; `quadratic` does so on first use.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.extending import models, overload, register_model

from voxflow.base.arrays import Float32, Float64
from voxflow.base.jit import compile_kernel, vector_floats

FRAMES, ROWS = 2 * vector_floats(), 4
"""A tile's size. Its sums fill eight registers, which keeps both multipliers busy."""
_LINE_FLOATS = 16
_BLOCK_FRAMES = 1024
"""Their tiles stay in the cache, and float32 sums over them stay precise."""

intrinsic: Callable[[Any], Any] = extending.intrinsic  # Its own type asks callers for the first argument.
_FLOATS, _INTEGERS = (ir.VectorType(element, FRAMES) for element in (ir.FloatType(), ir.IntType(32)))


class Lanes(types.Type):
    """One float32 for each frame of a tile."""


LANES = Lanes("voxflow.lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """From a contiguous float32 array, counted as if it were flat."""
    return LANES(array, types.intp), lambda context, builder, _, values: builder.load(
        _address(context, builder, array, *values), align=4
    )


@intrinsic
def save(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTEGERS(None))

    return LANES(types.float32), emit


@intrinsic
def where_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return LANES(a, b, then, otherwise), lambda context, builder, _, values: builder.select(
        builder.fcmp_ordered(">", *values[:2]), *values[2:]
    )


@intrinsic
def floor(_: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind, name = ir.FunctionType(_FLOATS, [_FLOATS]), f"llvm.floor.v{FRAMES}f32"
        return builder.call(builder.module.declare_intrinsic(name, fnty=kind), values)

    return LANES(x), emit


@intrinsic
def ldexp(_: Any, x: Any, whole: Any) -> Any:
    """x 2^whole, by adding to the exponent's bits."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        exponent = builder.shl(builder.fptosi(values[1], _INTEGERS), _INTEGERS([23] * FRAMES))
        return builder.bitcast(builder.add(builder.bitcast(values[0], _INTEGERS), exponent), _FLOATS)

    return LANES(x, whole), emit


@intrinsic
def lane_sum(_: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind, zero = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS]), ir.FloatType()(0)
        add = builder.module.declare_intrinsic(f"llvm.vector.reduce.fadd.v{FRAMES}f32", fnty=kind)
        return builder.call(add, [zero, *values], fastmath=["reassoc"])

    return types.float32(x), emit


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return LANES(a, b), lambda context, builder, _, values: getattr(builder, instruction)(
            *values, flags=["contract"]
        )

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == LANES else None)


for _operation, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define(getattr(operator, _operation), _instruction)


@njit(inline="always")
def _larger(a: Any, b: Any) -> Any:
    return where_greater(a, b, a, b)


@njit(inline="always")
def _exp2(x: Any) -> Any:
    """2^x for x <= 0, to a relative 2e-7. It stops at 2^-60, which keeps later products from denormals."""
    x = _larger(x, splat(-60))
    whole = floor(x)
    f = x - whole
    p = (splat(0.0018775767) * f + splat(0.0089893397)) * f + splat(0.055826318)
    return ldexp(((p * f + splat(0.24015361)) * f + splat(0.69315308)) * f + splat(0.99999994), whole)


@njit(inline="always")
def _aligned(floats: int) -> Any:
    """A vector that straddles two cache lines takes twice as long to load."""
    room = np.empty(floats + _LINE_FLOATS, np.float32)
    return room[-(np.int64(room.ctypes.data) // 4) % _LINE_FLOATS :]


@njit(inline="always")
def _take_tile(design: Any, t: int, tile: Any, terms: int) -> None:
    """A design with fewer rows than `terms` holds only [x, 1], and its full second-order terms are made
    here."""
    second, pair = terms - len(design), 0
    for k in range(len(design)):
        save(tile, (second + k) * FRAMES, load(design, k * design.shape[1] + t))
    for i in range(second, terms - 1 if second else 0):
        x = load(tile, i * FRAMES)
        for j in range(i, terms - 1):
            save(tile, pair * FRAMES, x * load(tile, j * FRAMES))
            pair += 1


@njit(inline="always")
def _multiply(weights: Any, tile: Any, products: Any) -> Any:
    """Weights (M, K) times a tile (K, FRAMES). It returns each frame's largest product."""
    rows, terms = weights.shape
    peak = splat(-3e38)
    for m in range(0, rows, ROWS):
        a = b = c = d = splat(0)
        for k in range(terms):
            x = load(tile, k * FRAMES)
            a, b = a + splat(weights[m, k]) * x, b + splat(weights[m + 1, k]) * x
            c, d = c + splat(weights[m + 2, k]) * x, d + splat(weights[m + 3, k]) * x
        save(products, m * FRAMES, a)
        save(products, (m + 1) * FRAMES, b)
        save(products, (m + 2) * FRAMES, c)
        save(products, (m + 3) * FRAMES, d)
        peak = _larger(peak, _larger(_larger(a, b), _larger(c, d)))
    return peak


@njit(inline="always")
def _to_odds(products: Any, rows: int, peak: Any) -> Any:
    """Replace each by 2^(product - peak), and return their sum."""
    total = splat(0)
    for m in range(rows):
        odds = _exp2(load(products, m * FRAMES) - peak)
        save(products, m * FRAMES, odds)
        total = total + odds
    return total


@compile_kernel("void(float32[:, :, ::1]" + 5 * ", float32[:, ::1]" + ")")
def reduce_products(
    weights: Float32, design: Float32, peaks: Float32, totals: Float32, posteriors: Float32, winners: Float32
) -> None:
    """Reduce weights (S, M, K) times design (K, T) over M. M is a multiple of `ROWS`, and T of `FRAMES`.

    Always gives `peaks` (S, T), the largest product. Unless they are empty: `totals` (S, T), the sum of
    2^(product - peak); `posteriors` (M, T) for S = 1, each one's share of that sum; and `winners` (S, T), the
    first row with the peak.
    """
    speakers, rows, terms = weights.shape
    count, tile, products = design.shape[1], _aligned(terms * FRAMES), _aligned(rows * FRAMES)
    for t in range(0, count, FRAMES):
        _take_tile(design, t, tile, terms)
        for s in range(speakers):
            peak = _multiply(weights[s], tile, products)
            save(peaks, s * count + t, peak)
            if winners.size:
                winner = splat(0)
                for m in range(rows - 1, -1, -1):
                    winner = where_greater(peak, load(products, m * FRAMES), winner, splat(m))
                save(winners, s * count + t, winner)
            if totals.size:
                total = _to_odds(products, rows, peak)
                save(totals, s * count + t, total)
                scale = splat(1) / total
                for m in range(len(posteriors)):
                    save(posteriors, m * count + t, load(products, m * FRAMES) * scale)


@compile_kernel("void(float32[:, ::1], float32[:, ::1], float32[::1], float32[::1], float64[:, ::1])")
def add_moments(weights: Float32, design: Float32, peaks: Float32, totals: Float32, moments: Float64) -> None:
    """Add the design's rows, summed with each component's posteriors as weights, to `moments` (M, K).

    The other arguments are as for `reduce_products` with S = 1.
    """
    rows, terms = weights.shape
    size = (terms + rows) * FRAMES
    block = _aligned(min(design.shape[1], _BLOCK_FRAMES) // FRAMES * size)
    for first in range(0, design.shape[1], _BLOCK_FRAMES):
        end = 0
        for t in range(first, min(first + _BLOCK_FRAMES, design.shape[1]), FRAMES):
            tile, odds, end = block[end:], block[end + terms * FRAMES :], end + size
            _take_tile(design, t, tile, terms)
            peak = _multiply(weights, tile, odds)
            total = _to_odds(odds, rows, peak)
            save(peaks, t, peak)
            save(totals, t, total)
            scale = splat(1) / total
            for k in range(terms):
                save(tile, k * FRAMES, load(tile, k * FRAMES) * scale)
        for m in range(0, rows, ROWS):
            odds = block[(terms + m) * FRAMES :]
            for k in range(terms):
                a = b = c = d = splat(0)
                for at in range(0, end, size):
                    x = load(block, at + k * FRAMES)
                    a, b = a + load(odds, at) * x, b + load(odds, at + FRAMES) * x
                    c, d = c + load(odds, at + 2 * FRAMES) * x, d + load(odds, at + 3 * FRAMES) * x
                moments[m, k] += lane_sum(a)
                moments[m + 1, k] += lane_sum(b)
                moments[m + 2, k] += lane_sum(c)
                moments[m + 3, k] += lane_sum(d)

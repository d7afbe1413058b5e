"""The innermost loop: a matrix product, tile by tile in vector registers, reduced before it reaches memory.

A BLAS product with 25 terms spends as long storing and reloading its result as computing it, and numba
vectorises no loop nest of this shape by itself. So `Lanes` gives numba LLVM's portable vectors. They stay in
this file because numba's cache notices changes only to the file of a kernel.

Importing this module compiles or loads the kernels; `quadratic` does so on first use.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, njit, types
from numba.extending import models, overload, register_model

from voxflow.base.arrays import Float32
from voxflow.base.jit import compile_kernel

FRAMES, ROWS = 16, 4
"""A tile's size. Its sums fill half of the AVX2 registers, and keep both multipliers busy."""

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


@compile_kernel("void(float32[:, :, ::1]" + 6 * ", float32[:, ::1]" + ")")
def reduce_products(
    weights: Float32,
    design: Float32,
    peaks: Float32,
    totals: Float32,
    posteriors: Float32,
    winners: Float32,
    scratch: Float32,
) -> None:
    """Reduce weights (S, M, K) times design (K, T) over M. M is a multiple of `ROWS`, and T of `FRAMES`.

    Always gives `peaks` (S, T), the largest product. Unless they are empty: `totals` (S, T), the sum of
    2^(product - peak); `posteriors` (M, T) for S = 1, each one's share of that sum; and `winners` (S, T), the
    first row with the peak. `scratch` is (K + M, FRAMES).
    """
    speakers, rows, terms = weights.shape
    count = design.shape[1]
    for t in range(0, count, FRAMES):
        for k in range(terms):
            save(scratch, k * FRAMES, load(design, k * count + t))
        for s in range(speakers):
            peak = splat(-3e38)
            for m in range(0, rows, ROWS):
                a = b = c = d = splat(0)
                for k in range(terms):
                    x = load(scratch, k * FRAMES)
                    a, b = a + splat(weights[s, m, k]) * x, b + splat(weights[s, m + 1, k]) * x
                    c, d = c + splat(weights[s, m + 2, k]) * x, d + splat(weights[s, m + 3, k]) * x
                place = (terms + m) * FRAMES
                save(scratch, place, a)
                save(scratch, place + FRAMES, b)
                save(scratch, place + 2 * FRAMES, c)
                save(scratch, place + 3 * FRAMES, d)
                peak = _larger(peak, _larger(_larger(a, b), _larger(c, d)))
            save(peaks, s * count + t, peak)
            if winners.size:
                winner = splat(0)
                for m in range(rows - 1, -1, -1):
                    winner = where_greater(peak, load(scratch, (terms + m) * FRAMES), winner, splat(m))
                save(winners, s * count + t, winner)
            if totals.size:
                total = splat(0)
                for m in range(terms, terms + rows):
                    odds = _exp2(load(scratch, m * FRAMES) - peak)
                    save(scratch, m * FRAMES, odds)
                    total = total + odds
                save(totals, s * count + t, total)
                scale = splat(1) / total
                for m in range(len(posteriors)):
                    save(posteriors, m * count + t, load(scratch, (terms + m) * FRAMES) * scale)

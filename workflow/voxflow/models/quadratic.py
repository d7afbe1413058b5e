"""Quadratic forms of many frames under many components, as one tiled matrix product.

A log density or a squared distance is linear in [x^2, x, 1]. Frames and means are shifted by one common
vector first, which changes no result and keeps the terms small enough for float32.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from voxflow.arrays import Float32
from voxflow.jit import kernel

Terms = Literal["linear", "diagonal", "full"]

_TILE_FLOATS = 1 << 16
"""A tile of products stays in the second-level cache until it has been reduced."""


def expand(frames: Float32, *, shift: Float32, terms: Terms) -> Float32:
    """(T, D) -> rows of [second-order terms, x, 1]: (K, T). Full terms are x_i x_j for i <= j."""
    count, width = frames.shape
    second = {"linear": 0, "diagonal": width, "full": width * (width + 1) // 2}[terms]
    design = np.empty((second + width + 1, count), np.float32)
    x = np.subtract(frames.T, shift[:, None], out=design[second:-1])
    design[-1] = 1
    if terms == "diagonal":
        np.square(x, out=design[:second])
    elif terms == "full":
        row = 0
        for i in range(width):
            np.multiply(x[i], x[i:], out=design[row : row + width - i])
            row += width - i
    return design


def tiled_products(weights: Float32, design: Float32) -> Iterator[tuple[slice, Float32]]:
    """(speakers, M, K) times (K, T), as (some speakers, M, T). Each tile overwrites the one before."""
    speakers, components, terms = weights.shape
    count = design.shape[1]
    # A product with many terms is bound by arithmetic, not by the cache, and wants taller tiles.
    step = max(1, max(_TILE_FLOATS // count, 2 * terms) // components)
    buffer = np.empty((step * components, count), np.float32)
    for first in range(0, speakers, step):
        rows = weights[first : first + step].reshape(-1, terms)
        tile = np.matmul(rows, design, out=buffer[: len(rows)])
        yield slice(first, first + step), tile.reshape(-1, components, count)


@kernel("void(float32[:, :, ::1], float32[:, ::1])")
def largest(tile: Float32, peak: Float32) -> None:
    """The maximum over components: (S, M, T) -> peak (S, T)."""
    for s in range(tile.shape[0]):
        top = peak[s]
        for t in range(len(top)):
            top[t] = tile[s, 0, t]
        for m in range(1, tile.shape[1]):
            row = tile[s, m]
            for t in range(len(top)):
                top[t] = row[t] if row[t] > top[t] else top[t]


@kernel("void(float32[:, :, ::1], float32[:, ::1], float32[:, ::1])")
def exponentiate(tile: Float32, peak: Float32, total: Float32) -> None:
    """Replace base-2 logs (S, M, T) by 2^(log - peak), and add them to total (S, T).

    libm's exp is called one value at a time. This one vectorises: 2^x = 2^n 2^f with n whole, a polynomial
    for 2^f on 0 <= f < 1 (relative error 1e-7), and n written into the exponent bits.
    """
    for s in range(tile.shape[0]):
        top, sums = peak[s], total[s]
        for m in range(tile.shape[1]):
            row = tile[s, m]
            for t in range(len(top)):
                x = row[t] - top[t]
                x = x if x > np.float32(-60) else np.float32(-60)  # Keeps later products from denormals.
                whole = np.floor(x)
                f = x - whole
                p = np.float32(0.0018775767) * f + np.float32(0.0089893397)
                p = (p * f + np.float32(0.055826318)) * f + np.float32(0.24015361)
                p = (p * f + np.float32(0.69315308)) * f + np.float32(0.99999994)
                scale = np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)
                row[t] = p * scale
                sums[t] += p * scale

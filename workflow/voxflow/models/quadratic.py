"""Quadratic forms of many frames under many components, as one tiled matrix product.

A log density or a squared distance is linear in [x^2, x, 1]. Frames and means are shifted by one common
vector first, which changes no result and keeps the terms small enough for float32.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from voxflow.base.arrays import Float32, Float64
from voxflow.base.jit import kernel

Terms = Literal["linear", "diagonal", "full"]

LN2 = math.log(2)
_UNWANTED = np.empty((0, 0), np.float32)


@functools.cache
def _kernel() -> Any:
    """On first use, so that a job with nothing to do never imports numba."""
    from voxflow.models import vector_products

    return vector_products


class Design(NamedTuple):
    """Frames as columns of [second-order terms, x, 1]."""

    padded: Float32
    """(K, T and zeros up to whole tiles)"""
    frames: int

    @property
    def columns(self) -> Float32:
        return self.padded[:, : self.frames]


def product_cost_s(terms: float) -> float:
    """The processor time of one frame under one component."""
    return (0.5 + 0.03 * terms) * 1e-9


def rough_mean(frames: Float32) -> Float32:
    """A shift for (T, D) frames, which need only lie near their middle: (D,)."""
    return frames[:: 1 + len(frames) // 64].mean(axis=0, dtype=np.float32)


def _second_terms(width: int, terms: Terms) -> int:
    return {"linear": 0, "diagonal": width, "full": width * (width + 1) // 2}[terms]


@kernel("void(Array(float32, 2, 'A', readonly=True), float32[::1], float32[:, ::1])")
def _fill(frames: Float32, shift: Float32, design: Float32) -> None:
    count, width = frames.shape
    second = len(design) - width - 1
    for first in range(0, count, 256):  # The rows that are read stay in the cache.
        block = frames[first : first + 256]
        for i in range(width):
            x = design[second + i, first:]
            for t in range(len(block)):
                x[t] = block[t, i] - shift[i]
    design[-1] = 1
    design[second:, count:] = 0
    row = 0
    for i in range(second, second + width if second else 0):
        for j in range(i, i + 1 if second == width else second + width):
            x, y, product = design[i], design[j], design[row]
            for t in range(len(product)):
                product[t] = x[t] * y[t]
            row += 1


def expand(frames: Float32, *, shift: Float32, terms: Terms) -> Design:
    """From (T, D) frames. Full terms are x_i x_j for i <= j."""
    count, width = frames.shape
    if width != len(shift):  # The kernels check no bounds.
        raise ValueError("the frames and the models differ in width")
    rows = _second_terms(width, terms) + width + 1
    design = np.empty((rows, count + -count % _kernel().FRAMES), np.float32)
    _fill(np.asarray(frames, np.float32), np.array(shift, np.float32), design)
    return Design(design, count)


class Forms:
    """Weights (sets, M, K) of expanded frames: M components for each of several mixtures or codebooks.

    Weights of full terms also take a linear design, which is quicker where nothing else needs the terms.
    """

    def __init__(self, weights: Float32 | Float64) -> None:
        sets, self._components, terms = weights.shape
        self._weights = np.zeros(
            (sets, self._components + -self._components % _kernel().ROWS, terms), np.float32
        )
        self._weights[:, : self._components] = weights
        self._weights[:, self._components :, -1] = -1e30  # Rows that fill a tile never count.

    def _reduce(
        self,
        design: Design,
        totals: Float32 = _UNWANTED,
        posteriors: Float32 = _UNWANTED,
        winners: Float32 = _UNWANTED,
    ) -> Float32:
        peaks = self._rows(design)
        _kernel().reduce_products(self._weights, self._checked(design), peaks, totals, posteriors, winners)
        return peaks

    def _checked(self, design: Design) -> Float32:
        rows = len(design.padded)
        if self._weights.shape[2] not in (rows, rows + _second_terms(rows - 1, "full")):
            raise ValueError("the frames and the models differ in width")
        return design.padded

    def _rows(self, design: Design, count: int | None = None) -> Float32:
        return np.empty((count or len(self._weights), design.padded.shape[1]), np.float32)

    def largest(self, design: Design) -> Float32:
        """Each set's largest product: (sets, T)."""
        return self._reduce(design)[:, : design.frames]

    def winners(self, design: Design) -> tuple[Float32, Float32]:
        """Of a single set: the first component with the largest product (as a float), and that: (T,)."""
        winners = self._rows(design)
        peaks = self._reduce(design, winners=winners)
        return winners[0, : design.frames], peaks[0, : design.frames]

    def log_sums(self, design: Design) -> Float32:
        """The natural log of the sum of 2^product over each set's components: (sets, T)."""
        totals = self._rows(design)
        peaks = self._reduce(design, totals)
        peaks *= LN2
        return np.add(peaks, np.log(totals, out=totals), out=peaks)[:, : design.frames]

    def posteriors(self, design: Design) -> Float32:
        """Of a single set: each component's share of that sum, (M, T)."""
        posteriors = self._rows(design, self._components)
        self._reduce(design, self._rows(design), posteriors)
        return posteriors[:, : design.frames]

    def moments(self, design: Design) -> tuple[Float64, Callable[[], float]]:
        """Of a single set: the terms summed with those shares as weights (M, K), and a way to total
        `log_sums`."""
        (peaks, totals), moments = self._rows(design, 2), np.zeros(self._weights.shape[1:])
        _kernel().add_moments(self._weights[0], self._checked(design), peaks, totals, moments)
        own = slice(design.frames)
        return moments[: self._components], lambda: float(
            (LN2 * peaks[own] + np.log(totals[own])).sum(dtype=np.float64)
        )

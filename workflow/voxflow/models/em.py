"""Gaussian mixtures trained by expectation-maximisation."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Arrays, Float32, Float64
from voxflow.config.model import Cost
from voxflow.models.frame_model import FrameModel
from voxflow.models.lbg import lbg
from voxflow.models.mixture import (
    Statistics,
    accumulate,
    expanded_batches,
    mean_of,
    outer,
    symmetric,
    terms_of,
)
from voxflow.models.quadratic import product_cost_s, rough_mean

_LEAST_VARIANCE = 1e-6
_MOST_KEPT_FLOATS = 1 << 24
"""Expanded frames are kept between passes up to this size, and made afresh beyond it."""


def data_variances(frames: Float32) -> Float64:
    """(T, D) -> (D,)."""
    shift, sums = rough_mean(frames), np.zeros(2 * frames.shape[1] + 1)
    for design in expanded_batches(frames, shift=shift, terms="diagonal"):
        sums += design.columns.sum(axis=1)
    moments = Statistics.of(sums[None] / len(frames), width=len(shift))
    return np.maximum(moments.squares[0] - moments.sums[0] ** 2, _LEAST_VARIANCE)


def floor_covariances(covariances: Float64, *, floor: Float64) -> Float64:
    """The likeliest (M, D, D) covariances that have at least diag(floor)'s variance in every direction."""
    scale = np.sqrt(np.outer(floor, floor))
    values, vectors = np.linalg.eigh(covariances / scale)
    return (vectors * np.maximum(values, 1)[:, None, :]) @ vectors.transpose(0, 2, 1) * scale


def maximize(statistics: Statistics, *, shift: Float32, floor: Float64, full: bool) -> Arrays:
    """The M step. No count is 0, since posteriors are never quite 0."""
    counts = statistics.counts[:, None]
    means, squares = statistics.sums / counts, statistics.squares / counts
    mixture: Arrays = {"weights": statistics.counts / statistics.counts.sum(), "means": means + shift}
    if not full:
        return mixture | {"variances": np.maximum(squares - means**2, floor)}
    covariances = symmetric(squares, width=len(shift)) - outer(means, means)
    return mixture | {"covariances": floor_covariances(covariances, floor=floor)}


def em_passes(
    frames: Float32, mixture: Arrays, *, floor: Float64, measured: bool = True
) -> Iterator[tuple[Arrays, float]]:
    """Endlessly: the next mixture, and the mean log-likelihood of the one that it was made from."""
    shift, terms = mean_of(mixture), terms_of(mixture)
    floats = 2 * frames.size
    kept = list(expanded_batches(frames, shift=shift, terms=terms)) if floats < _MOST_KEPT_FLOATS else None
    while True:
        statistics = accumulate(
            mixture,
            kept or expanded_batches(frames, shift=shift, terms=terms),
            shift=shift,
            measured=measured,
        )
        mixture = maximize(statistics, shift=shift, floor=floor, full=terms == "full")
        yield mixture, statistics.log_likelihood / len(frames)


class Mixture(FrameModel):
    """Models that rest on a Gaussian mixture."""

    size_setting = "components"

    components: int = Field(32, ge=1, le=4096)
    """The number of Gaussians."""
    iterations: int = Field(10, ge=0, le=10000)
    """The largest number of EM passes."""
    tolerance: float = Field(0, ge=0)
    """Stop EM when the mean log-likelihood gains less than this. 0 runs every pass."""
    start: Literal["lbg", "random"] = "lbg"
    """Where the means start: at an LBG codebook, or at distinct frames drawn at random. Weights start
    equal."""
    start_variance: Literal["data", "unit"] = "data"
    """Where the variances start: at those of all training frames, or at 1."""
    variance_floor: float = Field(0.01, gt=0, le=1)
    """The smallest variance allowed, as a share of the variance of all training frames."""
    start_tolerance: float = Field(0.05, ge=0)
    """Stop refining the codebook that starts EM when its distortion falls by less than this share."""

    @property
    def draws_at_random(self) -> bool:
        return self.start == "random"

    def fit(self, frames: Float32, *, rng: np.random.Generator, full: bool = False) -> Arrays:
        """Empty where there are fewer frames than components."""
        size = self.components
        if len(frames) < max(2, size):
            return {}
        if self.start == "lbg":
            means = lbg(frames, size=size, tolerance=self.start_tolerance)
        else:
            means = frames[rng.choice(len(frames), size, replace=False)]
        variances = data_variances(frames)
        first = variances if self.start_variance == "data" else np.ones_like(variances)
        mixture: Arrays = {"weights": np.full(size, 1 / size), "means": means.astype(np.float64)}
        if full:
            mixture["covariances"] = np.tile(np.diag(first), (size, 1, 1))
        else:
            mixture["variances"] = np.tile(first, (size, 1))
        passes = em_passes(
            frames, mixture, floor=self.variance_floor * variances, measured=self.tolerance > 0
        )
        previous = -np.inf
        for _ in range(self.iterations if size > 1 else min(self.iterations, 1)):  # One Gaussian is exact.
            mixture, likelihood = next(passes)
            if self.tolerance and likelihood - previous < self.tolerance:
                break
            previous = likelihood
        return mixture

    def cost(self, width: int) -> Cost:
        return self.cost_of(width, full=False)

    def cost_of(self, width: int, *, full: bool) -> Cost:
        terms = width * ((width + 3) / 2 if full else 2)
        frame_s = self.components * product_cost_s(terms)
        return Cost(frame_s, 3 * (self.iterations + 5) * frame_s, self.components * terms)

    def describe_training(self) -> str:
        start = "an LBG codebook" if self.start == "lbg" else "random frames"
        variances = " with unit variances" if self.start_variance == "unit" else ""
        passes = f"up to {self.iterations}" if self.tolerance else self.iterations
        return (
            f"started from {start}{variances} and trained by {passes} EM passes, with variances floored at "
            f"{self.variance_floor:g} of the data's"
        )

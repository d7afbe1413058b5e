"""Gaussian mixtures trained by expectation-maximisation."""

from collections.abc import Iterator, Sequence

import numpy as np

from voxflow.base.arrays import Arrays, Float32, Float64
from voxflow.config.model import Model
from voxflow.models import FrameScorer
from voxflow.models.lbg import lbg
from voxflow.models.mixture import (
    Statistics,
    accumulate,
    expanded_batches,
    likelihood_scorer,
    mean_of,
    outer,
    symmetric,
    terms_of,
)
from voxflow.models.quadratic import rough_mean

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


def first_guess(frames: Float32, model: Model, *, variances: Float64, rng: np.random.Generator) -> Arrays:
    size = model.components
    if model.start == "lbg":
        means = lbg(frames, size=size, tolerance=model.start_tolerance)
    else:
        means = frames[rng.choice(len(frames), size, replace=False)]
    variances = variances if model.start_variance == "data" else np.ones_like(variances)
    mixture: Arrays = {"weights": np.full(size, 1 / size), "means": means.astype(np.float64)}
    if model.covariance == "full":
        return mixture | {"covariances": np.tile(np.diag(variances), (size, 1, 1))}
    return mixture | {"variances": np.tile(variances, (size, 1))}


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
    floats = frames.size * (frames.shape[1] // 2 + 2 if terms == "full" else 2)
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


def train(frames: Float32, model: Model, *, background: Arrays, rng: np.random.Generator) -> Arrays:
    variances = data_variances(frames)
    mixture, previous = first_guess(frames, model, variances=variances, rng=rng), -np.inf
    passes = em_passes(frames, mixture, floor=model.variance_floor * variances, measured=model.tolerance > 0)
    for _ in range(model.iterations):
        mixture, likelihood = next(passes)
        if model.tolerance and likelihood - previous < model.tolerance:
            break
        previous = likelihood
    return mixture


def scorer(speakers: Sequence[Arrays], model: Model, *, background: Arrays) -> FrameScorer:
    return likelihood_scorer(speakers)

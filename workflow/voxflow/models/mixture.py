"""Evaluating Gaussian mixtures: likelihoods and sufficient statistics.

A mixture is `weights` (M,), `means` (M, D), and `variances` (M, D) or `covariances` (M, D, D).
"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxflow.arrays import Arrays, Float32, Float64, Ints
from voxflow.models import FrameScorer
from voxflow.models.quadratic import Terms, expand, exponentiate, largest, tiled_products

LN2 = float(np.log(2))
BATCH_FRAMES = 1024


class Statistics(NamedTuple):
    """Posterior-weighted sums over shifted frames."""

    counts: Float64
    """(M,)"""
    sums: Float64
    """(M, D)"""
    squares: Float64
    """(M, D), or (M, D (D + 1) / 2) for full covariances."""
    log_likelihood: float

    @classmethod
    def of(cls, moments: Float64, *, width: int, log_likelihood: float = np.nan) -> "Statistics":
        """From (M, K) sums of expanded frames."""
        return cls(moments[:, -1], moments[:, -1 - width : -1], moments[:, : -1 - width], log_likelihood)


def terms_of(mixture: Arrays) -> Terms:
    return "full" if "covariances" in mixture else "diagonal"


def mean_of(mixture: Arrays) -> Float32:
    """(D,): the natural shift for a mixture's frames."""
    return (mixture["weights"] @ mixture["means"]).astype(np.float32)


def outer(a: Float64, b: Float64) -> Float64:
    """(M, D), (M, D) -> (M, D, D)."""
    return a[:, :, None] * b[:, None, :]


@functools.cache
def _pairs(width: int) -> tuple[Ints, Ints]:
    """The i <= j of the full second-order terms, in their order."""
    i, j = np.triu_indices(width)
    return i, j


def symmetric(packed: Float64, *, width: int) -> Float64:
    """Full second-order terms (M, D (D + 1) / 2) as matrices (M, D, D)."""
    i, j = _pairs(width)
    matrices = np.empty((len(packed), width, width))
    matrices[:, i, j] = matrices[:, j, i] = packed
    return matrices


def log2_joint_weights(mixture: Arrays, *, shift: Float32) -> Float32:
    """(M, K) such that its product with expanded frames is log2 w N(x; mean, covariance)."""
    means = mixture["means"].astype(np.float64) - shift
    width = means.shape[1]
    if "covariances" in mixture:
        covariances = mixture["covariances"].astype(np.float64)
        precisions, (i, j) = np.linalg.inv(covariances), _pairs(width)
        second = precisions[:, i, j] * np.where(i == j, -0.5, -1)
        first = np.einsum("mij,mj->mi", precisions, means)
        log_determinants = np.linalg.slogdet(covariances)[1]
    else:
        variances = mixture["variances"].astype(np.float64, copy=False)
        second, first = -0.5 / variances, means / variances
        log_determinants = np.log(variances).sum(axis=1)
    constant = np.log(mixture["weights"]) - 0.5 * (
        width * np.log(2 * np.pi) + log_determinants + (first * means).sum(axis=1)
    )
    return (np.concatenate([second, first, constant[:, None]], axis=1) / LN2).astype(np.float32)


def likelihood_scorer(mixtures: Sequence[Arrays]) -> FrameScorer:
    """log p(x | mixture) of each frame under each of several mixtures of one size."""
    shift = np.array([mean_of(mixture) for mixture in mixtures]).mean(axis=0)
    weights = np.stack([log2_joint_weights(mixture, shift=shift) for mixture in mixtures])
    terms = terms_of(mixtures[0])

    def score(frames: Float32) -> Float32:
        design = expand(frames, shift=shift, terms=terms)
        if weights.shape[1] == 1:
            return weights[:, 0] @ design * np.float32(LN2)
        peak = np.empty((len(weights), len(frames)), np.float32)
        total = np.zeros_like(peak)
        for speakers, tile in tiled_products(weights, design):
            largest(tile, peak[speakers])
            exponentiate(tile, peak[speakers], total[speakers])
        peak *= np.float32(LN2)
        return np.add(peak, np.log(total, out=total), out=peak)

    return score


def expanded_batches(frames: Float32, *, shift: Float32, terms: Terms) -> Iterator[Float32]:
    for first in range(0, len(frames), BATCH_FRAMES):
        yield expand(frames[first : first + BATCH_FRAMES], shift=shift, terms=terms)


def responsibilities(weights: Float32, design: Float32) -> tuple[Float32, Float32, Float32]:
    """Unnormalised posteriors (M, T), their sums (T,), and the log2 of the scale taken out (T,)."""
    joint = weights @ design
    peak = np.empty((1, design.shape[1]), np.float32)
    total = np.zeros_like(peak)
    largest(joint[None], peak)
    exponentiate(joint[None], peak, total)
    return joint, total[0], peak[0]


def accumulate(mixture: Arrays, designs: Iterable[Float32], *, shift: Float32) -> Statistics:
    """The E step over batches of expanded frames, summed across batches in float64."""
    weights = log2_joint_weights(mixture, shift=shift)
    moments, log2_likelihood = np.zeros(weights.shape), 0.0
    for design in designs:
        joint, total, peak = responsibilities(weights, design)
        moments += joint @ (design * (1 / total)).T
        log2_likelihood += float((peak + np.log2(total)).sum(dtype=np.float64))
    return Statistics.of(moments, width=len(shift), log_likelihood=log2_likelihood * LN2)

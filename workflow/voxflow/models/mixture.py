"""Evaluating Gaussian mixtures: likelihoods and sufficient statistics.

A mixture is `weights` (M,), `means` (M, D), and `variances` (M, D) or `covariances` (M, D, D).
"""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Arrays, Float32, Float64, Ints
from voxflow.models.frame_model import FrameScorer
from voxflow.models.quadratic import LN2, Design, Forms, Terms, expand

_BATCH_FRAMES = 4096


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
    def of(cls, moments: Float64, *, width: int, log_likelihood: float = np.nan) -> Statistics:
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
    means = np.subtract(mixture["means"], shift, dtype=np.float64)
    width = means.shape[1]
    if "covariances" in mixture:
        covariances = mixture["covariances"].astype(np.float64)
        precisions, (i, j) = np.linalg.inv(covariances), _pairs(width)
        second = precisions[:, i, j] * np.where(i == j, -0.5, -1)
        first = np.einsum("mij,mj->mi", precisions, means)
        spread = np.linalg.slogdet(covariances)[1] + (first * means).sum(axis=1)
    else:
        variances = mixture["variances"].astype(np.float64, copy=False)
        second, first = -0.5 / variances, means / variances
        spread = (np.log(variances) + first * means).sum(axis=1)
    constant = np.log(mixture["weights"]) - 0.5 * (spread + width * math.log(2 * math.pi))
    return (np.concatenate([second, first, constant[:, None]], axis=1) / LN2).astype(np.float32)


def _design(frames: Float32, *, shift: Float32, terms: Terms) -> Design:
    """For `Forms`, which makes full terms by itself."""
    return expand(frames, shift=shift, terms="linear" if terms == "full" else terms)


def likelihood_scorer(mixtures: Sequence[Arrays]) -> FrameScorer:
    """log p(x | mixture) of each frame under each of several mixtures of one size."""
    shift = np.array([mean_of(mixture) for mixture in mixtures]).mean(axis=0)
    weights = np.stack([log2_joint_weights(mixture, shift=shift) for mixture in mixtures])
    forms, terms = Forms(weights), terms_of(mixtures[0])
    single = weights[:, 0] if weights.shape[1] == 1 else None  # One Gaussian needs no sum.

    def score(frames: Float32) -> Float32:
        if single is not None:
            return single @ expand(frames, shift=shift, terms=terms).columns * LN2
        return forms.log_sums(_design(frames, shift=shift, terms=terms))

    return score


def expanded_batches(frames: Float32, *, shift: Float32, terms: Terms) -> Iterator[Design]:
    for first in range(0, len(frames), _BATCH_FRAMES):
        yield _design(frames[first : first + _BATCH_FRAMES], shift=shift, terms=terms)


def accumulate(
    mixture: Arrays, designs: Iterable[Design], *, shift: Float32, measured: bool = False
) -> Statistics:
    """The E step over batches of frames, summed in float64. Its likelihood is 0 unless `measured`."""
    weights = log2_joint_weights(mixture, shift=shift)
    forms, moments, log_likelihood = Forms(weights[None]), np.zeros(weights.shape), 0.0
    for design in designs:
        own, likelihood = forms.moments(design)
        moments += own
        log_likelihood += likelihood() if measured else 0
    return Statistics.of(moments, width=len(shift), log_likelihood=log_likelihood)

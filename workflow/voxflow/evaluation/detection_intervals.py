"""How sure an equal error rate and a least detection cost are, and whether two systems differ in them.

Each draw of this Bayesian bootstrap gives every speaker a random weight. A target trial takes its speaker's
weight, and a non-target trial the product of its two speakers' weights.
"""

import functools
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.base.seeds import generator
from voxflow.evaluation.detection import detection_costs
from voxflow.evaluation.scored import ScoredTrials

DRAWS = 1000
LEAST_SPEAKERS = 3
_THRESHOLDS = 200
_TRIALS_AT_ONCE = 256


class Draws(NamedTuple):
    """A system's figures under each draw of weights, which are the same for all systems."""

    equal_error: Float64
    min_cost: Float64
    speakers: int
    """Those with a target trial."""


@functools.lru_cache(maxsize=1)
def _weights(speakers: int) -> Float32:
    return generator("verification").standard_exponential((speakers, DRAWS), dtype=np.float32)


@functools.cache
def _imagined() -> Float64:
    """(2, DRAWS): the weights of one more miss and one more false accept, which keep intervals open at 0."""
    return generator("imagined errors").standard_exponential((2, DRAWS)) * (np.arange(DRAWS) % 2)


def _thresholds(scores: Float64) -> Float64:
    """Only a target's score can be the best threshold. Of many, a sample stays, dense at the low end."""
    scores = np.unique(scores[np.isfinite(scores)])
    if len(scores) <= _THRESHOLDS:
        return scores
    ranks = (spaced(1, len(scores), _THRESHOLDS // 2) for spaced in (np.geomspace, np.linspace))
    return scores[np.union1d(*(own.astype(int) - 1 for own in ranks))]


def _rejected(trials: ScoredTrials, thresholds: Float64, weights: Float32) -> Float64:
    """The weight of the trials that lie below each threshold, and then of all: (thresholds + 1, DRAWS)."""
    bins, speakers = thresholds.searchsorted(trials.scores, "right"), np.int64(len(weights))
    low, high = np.sort(trials.speakers, axis=0)
    codes, places = np.unique((bins * speakers + low) * speakers + high, return_inverse=True)
    counts = np.bincount(places, trials.counts).astype(np.float32)
    bins, low, high = np.unravel_index(codes, (len(thresholds) + 1, speakers, speakers))
    sums = np.zeros((len(thresholds) + 1, DRAWS))
    for start in range(0, len(codes), _TRIALS_AT_ONCE):
        own = slice(start, start + _TRIALS_AT_ONCE)
        products = weights[low[own]] if trials.targets[0] else weights[low[own]] * weights[high[own]]
        used = np.unique(bins[own])
        sums[used] += (used[:, None] == bins[own]) * counts[own] @ products
    return sums.cumsum(axis=0)


def resample(trials: ScoredTrials, *, speakers: int, target_prior: float) -> Draws | None:
    """`speakers` bounds the trials' numbers for them. None where too few have a target trial."""
    targets, others = trials.where(trials.targets), trials.where(~trials.targets)
    if (count := len(np.unique(targets.speakers[0]))) < LEAST_SPEAKERS:
        return None
    thresholds, weights = _thresholds(targets.scores), _weights(speakers)
    missed, refused = (_rejected(own, thresholds, weights) for own in (targets, others))
    miss, false_accept = _imagined() * math.sqrt(len(targets.scores) / count)
    misses = np.vstack([np.zeros(DRAWS), (missed + miss) / (missed[-1] + miss)])
    false_accepts = np.vstack([np.ones(DRAWS), 1 - refused / (refused[-1] + false_accept)])
    false_accepts[-1] = 0
    # Between two thresholds, misses rise first and false accepts fall at some point after that.
    after = (misses >= false_accepts).argmax(axis=0)
    around = np.vstack([after - 1, after])
    (m0, m1), (f0, f1) = (np.take_along_axis(own, around, 0) for own in (misses, false_accepts))
    equal_error = m0 + (m1 - m0) * (f0 - m0) / (m1 - m0 + f0 - f1)
    costs = detection_costs(misses, false_accepts, target_prior=target_prior)
    return Draws(equal_error, costs.min(axis=0), count)


def _student(speakers: int, confidence: float) -> float:
    """How many standard errors an interval reaches, given that few speakers also tell their spread badly."""
    from scipy.special import stdtrit

    return math.sqrt((speakers + 1) / (speakers - 1)) * stdtrit(speakers - 1, (1 + confidence) / 2)


def interval(draws: Float64, estimate: float, *, speakers: int, confidence: float) -> tuple[float, float]:
    """Percentiles that are widened for few speakers (Hesterberg 2015), and hold the estimate."""
    tail = NormalDist().cdf(-_student(speakers, confidence))
    low, high = np.quantile(draws, [tail, 1 - tail]).tolist()
    return min(low, estimate), max(high, estimate)


class Differences(NamedTuple):
    """Each is (pairs,), for the first system's figure less the second's."""

    difference: Float64
    low: Float64
    high: Float64
    p: Float64
    adjusted: Float64
    """Allowing for all the pairs, by Holm's method."""


def differences(
    estimates: Float64, draws: Float64, pairs: Ints, *, speakers: int, confidence: float
) -> Differences:
    """A paired t-test with the bootstrap's standard error. `draws` is (systems, DRAWS).

    It compares the figures' square roots, since a rate's spread grows with the rate.
    """
    from scipy.special import stdtr

    first, second = pairs.T
    roots, covariance = np.sqrt(estimates), np.cov(np.sqrt(draws))
    difference = estimates[first] - estimates[second]
    variance = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
    error = np.sqrt(np.maximum(variance, 1e-18))
    p = 2 * stdtr(
        speakers - 1,
        -np.abs(roots[first] - roots[second]) / error / math.sqrt((speakers + 1) / (speakers - 1)),
    )
    order, adjusted = np.argsort(p, kind="stable"), np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    reach = _student(speakers, confidence) * error * (roots[first] + roots[second])
    return Differences(difference, difference - reach, difference + reach, p, adjusted)

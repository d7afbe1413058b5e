"""Intervals that resample speakers, since one speaker's trials are not independent.

This is Rubin's Bayesian bootstrap with one imagined speaker more, who is always right in half of the draws
and always wrong in the rest. That keeps an interval open at 0% and 100%, and with one trial a speaker it
gives the mid-P binomial interval.
"""

import functools

import numpy as np

from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.base.seeds import generator

DRAWS = 4000
_BLOCK = 256
"""Speakers whose weights are drawn together, and rows that are resampled together."""


@functools.cache
def _weights(block: int) -> Float32:
    """(_BLOCK, DRAWS). The k-th speaker has the same weights however many follow."""
    return generator("bootstrap", block).standard_exponential((_BLOCK, DRAWS), dtype=np.float32)


@functools.cache
def _imagined() -> Float64:
    """The imagined speaker's weight as one who is right, and as one who is wrong: (2, DRAWS)."""
    side = np.arange(DRAWS) % 2 == np.arange(2)[:, None]
    return side * generator("imagined speaker").standard_exponential(DRAWS)


def _resampled_sums(counts: Float64 | Ints) -> Float64:
    """(K, speakers) -> (K, DRAWS)"""
    sums = np.zeros((len(counts), DRAWS))
    for block, start in enumerate(range(0, counts.shape[1], _BLOCK)):
        own = counts[:, start : start + _BLOCK].astype(np.float32)
        sums += own @ _weights(block)[: own.shape[1]]
    return sums


def _limits(draws: Float64, estimates: Float64, confidence: float) -> Float64:
    """(K, DRAWS) -> (K, 2), widened where needed to hold the estimate."""
    tail = int(DRAWS * (1 - confidence) / 2)
    ordered = np.sort(draws, axis=1)
    return np.column_stack(
        [np.minimum(ordered[:, tail], estimates), np.maximum(ordered[:, ~tail], estimates)]
    )


def accuracy_intervals(correct: Ints, total: Ints, *, confidence: float) -> Float64:
    """Limits of each pooled rate: (K, speakers) counts -> (K, 2) shares, NaN where there is no trial."""
    limits = np.full((len(total), 2), np.nan)
    tested = np.flatnonzero(total.any(axis=1))
    for rows in (tested[start : start + _BLOCK] for start in range(0, len(tested), _BLOCK)):
        # In this order equal counts give equal limits, whoever has them, and untested speakers come last.
        order = np.lexsort((correct[rows], -total[rows]))
        hits, trials = (np.take_along_axis(counts[rows], order, axis=1) for counts in (correct, total))
        typical = trials.sum(axis=1) / np.count_nonzero(trials, axis=1)
        right, wrong = _imagined()[:, None, :] * typical[:, None]
        right, wrong = right + _resampled_sums(hits), wrong + _resampled_sums(trials - hits)
        limits[rows] = _limits(right / (right + wrong), hits.sum(axis=1) / trials.sum(axis=1), confidence)
    return limits


def difference_intervals(correct: Float64, total: Float64, pairs: Ints, *, confidence: float) -> Float64:
    """Limits of the first system's rate less the second's: (pairs, 2).

    `correct` is (systems, speakers), on the same `total` trials (speakers,). The imagined speaker is
    right under one system of a pair and wrong under the other.
    """
    correct, total = correct[:, total > 0], total[total > 0]
    sums, rates = _resampled_sums(correct), correct.sum(axis=1) / total.sum()
    gain, loss = _imagined() * total.mean()
    trials = _resampled_sums(total[None]) + gain + loss
    limits = np.empty((len(pairs), 2))
    for start in range(0, len(pairs), _BLOCK):
        first, second = pairs[start : start + _BLOCK].T
        draws = (sums[first] - sums[second] + (gain - loss)) / trials
        limits[start : start + _BLOCK] = _limits(draws, rates[first] - rates[second], confidence)
    return limits

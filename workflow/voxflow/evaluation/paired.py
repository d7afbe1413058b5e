"""Whether systems differ on the same trials: a permutation test that swaps them speaker by speaker."""

from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.base.seeds import generator

EXACT_SPEAKERS = 12
SWAPS = 1 << EXACT_SPEAKERS
_TIE = 1e-5
"""Statistics this close are equal but for rounding."""


class Significance(NamedTuple):
    p: Float64
    """(pairs,): two-sided, of each pair alone."""
    adjusted: Float64
    """(pairs,): allowing for all the pairs, by the largest standardised statistic (Westfall and Young)."""


def tested_pairs(systems: int, *, most: int) -> Ints:
    """(pairs, 2), the first system's first. Among more than `most` systems, only those."""
    pairs = combinations(range(systems), 2)
    return np.array([*(pairs if systems <= most else islice(pairs, systems - 1))])


def _signs(speakers: int) -> Float32:
    """(speakers, swaps) of +1 and -1: every pattern, or else the observed one and a seeded sample."""
    if speakers <= EXACT_SPEAKERS:
        swapped = np.arange(1 << speakers) >> np.arange(speakers)[:, None] & 1
    else:
        swapped = generator("swaps").integers(2, size=(speakers, SWAPS), dtype=np.int8)
        swapped[:, 0] = 0
    return (1 - 2 * swapped).astype(np.float32)


def paired_tests(correct: Ints, pairs: Ints) -> Significance:
    """`correct` is (systems, speakers) on the same trials, and `pairs` is (pairs, 2) of its rows."""
    differing = correct[:, np.ptp(correct, axis=0) > 0]
    # Whole numbers keep the sums exact; less each speaker's least, they stay within float32.
    counts = (differing - differing.min(axis=0)).astype(np.float64)
    sums = counts.astype(np.float32) @ _signs(counts.shape[1])
    products = counts @ counts.T
    p, observed, largest = np.empty(len(pairs)), np.empty(len(pairs)), np.zeros(sums.shape[1])
    for start in range(0, len(pairs), 256):
        own = slice(start, start + 256)
        first, second = pairs[own].T
        squares = products[first, first] + products[second, second] - 2 * products[first, second]
        swapped = np.abs(sums[first] - sums[second])
        p[own] = (swapped >= swapped[:, :1]).mean(axis=1)
        standardised = swapped / np.sqrt(np.maximum(squares, 1))[:, None]
        observed[own], largest = standardised[:, 0], np.maximum(largest, standardised.max(axis=0))
    beyond = len(largest) - np.searchsorted(np.sort(largest), observed - _TIE)
    return Significance(p, beyond / len(largest))

"""What the true speaker's ranks say about short lists and smaller populations.

`counts[r]` is the number of trials in which the true speaker came r-th of N; `counts[0]` holds the
trials without a rank, which are always misses. So `counts` is (N + 1,).
"""

import numpy as np

from voxflow.base.arrays import Float64, Ints


def cumulative_match(counts: Ints) -> Float64:
    """The share of trials with the true speaker among the best k, for k = 1 ... N: (N,)."""
    return np.cumsum(counts[1:]) / counts.sum()


def population_accuracy(counts: Ints, sizes: Ints) -> Float64:
    """Expected accuracy among the true speaker and size - 1 others drawn at random: (sizes,).

    A trial of rank r is won when none of its r - 1 betters is drawn: C(N - r, n - 1) / C(N - 1, n - 1).
    """
    speakers = len(counts) - 1
    betters = np.arange(speakers - 1)
    # The chance that one more better is not drawn, given that those before were not.
    spared = np.maximum(speakers - sizes[:, None] - betters, 0) / (speakers - 1 - betters)
    return (counts[1] + np.cumprod(spared, axis=1) @ counts[2:]) / counts.sum()

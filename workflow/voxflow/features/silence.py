"""Finding silence: digital, and by short-term energy."""

import functools

import numpy as np

from voxflow.base.arrays import Bools, Float32, Ints
from voxflow.base.jit import kernel

_BATCH_SAMPLES = 1 << 18
FLAT_MS = 10
FLAT_SHARE = 1e-6
"""Steps under this share of the peak are a resampler's or decoder's residue, far below 16 bits."""


@kernel("int64(float32[::1], float32, int64, int64[::1])")
def _stretch_edges(samples: Float32, step: float, shortest: int, edges: Ints) -> int:
    # A flat run of `shortest` samples covers one of every `shortest`-th step, so only those are probed.
    count, probe = 1, 1
    edges[0] = 0
    while probe < len(samples):
        start = end = probe
        while start > 0 and abs(samples[start] - samples[start - 1]) <= step:
            start -= 1
        while end < len(samples) and abs(samples[end] - samples[end - 1]) <= step:
            end += 1
        if end - start > shortest:
            edges[count], edges[count + 1] = start, end
            count += 2
        probe = end + shortest
    edges[count] = len(samples)
    return count + 1


def live_stretches(samples: Float32, *, rate: int, peak: float) -> Ints:
    """Start and end samples of what lies between runs of digital silence: (stretches, 2)."""
    shortest = rate * FLAT_MS // 1000
    edges = np.empty(2 * (len(samples) // shortest) + 4, np.int64)
    stretches = edges[: _stretch_edges(samples, FLAT_SHARE * peak, shortest, edges)].reshape(-1, 2)
    return stretches[stretches[:, 1] > stretches[:, 0]]


@functools.cache
def _squared_hamming(length: int) -> Float32:
    return np.hamming(length).astype(np.float32) ** 2


def block_energies(samples: Float32, *, block: int) -> Float32:
    """E = sum (x w)^2 over each whole block, with a Hamming w: (len // block,)."""
    blocks = samples[: len(samples) // block * block].reshape(-1, block)
    window, step = _squared_hamming(block), max(1, _BATCH_SAMPLES // block)
    return np.concatenate([np.square(blocks[k : k + step]) @ window for k in range(0, len(blocks) + 1, step)])


def _percentile(energies: Float32, percentile: float) -> float:
    """Of those that are not 0, as `np.percentile` gives it at a tenth of the cost."""
    ranked = np.sort(energies[energies > 0])
    return float(np.interp(percentile / 100 * (len(ranked) - 1), np.arange(len(ranked)), ranked))


def loud_blocks(energies: Float32, *, below_db: float, percentile: float) -> Bools:
    if not energies.any():
        return energies > 0
    return energies >= _percentile(energies, percentile) * 10 ** (-below_db / 10)


def over_noise(energies: Float32, *, factor: float) -> Bools:
    """Which energies exceed the quietest tenth of those that are not 0 by this factor."""
    return energies > factor * _percentile(energies, 10) if energies.any() else energies > 0


def near_activity(energies: Float32, loud: Bools, *, reach: int) -> Bools:
    """The blocks within `reach` of a loud one that is 6 dB over the noise. All, where none stands out."""
    active = loud & over_noise(energies, factor=4)
    if not active.any():
        return energies > 0
    return np.convolve(active, np.ones(2 * reach + 1))[reach : reach + len(active)] > 0
